// Asks the cockpit for pages and posts forms to it, without leaving the page.

const PATIENCE_MS = 60_000;

export async function request(url, options) {
  const response = await fetch(url, { headers: { Accept: "text/html" }, signal: AbortSignal.timeout(PATIENCE_MS), ...options });
  if (response.status === 401) location.reload(); // To the login, which leads back here.
  return response;
}

export async function pageOf(response) {
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

export const post = (form, fields) => request(form.getAttribute("action"), { method: "POST", body: new URLSearchParams(fields) });

export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

let sending = false;
addEventListener("pageshow", () => (sending = false));

// Posts one form at a time. A refusal is shown beside it, so what was typed stays where it is.
export async function send(form, fields, onAccepted) {
  if (sending) return;
  sending = true;
  let refusal = null;
  try {
    const response = await post(form, fields);
    if (response.ok) {
      onAccepted();
      location.assign(response.url);
      return;
    }
    refusal = (await pageOf(response)).getElementById("refusal");
  } catch (error) {
    console.warn(error);
  }
  sending = false;
  const slot = document.getElementById("refused");
  const silence = "The cockpit did not answer. What you typed is kept: try again.";
  slot.replaceChildren(refusal ?? element("p", { className: "notice bad", role: "alert" }, silence));
  slot.focus();
  document.dispatchEvent(new Event("inserted"));
}
