// Small pieces that the map, the panel and the tables share. Strings become text nodes: no markup is ever parsed.

const byId = (id) => document.getElementById(id);

function el(tag, properties = {}, ...children) {
  const { vars = {}, ...rest } = properties;
  const element = Object.assign(document.createElement(tag), rest);
  for (const [name, value] of Object.entries(vars)) element.style.setProperty(`--${name}`, value);
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

const classes = (...names) => names.filter(Boolean).join(" ");
const span = (className, ...children) => el("span", { className }, children);
const div = (className, ...children) => el("div", { className }, children);
const muted = (...children) => el("p", { className: "muted" }, children);
const heading = (words, aside) => el("h2", {}, words, aside && span("muted", aside));
const subheading = (...children) => el("h3", {}, children);
const letter = (refusal) => span("letter", refusal.letter);
const why = (refusal, words) => el("p", { className: "why" }, letter(refusal), words);
const sign = (mark) => mark && el("span", { className: `sign ${mark}`, title: MARKS[mark] });
const command = (line) => div("command", el("button", { className: "copy" }, "Copy"), el("pre", {}, line));

/** A button that chooses a pod, a node or a workload. */
function chooser(item, properties, ...children) {
  const button = el("button", { ...properties, item }, children);
  if (item === view.chosen) button.ariaCurrent = "true";
  return button;
}

const link = (item, words = item.name) => chooser(item, { className: "link" }, words);

/** The first few items, and a button that shows more. `id` remembers how far the list was unfolded. */
function folded(id, items, first, noun, draw) {
  const shown = Math.max(first, view.unfolded.get(id) ?? 0);
  if (items.length <= shown + 1) return items.map((item) => draw(item));
  const unfold = { id, to: shown + Math.max(shown * 3, 50) };
  const more = el("button", { className: "more", unfold }, `+ ${count(items.length - shown, `more ${noun}`)}`);
  return [items.slice(0, shown).map((item) => draw(item)), more];
}

const buttonsOf = (element) => [...element.querySelectorAll("button:not(tr[hidden] *)")];

/** One stop for Tab. The arrow keys move among its buttons. */
function group(element) {
  element.classList.add("group");
  const buttons = buttonsOf(element);
  const stop = buttons.find((button) => button.ariaCurrent) ?? buttons[0];
  for (const button of buttons) button.tabIndex = button === stop ? 0 : -1;
  return element;
}

const list = (className, ...children) => group(div(className, children));

function table(className, header, rows) {
  const row = (tag, cells) => el("tr", {}, ...cells.map((cell) => el(tag, {}, cell)));
  return list("scroll", el("table", { className }, row("th", header), ...rows.map((cells) => row("td", cells))));
}

/** The sign and the words for a pod that has changed. */
function podChange() {
  if (!model.before) return ["→", "to be moved"];
  return view.scene.bit === AFTER ? ["+", "new"] : ["−", "about to leave"];
}

const podWords = (pod) => (pod.changed && pod.at >= 0 ? `${pod.state}, ${podChange()[1]}` : pod.state);

function podChip(pod, label = pod.workload.name) {
  const mark = markOf(pod);
  const leaving = pod.changed && view.scene.bit === BEFORE;
  const className = classes("pod", mark, leaving && "leaving", view.lit && !view.lit.has(pod) && "dim");
  const title = `${pod.name} (${[podWords(pod), MARKS[mark]].filter(Boolean).join(", ")})`;
  const properties = { className, title, ariaLabel: title, vars: { hue: pod.workload.hue } };
  return chooser(pod, properties, sign(mark), pod.changed && pod.at >= 0 && span("change", podChange()[0]), label);
}

const podList = (id, pods, first = 12) =>
  list(
    "pods",
    folded(id, pods, first, "pod", (pod) => podChip(pod, pod.name)),
  );
const isOffered = ({ requested, allocatable }) => requested || allocatable;
const shareOf = ({ requested, allocatable }) => (allocatable ? Math.min(requested / allocatable, 1) : 0);

/** Requests against allocatable. What is counted in whole devices says how many are free. */
function bars(usage) {
  const rows = usage.filter((each) => each.resource.name !== "pods" && isOffered(each));
  const bar = (each) => {
    const { resource, requested, allocatable } = each;
    const words =
      resource.name === "cpu" || resource.inBytes
        ? `${quantity(resource, requested)} / ${quantity(resource, allocatable)}`
        : `${number(requested)} used, ${number(Math.max(allocatable - requested, 0))} free`;
    const share = shareOf(each);
    const fill = el("span", { className: classes("bar", share >= 0.9 && "full"), vars: { share } });
    return span("gauge", el("span", { title: resource.name }, shortName(resource)), fill, span("amount", words));
  };
  return div("bars", rows.map(bar));
}
