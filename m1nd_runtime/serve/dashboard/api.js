// Talking to the owner.

import { number } from "./dom.js";

const RETRY_MS = 1500;
const POLL_MS = 500;
const SILENCE_MS = 10_000;
const ASK_AGAIN_MS = 300;
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
let asking;
let isLive = false;

export const owner = { name: "", project: "", isReadOnly: false };

function showLink(text, state) {
  Object.assign(document.getElementById("link"), { textContent: text, className: `link ${state}` });
}

/** In the bar, and in place of "Loading" wherever the page waits. */
function showIndexing(progress) {
  showLink(...(progress ? ["Indexing", "busy"] : ["Live", "up"]));
  const share = progress?.total ? `: ${number(progress.done)} of ${number(progress.total)}` : "";
  const words = progress && JSON.stringify(`Building the index. ${progress.phase}${share}…`);
  document.body.style.setProperty("--waiting", words);
}

function askForKey(wasRefused) {
  const dialog = document.getElementById("key");
  asking ??= new Promise((resolve) => {
    dialog.querySelector(".error").hidden = !wasRefused;
    dialog.querySelector("form").onsubmit = (event) => {
      event.preventDefault();
      sessionStorage.setItem("key", dialog.querySelector("input").value.trim());
      event.target.reset();
      dialog.close();
    };
    dialog.onclose = () => resolve((asking = undefined));
    dialog.showModal();
  });
  return asking;
}

async function send(path, { patience, ...options } = {}) {
  for (;;) {
    const key = sessionStorage.getItem("key");
    const headers = { ...(key && { "X-API-Key": key }), ...(owner.project && { "M1nd-Project": owner.project }) };
    const response = await fetch(path, { ...options, headers, signal: patience && AbortSignal.timeout(patience) }).catch(() => {
      throw new Error("The owner does not answer. Run m1nd dashboard again; this page reconnects by itself.");
    });
    if (response.status !== 401) return response;
    if (key === sessionStorage.getItem("key")) await askForKey(Boolean(key));
  }
}

export async function request(path, options) {
  for (let hasWaited = false; ; hasWaited = true) {
    const response = await send(path, options);
    const reply = await response.json();
    if (reply.status !== "indexing") {
      if (hasWaited) showIndexing(null);
      if (!response.ok) throw new Error(reply.error);
      return reply;
    }
    showIndexing(reply);
    await pause(ASK_AGAIN_MS);
  }
}

export const read = (name, given = {}) => request(`/api/dashboard/${name}?${new URLSearchParams(given)}`);

export const post = (path, given) => request(`/api/dashboard/${path}`, { method: "POST", body: JSON.stringify(given) });

export const tool = (name, given = {}) => post(`tools/${name}`, { ...given, agent_id: "dashboard" });

/** Pages of a list, until there are `wanted` rows or no more. */
export async function pages(ask, rows, wanted) {
  let page = await ask(0);
  while (page.next_offset && page[rows].length < wanted) {
    const next = await ask(page.next_offset);
    page = { ...next, [rows]: [...page[rows], ...next[rows]] };
  }
  return page;
}

const shown = () => new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));

/**
 * Asks the owner who it is and how many events of each kind it has seen. A stream for each tab would use up the
 * six connections that a browser opens to one server.
 */
export async function follow(onOwner, onEvent) {
  for (let seen; ; ) {
    const reply = await request("/api/dashboard/events/counts", { patience: SILENCE_MS }).catch(() => null);
    if (!reply) showLink("Reconnecting", "down");
    else {
      if (!isLive) showLink("Live", "up");
      onOwner(reply.owner);
      if (seen && !isLive) onEvent("reconnected");
      for (const [kind, count] of Object.entries(reply.counts)) if (seen && seen[kind] !== count) onEvent(kind);
      seen = reply.counts;
    }
    isLive = Boolean(reply);
    await pause(reply ? POLL_MS : RETRY_MS);
    if (document.hidden && seen) await shown();
  }
}
