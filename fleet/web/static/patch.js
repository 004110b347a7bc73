// Makes part of the page like a fresh copy of it, in place, so that focus, typed text, open
// sections and a playing video survive. Elements marked data-own are left to the scripts.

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
    if (name !== "open" && old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  patchChildren(old, fresh);
}

export function patchChildren(old, fresh) {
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
