// The map: zones hold nodes, and nodes hold pods. In a large cluster each node is a tile, and only a few are opened.

const MOST_CARDS = 60,
  MOST_LARGE_TILES = 1000,
  CARDS_AMONG_TILES = 3,
  TILES = 6000,
  ZONES = 24,
  PODS_ON_CARD = 14;
const STATE_SIGNS = { new: "n", removed: "r", cordoned: "c", unreachable: "u" };

const isTiled = () => view.scene.nodes.length > MOST_CARDS;

function drawMap() {
  const { zones, pending, bit } = view.scene;
  const removed = bit === AFTER ? model.nodes.filter((node) => !view.scene.nodeAt[node.at]) : [];
  const tiles = Math.ceil(TILES / Math.min(zones.length, ZONES));
  // A zone with something to see must not be among those that are folded away.
  const telling = zones.length > ZONES ? zones.filter((zone) => opened(zone.nodes).length) : [];
  return [
    pending.length > 0 && shelf("pending", "Pending", pending, drawPending(pending)),
    !zones.length && muted("There are no nodes."),
    folded("zones", [...new Set([...telling, ...zones])], ZONES, "zone", (zone) => drawZone(zone, tiles)),
    removed.length > 0 && shelf("removed", "Nodes removed", removed, nodeList("removed", removed)),
  ];
}

const nodeList = (id, nodes) => list("pods", folded(id, nodes, 12, "node", link));

/** For what is in no zone. */
const shelf = (id, title, items, content) =>
  el("section", { id, className: "shelf" }, heading(title, number(items.length)), content);

/** Each workload's first Pending pod comes before any workload's second. */
function drawPending(pods) {
  const groups = [...Map.groupBy(pods, (pod) => pod.workload).values()];
  return podList("pending", [...groups.map((each) => each[0]), ...groups.flatMap((each) => each.slice(1))], 8);
}

function drawZone({ name, nodes }, tiles) {
  const pods = sum(nodes.map((node) => node.pods.length));
  const title = heading(name || "no zone", `${count(nodes.length, "node")}, ${count(pods, "pod")}`);
  const parts = isTiled()
    ? [
        div("top", title, bars(usageOf(nodes))),
        div("tiles", folded(`zone ${name}`, nodes, tiles, "node", drawTile)),
        div("cards", opened(nodes).map(drawCard)),
      ]
    : [title, div("cards", nodes.map(drawCard))];
  const className = classes("zone", isTiled() && "tiled", view.scene.nodes.length <= MOST_LARGE_TILES && "roomy");
  return group(el("section", { className, ariaLabel: name || "no zone" }, parts));
}

function usageOf(nodes) {
  return nodes[0].usage.map(({ resource }, index) => {
    const total = (field) => sum(nodes.map((node) => node.usage[index][field]));
    return { resource, requested: total("requested"), allocatable: total("allocatable") };
  });
}

/** Of a zone of tiles, the nodes to show in full: the chosen pod's, those that were searched for, or those in trouble. */
function opened(nodes) {
  const { judged, lit } = view;
  const telling = (node) => (judged ? judged.at === node.at : lit ? lit.has(node) : node.state || markOf(node));
  return nodes.filter(telling).slice(0, CARDS_AMONG_TILES);
}

function nodeLook(node, kind) {
  const shade = view.shading?.of(node);
  const verdict = shade && (shade.refusal ? "refused" : "fits");
  const className = classes(kind, node.state, verdict, view.lit && (view.lit.has(node) ? "lit" : "dim"));
  return { shade, className };
}

function drawCard(node) {
  const { shade, className } = nodeLook(node, "node");
  const telling = (pod) => (pod === view.chosen) * 8 + !!view.lit?.has(pod) * 4 + !!markOf(pod) * 2 + pod.changed;
  const pods = node.pods.length > PODS_ON_CARD ? node.pods.toSorted((a, b) => telling(b) - telling(a)) : node.pods;
  const tag = node.state || (node.taints.length > 0 && "tainted");
  return el(
    "div",
    { className, vars: { level: shade?.level ?? 0 } },
    div(
      "head",
      chooser(node, { className: "name" }, node.name),
      tag && el("span", { className: "tag", title: node.taints.join("\n") }, tag),
      shade && !shade.refusal && span("score", `${shade.wins ? "★ " : ""}${shade.score}`),
    ),
    bars(node.usage),
    div("pods", folded(`node ${node.name}`, pods, PODS_ON_CARD, "pod", podChip)),
    shade?.refusal && why(shade.refusal, shade.evidence ?? shade.refusal.reason),
  );
}

function drawTile(node) {
  const { shade, className } = nodeLook(node, "tile");
  const tile = (words, level, mark, ...content) => {
    const title = `${node.name}: ${words}`;
    return chooser(node, { className: classes(className, mark), title, ariaLabel: title, vars: { level } }, content);
  };
  if (shade?.refusal) return tile(shade.refusal.reason, 0, "", shade.refusal.letter);
  if (shade) return tile(`score ${shade.score}`, shade.level, shade.wins && "wins", shade.wins && "★");
  const fullest = Math.max(...node.usage.map(shareOf));
  const mark = !node.state && !view.shading && markOf(node);
  const changed = !view.shading && node.pods.some((pod) => pod.changed && (!view.lit || view.lit.has(pod)));
  const words = [node.state, MARKS[mark], count(node.pods.length, "pod"), `${Math.round(fullest * 100)}% requested`];
  const content = STATE_SIGNS[node.state] ?? (mark ? sign(mark) : changed && podChange()[0]);
  return tile(words.filter(Boolean).join(", "), fullest, mark, content);
}

/** Only what the map shows now. */
function drawKey() {
  const { shading, scene } = view;
  const entry = (sample, words) => span("entry", sample, words);
  if (shading) {
    const { verdict, best, least, refusals } = shading;
    const range = verdict.cells.length
      ? `, scoring ${best === least ? best : `${least} to ${best}`}`
      : ", the best shown";
    return [
      verdict.fitting > 0 && [entry(span("ramp"), `${number(verdict.fitting)} fit${range}`), entry("★", " wins")],
      refusals.slice(0, 6).map((each) => entry(letter(each), `${number(each.nodes.length)} ${each.reason}`)),
      refusals.length > 6 && entry("", `and ${count(refusals.length - 6, "more reason")}`),
    ];
  }
  const marks = new Set(scene.marks.values());
  const states = new Set(isTiled() ? scene.nodes.map((node) => node.state).filter(Boolean) : []);
  return [
    Object.entries(MARKS).map(([mark, words]) => marks.has(mark) && entry(sign(mark), words)),
    scene.pods.some((pod) => pod.changed && pod.at >= 0) && entry(span("change", podChange()[0]), podChange()[1]),
    [...states].map((state) => entry(span("change", STATE_SIGNS[state]), `${state} node`)),
    isTiled()
      ? entry(span("tile sample"), "a node, filled by its requests: choose one to open it")
      : entry("", "bars: requested / allocatable"),
  ];
}

function statusWords() {
  const { chosen, found, scene, shading, judged } = view;
  if (shading) return `${judged.name}: ${fitWords(shading.verdict)}${judged.decided ? " when it was placed" : ""}`;
  if (found && !chosen) return `Found ${count(found.nodes.length, "node")} and ${count(found.pods.length, "pod")}`;
  return `${count(scene.nodes.length, "node")}, ${count(scene.pods.length, "pod")}`;
}
