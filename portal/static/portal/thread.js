// Shows a thread's new letters as they come.
import { enhance } from "./enhance.js";

const EVERY_MS = 3000;
const HIDDEN_EVERY_MS = 20000;
const letters = document.getElementById("letters");
let timer;
let asking = false;

// A reply that is under way still answers what it was begun under, so the new letter stays in "Needs you".
function retarget(fresh) {
  const form = document.getElementById("answer");
  if (!form || !fresh || form.elements.body.value || form.elements.attachments.value || form.elements.to.selectedIndex) return;
  form.setAttribute("action", fresh.getAttribute("action"));
  const first = form.querySelector("[name=first_shown]")?.value ?? letters.dataset.first;
  for (const input of form.querySelectorAll("[name=settle], [name=first_shown]")) input.remove();
  form.append(...fresh.querySelectorAll("[name=settle], [name=first_shown]"));
  if (form.elements.first_shown) form.elements.first_shown.value = first;
  form.elements.to.replaceChildren(...fresh.elements.to.options);
  form.elements.to.selectedIndex = 0;
}

async function refresh() {
  if (asking) return;
  asking = true;
  clearTimeout(timer);
  const answer = await fetch(`${letters.dataset.last}?newer`, { redirect: "manual", signal: AbortSignal.timeout(20000) })
    .then((response) => (response.ok ? response.text() : null))
    .catch(() => null);
  document.getElementById("thread-offline").hidden = answer !== null;
  timer = setTimeout(refresh, document.hidden ? HIDDEN_EVERY_MS : EVERY_MS);
  asking = false;
  const page = new DOMParser().parseFromString(answer ?? "", "text/html");
  const news = page.getElementById("letters");
  if (!news) return;
  letters.dataset.last = news.dataset.last;
  for (const letter of [...news.children]) {
    letters.append(letter);
    enhance(letter);
    letter.dispatchEvent(new CustomEvent("portal:added", { bubbles: true }));
  }
  retarget(page.getElementById("answer"));
}

timer = setTimeout(refresh, EVERY_MS);
document.addEventListener("visibilitychange", refresh);
