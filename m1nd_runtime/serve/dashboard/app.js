// The frame: which view is shown, the theme, the keys, and passing events on.

import { follow, owner } from "./api.js";
import { chip, relative } from "./dom.js";
import { jspaceView } from "./jspace.js";
import { memoryView } from "./memory.js";
import { preflightView } from "./preflight.js";
import { treeView } from "./tree.js";

const MAKERS = { tree: treeView, preflight: preflightView, memory: memoryView, jspace: jspaceView };
const SETTLE_MS = 300;
const tabs = [...document.querySelectorAll("nav a")];
const views = {};
let current;

function route() {
  const [asked, query] = location.hash.slice(1).split("?");
  const name = Object.hasOwn(MAKERS, asked) ? asked : "tree";
  const view = (views[name] ??= MAKERS[name]());
  const tab = tabs[Object.keys(MAKERS).indexOf(name)];
  tab.href = `#${name}${query ? `?${query}` : ""}`;
  for (const each of tabs) each.ariaCurrent = each === tab ? "page" : null;
  const isNew = view !== current;
  if (isNew) document.querySelector("main").replaceChildren((current = view).element);
  view.show(new URLSearchParams(query), isNew);
}

let isRefreshing = false;
let happened = new Set();

/** A burst of events costs one refresh at a time, and a hidden tab none. */
async function refresh(kind) {
  if (kind === "reconnected" || current?.follows.includes(kind)) happened.add(kind);
  if (isRefreshing) return;
  isRefreshing = true;
  while (happened.size && !document.hidden) {
    await new Promise((resolve) => setTimeout(resolve, SETTLE_MS));
    const kinds = [...happened];
    happened = new Set();
    await current?.refresh(kinds);
  }
  isRefreshing = false;
}

function setUpTheme() {
  const toggle = document.getElementById("theme");
  const system = matchMedia("(prefers-color-scheme: dark)");
  const isDark = () => (localStorage.getItem("theme") ?? (system.matches ? "dark" : "light")) === "dark";
  const apply = () => {
    document.documentElement.style.colorScheme = isDark() ? "dark" : "light";
    toggle.textContent = isDark() ? "Light theme" : "Dark theme";
  };
  toggle.onclick = () => {
    localStorage.setItem("theme", isDark() ? "light" : "dark");
    apply();
  };
  system.onchange = apply;
  apply();
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, textarea, select, dialog")) return;
  const target = event.key === "/" ? document.querySelector("main [type=search]") : tabs[Number(event.key) - 1];
  if (!target) return;
  event.preventDefault();
  target.focus();
  if (target.href) target.click();
}

let drawnFor;

function onOwner(identity) {
  if (!drawnFor) start(identity);
  drawnFor ??= JSON.stringify(identity);
  if (drawnFor === JSON.stringify(identity)) return;
  // Another project has none of this one's files and memories.
  if (identity.project !== owner.project) history.replaceState(null, "", location.hash.split("?")[0]);
  location.reload();
}

function start({ name, project, is_read_only: isReadOnly }) {
  Object.assign(owner, { name, project, isReadOnly });
  document.title = `${name} · m1nd`;
  document.getElementById("project").append(name, isReadOnly ? chip("read-only") : "");
  addEventListener("hashchange", route);
  addEventListener("keydown", onKey);
  document.addEventListener("visibilitychange", refresh);
  route();
  setInterval(() => {
    for (const time of document.querySelectorAll("time")) time.textContent = relative(Date.parse(time.dateTime));
    refresh("minute");
  }, 60_000);
}

setUpTheme();
follow(onOwner, refresh);
