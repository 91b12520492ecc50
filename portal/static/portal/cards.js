// What happens to one card of "Needs you": its form is sent, and it says what came of that.
import { enhance } from "./enhance.js";
import { hold } from "./guard.js";

const PATIENCE_MS = 40000;
const outcomes = document.getElementById("outcomes").content;
const fieldsOf = (card) => [...card.querySelectorAll("textarea, select, input:not([type=hidden])")];
const addressOf = (form, button) => button?.getAttribute("formaction") ?? form.getAttribute("action");
export const hasText = (card) => [...card.querySelectorAll("textarea")].some((box) => box.value !== box.defaultValue);

function note(outcome, text = "") {
  const drawn = outcomes.querySelector(`[data-outcome=${outcome}]`).cloneNode(true);
  drawn.querySelector("p").append(text);
  return drawn;
}

export function welcome(card) {
  enhance(card);
  card.dispatchEvent(new CustomEvent("portal:added", { bubbles: true }));
}

// It keeps its place and its height, so that no other card's Approve slides under the pointer.
export function retire(card, outcome, text) {
  card.style.height = `${card.getBoundingClientRect().height}px`;
  card.querySelector(".outcome")?.remove();
  // Why a press was refused is still true, but advice to try again is not.
  card.querySelector(".problem:not([data-outcome=refused])")?.remove();
  const said = note(outcome, text);
  const foot = card.querySelector(".card-foot");
  if (outcome === "ended" && (hasText(card) || card.querySelector(".problem"))) said.classList.add("above");
  else if (foot?.offsetHeight) said.style.minHeight = `${card.getBoundingClientRect().bottom - foot.getBoundingClientRect().top - 1}px`;
  card.append(said);
  card.classList.add("gone");
  card.dataset.gone = text;
  if (card.contains(document.activeElement) && !document.activeElement.matches("textarea")) card.focus({ preventScroll: true });
  for (const control of card.querySelectorAll("form button, form input")) control.disabled = true;
  for (const box of card.querySelectorAll("textarea")) box.readOnly = true;
  document.querySelector(`#urgent [href="#${card.id}"]`)?.classList.add("settled");
}

export function complain(card, outcome, text) {
  card.querySelector(".problem")?.remove();
  const problem = card.appendChild(note(outcome, text));
  if (card.contains(document.activeElement)) problem.scrollIntoView({ block: "nearest" });
  hold();
}

// The card as the portal draws it now, with what was typed and chosen, and the focus.
export function redraw(card, fresh) {
  const focused = card.contains(document.activeElement) && document.activeElement;
  if (card.querySelector(":scope > details[open]")) fresh.querySelector("details").open = true;
  card.replaceWith(fresh);
  welcome(fresh);
  if (focused) fresh.focus({ preventScroll: true });
  for (const old of fieldsOf(card)) {
    const ticks = old.matches("[type=radio], [type=checkbox]");
    const field = fieldsOf(fresh).find((one) => one.name === old.name && (!ticks || one.value === old.value));
    if (!field) continue;
    if (ticks) field.checked = old.checked;
    else if (old.value !== old.defaultValue) field.value = old.value;
    if (old === focused) field.focus({ preventScroll: true });
  }
  return fresh;
}

// Resolves to `{outcome, said, url}`. See portal/admin/in_place.py.
export async function send(form, button) {
  const body = new FormData(form, button);
  // Logging in again, in any tab, replaces the token that the form was drawn with.
  const token = document.cookie.match(/(?:^|; )csrftoken=(\w+)/);
  if (token) body.set("csrfmiddlewaretoken", token[1]);
  try {
    const response = await fetch(addressOf(form, button), {
      method: "POST", body, headers: { "Portal-In-Place": "1" }, signal: AbortSignal.timeout(PATIENCE_MS),
    });
    if (response.status === 403) return { outcome: "logged_out" };
    if (!response.ok) return { outcome: "failed", said: `${response.status} ${response.statusText}` };
    return await response.json();
  } catch {
    return { outcome: "unanswered" };
  }
}

export function sendPlainly(form, button) {
  const pressed = Object.assign(document.createElement("input"), { type: "hidden", name: button?.name ?? "", value: button?.value ?? "" });
  const own = form.getAttribute("action");
  form.append(pressed);
  form.setAttribute("action", addressOf(form, button));
  HTMLFormElement.prototype.submit.call(form);
  form.setAttribute("action", own);
  pressed.remove();
}

let width = innerWidth;
addEventListener("resize", () => {
  if (width === innerWidth) return;
  width = innerWidth;
  for (const card of document.querySelectorAll(".gone")) card.style.height = "";
});
