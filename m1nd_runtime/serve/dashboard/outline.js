// The tree control. Only the rows in sight exist, so its cost does not grow with the project.

import { read } from "./api.js";
import { count, h, number, toast } from "./dom.js";

const ROW = 26;
const SPARE_ROWS = 8;
const TYPING_MS = 120;
const GLYPHS = { class: "C", function: "ƒ", variable: "v", interface: "I", enum: "E", struct: "S", trait: "T" };
const parentOf = (path) => path.slice(0, Math.max(0, path.lastIndexOf("/")));

export const holds = (outer, inner) => inner === outer || Boolean(inner?.startsWith(`${outer}.`));

/** Each folder's entries, folders first. A folder's id ends in a slash. */
function foldersOf(files) {
  const folders = new Map([["", { folders: [], files: [] }]]);
  const folder = (path) => {
    if (!folders.has(path)) {
      folders.set(path, { folders: [], files: [] });
      folder(parentOf(path)).folders.push(path);
    }
    return folders.get(path);
  };
  for (const path of files) folder(parentOf(path)).files.push(path);
  return folders;
}

function marksOf(pins) {
  const marks = new Map();
  for (const pin of pins) {
    for (let path = pin.path; path; path = parentOf(path)) {
      if (!marks.has(path)) marks.set(path, []);
      marks.get(path).push(pin);
    }
  }
  return marks;
}

function badges(pins) {
  const distinct = (some) => new Set(some.map((pin) => pin.id)).size;
  const stale = distinct(pins.filter((pin) => pin.stale));
  const fresh = distinct(pins) - stale;
  return [
    stale > 0 && h("span.badge.stale", `${stale} stale`),
    fresh > 0 && h("span.badge.good", { role: "img", "aria-label": count(fresh, "memory", "memories") }, fresh),
  ];
}

export function outline(onChoose) {
  const sheet = h("div.sheet");
  const element = h("div.outline", { role: "tree", tabindex: 0, "aria-label": "Files", onscroll: paint, onkeydown }, sheet);
  const open = new Set();
  const symbols = new Map();
  let files = [], plain = new Set(), folders = foldersOf([]), marks = new Map(), rows = [];
  let filter = { words: [], onlyPinned: false };
  let cursor, chosen, found, typing;

  function addFile(path, depth, name) {
    const id = `file::${path}`;
    rows.push({ id, path, depth, name, type: "file", canOpen: !plain.has(path) && symbols.get(id)?.length !== 0 });
    for (const each of (open.has(id) && symbols.get(id)) || []) {
      const parts = each.name.split(".");
      rows.push({ ...each, symbol: each.name, name: parts.at(-1), depth: depth + parts.length });
    }
  }

  function addFolder(path, depth) {
    const tail = (each) => each.slice(each.lastIndexOf("/") + 1);
    for (const each of folders.get(path).folders) {
      rows.push({ id: `${each}/`, path: each, depth, name: tail(each), type: "folder", canOpen: true });
      if (open.has(`${each}/`)) addFolder(each, depth + 1);
    }
    for (const each of folders.get(path).files) addFile(each, depth, tail(each));
  }

  /** Symbols whose names match, after the files. */
  function addFound() {
    const listed = new Set(rows.map((row) => row.id));
    for (const each of found?.symbols ?? []) {
      const row = { ...each, symbol: each.name, depth: 0, place: each.path };
      if (!listed.has(row.id) && (!filter.onlyPinned || pinsAt(row).length)) rows.push(row);
    }
    const rest = found ? found.total - found.symbols.length : 0;
    if (rest) rows.push({ id: "more", type: "more", depth: 0, name: `${number(rest)} more symbols. Type more of the name.` });
  }

  async function findSymbols() {
    const asked = filter;
    if (!asked.words.length) return;
    const reply = await read("find", { query: asked.words.join(" ") }).catch((error) => (toast(error.message), { symbols: [], total: 0 }));
    if (asked !== filter) return;
    found = reply;
    layOut();
    if (document.activeElement === element && !rows.some((row) => row.id === cursor)) moveTo(0);
  }

  const pinsAt = (row) => (marks.get(row.path) ?? []).filter((pin) => !row.symbol || holds(row.symbol, pin.symbol));

  function layOut() {
    rows = [];
    const matches = (path) =>
      (!filter.onlyPinned || marks.has(path)) && filter.words.every((word) => path.toLowerCase().includes(word));
    if (filter.words.length || filter.onlyPinned) for (const path of files.filter(matches)) addFile(path, 0, path);
    else addFolder("", 0);
    addFound();
    sheet.style.height = `${rows.length * ROW}px`;
    sheet.dataset.empty = rows.length ? "" : !files.length ? "No files." : filter.words.length && !found ? "Searching…" : "No file or symbol matches.";
    paint();
  }

  function drawRow(row, place) {
    const cut = row.type === "file" ? row.name.lastIndexOf("/") : -1;
    return h(
      `div.row.${row.symbol ? "symbol" : row.type}`,
      {
        id: `row-${place}`,
        role: "treeitem",
        class: row.id === cursor && "cursor",
        title: row.symbol ?? row.path,
        "aria-level": row.depth + 1,
        "aria-selected": String(row.id === chosen),
        "aria-expanded": row.canOpen && String(open.has(row.id)),
        style: { top: `${place * ROW}px`, "--depth": row.depth },
        onclick: (event) => choose(row, event.target.matches(".twist")),
      },
      h("span.twist", { "aria-hidden": "true" }, row.symbol && (GLYPHS[row.type] ?? "·")),
      h("span.name", h("span", row.name.slice(cut + 1)), cut > 0 && h("small", ` ${row.name.slice(0, cut)}`), row.place && h("small", ` ${row.place}`)),
      badges(pinsAt(row)),
    );
  }

  function paint() {
    const first = Math.max(0, Math.floor(element.scrollTop / ROW) - SPARE_ROWS);
    const shown = rows.slice(first, first + Math.ceil(element.clientHeight / ROW) + 2 * SPARE_ROWS);
    sheet.replaceChildren(...shown.map((row, place) => drawRow(row, first + place)));
    element.setAttribute("aria-activedescendant", sheet.querySelector(".cursor")?.id ?? "");
  }

  const fetchSymbols = async (id) => symbols.set(id, (await read("symbols", { id })).symbols);

  async function setOpen(row, isOpen) {
    open[isOpen ? "add" : "delete"](row.id);
    if (isOpen && row.type === "file") await fetchSymbols(row.id).catch((error) => toast(error.message));
    layOut();
  }

  function choose(row, onlyToggle) {
    cursor = row.id;
    const toggles = row.canOpen && (onlyToggle || row.type === "folder" || row.id === chosen);
    if (toggles) setOpen(row, !open.has(row.id));
    else if (row.path) onChoose(row.id);
  }

  function moveTo(place) {
    place = Math.max(0, Math.min(rows.length - 1, place));
    cursor = rows[place]?.id;
    element.scrollTop = Math.min(place * ROW, Math.max(element.scrollTop, (place + 1) * ROW - element.clientHeight));
    paint();
  }

  function onkeydown(event) {
    const place = rows.findIndex((each) => each.id === cursor);
    const row = rows[place];
    const page = Math.floor(element.clientHeight / ROW);
    const moves = { ArrowDown: place + 1, ArrowUp: place - 1, PageDown: place + page, PageUp: place - page, Home: 0, End: rows.length };
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key in moves) moveTo(moves[event.key]);
    else if (!row) return;
    else if (event.key === "ArrowRight") row.canOpen && !open.has(row.id) ? setOpen(row, true) : moveTo(place + 1);
    else if (event.key === "ArrowLeft" && open.has(row.id)) setOpen(row, false);
    else if (event.key === "ArrowLeft") row.depth && moveTo(rows.findLastIndex((each, at) => at < place && each.depth < row.depth));
    else if (event.key === "Enter" || event.key === " ") choose(row, false);
    else return;
    event.preventDefault();
  }

  new ResizeObserver(paint).observe(element);

  return {
    element,
    async update(project, pins) {
      [files, plain, folders, marks] = [project.files, new Set(project.plain), foldersOf(project.files), marksOf(pins)];
      const shown = [...symbols.keys()].filter((id) => open.has(id));
      // A file that is gone has no symbols to fetch.
      await Promise.all(shown.map((id) => fetchSymbols(id).catch(() => open.delete(id))));
      for (const id of symbols.keys()) if (!open.has(id)) symbols.delete(id);
      layOut();
      findSymbols();
    },
    narrow(text, onlyPinned) {
      filter = { words: text.toLowerCase().split(/\s+/).filter(Boolean), onlyPinned };
      found = undefined;
      element.scrollTop = 0;
      layOut();
      clearTimeout(typing);
      typing = setTimeout(findSymbols, TYPING_MS);
    },
    enter() {
      element.focus();
      moveTo(0);
    },
    async reveal(node) {
      chosen = node?.id;
      if (!node) return paint();
      for (let path = parentOf(node.path); path; path = parentOf(path)) open.add(`${path}/`);
      await setOpen({ id: `file::${node.path}`, type: "file" }, true);
      const place = rows.findIndex((row) => row.id === chosen);
      const top = place * ROW - element.scrollTop;
      if (place < 0) return;
      if (top < 0 || top > element.clientHeight - ROW) element.scrollTop = place * ROW - element.clientHeight / 2;
      moveTo(place);
    },
  };
}
