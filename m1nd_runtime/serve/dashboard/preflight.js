// The Pre-Flight Card: the packet that `north` gives an agent, sorted by how far it can be believed.

import { read, tool } from "./api.js";
import { card, chip, count, empty, h, linkTo, meta, number, prose, region, when } from "./dom.js";

const SUFFICIENCY = { sufficient: ["enough to start", "good"], gathering: ["more to find", "guess"], saturated: ["weak or no match", "stale"] };

const memoryItem = (each) =>
  h("li", h("a.claim", { href: linkTo("memory", { id: each.id }) }, each.claim),
    meta(each.stale ? chip("stale", "stale") : chip(each.evidence_fresh ? "code unchanged" : "not checked", each.evidence_fresh ? "good" : "guess"),
      `by ${each.source_agent}`, when(Date.now() - each.age_ms)),
    each.stale_reason && h("p.muted", each.stale_reason));

const leadItem = (each) =>
  h("li", h("div.spread", h("a.mono", { href: linkTo("tree", { node: each.node_id }) }, each.label),
    h("meter", { value: each.activation, "aria-label": "Score", title: `Score ${each.activation}` })),
  h("p.muted", `${each.path}:${each.line_start}`), h("p.muted", each.why));

function column(title, tone, hint, items, otherwise) {
  const shown = items.flat().filter(Boolean);
  return h(`section.card.verdict.${tone}`, h("header", h("h2", title), chip(shown.length, tone)), h("p.muted", hint),
    shown.length ? h("ul.list", shown) : h("p", otherwise));
}

function drawPacket(packet) {
  const { binding, memory, sufficiency } = packet;
  const isTrusted = binding.trust_mode === "full_trust";
  const graph = binding.graph_state ?? {};
  const sound = isTrusted && h("li", "The graph matches the files on disk.",
    graph.node_count != null && meta(count(graph.node_count, "node"), count(graph.edge_count, "edge")));
  return [
    card("Next move", sufficiency && chip(...SUFFICIENCY[sufficiency.state]),
      h("p.lead", packet.next_move), sufficiency && h("p.muted", prose(sufficiency.why))),
    h("div.columns",
      column("Verified", "good", "Checked against the files just now. Unchanged evidence does not make a claim true.",
        [sound, memory.filter((each) => each.evidence_fresh).map(memoryItem)], "Nothing."),
      column("Guessed", "guess", "Leads ranked for the task, and memories with no code to check.",
        [(packet.context?.focus_nodes ?? []).map(leadItem), memory.filter((each) => !each.evidence_fresh && !each.stale).map(memoryItem)],
        "Nothing here matches the task."),
      column("Unknown", "stale", "What m1nd cannot vouch for.",
        [!isTrusted && h("li", `Trust is ${binding.trust_mode}.`), memory.filter((each) => each.stale).map(memoryItem),
          [...packet.honest_gaps, ...(packet.notices ?? []), ...packet.non_claims].map((gap) => h("li", prose(gap)))], "Nothing.")),
    h("details", { "data-key": "packet" }, h("summary", "The packet as JSON"), h("pre", JSON.stringify(packet, null, 2))),
  ];
}

function drawMissions({ missions, total }) {
  const claim = (each) =>
    h("li", each.verified ? chip("verified", "good") : chip("unproven", "guess"), ` ${each.text} `, h("span.muted.mono", each.refs.join(", ")));
  const item = (each) =>
    h("li", h("strong", each.task),
      meta(chip(each.outcome, each.outcome === "completed" ? "good" : "plain"), each.mode, each.agent && `by ${each.agent}`, count(each.steps, "step")),
      each.summary && h("p", each.summary), each.claims.length > 0 && h("ul.compact", each.claims.map(claim)));
  return card("Missions", total > missions.length && h("span.muted", `the latest ${missions.length} of ${number(total)}`),
    total ? h("ul.list", missions.map(item)) : empty("No missions yet", "An agent begins one with ", h("code", "mission_start"), "."));
}

export function preflightView() {
  const packet = region(h("div.stack"));
  const missions = region(h("div"));
  const input = h("input", { type: "search", required: true, "aria-label": "Task", placeholder: "Describe a task, as you would to an agent" });
  let task;

  const loadPacket = () => (task ? packet.load(() => tool("north", { task }), drawPacket) : packet.show());
  const loadMissions = () => missions.load(() => read("missions"), drawMissions);
  // An agent's call may move a mission, but only code and memories change the packet.
  const refresh = (kinds) => Promise.all([loadMissions(), kinds?.every((kind) => kind === "activity") || loadPacket()]);

  function onsubmit(event) {
    event.preventDefault();
    if (input.value.trim() === task) refresh();
    else location.hash = linkTo("preflight", { task: input.value.trim() });
  }

  return {
    element: h("div.scroll", h("div.page",
      h("div", h("h1", "Pre-Flight Card"), h("p.muted", "See what ", h("code", "north"), " tells an agent before it starts: what is verified, guessed and unknown.")),
      h("form.ask", { onsubmit }, input, h("button.primary", "Check")), packet.element, missions.element)),
    follows: ["graph_changed", "memory_changed", "activity"],
    show(parameters) {
      input.value = task = parameters.get("task") ?? "";
      refresh();
    },
    refresh,
  };
}
