// Moving the focus: within a group by the arrows, to the details and back, and across a redrawing.

let lastOnMap = null;

const topOfPanel = () => byId(view.chosen || view.found ? "details" : "panel");

/** Drawing replaces every button. Returns a function that puts the focus on the one that took the old one's place. */
function rememberFocus() {
  const old = document.activeElement;
  const region = old.closest("#map, #details");
  const position = region && buttonsOf(region).indexOf(old);
  return () => {
    if (old.checkVisibility()) return;
    const buttons = region ? buttonsOf(region) : [];
    const item = counterpart(old.item, view.scene);
    const same = buttons.filter((button) => item && button.item === item);
    const next = same.find((button) => button.classList[0] === old.classList[0]) ?? same[0];
    const fallback = old.unfold || region?.id === "map" ? (buttons[position] ?? buttons[0]) : null;
    (next ?? fallback ?? topOfPanel()).focus({ preventScroll: true });
  };
}

function neighbour(from, key) {
  const buttons = buttonsOf(from.closest(".group"));
  const position = buttons.indexOf(from);
  const inLine = { ArrowLeft: position - 1, ArrowRight: position + 1, Home: 0, End: buttons.length - 1 }[key];
  if (inLine !== undefined) return buttons[inLine];
  const here = from.getBoundingClientRect();
  const distance = (button) => {
    const there = button.getBoundingClientRect();
    const gap = key === "ArrowDown" ? there.top - here.bottom : here.top - there.bottom;
    return gap < -1 ? Infinity : (gap + 1) * 100 + Math.abs(there.left - here.left);
  };
  const [nearest] = buttons.map((button) => [distance(button), button]).sort((a, b) => a[0] - b[0] || 0);
  return nearest[0] < Infinity ? nearest[1] : null;
}

function toDetailsAndBack() {
  if (!byId("panel").contains(document.activeElement)) return topOfPanel().focus();
  const buttons = buttonsOf(byId("map"));
  (buttons.find((button) => button.item === lastOnMap) ?? buttons[0])?.focus();
}

/** The page's scroll margins keep it clear of the toolbar, and on a phone of the details. */
function showFocus() {
  const focused = document.activeElement;
  if (focused.matches(":focus-visible:not(#panel, #details)"))
    focused.scrollIntoView({ block: "nearest", inline: "nearest" });
}

document.addEventListener("focusin", ({ target }) => {
  showFocus();
  if (!target.matches(".group button")) return;
  for (const stop of target.closest(".group").querySelectorAll("button[tabindex='0']")) stop.tabIndex = -1;
  target.tabIndex = 0;
  if (byId("map").contains(target)) lastOnMap = target.item;
});
