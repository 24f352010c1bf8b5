// The report's tables: names in them choose what they name, and a long one can be filtered and shown whole.

const MOST_UNFILTERED_ROWS = 15;

/** A name needs its namespace, which is the row's first cell unless all are `default`. */
function linkNames(table) {
  const namespaced = table.rows[0].cells[0].textContent === "Namespace";
  for (const row of table.querySelectorAll("tbody tr:not([hidden], .linked)")) {
    const namespace = namespaced ? row.cells[0].textContent : "default";
    row.classList.add("linked");
    for (const cell of [...row.cells].slice(namespaced ? 1 : 0)) {
      const name = cell.textContent.trim();
      const id = `${namespace}/${name}`;
      const item = itemNamed("workload", id) ?? itemNamed("node", name) ?? itemNamed("pod", id);
      if (item && !cell.firstElementChild) cell.replaceChildren(el("button", { className: "link", item }, name));
    }
  }
  group(table);
}

function prepareTable(section) {
  const table = section.querySelector("table");
  const all = section.querySelector(".all");
  const rows = [...table.tBodies[0].rows];
  let most = rows.filter((row) => !row.hidden).length;
  const title = section.querySelector("h2");
  const filter = el("input", { type: "search", placeholder: "Filter", ariaLabel: `Filter ${title.firstChild.data}` });

  function show() {
    const words = wordsOf(filter.value);
    const textOf = (row) => (row.text ??= [...row.cells].map((cell) => cell.textContent.toLowerCase()).join(" "));
    const matching = rows.filter((row) => words.every((word) => textOf(row).includes(word)));
    const shown = new Set(matching.slice(0, most));
    for (const row of rows) row.hidden = !shown.has(row);
    title.lastChild.textContent = (words.length ? `${number(matching.length)} of ` : "") + count(rows.length, "row");
    if (all) all.hidden = matching.length <= most;
    if (model) linkNames(table);
  }

  if (rows.length > MOST_UNFILTERED_ROWS) title.after(filter);
  filter.addEventListener("input", show);
  all?.addEventListener("click", () => {
    most = Infinity;
    show();
    table.parentElement.focus();
  });
  show();
}
