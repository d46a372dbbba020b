// JSPACE: the global workspace. RAW panels show what agents did; CURATED ones, what memory kept.

import { owner, tool } from "./api.js";
import { attempt, card, chip, count, empty, feed, h, linkTo, meta, number, region, relative, when } from "./dom.js";

const raw = () => chip("RAW");
const curated = () => chip("CURATED", "good");

function heatMap({ workspace, examined, funnel }) {
  const best = Math.max(...workspace.map((seat) => seat.score)) || 1;
  const cell = (seat) =>
    h("a.cell", { href: linkTo("memory", { id: seat.id }), class: seat.lease_until_ms && "leased", style: { "--heat": seat.score / best },
      title: `${seat.text}\n${count(seat.accesses, "recall")}, ${count(seat.confirmations, "confirmation")}` },
    h("span.clamp", seat.text),
    h("span.foot", h("b", seat.score.toFixed(2)), seat.stale && chip("stale", "stale"),
      seat.lease_until_ms ? h("span", "lease ends ", when(seat.lease_until_ms)) : h("span", "no lease")));
  return card("Heat map", curated(),
    workspace.length ? h("div.heat", workspace.map(cell)) : empty("The workspace is empty", "The 25 memories that are most in play appear here."),
    workspace.length > 0 && h("p.muted", "Heat grows with importance, recalls and confirmations, and fades with age.",
      examined < funnel.memories && ` Shown from the leased and the newest ${number(examined)}.`));
}

function funnelOf({ funnel }) {
  const stages = [
    ["Tool calls", funnel.calls, "raw"], ["Calls that stored", funnel.calls_that_stored, "raw"],
    ["Memories kept", funnel.memories, "kept"], ["Under lease", funnel.leased, "kept"],
  ];
  const widest = Math.max(1, ...stages.map(([, value]) => value));
  const stage = ([label, value, tone]) =>
    h("li", h("span", label), h("span.track", h(`span.${tone}`, { style: { width: `${(100 * value) / widest}%` } })), h("b", number(value)));
  return card("Funnel", h("span.meta", raw(), "→", curated()), h("ul.funnel", stages.map(stage)), h("p.muted", "Calls are those of the last 30 days."));
}

function agentsAtWork({ agents }) {
  const item = (agent) => h("li.spread", h("strong", agent.name), meta(count(agent.calls, "call"), h("code", agent.last_tool), when(agent.last_at_ms)));
  return card("Agents at work", raw(), agents.length ? h("ul.list", agents.map(item)) : h("p.muted", "No agent has called in the last ten minutes."));
}

/** A card that stays on the page while its feed grows. */
function feedCard(title, mark, list, otherwise) {
  const note = h("p.muted", "Loading…");
  async function load(items) {
    try {
      list.update(await items);
      Object.assign(note, { textContent: otherwise, className: "muted", hidden: list.element.hasChildNodes() });
    } catch (error) {
      Object.assign(note, { textContent: error.message, className: "error", hidden: false });
    }
  }
  return { element: card(title, mark, note, list.element), load };
}

function liveFeed() {
  const item = (call) =>
    h("li", when(call.at_ms), h("span.line", { title: call.subject }, h("strong", call.agent), " ", h("code", call.tool), " ", call.error && chip(call.error, "stale"), " ", call.subject));
  return feedCard("Live feed", raw(), feed("Calls", item), "Agents' MCP and REST calls appear here as they happen.");
}

function eventList() {
  const tones = { created: "good", entered: "good", reinforced: "good", expired: "stale", retired: "stale" };
  const item = (event) =>
    h("li", when(event.at_ms), h("span.line", { title: event.detail }, chip(event.kind, tones[event.kind]), " ",
      event.memory_id ? h("a.claim", { href: linkTo("memory", { id: event.memory_id }) }, event.text ?? event.memory_id) : event.detail));
  return feedCard("Events", curated(), feed("Events", item), "Nothing has happened to a memory in the last 30 days.");
}

function loopSwitch({ enabled, interval_seconds: seconds }, refresh) {
  const onclick = attempt(async () => (await tool("jspace_feedback", { enabled: !enabled }), refresh()));
  const renewal = seconds ? `renewed every ${relative(Date.now() - Math.max(60, seconds) * 1000).replace(" ago", "")}` : "not renewed, since upkeep is off";
  return h("div.loop", h("button.switch", { type: "button", role: "switch", "aria-checked": String(enabled), disabled: owner.isReadOnly, onclick }, "Feedback loop"),
    h("p.muted", enabled ? `On. Leases are ${renewal}.` : "Off. No memory is favoured."));
}

export function jspaceView() {
  const [loop, heat, funnel, agents] = Array.from({ length: 4 }, () => region(h("div")));
  const [calls, events] = [liveFeed(), eventList()];

  function refresh() {
    const [overview, activity, live] = ["overview", "raw", "live"].map((view) => tool("jspace", { view }));
    return Promise.all([
      loop.load(async () => (await overview).feedback, (feedback) => loopSwitch(feedback, refresh)),
      heat.load(() => overview, heatMap),
      funnel.load(() => overview, funnelOf),
      agents.load(() => activity, agentsAtWork),
      calls.load(activity.then((reply) => reply.calls)),
      events.load(live.then((reply) => reply.events)),
    ]);
  }

  return {
    element: h("div.scroll", h("div.page",
      h("div.spread", h("div", h("h1", "JSPACE"), h("p.muted", "The global workspace: the memories most in play, and the activity that they come from.")), loop.element),
      h("div.board", h("div.stack", heat.element, events.element), h("div.stack", agents.element, calls.element, funnel.element)))),
    follows: ["activity", "memory_changed", "graph_changed", "minute"],
    show: refresh,
    refresh,
  };
}
