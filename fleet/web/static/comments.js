// Comments on lines of the diff. They are a draft until a request for changes takes them along.
import { draft, followDraft, keepDraft } from "./drafts.js";
import { element } from "./requests.js";

const NUMBER = ".line > button";
const boxes = new Map();

export const comments = () => [...boxes.keys()].filter((comment) => comment.text.trim());

function save() {
  keepDraft("comments", comments().length ? comments() : null);
  showCount();
}

function showCount() {
  const count = document.getElementById("comment-count");
  const words = comments().length === 1 ? "1 comment on a line goes" : `${comments().length} comments on lines go`;
  count.hidden = !comments().length;
  count.textContent = `${words} with a request for changes.`;
}

function placeOf(button) {
  const text = button.nextElementSibling.textContent;
  const path = button.closest("[data-path]").dataset.path;
  return { path, line: Number(button.textContent), side: text.startsWith("-") ? "old" : "new", code: text.slice(1) };
}

const isAt = (comment, place) => Object.keys(place).every((name) => comment[name] === place[name]);

function buttonOf(comment) {
  const file = document.querySelector(`#change [data-path="${CSS.escape(comment.path)}"]`);
  return [...(file?.querySelectorAll(NUMBER) ?? [])].find((button) => isAt(comment, placeOf(button)));
}

function add(comment) {
  const field = element("textarea", { rows: 2, value: comment.text });
  const remove = element("button", { type: "button" }, "Remove");
  const box = element("div", { className: "comment" }, element("label", {}, `Comment on ${comment.path}:${comment.line}`, field), remove);
  field.oninput = () => {
    comment.text = field.value;
    save();
  };
  remove.onclick = () => {
    box.remove();
    boxes.delete(comment);
    buttonOf(comment)?.focus();
    save();
  };
  boxes.set(comment, box);
  return comment;
}

// A comment whose line a newer commit no longer has stands beside the decision.
function arrange() {
  const stray = document.getElementById("stray-comments");
  for (const [comment, box] of boxes) {
    if (box.closest("#change") && box.isConnected) continue;
    const button = buttonOf(comment);
    if (button) {
      button.parentNode.after(box);
      button.closest("details").open = true;
    } else if (box.parentNode !== stray) stray.append(box);
  }
  // Tab stops once in each file, and the arrow keys move from there.
  for (const lines of document.querySelectorAll("#change .lines:not(:has([tabindex='0']))")) {
    lines.querySelector(NUMBER)?.setAttribute("tabindex", 0);
  }
}

document.addEventListener("click", ({ target }) => {
  if (!target.matches(NUMBER)) return;
  const place = placeOf(target);
  const comment = [...boxes.keys()].find((each) => isAt(each, place)) ?? add({ ...place, text: "" });
  arrange();
  boxes.get(comment).querySelector("textarea").focus();
});

document.addEventListener("keydown", (event) => {
  const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  if (!step || !event.target.matches(NUMBER)) return;
  const buttons = [...event.target.closest(".lines").querySelectorAll(NUMBER)];
  buttons[buttons.indexOf(event.target) + step]?.focus();
  event.preventDefault();
});

function load() {
  for (const box of boxes.values()) box.remove();
  boxes.clear();
  draft("comments")?.forEach(add);
  arrange();
  showCount();
}

document.addEventListener("updated", arrange);
followDraft("comments", load);
load();
