// Which of the page's findings are about an item, and the one mark that it gets wherever it is drawn.

/** The worst first. page.css gives each its sign and colour. */
const MARKS = { error: "fails", unknown: "unknown", warning: "needs attention" };

const findings = [...document.querySelectorAll("#findings .finding")];
const subjectsOf = (finding) => JSON.parse(finding.dataset.about);
const findingsAbout = Map.groupBy(
  findings.flatMap((finding) => subjectsOf(finding).map((subject) => ({ subject, finding }))),
  (each) => each.subject,
);

/** As the findings name an item: `namespace/Kind/name`. */
function subjectOf(item) {
  if (item.type === "pod") return `${item.workload.namespace}/Pod/${item.name}`;
  return item.type === "node" ? `/Node/${item.name}` : item.id;
}

const findingsOf = (item) => (findingsAbout.get(subjectOf(item)) ?? []).map((each) => each.finding);
const worst = (marks) => Object.keys(MARKS).find((mark) => marks.includes(mark));

/** The findings tell of the cluster as it ends. So does every mark, but that of a pod which does not run. */
function markItems({ before, after }) {
  const ownMarks = (item) => findingsOf(item).map((finding) => finding.dataset.mark);
  const stateMark = (pod) => pod.state !== "Running" && (pod.at < 0 ? "error" : "warning");
  for (const scene of [before, after].filter(Boolean)) {
    const told = scene === after && findings.length ? ownMarks : () => [];
    scene.marks = new Map();
    const set = (item, marks) => worst(marks) && scene.marks.set(item, worst(marks));
    for (const [workload, pods] of scene.byWorkload) {
      // Where some of its pods do not run, a workload's trouble is theirs, and the others are left unmarked.
      const [own, ailing] = [told(workload), pods.some(stateMark)];
      for (const pod of pods) set(pod, ailing && !stateMark(pod) ? told(pod) : [...told(pod), ...own]);
      for (const pod of pods) if (!scene.marks.has(pod)) set(pod, [stateMark(pod)]);
      set(workload, [...own, ...pods.map((pod) => scene.marks.get(pod))]);
    }
    for (const node of scene.nodes) set(node, [...told(node), ...node.pods.map((pod) => scene.marks.get(pod))]);
  }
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
