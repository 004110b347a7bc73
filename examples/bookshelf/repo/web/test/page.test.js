import assert from "node:assert/strict";
import { test } from "node:test";
import { page } from "../page.js";

test("a title is shown as text", () => {
  assert.match(page([{ id: 1, title: "<b>Emma" }]), /<span>&#60;b&#62;Emma<\/span>/);
});
