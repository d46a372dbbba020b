// Memory: the list and its search on the left; one memory, or the store's health, on the right.

import { owner, pages, read, tool } from "./api.js";
import { button, chip, count, empty, h, linkTo, meta, prose, region, when } from "./dom.js";
import { drawHealth, fetchHealth } from "./health.js";
import { draftOf, drawRecord, editor, fetchRecord } from "./record.js";

const PAGE = 30;
const VERSIONS = 50;
const NONE = {
  active: ["No memories yet", "Agents add them with `remember` and `memorize`."],
  forgotten: ["Nothing is retired", "A retired memory waits here, and can be restored."],
  archived: ["Nothing is archived", "Upkeep and repairs put memories here. Each can be restored."],
};

export function memoryView() {
  const list = region(h("div.scroll"));
  const detail = region(h("div.page"));
  const input = h("input", { type: "search", placeholder: "Search memories", "aria-label": "Search memories", oninput: () => input.value || search() });
  const state = h("select", { "aria-label": "Which memories", onchange: () => ((input.value = ""), search()) },
    h("option", { value: "active" }, "Active"), h("option", { value: "forgotten" }, "Retired"), h("option", { value: "archived" }, "Archived"));
  let id, shown, found, query = "", wanted = PAGE, versions = VERSIONS, isEditing = false;
  const conflicts = new Map();

  async function fetchRows() {
    if (!query) return pages((offset) => tool("list_nodes", { limit: PAGE, offset, state: state.value }), "results", wanted);
    if (state.value !== "active") return pages((offset) => read(state.value, { query, offset }), "results", wanted);
    // Each search counts as a recall, so it is not repeated for every event; its rows are read again instead.
    if (found) {
      const rows = await Promise.all(found.results.map((row) => tool("get_node", { node_id: row.id })));
      return { ...found, results: rows.filter((row) => !row.state) };
    }
    const asked = query;
    const page = await pages((offset) => tool("recall", { limit: PAGE, offset, query: asked }), "results", wanted);
    if (asked === query) found = page;
    return page;
  }

  function drawRows(page) {
    const item = (row) =>
      h("li", h("a.entry", { href: linkTo("memory", { id: row.id }), "aria-current": row.id === id && "true" },
        h("span.clamp", row.label ? [h("strong", row.label), ` ${row.text}`] : row.text),
        meta(row.stale && chip("stale", "stale"), row.superseded_by && chip("superseded"), row.status === "refuted" && chip("refuted"),
          draftOf(row.id).get() && chip("draft", "guess"), row.kind, row.author, when(row.created_at))));
    const [title, hint] = query ? ["No match", page.filtering_reason ?? ""] : NONE[state.value];
    if (!page.results.length) return empty(title, prose(hint));
    const more = () => ((wanted = page.results.length + PAGE), (found = null), loadList());
    return [
      h("p.muted.caption", query && state.value === "active" ? "Best match first" : `${count(page.total, "memory", "memories")}, newest first`),
      h("ul.entries", page.results.map(item)),
      page.next_offset && h("p.caption", button("Show more", more)),
    ];
  }

  const loadList = () => list.load(async () => ({ ...(await fetchRows()), id, query, state: state.value, hasDraft: Boolean(draftOf(id).get()) }), drawRows);

  function search(event) {
    event?.preventDefault();
    [query, found, wanted] = [input.value.trim(), null, PAGE];
    loadList();
  }

  function edit(record) {
    isEditing = true;
    // A save may end after another memory has been chosen.
    detail.show(editor(record, () => ((isEditing &&= record.id !== shown), refresh())));
    shown = record.id;
    detail.element.querySelector("textarea").focus();
  }

  const showOlder = (listed) => ((versions = listed + VERSIONS), loadDetail());

  async function loadDetail() {
    if (isEditing) return;
    if (!id) return detail.load(() => fetchHealth(conflicts), (health) => drawHealth(health, refresh));
    const asked = id;
    const record = fetchRecord(asked, versions);
    await detail.load(() => record, (found) => drawRecord(found, { refresh, edit, showOlder }));
    const { memory } = await record.catch(() => ({}));
    if (asked === id && !isEditing && memory && !memory.state && !owner.isReadOnly && draftOf(memory.id).get()) edit(memory);
  }

  const refresh = () => Promise.all([loadList(), loadDetail()]);

  return {
    element: h("div.split.wide",
      h("aside", h("form.tools", { onsubmit: search }, input, h("div.meta.spread", state, h("a", { href: "#memory" }, "Quality and conflicts"))), list.element),
      h("div.scroll", detail.element)),
    follows: ["graph_changed", "memory_changed"],
    show(parameters) {
      if (id !== parameters.get("id")) [isEditing, versions] = [false, VERSIONS];
      conflicts.clear();
      id = parameters.get("id");
      refresh();
    },
    refresh,
  };
}
