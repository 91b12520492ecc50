// Behaviour that every page shares. Templates ask for it with data attributes, since inline scripts are forbidden.
import { enhance, showLocalTimes } from "./enhance.js";
import "./guard.js";
import "./keys.js";
import "./moments.js";
import "./drafts.js"; // After moments.js, since a draft has the person's own time.

// Activity counts by the hours and days of this zone.
document.cookie = `utc_offset=${-new Date().getTimezoneOffset()}; path=/admin/; max-age=31536000; samesite=lax`;

// Without this flag the theme writes a chosen file's name into the nearest text box, such as a task's title.
for (const input of document.querySelectorAll("input[type=file]")) input.hasChangeListener = true;

enhance(document);
setInterval(() => showLocalTimes(document), 30000);

const boxes = [...document.querySelectorAll("input[data-ref]")];

function listTicked() {
  const output = document.querySelector("[data-ticked]");
  if (output) output.value = boxes.filter((box) => box.checked).map((box) => box.dataset.ref).join(", ") || output.dataset.none;
}

async function copy(button) {
  const text = button.closest(".snippet").querySelector("pre");
  getSelection().selectAllChildren(text);
  // Plain HTTP on another host has no clipboard, which leaves the text selected.
  if (!navigator.clipboard) return;
  await navigator.clipboard.writeText(text.textContent);
  button.querySelector(".icon").dataset.icon = "check";
}

addEventListener("pageshow", listTicked);
addEventListener("change", ({ target }) => {
  if (target.matches("[data-submits]")) target.form.requestSubmit();
  if (target.matches("[data-navigates]")) location.search = target.value;
  listTicked();
});
addEventListener("click", ({ target }) => {
  if (target.closest("[data-copies]")) copy(target.closest("[data-copies]"));
  if (target.closest("[data-ticks-all]")) {
    for (const box of boxes) if (!box.checked) box.click();
  }
});

// A button with `data-confirm` asks first, and a double click sends once.
const SECOND_CLICK_MS = 1500;
const sentAt = new WeakMap();
document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm;
  const repeated = event.target.method === "post" && event.timeStamp - sentAt.get(event.target) < SECOND_CLICK_MS;
  if (repeated || (question && !confirm(question))) event.preventDefault();
  else sentAt.set(event.target, event.timeStamp);
});

// A secret is shown once: reloading does not issue another, and going back does not show it again.
const once = document.querySelector("[data-once]");
if (once) {
  history.replaceState(null, "", location.href);
  addEventListener("pagehide", () => once.remove());
}
