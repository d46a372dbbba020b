// One memory: its evidence and history, and editing, retiring and restoring it.

import { owner, pages, post, read, tool } from "./api.js";
import { attempt, button, card, chip, count, diff, h, linkTo, meta, quoted, toast, when } from "./dom.js";
import { placeLink } from "./tree.js";

const STATUSES = ["open", "supported", "refuted", "inconclusive", "blocked"];
const STATES = { forgotten: "retired", archived: "archived" };
const TONES = { unchanged: "good", moved: "good", unresolved: "guess" };

export async function fetchRecord(id, versions) {
  const [memory, history] = await Promise.all([read("memory", { id }), pages((offset) => tool("history", { node_id: id, offset }), "versions", versions)]);
  return { memory, history };
}

const restore = ({ id, text }, refresh, version) =>
  attempt(async () => {
    await tool("restore", { id, version });
    toast(version ? `Went back to v${version}.` : `Restored ${quoted(text)}`);
    await refresh();
  });

export function retire(memory, refresh, reason = "retired in the dashboard") {
  return attempt(async () => {
    await tool("forget", { id: memory.id, reason });
    toast(`Retired ${quoted(memory.text)} Agents no longer see it.`, button("Undo", restore(memory, refresh)));
    await refresh();
  });
}

/** The owner follows each piece of evidence to what it has become. Only what it lost is asked for. */
function drawEvidence(memory, refresh) {
  if (!memory.evidence) return card("Evidence", null, h("p.muted", "It cites no code, so m1nd cannot tell when it goes out of date."));
  const canConfirm = memory.stale && !memory.state && !owner.isReadOnly;
  const isLost = (each) => ["removed", "file_missing"].includes(each.status) || each.is_lost;
  const asked = new Map(memory.evidence.filter((each) => canConfirm && isLost(each)).map((each) =>
    [each.cited, h("input.mono", { required: true, placeholder: "A path, path:line or symbol", "data-key": `${memory.id} ${each.cited}` })]));
  const finding = (each) =>
    h("li", meta(chip(each.status.replace("_", " "), TONES[each.status] ?? "stale"), each.path ? placeLink(each) : h("span.mono", each.cited)),
      each.reason && h("p.muted", each.reason), each.diff && diff(each.diff, `${memory.id} ${each.cited}`),
      asked.has(each.cited) && h("label.moved", "If it was renamed or moved, cite it as it is now. Otherwise edit or retire the memory.", asked.get(each.cited)));
  const onsubmit = attempt(async () => {
    await post(`still-holds/${encodeURIComponent(memory.id)}`, Object.fromEntries([...asked].map(([cited, input]) => [cited, input.value])));
    toast("Anchored to the code as it is now.");
    await refresh();
  });
  return h("form", { onsubmit }, card("Evidence", canConfirm && h("button", "It still holds"), h("ul.list", memory.evidence.map(finding))));
}

export function drawRecord({ memory, history }, { refresh, edit, showOlder }) {
  const { id } = memory;
  const canChange = !owner.isReadOnly;
  const version = (each) =>
    h("li", h("div.spread", meta(chip(`v${each.version}`), each.change, each.changed && `(${each.changed.join(", ")})`, `by ${each.by}`, when(each.at)),
      canChange && each.version < memory.version && button(`Go back to v${each.version}`, restore(memory, refresh, each.version), "quiet")),
    (each.version === 1 || each.changed?.includes("text")) && h("p.text", each.text));
  // Restore has a place of its own, so that neither it nor Retire appears where the other was just pressed.
  const actions = memory.state
    ? [button("Restore", restore(memory, refresh), "primary"), button("Edit"), button("Retire")]
    : [button("Edit", () => edit(memory)), button("Retire", retire(memory, refresh))];
  return [
    card(memory.label ?? "Memory", canChange && h("div.actions", actions),
      h("p.lead.text", memory.text),
      meta(memory.state && chip(STATES[memory.state], "stale"), memory.stale && chip("stale", "stale"), chip(memory.kind),
        memory.status && chip(memory.status), memory.pinned && chip("never expires"), (memory.tags ?? []).map((tag) => chip(`#${tag}`)),
        `by ${memory.author}`, when(memory.created_at), `importance ${memory.importance}`, `recalled ${count(memory.accesses, "time")}`,
        memory.namespace && `in ${memory.namespace}`, memory.branch && `from branch ${memory.branch}`, h("span.mono", id),
        memory.superseded_by && h("a", { href: linkTo("memory", { id: memory.superseded_by }) }, "superseded by a newer memory"))),
    drawEvidence(memory, refresh),
    card("History", history.next_offset && h("span.muted", `the latest ${history.versions.length} of ${history.total}`), h("ul.list", history.versions.map(version)),
      history.next_offset && h("div", button("Show older versions", () => showOlder(history.versions.length)))),
  ];
}

/** What was typed and not yet saved or cancelled. It lasts as long as the tab, also through a reload. */
export function draftOf(id) {
  const name = `draft ${owner.project} ${id}`;
  return {
    get: () => JSON.parse(sessionStorage.getItem(name)),
    set: (draft) => sessionStorage.setItem(name, JSON.stringify(draft)),
    drop: () => sessionStorage.removeItem(name),
  };
}

export function editor(memory, done) {
  const draft = draftOf(memory.id);
  const before = { content: memory.text, importance: memory.importance, status: memory.status ?? "open", pinned: Boolean(memory.pinned), evidence: "" };
  let { version: seenVersion = memory.version, changes = {} } = draft.get() ?? {};
  const start = { ...before, ...changes };
  const text = h("textarea", { rows: 8, required: true }, start.content);
  const importance = h("input", { type: "number", min: 0, max: 1, step: "any", value: start.importance, required: true });
  const status = h("select", STATUSES.map((each) => h("option", { selected: each === start.status }, each)));
  const pinned = h("input", { type: "checkbox", checked: start.pinned });
  const evidence = h("textarea.mono", { rows: 2, placeholder: (memory.evidence ?? []).map((each) => each.cited).join("\n") }, start.evidence);
  // A text area rewrites line ends, which is no edit.
  before.content = h("textarea", memory.text).value;
  const close = () => (draft.drop(), done());

  function oninput() {
    const values = { content: text.value, importance: Number(importance.value), status: status.value, pinned: pinned.checked, evidence: evidence.value };
    changes = Object.fromEntries(Object.entries(values).filter(([name, value]) => value !== before[name]));
    Object.keys(changes).length ? draft.set({ version: seenVersion, changes }) : draft.drop();
  }

  const onsubmit = attempt(async () => {
    const { version } = await tool("get_node", { node_id: memory.id });
    if (version !== seenVersion) {
      seenVersion = version;
      throw new Error("Somebody changed this memory while you edited it. Save again to put yours on top; theirs stays in its history.");
    }
    const cited = evidence.value.split("\n").map((line) => line.trim()).filter(Boolean);
    const saved = await tool("update_node", { node_id: memory.id, ...changes, evidence: cited.length ? cited : undefined });
    const doubts = [...(saved.unresolved_evidence ?? []).map((each) => each.reason), ...(saved.notices ?? [])];
    toast([saved.action === "unchanged" ? "Nothing was changed." : `Saved as v${saved.version}.`, ...doubts].join(" "));
    close();
  });

  return card("Edit", draft.get() && chip("unsaved draft", "guess"), h("form.stack", { onsubmit, oninput },
    h("label", "Text", text),
    h("div.fields", h("label", "Importance, 0 to 1", importance), h("label", "Status", status), h("label.check", pinned, " Never expire")),
    h("label", "New evidence: a path, path:line or symbol on each line", evidence),
    h("p.muted", "Leave it empty to keep the evidence. Citing code anchors the memory to that code as it is now, which makes a stale one fresh."),
    h("div.actions", h("button.primary", "Save"), button("Cancel", close))));
}
