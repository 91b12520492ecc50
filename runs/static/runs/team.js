// Keeps Team fresh. Only the rows that changed are replaced, so the focus and a selection elsewhere stay.
import { enhance } from "../portal/enhance.js";

const EVERY_MS = 3000;
const HIDDEN_EVERY_MS = 20000;
const drawn = new Map();

const parts = (team) => [...team.querySelectorAll("[data-part]")];
const order = (team) => parts(team).map((part) => part.id).join();
// The CSRF token is masked anew in every answer.
const markup = (part) => part.outerHTML.replace(/name="csrfmiddlewaretoken" value="\w+"/g, "");

function replace(old, fresh) {
  const focused = old.contains(document.activeElement) && document.activeElement.closest("[data-part]").id;
  old.replaceWith(fresh);
  enhance(fresh);
  // To the row and not to its button, which may now do something else.
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

function merge(fresh) {
  const team = document.getElementById("team");
  const changed = parts(fresh).filter((part) => drawn.get(part.id) !== markup(part));
  for (const part of changed) drawn.set(part.id, markup(part));
  for (const count of document.querySelectorAll("[data-count]")) count.textContent = fresh.dataset.waiting;
  if (order(team) !== order(fresh)) return replace(team, fresh);
  for (const part of changed) replace(document.getElementById(part.id), part);
}

let timer;
let asking = false;

async function refresh() {
  if (asking) return;
  asking = true;
  clearTimeout(timer);
  const answer = await fetch("?fresh", { redirect: "manual", signal: AbortSignal.timeout(20000) })
    .then((response) => (response.ok ? response.text() : ""))
    .catch(() => "");
  const fresh = new DOMParser().parseFromString(answer, "text/html").getElementById("team");
  document.getElementById("offline").hidden = Boolean(fresh);
  timer = setTimeout(refresh, document.hidden ? HIDDEN_EVERY_MS : EVERY_MS);
  asking = false;
  if (fresh) merge(fresh);
}

timer = setTimeout(refresh, EVERY_MS);
document.addEventListener("visibilitychange", refresh);
