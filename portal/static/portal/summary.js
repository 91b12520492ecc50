// Tells the portal that a person is here, and says what happened once they come back to a page that was left open.
import { showLocalTimes } from "./enhance.js";

const shown = () => document.getElementById("summary");
const { url, token, awaySeconds } = shown().dataset;
const AWAY_MS = awaySeconds * 1000;
const NOTED_EVERY_MS = AWAY_MS / 6;
let notedAt = null;

async function noteVisit() {
  const waited = Date.now() - (notedAt ?? Date.now());
  if (document.hidden || (notedAt && waited < NOTED_EVERY_MS)) return;
  notedAt = Date.now();
  const answer = await fetch(url, { method: "POST", headers: { "X-CSRFToken": token }, redirect: "error" }).catch(() => null);
  // Within one visit the lines stay as they are, so that nothing below them moves.
  if (!answer?.ok || waited < AWAY_MS) return;
  shown().replaceWith(new DOMParser().parseFromString(await answer.text(), "text/html").getElementById("summary"));
  showLocalTimes(shown());
}

noteVisit();
for (const sign of ["visibilitychange", "pointermove", "pointerdown", "keydown"]) document.addEventListener(sign, noteVisit);
