// What was typed and not yet sent. The browser keeps it, so it outlasts a reload and a login.

const place = document.querySelector("[data-drafts]").dataset.drafts;
const key = (name) => `fleet ${place} ${name}`;
const unsaved = new Map(); // For a browser whose storage is full or switched off.

export function draft(name) {
  try {
    return unsaved.has(name) ? unsaved.get(name) : JSON.parse(localStorage.getItem(key(name)));
  } catch {
    return null;
  }
}

// null discards the draft.
export function keepDraft(name, value) {
  try {
    if (value === null) localStorage.removeItem(key(name));
    else localStorage.setItem(key(name), JSON.stringify(value));
    unsaved.delete(name);
  } catch {
    unsaved.set(name, value);
  }
}

// Calls back when another tab changes, sends or discards the draft.
export function followDraft(name, onChange) {
  addEventListener("storage", (event) => event.key === key(name) && onChange());
}
