// The store's quality report, its repairs, and the memories that disagree.

import { owner, tool } from "./api.js";
import { attempt, button, card, chip, count, empty, fill, h, linkTo, noun, number, quoted, stat, toast } from "./dom.js";
import { retire } from "./record.js";

const MOST_PREVIEWED = 12;
const mend = (name) => ["memory_repair", { repairs: [name] }];
const REPAIRS = [
  ["Merge duplicates", "Keeps the newest of those that say the same, and archives the rest.", ...mend("merge-duplicates")],
  ["Link orphans", "Links each unlinked memory to the one most like it.", ...mend("link-orphans")],
  ["Connect groups", "Joins groups of memories that are about the same thing.", ...mend("connect-components")],
  ["Repair links", "Points links at what replaced a merged or superseded memory.", ...mend("repair-orphan-edges")],
  ["Archive the expired", "Only old sessions and events, and what was given an expiry.", "memory_gc", { rule: "expired" }],
  ["Archive the old and unused", "Spares what is important, recalled or still anchored.", "memory_gc", { rule: "all" }],
];

const memoryLink = (id, text) => h("a.claim", { href: linkTo("memory", { id }) }, text);

const pairOf = ({ newer, older }) => `${newer.id} ${older.id}`;

/** A conflict that was `listed` keeps its row once it is settled, so that no other takes its place under the pointer. */
export async function fetchHealth(listed) {
  const [quality, conflicts] = await Promise.all([tool("memory_quality"), tool("conflicts")]);
  const open = new Set(conflicts.conflicts.map(pairOf));
  for (const each of conflicts.conflicts) listed.set(pairOf(each), each);
  // Of a long list, one that is missing may only have been pushed off its end.
  const gone = conflicts.total > open.size ? "No longer listed" : "Settled";
  return { quality, conflicts, rows: [...listed].map(([pair, each]) => ({ ...each, closed: !open.has(pair) && gone })) };
}

/** A plan names memories by id, and a person judges it by their words. */
async function describe({ action = "archive", id, other_id: otherId }) {
  const quote = (each) =>
    tool("get_node", { node_id: each }).then(({ text }) => memoryLink(each, quoted(text)), () => each);
  return h("li", chip(action), " ", await quote(id), otherId && [" → ", await quote(otherId)]);
}

function repairItem([title, hint, name, given], refresh) {
  const plan = h("div.stack", { role: "status" });
  const apply = attempt(async () => {
    const { total } = await tool(name, { ...given, dry_run: false });
    toast(`${title}: ${count(total, "change")} made.`);
    fill(plan);
    await refresh();
  });
  const preview = attempt(async () => {
    const report = await tool(name, given);
    const changes = (report.changes ?? report.archived).slice(0, MOST_PREVIEWED);
    const lines = await Promise.all(changes.map(describe));
    const rest = report.total - lines.length;
    fill(plan, report.total
      ? [h("ul.compact", lines, rest > 0 && h("li.muted", `And ${number(rest)} more.`)),
        !owner.isReadOnly && h("div", button(`Apply ${count(report.total, "change")}`, apply, "primary"))]
      : h("p", "Nothing to change."));
  });
  return h("li", h("div.spread", h("div", h("strong", title), h("p.muted", hint)), h("button", { type: "button", "aria-label": `Preview: ${title}`, "data-key": title, onclick: preview }, "Preview")), plan);
}

function conflictItem({ newer, older, reason, closed }, refresh) {
  const keep = (title, own, other) =>
    closed ? button(closed) : button(`Keep the ${title.toLowerCase()}`, retire(other, refresh, `conflicts with ${own.id}`), "plain", `keep ${own.id} ${other.id}`);
  const side = (title, own, other) =>
    h("div.side", h("span.muted", title), memoryLink(own.id, own.text), !owner.isReadOnly && h("div", keep(title, own, other)));
  return h("li", { class: closed && "closed" }, h("p.muted", `These disagree: ${reason}.`), h("div.pair", side("Newer", newer, older), side("Older", older, newer)));
}

export function drawHealth({ quality, conflicts, rows }, refresh) {
  const title = h("div", h("h1", "Memory quality"), h("p.muted", "Stale and conflicting memories weigh most in the grade; unlinked ones least."));
  if (!quality.memories) {
    return [title, card("Report", null, empty("Nothing to grade yet", "Store a first memory: ", h("code", 'm1nd memory remember "Totals are rounded once"')))];
  }
  const fault = (value, label) => stat(number(value), label, value ? "stale" : "plain");
  const detect = attempt(async () => {
    const { total, examined } = await tool("conflicts", { action: "detect" });
    toast(`${count(total, "conflict")} after examining ${count(examined, "memory", "memories")}.`);
    await refresh();
  });
  return [
    title,
    h("div.stats", stat(quality.grade, `${quality.score} of 100`, quality.score >= 80 ? "good" : "guess"), stat(number(quality.memories), noun(quality.memories, "memory", "memories")),
      fault(quality.stale, "stale"), fault(quality.conflicts, noun(quality.conflicts, "conflict")), fault(quality.duplicates, noun(quality.duplicates, "duplicate")), fault(quality.expired, "expired"),
      stat(number(quality.orphans), "unlinked")),
    card("Conflicts", !owner.isReadOnly && button("Look again", detect),
      rows.length > 0 && h("ul.list", rows.map((each) => conflictItem(each, refresh))),
      !conflicts.total && h("p.muted", "No two memories are known to disagree."),
      conflicts.total > conflicts.conflicts.length && h("p.muted", `The newest ${conflicts.conflicts.length} of ${number(conflicts.total)}.`)),
    card("Repairs", null, h("ul.list", REPAIRS.map((each) => repairItem(each, refresh)))),
  ];
}
