// The details beside the map: whatever was chosen, else the search's results, else the workloads.

function drawDetails() {
  const { chosen, found, scene } = view;
  if (!chosen && !found) {
    const marked = scene.workloads.filter(markOf);
    return [
      heading("Workloads", number(scene.workloads.length)),
      muted("Choose a pod to see why its node won, or what refuses it."),
      workloadList("workloads", [...new Set([...marked, ...scene.workloads])]),
    ];
  }
  const back = chosen && found ? "Search results" : findings.length ? "Findings" : "Overview";
  const draw = { pod: drawPod, node: drawNode, workload: drawWorkload }[chosen?.type];
  return [el("button", { className: "link back" }, `← ${back}`), chosen ? draw(chosen) : drawFound(found)];
}

function workloadList(id, workloads) {
  const row = (workload) =>
    chooser(
      workload,
      { className: "row", vars: { hue: workload.hue } },
      span("swatch"),
      span("title", workload.title + inNamespace(workload)),
      sign(markOf(workload)),
      span("muted", count(view.scene.byWorkload.get(workload).length, "pod")),
    );
  return list("rows", folded(id, workloads, 20, "workload", row));
}

function drawFound({ workloads, nodes, pods }) {
  const part = (title, items, draw) => items.length > 0 && [heading(title, number(items.length)), draw(title, items)];
  const parts = [
    part("Workloads", workloads, workloadList),
    part("Nodes", nodes, nodeList),
    part("Pods", pods, podList),
  ];
  return parts.some(Boolean) ? parts : muted("Nothing matches.");
}

function drawFindings(...items) {
  const own = view.scene.bit === AFTER ? [...new Set(items.flatMap(findingsOf))] : [];
  return own.map((finding, index) => {
    const copy = Object.assign(finding.cloneNode(true), { open: index === 0 });
    copy.querySelector(".show")?.remove();
    return copy;
  });
}

const facts = (title, values) =>
  values.length > 0 && [subheading(title), div("facts", ...values.map((value) => el("code", {}, value)))];

/** Each pod's old node and its replacement's. */
function drawMoves(title, wanted) {
  const moves = model.moves.filter(wanted);
  const named = (type, id, words = id) => (itemNamed(type, id) ? link(itemNamed(type, id), words) : words);
  const pod = (id) => named("pod", id, id.slice(id.indexOf("/") + 1));
  const line = ({ id, successor, from, to, cause }) => [
    el("p", { className: "route" }, named("node", from), " → ", to ? named("node", to) : "not replaced"),
    muted(pod(id), `: ${cause}`, successor && successor !== id && [", replaced by ", pod(successor)]),
  ];
  return moves.length > 0 && [subheading(title), list("moves", folded(title, moves, 30, "pod", line))];
}

function drawWorkload(workload) {
  const pods = view.scene.byWorkload.get(workload);
  const zones = Map.groupBy(pods, (pod) => (pod.at < 0 ? "Pending" : view.scene.nodeAt[pod.at].zone || "no zone"));
  const spread = [...zones.keys()].sort().map((zone) => `${zone}: ${number(zones.get(zone).length)}`);
  const ids = new Set(pods.map((pod) => pod.id));
  return [
    heading(workload.title + inNamespace(workload)),
    muted(spread.join(" · ")),
    podList("pods of workload", pods),
    drawFindings(workload),
    drawMoves("Moves", (move) => ids.has(move.id) || ids.has(move.successor)),
  ];
}

function drawNode(node) {
  const shade = view.shading?.of(node);
  const amounts = ({ resource, requested, allocatable }) => [
    resource.name,
    ...[requested, allocatable, allocatable - requested].map((amount) => quantity(resource, amount)),
  ];
  return [
    heading(node.name),
    muted([node.zone, node.state].filter(Boolean).join(" · ")),
    shade && [
      subheading("For ", link(view.judged)),
      shade.refusal ? why(shade.refusal, shade.refusal.reason) : el("p", {}, scoreWords(node)),
      shade.evidence && muted(`${node.name} ${shade.evidence}`),
    ],
    drawFindings(node),
    table("figures room", ["resource", "requested", "allocatable", "free"], node.usage.filter(isOffered).map(amounts)),
    drawMoves("Pods that leave", (move) => move.from === node.name),
    drawMoves("Pods that come", (move) => move.to === node.name),
    node.pods.length > 0 && [subheading("Pods"), podList("pods of node", node.pods, 30)],
    facts("Taints", node.taints),
    facts("Labels", node.labels),
  ];
}

function drawPod(pod) {
  const { workload, event } = pod;
  const node = view.scene.nodeAt[pod.at];
  const own = drawFindings(pod, workload);
  const told = own.some((finding) => finding.textContent.includes(event));
  const aside =
    event && !told && el("details", { className: "aside" }, el("summary", {}, "The scheduler's event"), event);
  const verdict = [drawVerdict(pod), aside];
  return [
    heading(pod.name),
    muted(link(workload, workload.title), inNamespace(workload), ` · ${podWords(pod)}`, node && [" · on ", link(node)]),
    muted(`Requests ${pod.requests || "nothing"}`),
    drawMoves("Its move", concerning(pod)),
    markOf(pod) ? [own, verdict] : [verdict, own],
    facts("Labels", pod.labels),
  ];
}
