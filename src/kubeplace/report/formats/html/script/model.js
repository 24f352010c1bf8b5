// Unpacks what payload.py packed. Every verdict comes from the engine: nothing here decides whether a pod fits.
// A pod, a node and a workload are each an item, with a `type` and an `id` that is the same before and after.

const BEFORE = 1,
  AFTER = 2;
const HUES = [212, 28, 145, 280, 178, 330, 52, 248, 95, 195, 305, 12];

async function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  const data = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
  const pods = unpackPods(data);

  // Workloads that the run touched take the first colours, so that they differ from each other; then the largest.
  const largestFirst = (some) =>
    [...Map.groupBy(some, (pod) => pod.workload)].sort((a, b) => b[1].length - a[1].length);
  const notable = pods.filter((pod) => pod.changed || pod.state !== "Running");
  const ranked = [...new Set([...largestFirst(notable), ...largestFirst(pods)].map(([workload]) => workload))];
  ranked.forEach((workload, index) => (workload.hue = HUES[index % HUES.length]));

  const after = unpackScene(data, data.scenes.at(-1), AFTER, pods, ranked);
  const before = data.scenes[1] && unpackScene(data, data.scenes[0], BEFORE, pods, ranked);
  const nodes = after.nodeAt.map((node, at) => node ?? before.nodeAt[at]);
  const moves = data.moves.map((row) => {
    const [namespace, name, from, cause, successor, to] = row.map((text) => data.texts[text]);
    return { id: `${namespace}/${name}`, successor: successor && `${namespace}/${successor}`, from, to, cause };
  });
  // Where nothing was run, the moves are still to be made.
  for (const { id } of before ? [] : moves) Object.assign(after.byId.pod.get(id) ?? {}, { changed: 1 });
  const { marks, command, replayed, texts } = data;
  return { before, after, nodes, moves, marks, command, replayed, texts };
}

function unpackPods({ pods, workloads, verdicts, texts }) {
  const owners = workloads.map(([kind, namespace, name]) => {
    const title = `${kind}/${name}`;
    return { type: "workload", id: `${namespace}/${title}`, namespace, name, title };
  });
  const [names = [], owner, at, scenes, state, changed, requests, labels, verdict, decided, written, event] = pods;
  return names.map((name, i) => ({
    type: "pod",
    id: `${owners[owner[i]].namespace}/${name}`,
    name,
    workload: owners[owner[i]],
    at: at[i],
    scenes: scenes[i],
    state: texts[state[i]],
    changed: changed[i],
    requests: texts[requests[i]],
    labels: labels[i].map((label) => texts[label]),
    verdict: verdicts[verdict[i]],
    decided: decided[i],
    written: written[i],
    event: texts[event[i]],
  }));
}

/** The cluster at one moment. `nodeAt` has a gap for each node that only the other moment has. */
function unpackScene(data, rows, bit, everyPod, ranked) {
  const nodeAt = rows.map((row, at) => row && unpackNode(data, row, at));
  const nodes = nodeAt.filter(Boolean);
  const pods = everyPod.filter((pod) => pod.scenes & bit);
  for (const pod of pods) nodeAt[pod.at]?.pods.push(pod);
  const byZone = Map.groupBy(nodes, (node) => node.zone);
  const byWorkload = Map.groupBy(pods, (pod) => pod.workload);
  const workloads = ranked.filter((workload) => byWorkload.has(workload));
  const indexed = (items) => new Map(items.map((item) => [item.id, item]));
  const zones = data.zones.map((zone) => data.texts[zone]).filter((name) => byZone.has(name));
  return {
    bit,
    nodeAt,
    nodes,
    pods,
    workloads,
    byWorkload,
    byId: { pod: indexed(pods), node: indexed(nodes), workload: indexed(workloads) },
    pending: pods.filter((pod) => pod.at < 0),
    zones: zones.map((name) => ({ name, nodes: byZone.get(name) })),
  };
}

function unpackNode({ names, resources, texts }, [zone, state, sizes, taints, labels], at) {
  return {
    type: "node",
    id: names[at],
    name: names[at],
    at,
    zone: texts[zone],
    state: texts[state],
    usage: sizes.map(([requested, allocatable], index) => ({ resource: resources[index], requested, allocatable })),
    pods: [],
    taints: taints.map((taint) => texts[taint]),
    labels: labels.map((label) => texts[label]),
  };
}

const packed = document.getElementById("data").textContent;
/** Null in a report that has no cluster. */
const model = packed ? await unpack(packed) : null;
