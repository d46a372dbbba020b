// A node's neighbourhood: what uses it on the left, what it uses on the right.

import { count, h, linkTo, number, svg } from "./dom.js";

const [WIDTH, BOX, HEIGHT, STEP, TOP] = [900, 236, 36, 42, 28];
const MOST_DRAWN = 8;
const CERTAINTY = { exact: "exact", inferred: "inferred", ambiguous: "guess", possible: "guess" };

const start = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);
const isGuess = (each) => CERTAINTY[each.resolution] === "guess";

/** The end of a dotted name or a path, from a separator on. */
function end(text, most, separator) {
  if (text.length <= most) return text;
  const cut = text.indexOf(separator, text.length - most + 1);
  if (cut < 0) return start(text.split(separator).pop(), most);
  return separator === "/" ? `…${text.slice(cut)}` : text.slice(cut + 1);
}

/** A symbol's id has four parts. Its name matters most at the end, and a file's at the start. */
const fitted = (id, name) => (id.split("::").length > 2 ? end(name, 29, ".") : start(name.split("/").pop(), 29));

/** The first few, with room kept for what is uncertain, which would otherwise never be seen. */
function sample(neighbours) {
  const doubtful = neighbours.filter((each) => each.resolution !== "exact");
  const kept = [...doubtful.filter((each) => !isGuess(each)).slice(0, 1), ...doubtful.filter(isGuess).slice(0, 2)];
  const drawn = new Set([...kept, ...neighbours].filter((each, at, all) => all.indexOf(each) === at).slice(0, MOST_DRAWN));
  return neighbours.filter((each) => drawn.has(each));
}

function box(x, y, name, caption) {
  return [
    svg("rect", { x, y: y - HEIGHT / 2, width: BOX, height: HEIGHT, rx: 7 }),
    svg("text", { x: x + 10, y: y - 2, class: "label" }, name),
    svg("text", { x: x + 10, y: y + 12, class: "path" }, caption),
  ];
}

function side(neighbours, total, isLeft, middle) {
  const x = isLeft ? 1 : WIDTH - BOX - 1;
  const [near, centre] = isLeft ? [x + BOX, (WIDTH - BOX) / 2] : [x, (WIDTH + BOX) / 2];
  const shown = total > neighbours.length ? `${neighbours.length} of ${number(total)}` : total;
  const drawn = neighbours.map((each, place) => {
    const y = middle + (place - (neighbours.length - 1) / 2) * STEP;
    const bend = (near + centre) / 2;
    return svg(
      "a",
      { href: linkTo("tree", { node: each.id }), class: CERTAINTY[each.resolution] },
      svg("title", {}, `${each.name}: ${each.relation} (${each.resolution}), in ${each.path}`),
      svg("path", { d: `M${near} ${y}C${bend} ${y} ${bend} ${middle} ${centre} ${middle}` }),
      box(x, y, fitted(each.id, each.name), `${each.relation} · ${end(each.path, 34 - each.relation.length, "/")}`),
    );
  });
  return [
    svg("text", { x, y: 14, class: "heading" }, `${isLeft ? "USED BY" : "USES"} · ${shown}`),
    drawn.length ? drawn : svg("text", { x, y: middle + 4, class: "none" }, "Nothing in the graph"),
  ];
}

function table(title, neighbours, total) {
  const row = (each) =>
    h("li", h("a.mono", { href: linkTo("tree", { node: each.id }) }, each.name), h("span.muted", ` ${each.relation}, ${each.resolution} · ${each.path}`));
  return total > 0 && h("details", { "data-key": title }, h("summary", `${title}: ${number(total)}`), h("ul.compact", { "data-key": `${title} list` }, neighbours.map(row),
    total > neighbours.length && h("li.muted", `${count(total - neighbours.length, "other")} not listed`)));
}

export function drawNeighbourhood(found) {
  const [left, right] = [sample([...found.used_by, ...found.possible]), sample(found.uses)];
  const height = TOP + Math.max(left.length, right.length, 1) * STEP;
  const middle = (TOP + height) / 2;
  const key = (tone, text) => h(`span.key.${tone}`, text);
  return [
    h("div.graph", svg(
      "svg",
      { viewBox: `0 0 ${WIDTH} ${height}`, role: "group", "aria-label": `The neighbourhood of ${found.node.name}` },
      side(left, found.used_by_total + found.possible_total, true, middle),
      side(right, found.uses_total, false, middle),
      svg("g", { class: "centre" }, box((WIDTH - BOX) / 2, middle, fitted(found.node.id, found.node.name), found.node.type)),
    )),
    h("div.meta", key("exact", "exact"), key("inferred", "inferred from a type"), key("guess", "guess: a tie, or only the name matches")),
    h("div", table("Used by", found.used_by, found.used_by_total), table("Files with unresolved uses of the name", found.possible, found.possible_total), table("Uses", found.uses, found.uses_total)),
  ];
}
