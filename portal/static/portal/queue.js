// Keeps "Needs you" fresh, and decides with no page load. A card that is on the page is left alone.
import "./portal.js"; // Its `submit` listener comes first, and may stop a form.
import { complain, hasText, redraw, retire, send, sendPlainly, welcome } from "./cards.js";
import { enhance } from "./enhance.js";
import { hold } from "./guard.js";
import { goTo, itemAfter, itemBefore } from "./keys.js";

const EVERY_MS = 3000;
const HIDDEN_EVERY_MS = 20000;
const REFILL_MS = 400;
const queue = document.getElementById("queue");
const cards = document.getElementById("cards");
const arrived = document.getElementById("arrived");
const title = document.title.replace(/^\(\S+\) /, "");
const drawn = new Map(["queue-head", "queue-foot"].map((id) => [id, null]));
const urgentIn = (part) => part.dataset.urgentIds.split(" ").filter(Boolean);
const noticed = new Set(urgentIn(queue));
const openCards = () => [...cards.querySelectorAll(":scope > :not(.gone)")];
let unnoticed = [];

async function fetchQueue(more) {
  const query = new URLSearchParams({ ...Object.fromEntries(new URLSearchParams(location.search)), ...more });
  const answer = await fetch(`${queue.dataset.source}?${query}`, { redirect: "manual", signal: AbortSignal.timeout(20000) })
    .then((response) => (response.ok ? response.text() : ""))
    .catch(() => "");
  return new DOMParser().parseFromString(answer, "text/html").getElementById("queue");
}

async function drawAgain(card) {
  const fresh = (await fetchQueue({ again: card.id }))?.querySelector("#cards > *");
  return fresh && card.isConnected && !card.matches(".gone") ? redraw(card, fresh) : card;
}

function add(card) {
  // The same item waits anew. Its old card stays, and still says what happened then.
  const old = document.getElementById(card.id);
  if (old && !old.matches(".gone")) return;
  for (const part of old ? [old, ...old.querySelectorAll("[id]")] : []) part.removeAttribute("id");
  const first = document.hidden && "urgent" in card.dataset;
  cards.insertBefore(card, first ? cards.querySelector(":scope > :not([data-urgent])") : null);
  welcome(card);
}

function announceUrgent(ids) {
  for (const id of ids) document.getElementById(id)?.setAttribute("data-urgent", "");
  unnoticed = ids.filter((id) => !noticed.has(id) && !document.getElementById(id)?.matches(".gone"));
  if (arrived.hidden && unnoticed.length) hold([arrived]);
  arrived.hidden = !unnoticed.length;
  arrived.querySelector(".count").textContent = unnoticed.length > 1 ? unnoticed.length : "";
}

function showCounts(fresh) {
  const { waiting } = fresh.dataset;
  document.title = waiting ? `(${waiting}) ${title}` : title;
  for (const count of document.querySelectorAll("[data-count]")) count.textContent = waiting;
  const filters = document.getElementById("queue-filters");
  if (waiting) filters.hidden = false;
  for (const select of fresh.querySelectorAll("#queue-filters select")) {
    const shown = filters.elements[select.name];
    if (shown !== document.activeElement && shown.innerHTML !== select.innerHTML) shown.replaceWith(select);
  }
}

function merge(fresh) {
  for (const ending of fresh.querySelectorAll(":scope > [data-ended]")) {
    const card = document.getElementById(ending.dataset.ended);
    // One that is being sent will hear its own answer.
    if (!card || card.matches(".gone, [aria-busy=true]")) continue;
    if (document.hidden && !hasText(card) && !card.contains(document.activeElement)) card.remove();
    else retire(card, "ended", ending.textContent);
  }
  for (const card of [...fresh.querySelector("#cards").children]) add(card);
  for (const [id, html] of drawn) {
    const part = fresh.querySelector(`#${id}`);
    if (part.innerHTML === html) continue;
    drawn.set(id, part.innerHTML);
    if (document.getElementById(id).contains(document.activeElement)) drawn.set(id, null);
    else {
      document.getElementById(id).replaceWith(part);
      enhance(part);
    }
  }
  showCounts(fresh);
  announceUrgent(urgentIn(fresh));
}

let timer;
let asking = false;
let outdated = false;

async function refresh() {
  clearTimeout(timer);
  timer = null;
  if (asking) return void (outdated = true);
  [asking, outdated] = [true, false];
  const fresh = await fetchQueue({ shown: openCards().slice(0, 200).map((card) => card.id) });
  document.getElementById("offline").hidden = Boolean(fresh);
  asking = false;
  clearTimeout(timer);
  timer = setTimeout(refresh, outdated ? REFILL_MS : document.hidden ? HIDDEN_EVERY_MS : EVERY_MS);
  if (fresh) merge(fresh);
}

function goOn(card, byKeyboard) {
  if (!card.contains(document.activeElement)) return;
  const next = itemAfter(card) ?? itemBefore(card);
  // Scrolling would move the page under the pointer.
  if (!byKeyboard) return next?.focus({ preventScroll: true });
  goTo(next);
  hold();
}

let byKeyboard = false;
addEventListener("keydown", () => (byKeyboard = true), { capture: true });
addEventListener("pointerdown", () => (byKeyboard = false), { capture: true });

document.addEventListener("submit", async (event) => {
  const form = event.target;
  let card = form.closest("#cards > *");
  if (!card || event.defaultPrevented || form.method !== "post") return;
  event.preventDefault();
  if (card.matches(".gone, [aria-busy=true]")) return;
  card.setAttribute("aria-busy", "true");
  // Safari gives a clicked button no focus.
  if (!card.contains(document.activeElement)) card.focus({ preventScroll: true });
  const { outcome, said, url } = await send(form, event.submitter);
  // It may have been refused because the item has changed since it was drawn.
  if (outcome === "refused") card = await drawAgain(card);
  card.removeAttribute("aria-busy");
  if (outcome === "asks") return sendPlainly(form, event.submitter);
  if (outcome === "leads_on") return location.assign(url);
  if (outcome === "taken") {
    retire(card, outcome, said);
    card.querySelector(".problem")?.remove();
    form.dispatchEvent(new CustomEvent("portal:taken", { bubbles: true }));
    document.getElementById("announced").textContent = said;
    goOn(card, byKeyboard);
    announceUrgent(unnoticed);
  } else complain(card, outcome, said);
  refresh();
});

// The urgent card comes to where the person is, so that deciding it leads back to their place.
arrived.addEventListener("click", async (event) => {
  const card = unnoticed.map((id) => document.getElementById(id)).find(Boolean);
  if (!card) return; // It is outside this page's filter, and the link leads to the whole queue.
  event.preventDefault();
  noticed.add(card.id);
  announceUrgent(unnoticed);
  const focused = byKeyboard && document.activeElement.closest("#cards > *");
  const place = focused || [...cards.children].find((one) => one.getBoundingClientRect().bottom > 80);
  if (place && place !== card) place.before(card);
  card.querySelector(":scope > details")?.setAttribute("open", "");
  goTo(card);
  hold();
  // It has become urgent since it was drawn, and does not yet say why.
  if (!card.querySelector("[data-why]")) await drawAgain(card);
});

timer = setTimeout(refresh, EVERY_MS);
document.addEventListener("visibilitychange", refresh);
