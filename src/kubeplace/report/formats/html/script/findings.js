// Which of the page's findings are about an item, and the one mark that it gets wherever it is drawn.

/** The worst first. page.css gives each its sign and colour. */
const MARKS = { error: "fails", unknown: "unknown", warning: "needs attention" };

const findings = [...document.querySelectorAll("#findings .finding")];
const subjectsOf = (finding) => JSON.parse(finding.dataset.about);

/** As the findings name an item: `namespace/Kind/name`. */
function subjectOf(item) {
  if (item.type === "pod") return `${item.workload.namespace}/Pod/${item.name}`;
  return item.type === "node" ? `/Node/${item.name}` : item.id;
}

const findingsOf = (item) => findings.filter((finding) => subjectsOf(finding).includes(subjectOf(item)));
const worst = (marks) => Object.keys(MARKS).find((mark) => marks.includes(mark));
const stateMark = (pod) => (pod.state === "Running" ? undefined : pod.at < 0 ? "error" : "warning");

/** By item. `given` pairs each finding's subject with its mark. A node and a workload also take their pods' worst. */
function marksOf(scene, given) {
  const bySubject = Map.groupBy(given, ([subject]) => subject);
  const own = (item) => (given.length && bySubject.get(subjectOf(item))?.map(([, mark]) => mark)) || [];
  const marks = new Map();
  const set = (item, mark) => mark && marks.set(item, mark);
  const gather = (item, pods) => set(item, worst([...own(item), ...pods.map((pod) => marks.get(pod))]));
  for (const [workload, pods] of scene.byWorkload) {
    // Where some of its pods do not run, a workload's trouble is theirs, and the others are left unmarked.
    const [shared, ailing] = [own(workload), pods.some(stateMark)];
    for (const pod of pods)
      set(pod, worst([...own(pod), ...(ailing && !stateMark(pod) ? [] : shared)]) ?? stateMark(pod));
    gather(workload, pods);
  }
  for (const node of scene.nodes) gather(node, node.pods);
  return marks;
}

/** What best shows a finding on the map: a Pending pod of its workload, else whatever it is about. */
function itemOf(finding) {
  const [subject, ...others] = subjectsOf(finding);
  if (!subject || others.length) return null;
  const [namespace, kind, name] = subject.split("/");
  if (kind === "Node") return itemNamed("node", name);
  if (kind === "Pod") return itemNamed("pod", `${namespace}/${name}`);
  return model.after.pending.find((pod) => pod.workload.id === subject) ?? itemNamed("workload", subject);
}
