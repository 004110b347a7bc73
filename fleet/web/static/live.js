// Keeps a server-rendered page current. The page is patched in place, so that focus, typed text,
// open sections and a playing video survive. Elements marked data-own are filled here instead.

const INTERVAL_MS = 2000;
const PATIENCE_MS = 15000;
const LOG_CHARS = 1_000_000;
const main = document.querySelector("main[data-live]");
let cursor = 0;

async function get(url, options) {
  const response = await fetch(url, options);
  if (response.status === 401) location.reload();
  if (!response.ok) throw new Error(`${url}: ${response.status}`);
  return response;
}

async function getPage(url, options) {
  return new DOMParser().parseFromString(await (await get(url, options)).text(), "text/html");
}

function patch(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.hasAttribute("data-own") || old.isEqualNode(fresh)) return;
  for (const name of old.getAttributeNames()) {
    if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  patchChildren(old, fresh);
}

function patchChildren(old, fresh) {
  const identity = (node) => `${node.nodeName}#${node.id ?? ""}`;
  const spare = Map.groupBy(old.childNodes, identity);
  const wanted = [...fresh.childNodes].map((node) => {
    const kept = spare.get(identity(node))?.shift();
    if (kept) patch(kept, node);
    return kept ?? node;
  });
  for (const node of [...spare.values()].flat()) node.remove();
  // Text is moved around the elements, since moving an element takes its focus away.
  const elements = wanted.filter((node) => node.nodeType === Node.ELEMENT_NODE);
  elements.forEach((node, n) => {
    if (old.children[n] !== node) old.insertBefore(node, old.children[n] ?? null);
  });
  let next = null;
  for (const node of wanted.toReversed()) {
    const misplaced = node.parentNode !== old || node.nextSibling !== next;
    if (misplaced && node.nodeType !== Node.ELEMENT_NODE) old.insertBefore(node, next);
    next = node;
  }
}

async function refresh(signal) {
  const page = await getPage(location.pathname, { signal });
  const focused = document.activeElement.id;
  document.title = page.title;
  patchChildren(main, page.querySelector("main"));
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

async function followLog(signal) {
  const log = document.querySelector("[data-follow]");
  if (!log) return;
  const news = await (await get(`${log.dataset.follow}?after=${cursor}`, { signal })).json();
  cursor = news.cursor;
  if (!news.text) return;
  const atEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 40;
  log.append(news.text);
  while (log.textContent.length > LOG_CHARS) log.firstChild.remove();
  if (atEnd) log.scrollTop = log.scrollHeight;
}

async function fill(slot) {
  const url = slot.dataset.fetch;
  delete slot.dataset.fetch;
  slot.replaceChildren(...(await getPage(url)).getElementById("fetched").childNodes);
}

async function round(first) {
  const signal = AbortSignal.timeout(PATIENCE_MS);
  const offline = document.getElementById("offline");
  try {
    if (first || !document.hidden) {
      if (!first) await refresh(signal);
      document.querySelectorAll("[data-fetch]").forEach(fill);
      await followLog(signal);
      offline.hidden = true;
    }
  } catch (error) {
    console.warn(error);
    offline.hidden = false;
  }
  setTimeout(round, INTERVAL_MS);
}

if (main) round(true);
