// Keeps "Needs you" fresh. A card that is on the page is left alone, so nothing typed is lost.
import { enhance } from "./enhance.js";

const EVERY_MS = 3000;
const HIDDEN_EVERY_MS = 20000;
const queue = document.getElementById("queue");
const cards = document.getElementById("cards");
const title = document.title.replace(/^\(\S+\) /, "");
const drawn = new Map(["queue-head", "queue-foot"].map((id) => [id, null]));

// Removing it in plain sight would slide another card's Approve under the pointer.
function retire(card, ending) {
  const typed = [...card.querySelectorAll("textarea")].some((field) => field.value);
  if (document.hidden && !typed) return card.remove();
  if (card.classList.contains("gone")) return;
  card.classList.add("gone");
  card.dataset.gone = ending;
  for (const control of card.querySelectorAll("form button, form input")) control.disabled = true;
}

function merge(fresh) {
  const wanted = new Map([...fresh.querySelector("#cards").children].map((card) => [card.id, card]));
  for (const ending of fresh.querySelectorAll(":scope > [data-ended]")) {
    wanted.delete(ending.dataset.ended);
    retire(document.getElementById(ending.dataset.ended), ending.textContent);
  }
  for (const [id, card] of wanted) {
    const shown = document.getElementById(id);
    if (shown && !shown.classList.contains("gone")) continue;
    if (shown) shown.replaceWith(card);
    // In plain sight a new card goes last, even an urgent one, so that nothing moves under the pointer.
    else if (document.hidden && "urgent" in card.dataset) cards.insertBefore(card, cards.querySelector(":scope > :not([data-urgent])"));
    else cards.append(card);
    enhance(card);
  }
  for (const [id, html] of drawn) {
    const part = fresh.querySelector(`#${id}`);
    if (part.innerHTML === html) continue;
    drawn.set(id, part.innerHTML);
    document.getElementById(id).replaceWith(part);
    enhance(part);
  }
  const { waiting } = fresh.dataset;
  document.title = waiting ? `(${waiting}) ${title}` : title;
  for (const count of document.querySelectorAll("[data-count]")) count.textContent = waiting;
}

let timer;
let asking = false;

async function refresh() {
  if (asking) return;
  asking = true;
  clearTimeout(timer);
  const shown = [...cards.querySelectorAll(":scope > :not(.gone)")].slice(0, 200).map((card) => card.id);
  const answer = await fetch(`${queue.dataset.source}?shown=${shown}`, { redirect: "manual", signal: AbortSignal.timeout(20000) })
    .then((response) => (response.ok ? response.text() : ""))
    .catch(() => "");
  const fresh = new DOMParser().parseFromString(answer, "text/html").getElementById("queue");
  document.getElementById("offline").hidden = Boolean(fresh);
  timer = setTimeout(refresh, document.hidden ? HIDDEN_EVERY_MS : EVERY_MS);
  asking = false;
  if (fresh) merge(fresh);
}

timer = setTimeout(refresh, EVERY_MS);
document.addEventListener("visibilitychange", refresh);
