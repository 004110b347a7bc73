// Keeps a server-rendered page current, follows its log, and fetches the parts that are slow to
// make. Other scripts hear "updated" on the document after each change.
import { patchChildren } from "./patch.js";
import { pageOf, request } from "./requests.js";

const INTERVAL_MS = 2000;
const PATIENCE_MS = 15000;
const LOG_CHARS = 1_000_000;
const main = document.querySelector("main[data-live]");
let cursor = 0;

async function get(url, options) {
  const response = await request(url, options);
  if (!response.ok) throw new Error(`${url}: ${response.status}`);
  return response;
}

async function refresh(signal) {
  const page = await pageOf(await get(main.dataset.live || location.pathname + location.search, { signal }));
  const focused = document.activeElement.id;
  document.title = page.title;
  patchChildren(main, page.querySelector("main"));
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  document.dispatchEvent(new Event("updated"));
}

async function followLog(signal) {
  const log = document.querySelector("[data-follow]");
  if (!log) return;
  const news = await (await get(`${log.dataset.follow}?after=${cursor}`, { signal })).json();
  cursor = news.cursor;
  if (!news.text) return;
  const atEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 40;
  log.append(news.text);
  while (log.textContent.length > LOG_CHARS) {
    log.firstChild.remove();
    log.classList.add("shortened");
  }
  if (atEnd) log.scrollTop = log.scrollHeight;
}

async function fill(slot) {
  const url = slot.dataset.fetch;
  delete slot.dataset.fetch;
  try {
    const response = await request(url);
    if (!response.ok) return;
    slot.replaceChildren(...(await pageOf(response)).getElementById("fetched").childNodes);
    document.dispatchEvent(new Event("updated"));
  } catch (error) {
    console.warn(error);
    slot.dataset.fetch = url;
  }
}

function fillVisible() {
  for (const slot of document.querySelectorAll("[data-fetch]")) {
    if (!slot.closest("details:not([open])")) fill(slot);
  }
}

async function round(first) {
  const signal = AbortSignal.timeout(PATIENCE_MS);
  const offline = document.getElementById("offline");
  try {
    if (first || !document.hidden) {
      if (!first) await refresh(signal);
      fillVisible();
      await followLog(signal);
      offline.hidden = true;
    }
  } catch (error) {
    console.warn(error);
    offline.hidden = false;
  }
  setTimeout(round, INTERVAL_MS);
}

document.addEventListener("toggle", fillVisible, true);
document.addEventListener("inserted", fillVisible);
if (main) round(true);
else fillVisible();
