// Follows a run. Steps are only added, so what the reader has unfolded, selected or typed stays as it is.
import { enhance } from "../portal/enhance.js";

const EVERY_MS = 1500;
const HIDDEN_EVERY_MS = 15000;
const NEAR_PX = 80;
// A run may print without end. Past this, the page starts again from what the portal has kept.
const MOST_CHARS = 4_000_000;
const steps = document.getElementById("steps");
const toLatest = document.getElementById("to-latest");
const drawn = new Map();
const page = document.documentElement;
let addedChars = 0;
let timer;
let asking = false;

const atEnd = () => page.scrollHeight - scrollY - innerHeight < NEAR_PX;
const goToEnd = () => scrollTo({ top: page.scrollHeight, behavior: "instant" });

function add(step) {
  const { kind, call } = step.dataset;
  const last = steps.lastElementChild;
  const tool = kind === "result" && call && [...steps.children].findLast(({ dataset }) => dataset.kind === "tool" && dataset.call === call);
  if (tool) tool.querySelector("details").append(step.querySelector(".result"));
  else if (kind === "output" && last?.dataset.kind === "output") last.querySelector("pre").append(step.querySelector("pre").textContent);
  else {
    steps.append(step);
    enhance(step);
  }
}

function redraw(fresh) {
  for (const id of ["run-status", "run-facts", "run-end"]) {
    const part = fresh.getElementById(id);
    if (part.innerHTML === drawn.get(id)) continue;
    drawn.set(id, part.innerHTML);
    document.getElementById(id).replaceChildren(...part.childNodes);
    enhance(document.getElementById(id));
  }
}

function merge(fresh, { afresh }) {
  const { dataset, children } = fresh.getElementById("steps");
  const following = atEnd() && getSelection().isCollapsed;
  const grew = children.length > 0;
  // Not every browser keeps the reader's place when the facts above it change height.
  const top = steps.getBoundingClientRect().top;
  redraw(fresh);
  if (top < 0) scrollBy({ top: steps.getBoundingClientRect().top - top, behavior: "instant" });
  if (afresh) steps.replaceChildren();
  for (const step of [...children]) add(step);
  steps.dataset.after = dataset.after;
  steps.toggleAttribute("data-follows", "follows" in dataset);
  const stop = document.getElementById("stop");
  if (stop && !("canStop" in dataset)) {
    stop.querySelector("button").disabled = true;
    stop.hidden = !stop.elements.reason.value;
  }
  if (grew && following) goToEnd();
  else if (grew) toLatest.hidden = atEnd();
}

async function refresh() {
  if (asking || !("follows" in steps.dataset)) return;
  asking = true;
  clearTimeout(timer);
  const afresh = addedChars > MOST_CHARS;
  if (!afresh || atEnd()) {
    const answer = await fetch(`${steps.dataset.source}?after=${afresh ? 0 : steps.dataset.after}`, { redirect: "manual", signal: AbortSignal.timeout(20000) })
      .then((response) => (response.ok ? response.text() : ""))
      .catch(() => "");
    const fresh = new DOMParser().parseFromString(answer, "text/html");
    const found = fresh.getElementById("steps");
    document.getElementById("run-offline").hidden = Boolean(found);
    if (found) {
      addedChars = afresh ? 0 : addedChars + found.innerHTML.length;
      merge(fresh, { afresh });
    }
  }
  timer = setTimeout(refresh, document.hidden ? HIDDEN_EVERY_MS : EVERY_MS);
  asking = false;
}

timer = setTimeout(refresh, EVERY_MS);
document.addEventListener("visibilitychange", refresh);
toLatest.addEventListener("click", goToEnd);
addEventListener("scroll", () => (toLatest.hidden ||= atEnd()), { passive: true });
