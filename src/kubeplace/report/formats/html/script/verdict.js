// In a pod's panel: why its node won, or what refuses it.

const NODES_SCORED = 5;

const fitWords = ({ fitting, nodes }) => `${number(fitting)} of ${count(nodes, "node")} fit`;

function drawVerdict(pod) {
  const { shading, scene } = view;
  if (scene.bit === BEFORE) return muted("Nodes are judged only for the pods that remain: switch to After.");
  if (pod.state === "Terminating") return muted("A Terminating pod is not scheduled again.");
  if (!pod.verdict) {
    const sibling = scene.byWorkload.get(pod.workload).find((each) => each.verdict);
    const instead = sibling && [" Those of ", link(sibling), " were kept."];
    return [muted("Its node verdicts were left out to keep this page small.", instead), drawCommand(pod)];
  }
  if (!shading) return muted(`No node is judged for it: ${pod.verdict.unjudged || "there is none"}.`);
  const { verdict, fitting, refusals } = shading;
  const home = scene.nodeAt[pod.at];
  const best = [...new Set([...fitting.slice(0, NODES_SCORED), ...fitting.filter((node) => node === home)])];
  return [
    subheading(pod.decided ? `Why ${home.name} won` : home ? "If it were scheduled again now" : fitWords(verdict)),
    pod.decided
      ? muted(`When it was placed, ${fitWords(verdict)}.`)
      : home && muted(`Its own decision was not seen. With it lifted off ${home.name}, ${fitWords(verdict)}.`),
    best.length > 0 && el("p", {}, decidingWords(shading)),
    best.length > 1 && scoreTable(best),
    folded("refusals", refusals, 8, "reason", (refusal) => {
      const example = refusal.nodes.find((node) => shading.of(node).evidence);
      return [
        why(refusal, `${number(refusal.nodes.length)} ${refusal.reason}`),
        example && el("p", { className: "muted example" }, link(example), ` ${shading.of(example).evidence}`),
      ];
    }),
    drawCommand(pod),
  ];
}

/** As `explain` words it. */
function decidingWords({ verdict, fitting: [winner, second], best, of }) {
  if (verdict.fitting === 1) return `Only ${winner.name} fits.`;
  if (of(winner).score < best) return `${winner.name} is taken without scoring, because the pod is nominated to it.`;
  if (verdict.tied > 1)
    return `${count(verdict.tied, "node")} tie at ${best}. Kubernetes picks one at random: here ${winner.name}.`;
  const [ours, theirs] = [winner, second].map((node) => verdict.scores[node?.at]);
  if (!theirs) return `${winner.name} beat nodes that have gone since.`;
  const gaps = verdict.plugins.map((plugin, index) => [plugin, ours[index] - theirs[index]]).filter(([, gap]) => gap);
  const parts = gaps.sort((a, b) => b[1] - a[1]).map(([plugin, gap]) => `${plugin} ${gap > 0 ? "+" : ""}${gap}`);
  return `${winner.name} beats ${second.name} by ${sum(ours) - sum(theirs)}: ${parts.join(", ")}.`;
}

/** Plugins that score these nodes alike decide nothing among them, and are left out. */
function scoreTable(nodes) {
  const { verdict, of } = view.shading;
  const known = nodes.map((node) => verdict.scores[node.at]).filter(Boolean);
  const shown = [...verdict.plugins.keys()].filter((index) => known.some((row) => row[index] !== known[0][index]));
  const row = (node) => [
    [link(node), of(node).wins && " ★"],
    el("b", {}, `${of(node).score}`),
    ...shown.map((index) => `${verdict.scores[node.at]?.[index] ?? "…"}`),
  ];
  return table("figures scores", ["node", "total", ...shown.map((index) => verdict.plugins[index])], nodes.map(row));
}

function scoreWords(node) {
  const { verdict, of } = view.shading;
  const parts = verdict.scores[node.at]?.map((score, index) => `${verdict.plugins[index]} ${score}`);
  return `Scores ${of(node).score}${parts ? `: ${parts.join(", ")}` : ""}.`;
}

function drawCommand(pod) {
  const subject = model.replayed || pod.written ? subjectOf(pod) : pod.workload.id;
  const fares = `How ${pod.written ? "it" : "its workload"} fares on the input as given:`;
  const line = model.command.replace("NAME", () => quoted(subject));
  return [muted(model.replayed ? "The same in a terminal:" : fares), command(line)];
}
