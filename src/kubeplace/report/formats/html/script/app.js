// What the pointer, the keyboard and the browser's history do.

const TYPING_PAUSE = 200,
  COPIED_FOR = 1500;
let typing = null;

function draw(change) {
  changeView(change);
  const { scene, chosen, found } = view;
  const restoreFocus = rememberFocus();
  for (const [id, parts] of Object.entries({ key: drawKey(), map: drawMap(), details: drawDetails() }))
    byId(id).replaceChildren(...div("", parts).childNodes);
  document.documentElement.classList.toggle("detailed", Boolean(chosen || found));
  byId("before").ariaPressed = scene.bit === BEFORE;
  byId("after").ariaPressed = scene.bit === AFTER;
  byId("status").textContent = statusWords();
  restoreFocus();
  showFocus();
}

function go(change, amend = false) {
  draw(change);
  writeAddress(amend);
  byId("panel").scrollTop = byId("details").scrollTop = 0;
}

/** Scrolls the map to what was chosen, or else to the first hit. */
function reveal() {
  const first = (selector) => byId("map").querySelector(selector);
  const hit = view.lit && (first(".pod:not(.dim)") ?? first(".node.lit .name"));
  const target = first("[aria-current]") ?? hit;
  if (!target) return;
  for (const each of [target.closest(".node"), target]) each?.scrollIntoView({ block: "nearest" });
}

function choose(button) {
  const { item } = button;
  go({ chosen: item, scene: sceneOf(item.type, item.id) });
  // The reader stays in a table, to go on down its rows.
  if (button.closest(".table")) button.scrollIntoView({ block: "nearest" });
  else reveal();
}

function find() {
  clearTimeout(typing);
  const query = byId("search").value;
  // One search is one step back, however many letters it took.
  go({ query, chosen: null }, Boolean(query && view.query && !view.chosen));
  reveal();
}

function clear() {
  if (!view.chosen) byId("search").value = "";
  go({ query: byId("search").value, chosen: null });
}

function followAddress() {
  draw(viewOfAddress());
  byId("search").value = view.query;
  reveal();
}

/** The clipboard's own interface is not offered to a page that is served without TLS, as CI artifacts often are. */
function copy(button) {
  getSelection().selectAllChildren(button.nextElementSibling);
  button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
  setTimeout(() => (button.textContent = "Copy"), COPIED_FOR);
}

function switchTheme() {
  const { style } = document.documentElement;
  const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = dark ? "light" : "dark";
}

function onClick(event) {
  const button = event.target.closest("button, nav a");
  if (!button) return;
  if (button.item) choose(button);
  else if (button.unfold) draw({ unfolded: view.unfolded.set(button.unfold.id, button.unfold.to) });
  else if (button.matches(".copy")) copy(button);
  else if (button.matches(".back")) clear();
  else if (button.matches("#scenes button")) go({ scene: model[button.id] });
  else if (button.id === "theme") switchTheme();
  else if (button.hash) {
    // The address holds the view, so a link within the page only scrolls.
    event.preventDefault();
    Object.assign(document.querySelector(button.hash), { tabIndex: -1 }).focus({ preventScroll: true });
    document.activeElement.scrollIntoView();
  }
}

const SHORTCUTS = {
  "/": () => {
    byId("search").focus();
    byId("search").select();
  },
  b: () => model.before && go({ scene: view.scene === model.after ? model.before : model.after }),
  d: toDetailsAndBack,
};

function onKey(event) {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || target.matches(".table input")) return;
  if (key === "Escape") clear();
  else if (target.id === "search" && key === "Enter") {
    find();
    byId("details").querySelector(".group button")?.focus();
  } else if (target.id === "search") return;
  else if (Object.hasOwn(SHORTCUTS, key)) SHORTCUTS[key]();
  else if (/^(Arrow|Home|End)/.test(key) && target.matches(".group button")) neighbour(target, key)?.focus();
  else return;
  event.preventDefault();
}

function onTyping() {
  // A map of tiles takes too long to draw at every letter.
  clearTimeout(typing);
  typing = setTimeout(find, isTiled() ? TYPING_PAUSE : 0);
}

document.addEventListener("click", onClick);
document.querySelectorAll(".table").forEach(prepareTable);
if (model) {
  // The findings tell of the cluster as it ends.
  model.after.marks = marksOf(model.after, model.marks);
  if (model.before) model.before.marks = marksOf(model.before, []);
  for (const finding of findings) {
    const item = finding.matches("details") && itemOf(finding);
    if (item) finding.lastElementChild.prepend(el("button", { className: "link show", item }, "Show on the map"));
  }
  document.addEventListener("keydown", onKey);
  byId("search").addEventListener("input", onTyping);
  addEventListener("popstate", followAddress);
  byId("scenes").hidden = !model.before;
  byId("cluster").hidden = false;
  followAddress();
}
document.body.classList.add("ready");
