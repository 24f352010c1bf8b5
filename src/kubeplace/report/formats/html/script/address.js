// The view as the end of the page's address, such as `#pod=shop/db-3&node=node-2`, and back.

function addressOfView() {
  const { scene, chosen, judged, query } = view;
  const fields = new URLSearchParams();
  for (const item of [judged, chosen]) if (item) fields.set(item.type, item.id);
  if (query) fields.set("search", query);
  if (scene.bit === BEFORE) fields.set("at", "before");
  return `#${fields}`.replaceAll("%2F", "/");
}

/** What the address names and this report lacks is passed over. */
function viewOfAddress() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const scene = (fields.get("at") === "before" && model.before) || model.after;
  const [node, pod, workload] = ["node", "pod", "workload"].map((type) => scene.byId[type].get(fields.get(type)));
  return { scene, chosen: node ?? pod ?? workload, judged: pod, query: fields.get("search") ?? "" };
}

/** With `amend`, the view takes the place of the last in the history. */
function writeAddress(amend) {
  const address = addressOfView();
  if (address !== (location.hash || "#")) history[amend ? "replaceState" : "pushState"](null, "", address);
}
