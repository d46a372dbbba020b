// The Living Tree: the project's files and symbols, with the memories that are pinned to them.

import { owner, read } from "./api.js";
import { card, chip, count, diff, empty, h, linkTo, meta, noun, number, region, stat } from "./dom.js";
import { drawNeighbourhood } from "./graph.js";
import { holds, outline } from "./outline.js";

const MOST_LISTED = 30;
const once = (pins) => [...new Map(pins.map((pin) => [pin.id, pin])).values()];

export const placeLink = ({ path, symbol, line }) =>
  h("a.mono", { href: linkTo("tree", { node: line ? `${path}:${line}` : `file::${path}` }) }, symbol ? `${path} › ${symbol}` : line ? `${path}:${line}` : path);

const faultOf = ({ fault }) => fault && card("Memories cannot be shown", null, h("p.error", { role: "alert" }, fault));

/** `all` has each memory's other pins too, since the code that changed may be elsewhere. */
function pinList(pins, all) {
  const changed = Map.groupBy(all.filter((pin) => pin.reason), (pin) => pin.id);
  const change = (pin) => [
    h("p.muted", placeLink(pin), " ", pin.reason),
    pin.diff && diff(pin.diff, `${pin.id} ${pin.path} ${pin.symbol}`),
    /…( \d+ more lines)?$/m.test(pin.diff ?? "") && h("p", h("a", { href: linkTo("memory", { id: pin.id }) }, "Show the whole diff")),
  ];
  const item = (pin) =>
    h(`li.note.${pin.stale ? "stale" : "good"}`,
      h("a.claim", { href: linkTo("memory", { id: pin.id }) }, pin.text),
      meta(pin.stale ? chip("stale", "stale") : chip("unchanged", "good"), pin.kind, `by ${pin.author}`, !pin.stale && placeLink(pin)),
      (changed.get(pin.id) ?? []).map(change));
  const ordered = once(pins).sort((a, b) => b.stale - a.stale);
  const rest = ordered.length - MOST_LISTED;
  return h("ul.notes", ordered.slice(0, MOST_LISTED).map(item), rest > 0 && h("li.muted", `And ${number(rest)} more, in Memory.`));
}

function drawSource({ node, source }) {
  const rest = node.line_end - node.line + 1 - source.length;
  const line = (text, at) => h("span", { "data-line": node.line + at }, text);
  return card("Source", rest > 0 && h("span.muted", `the first ${count(source.length, "line")}`),
    h("pre.source", { tabindex: 0, "data-key": `source ${node.id}` }, source.map(line)));
}

function summary({ project, pinned }) {
  const stale = pinned.pins.filter((pin) => pin.stale);
  const fresh = pinned.pins.filter((pin) => !pin.stale);
  return [
    h("div", h("h1", owner.name), h("p.muted", "Choose a file or a symbol to see what uses it and what your agents know about it.")),
    h("div.stats",
      stat(number(project.files.length), "files"),
      stat(number(project.nodes - project.files.length), "symbols"),
      stat(number(project.edges), "edges"),
      !pinned.fault && [
        stat(number(pinned.total), `${noun(pinned.total, "memory", "memories")} on code`),
        stat(number(once(stale).length), "stale", stale.length ? "stale" : "plain"),
      ]),
    faultOf(pinned),
    pinned.total > pinned.shown && h("p.muted", `The newest ${number(pinned.shown)} are pinned and checked here.`),
    !project.files.length && card("Code", null, empty("No files yet", "They appear here as soon as they are saved in this folder.")),
    stale.length > 0 && card("The code has changed under these", null, pinList(stale, pinned.pins)),
    fresh.length > 0 && card("Pinned memories", null, pinList(fresh, pinned.pins)),
    pinned.total === 0 && card("Pinned memories", null,
      empty("Nothing is pinned to code yet", "Agents pin what they learn with ", h("code", "memorize"), ". You can too: ",
        h("code", 'm1nd memory remember "…" -e path/to/file'))),
  ];
}

function place({ found, pinned }) {
  const { node } = found;
  const isFile = node.type === "file";
  const pins = pinned.pins.filter((pin) => pin.path === node.path && (isFile || holds(node.name, pin.symbol)));
  return [
    h("div", h("h1.mono", isFile ? node.path.split("/").pop() : node.name),
      meta(chip(node.type), h("span.mono", isFile ? node.path : `${node.path}:${node.line}`), count(node.line_end - node.line + 1, "line")),
      found.signature && h("p.mono.signature", found.signature),
      found.summary && h("p", found.summary)),
    faultOf(pinned),
    pins.length > 0 && card("Memories", null, pinList(pins, pinned.pins)),
    found.source && drawSource(found),
    card("Neighbourhood", null, drawNeighbourhood(found)),
  ];
}

export function treeView() {
  const tree = outline((id) => (location.hash = linkTo("tree", { node: id })));
  const detail = region(h("div.page"));
  const narrow = () => tree.narrow(filter.value, onlyPinned.checked);
  const onkeydown = (event) => {
    if (!["ArrowDown", "Enter"].includes(event.key)) return;
    event.preventDefault();
    tree.enter();
  };
  const filter = h("input", { type: "search", placeholder: "Filter files and symbols", "aria-label": "Filter files and symbols", oninput: narrow, onkeydown });
  const onlyPinned = h("input", { type: "checkbox", onchange: narrow });
  let node, loading;

  async function fetchProject() {
    // The code can be browsed while the memory store is away.
    const pins = read("pins").catch((error) => ({ pins: [], fault: error.message }));
    const [project, pinned] = await Promise.all([read("files"), pins]);
    await tree.update(project, pinned.pins);
    return { project, pinned };
  }

  function draw(reveals) {
    const asked = node;
    return detail.load(async () => {
      const loaded = await loading;
      const found = asked && (await read("node", { id: asked }));
      if (reveals && asked === node) await tree.reveal(found?.node);
      return found ? { found, pinned: loaded.pinned } : loaded;
    }, (data) => (data.found ? place(data) : summary(data)));
  }

  return {
    element: h("div.split",
      h("aside", h("div.tools", filter, h("div.meta.spread", h("label", onlyPinned, " With memories"), h("a", { href: "#tree" }, "Overview"))), tree.element),
      h("div.scroll", detail.element)),
    follows: ["graph_changed", "memory_changed"],
    show(parameters, isNew) {
      node = parameters.get("node");
      if (isNew) loading = fetchProject();
      draw(true);
    },
    refresh() {
      loading = fetchProject();
      return draw(false);
    },
  };
}
