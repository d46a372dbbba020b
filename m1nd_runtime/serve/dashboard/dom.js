// Building the page. Strings only ever become text nodes or attribute values, never markup.

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

function dress(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    // The content security policy refuses a style attribute, but not a property.
    else if (name === "style") for (const pair of Object.entries(value)) element.style.setProperty(...pair);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

/** h("a.chip.stale", {href}, "text"). The attributes may be left out. */
export function h(tag, ...rest) {
  const [name, ...classes] = tag.split(".");
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  const element = dress(document.createElement(name), attributes, rest);
  element.classList.add(...classes);
  return element;
}

export const svg = (tag, attributes, ...children) =>
  dress(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** What makes an element the same one after a redraw: its `data-key`, or else its address or its words. */
const identity = (element) => element.dataset.key ?? element.getAttribute("href") ?? element.textContent;

/** Replace the content, and keep what the reader did to it: the focus, the scrolling, typing and unfolding. */
export function fill(parent, ...children) {
  const stops = () => [...parent.querySelectorAll("a, button, summary, [data-key]")];
  const before = stops().map((old) => ({ old, key: identity(old), top: old.scrollTop, left: old.scrollLeft }));
  const focused = document.activeElement;
  parent.replaceChildren(...present(children));
  const successors = Map.groupBy(stops(), identity);
  for (const { old, key, top, left } of before) {
    const now = successors.get(key)?.shift();
    if (now?.matches("details")) now.open = old.open;
    if (now?.matches("input")) now.value = old.value;
    if (top || left) now?.scrollTo(left, top);
    if (old !== focused) continue;
    parent.tabIndex = -1;
    (now && !now.disabled ? now : parent).focus({ preventScroll: true });
    if (now?.matches("input")) now.setSelectionRange(old.selectionStart, old.selectionEnd);
  }
}

const MOST_FED = 1000;

/** A list that grows at the top. Rows are never drawn twice, and the one being read stays where it is. */
export function feed(label, draw) {
  const element = h("ul.feed", { tabindex: 0, "aria-label": label });
  let drawn = new Map();
  function update(items) {
    const keyed = [...Map.groupBy(items, (item) => JSON.stringify(item))].flatMap(([key, same]) => same.map((item, at) => [`${key} ${same.length - at}`, item]));
    const rows = new Map(keyed.map(([key, item]) => [key, drawn.get(key) ?? draw(item)]));
    const isRead = element.scrollTop > 0 || element.contains(document.activeElement);
    const mark = element.scrollTop > 0 && element.firstElementChild;
    const [top, offset] = [element.scrollTop, mark?.offsetTop];
    let next = element.firstElementChild;
    for (const row of rows.values()) row.parentNode ? (next = row.nextElementSibling) : element.insertBefore(row, next);
    for (const [key, row] of drawn) if (!rows.has(key)) isRead && rows.size < MOST_FED ? rows.set(key, row) : row.remove();
    drawn = rows;
    if (mark?.isConnected) element.scrollTop = top + mark.offsetTop - offset;
  }
  return { element, update };
}

/** A part of the page that loads. Only its newest load is drawn, and only if something differs. */
export function region(element) {
  let turn = 0;
  let drawn;
  const show = (...children) => {
    turn += 1;
    drawn = undefined;
    element.removeAttribute("aria-busy");
    fill(element, children);
  };
  async function load(get, draw) {
    const mine = ++turn;
    element.setAttribute("aria-busy", "true");
    try {
      const data = await get();
      if (mine !== turn) return;
      const text = JSON.stringify(data, (name, value) => (name === "elapsed_ms" ? undefined : value));
      if (text !== drawn) fill(element, draw(data));
      drawn = text;
      element.removeAttribute("aria-busy");
    } catch (error) {
      if (mine === turn) show(h("p.error", { role: "alert" }, error.message));
    }
  }
  return { element, load, show };
}

export const linkTo = (view, parameters) => `#${view}?${new URLSearchParams(parameters)}`;
export const number = (value) => value.toLocaleString("en");
export const noun = (value, one, many = `${one}s`) => (value === 1 ? one : many);
export const count = (value, one, many) => `${number(value)} ${noun(value, one, many)}`;
export const chip = (text, tone = "plain") => h(`span.chip.${tone}`, text);
export const button = (text, onclick, tone = "plain", key = text) =>
  h(`button.${tone}`, { type: "button", onclick, disabled: !onclick, "data-key": key }, text);
export const quoted = (text) => `“${text.slice(0, 80)}${text.length > 80 ? "…" : ""}”`;
export const empty = (title, ...hint) => h("div.empty", h("strong", title), h("p", hint));
export const meta = (...parts) => h("div.meta", present(parts).map((part) => (part.nodeType ? part : h("span", part))));
export const stat = (value, label, tone = "plain") => h(`div.stat.${tone}`, h("b", value), h("span", label));
export const card = (title, aside, ...body) => h("section.card", h("header", h("h2", title), aside), body);

/** m1nd's own sentences put names and commands between backticks. */
export const prose = (text) => text.split("`").map((part, place) => (place % 2 ? h("code", part) : part));

export function diff(text, key) {
  const tones = { "+": "added", "-": "removed" };
  return h("pre.diff", { tabindex: 0, "data-key": `diff ${key}` }, text.split("\n").map((line) => h(`span.${tones[line[0]] ?? "same"}`, line)));
}

export function relative(milliseconds) {
  const seconds = (milliseconds - Date.now()) / 1000;
  const units = [[86400, "d"], [3600, "h"], [60, "min"]];
  const [size, unit] = units.find(([length]) => Math.abs(seconds) >= length) ?? [];
  if (!size) return seconds > 2 ? "in under a minute" : "just now";
  const amount = `${Math.round(Math.abs(seconds) / size)} ${unit}`;
  return seconds > 0 ? `in ${amount}` : `${amount} ago`;
}

export function when(moment) {
  const date = new Date(moment);
  return h("time", { datetime: date.toISOString(), title: date.toLocaleString() }, relative(+date));
}

let toastTimer;

export function toast(message, action) {
  const box = document.getElementById("toast");
  box.replaceChildren(h("div", h("span", prose(message)), action));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => box.replaceChildren(), 10_000);
}

const STEADY_PIXELS = 4;
let pressed;

addEventListener("pointermove", ({ clientX, clientY }) => {
  if (pressed && Math.hypot(clientX - pressed.x, clientY - pressed.y) > STEADY_PIXELS) pressed = undefined;
});

/** The second click of a double click, however slow, is not meant for a button that has since moved under it. */
function isStray(event) {
  if (event?.type !== "click" || !event.detail) return false;
  const [key, x, y] = [identity(event.currentTarget), event.clientX, event.clientY];
  const isSteady = pressed && Math.hypot(x - pressed.x, y - pressed.y) <= STEADY_PIXELS;
  if (event.detail > 1 || (isSteady && pressed.key !== key)) return true;
  pressed = { key, x, y };
  return false;
}

/** A handler that runs once at a time, and tells of its failure. */
export function attempt(work) {
  let isRunning = false;
  return async (event) => {
    event?.preventDefault();
    if (isRunning || isStray(event)) return;
    isRunning = true;
    await work().catch((error) => toast(error.message));
    isRunning = false;
  };
}
