// What is shown: four things that the reader sets, and what follows from them. Nothing here touches the page.

const view = {
  scene: null,
  chosen: null,
  /** The pod that the nodes are shaded for. It stays while they are looked at. */
  judged: null,
  query: "",
  /** How far each list was unfolded. */
  unfolded: new Map(),
};

function changeView(change) {
  Object.assign(view, change);
  const { scene } = view;
  const chosen = (view.chosen = counterpart(view.chosen, scene));
  view.judged = chosen?.type === "pod" ? chosen : chosen?.type === "node" ? counterpart(view.judged, scene) : null;
  const verdict = scene.bit === AFTER && view.judged?.verdict;
  view.shading = verdict?.nodes ? shadingOf(verdict) : null;
  view.found = search(scene, view.query);
  view.lit = litItems();
}

const markOf = (item) => view.scene.marks.get(item);
const sceneOf = (type, id) => [view.scene, model.after, model.before].find((scene) => scene?.byId[type].has(id));
const itemNamed = (type, id) => sceneOf(type, id)?.byId[type].get(id);
const concerning = (pod) => (move) => move.id === pod.id || move.successor === pod.id;

/** An item as it is in a scene. A pod that the scene lacks is followed to its replacement, or back. */
function counterpart(item, scene) {
  if (!item) return null;
  const index = scene.byId[item.type];
  const moves = item.type === "pod" ? model.moves.filter(concerning(item)) : [];
  const others = moves.flatMap((move) => [move.id, move.successor]);
  return [item.id, ...others].map((id) => index.get(id)).find(Boolean) ?? null;
}

/** A verdict spread over the nodes: those that fit, the winner and then the best first, and those of each refusal. */
function shadingOf(verdict) {
  const { cells, scores, evidence, winner } = verdict;
  const cellOf = ({ at }) => cells[at] ?? (scores[at] && sum(scores[at]));
  const byCell = Map.groupBy(model.nodes, (node) => Math.min(cellOf(node), 0));
  // Among equals, those whose scores were kept come first.
  const rank = (node) => (node.at === winner ? Infinity : cellOf(node) + (scores[node.at] ? 0.5 : 0));
  const fitting = (byCell.get(0) ?? []).sort((a, b) => rank(b) - rank(a));
  const [best, least] = [Math.max(...fitting.map(cellOf)), Math.min(...fitting.map(cellOf))];
  const refusals = verdict.refusals.map((reason, index) => ({
    reason,
    nodes: byCell.get(-1 - index) ?? [],
    letter: index < 26 ? String.fromCharCode(65 + index) : "✕",
  }));
  const of = (node) => {
    const cell = cellOf(node);
    if (cell === undefined) return null;
    if (cell < 0) return { refusal: refusals[-1 - cell], evidence: model.texts[evidence[node.at]] };
    return { score: cell, wins: node.at === winner, level: best === least ? 1 : (cell - least) / (best - least) };
  };
  return { verdict, fitting, refusals, best, least, of };
}

const SEARCHED = {
  workload: (workload) => [workload.id],
  pod: (pod) => [pod.id, pod.workload.title, pod.state, ...pod.labels],
  node: (node) => [node.name, node.state, ...node.taints, ...node.labels, ...devicesOf(node)],
};
const devicesOf = (node) => node.usage.slice(3).flatMap((each) => (each.allocatable ? [each.resource.name] : []));
const wordsOf = (query) => query.toLowerCase().split(/\s+/).filter(Boolean);

function search(scene, query) {
  const words = wordsOf(query);
  if (!words.length) return null;
  const textOf = (item) => (item.text ??= SEARCHED[item.type](item).join(" ").toLowerCase());
  const matching = (items) => items.filter((item) => words.every((word) => textOf(item).includes(word)));
  return { workloads: matching(scene.workloads), nodes: matching(scene.nodes), pods: matching(scene.pods) };
}

/** The pods and nodes that stand out, or null if all do. */
function litItems() {
  const { chosen, found, scene, shading } = view;
  const ofWorkload = chosen?.type === "workload";
  if (!ofWorkload && (!found || shading)) return null;
  const [pods, nodes] = ofWorkload ? [scene.byWorkload.get(chosen), []] : [found.pods, found.nodes];
  return new Set([
    ...pods,
    ...pods.map((pod) => scene.nodeAt[pod.at]),
    ...nodes,
    ...nodes.flatMap((node) => node.pods),
  ]);
}
