// Keeps what is typed, ticked and chosen in every form, for this tab and this person, until the server has taken it.
//
// A form is known by its `data-draft`, or else its address; `data-no-draft` leaves it alone. Of a file only the name is
// kept, and of a secret (a password, or `data-secret`) only that there was one. A script that sends a form itself
// dispatches "portal:taken" on it once it is accepted, and "portal:added" on what it inserts.

const words = document.getElementById("drafts");
const PREFIX = "draft ";
const SENT = "forms sent";
const SENT_KEPT = 50;
const wentBack = performance.getEntriesByType("navigation")[0]?.type === "back_forward";
// Each form's id for the server, which knows a repeat by it. See portal/admin/repeats.py.
const ids = new WeakMap();
const restored = new WeakSet();
let restoring = false;

// Not `form.action` and the like, which a field of that name would hide.
const isKept = (form) => form?.matches("form[method=post]:not([data-no-draft])");
const keyOf = (form) => PREFIX + (form.dataset.draft ?? form.getAttribute("action") ?? location.pathname);
const isWholePage = (form) => !form.hasAttribute("action");
const fieldsOf = (form) => [...form.elements].filter((one) => one.name && one.matches("textarea, select, input:not([type=hidden])"));
const nameOf = (field) => (field.type === "checkbox" ? `${field.name}=${field.value}` : field.name);
const isSecret = (field) => field.matches("[type=password], [data-secret]");
const forgetCookie = (id) => (document.cookie = `taken-${id}=; path=/admin/; max-age=0`);
const part = (selector) => words.content.querySelector(selector).cloneNode(true);
const newId = () => [...crypto.getRandomValues(new Uint8Array(16))].map((byte) => byte.toString(16).padStart(2, "0")).join("");

function stored() {
  try {
    return Object.keys(sessionStorage).filter((key) => key.startsWith(PREFIX));
  } catch {
    return [];
  }
}

function read(key) {
  try {
    return JSON.parse(sessionStorage.getItem(key));
  } catch {
    return null;
  }
}

// With which id each form was sent from each step of the tab's history, so that Back finds the same one.
const placeOf = (form) => `${window.navigation?.currentEntry?.key} ${keyOf(form)}`;
const sentLately = () => read(SENT) ?? {};

function noteSent(form) {
  const latest = [...Object.entries(sentLately()), [placeOf(form), idOf(form)]].slice(-SENT_KEPT);
  sessionStorage.setItem(SENT, JSON.stringify(Object.fromEntries(latest)));
}

function idOf(form) {
  if (!ids.has(form)) ids.set(form, newId());
  return ids.get(form);
}

function entryOf(field) {
  if (isSecret(field)) return field.value ? { secret: true } : null;
  if (field.type === "file") return field.files.length ? { files: [...field.files].map((file) => file.name) } : null;
  if (field.type === "checkbox") return { checked: field.checked };
  if (field.matches("select")) return { chosen: [...field.selectedOptions].map((option) => option.value) };
  if (field.type === "radio") return { chosen: [field.value] };
  // After a refusal the server's own value is what was sent, which a later page will not have.
  const untouched = field.value === field.defaultValue && !restored.has(field);
  return untouched ? null : { text: field.value };
}

function say(field, text) {
  const row = field.closest(".form-row") ?? field.parentElement;
  row.querySelector(":scope > .again")?.remove();
  if (text) row.append(Object.assign(part(".again"), { textContent: text }));
}

function save({ target: field }) {
  const { form } = field;
  if (restoring || !isKept(form) || !fieldsOf(form).includes(field)) return;
  const earlier = read(keyOf(form));
  const fields = earlier && (!earlier.taken || earlier.id === idOf(form)) ? earlier.fields : {};
  fields[nameOf(field)] = entryOf(field) ?? undefined;
  const draft = { id: idOf(form), person: words.dataset.person, page: location.pathname, fields };
  try {
    if (Object.values(fields).some(Boolean)) sessionStorage.setItem(keyOf(form), JSON.stringify(draft));
    else sessionStorage.removeItem(keyOf(form));
    say(field, "");
  } catch {
    say(field, words.dataset.full);
  }
}

// True if that changed the field.
function put(field, entry) {
  const state = () => JSON.stringify([field.value, field.checked, [...(field.selectedOptions ?? [])].map((one) => one.value)]);
  const before = state();
  restored.add(field);
  if (entry.files) say(field, field.files?.length ? "" : `${words.dataset.files} ${entry.files.join(", ")}`);
  else if (entry.secret) say(field, field.value ? "" : words.dataset.secret);
  else if ("checked" in entry) field.checked = entry.checked;
  else if ("text" in entry) field.value = entry.text;
  else if (field.type === "radio") field.checked ||= entry.chosen.includes(field.value);
  else if (field.multiple || [...field.options].some((option) => entry.chosen.includes(option.value))) {
    for (const option of field.options) option.selected = entry.chosen.includes(option.value);
  }
  if (state() === before) return false;
  field.closest("details")?.setAttribute("open", "");
  field.dispatchEvent(new Event("input", { bubbles: true }));
  return true;
}

function offerToStartAfresh(form) {
  const notice = part(".restored");
  notice.querySelector("button").addEventListener("click", () => {
    sessionStorage.removeItem(keyOf(form));
    location.replace(location.pathname + location.search);
  });
  form.prepend(notice);
}

function restore(form) {
  // The browser's own way of refilling a form goes by position, and knows nothing of who is logged in.
  form.setAttribute("autocomplete", "off");
  const sent = wentBack && sentLately()[placeOf(form)];
  const draft = read(keyOf(form));
  if (sent) ids.set(form, sent);
  if (!draft || (draft.taken && !(draft.id === sent && isWholePage(form)))) return;
  ids.set(form, draft.id);
  restoring = true;
  const changed = fieldsOf(form).filter((field) => !field.disabled && draft.fields[nameOf(field)] && put(field, draft.fields[nameOf(field)]));
  restoring = false;
  if (changed.length && !draft.taken && isWholePage(form) && !form.querySelector(".restored")) offerToStartAfresh(form);
}

function formsIn(root) {
  return [root, ...root.querySelectorAll("form")].filter((one) => one instanceof HTMLFormElement && isKept(one));
}

// Only the server knows that a form was taken, and says so in a cookie. Back may still want a page's own form.
function settleTaken() {
  const taken = new Set([...document.cookie.matchAll(/(?:^|; )taken-(\w+)=/g)].map((found) => found[1]));
  for (const key of stored()) {
    const draft = read(key);
    if (draft?.person !== words.dataset.person) sessionStorage.removeItem(key);
    else if (taken.has(draft.id)) {
      sessionStorage.removeItem(key);
      if (key === PREFIX + draft.page) sessionStorage.setItem(key, JSON.stringify({ ...draft, taken: true }));
    }
  }
  taken.forEach(forgetCookie);
}

function showOrphans() {
  const here = new Set(formsIn(document.body).map(keyOf));
  for (const key of stored()) {
    const draft = read(key);
    const text = Object.values(draft.fields).map((entry) => entry.text).filter(Boolean).join("\n\n");
    if (draft.taken || draft.page !== location.pathname || here.has(key) || !text) continue;
    const box = part(".unsent");
    box.querySelector("textarea").value = text;
    box.querySelector("button").addEventListener("click", () => {
      sessionStorage.removeItem(key);
      box.remove();
    });
    document.querySelector(".page-head").before(box);
  }
}

function start() {
  settleTaken();
  formsIn(document.body).forEach(restore);
  // The server's copy of a refused form is for a browser without scripts.
  const known = stored().map((key) => read(key).id);
  for (const box of document.querySelectorAll("[data-unsent]")) if (known.includes(box.dataset.unsent)) box.remove();
  showOrphans();

  addEventListener("input", save);
  addEventListener("portal:added", ({ target }) => formsIn(target).forEach(restore));
  addEventListener("portal:taken", ({ target: form }) => {
    forgetCookie(idOf(form));
    ids.delete(form);
    if (read(keyOf(form))) sessionStorage.removeItem(keyOf(form));
  });
  addEventListener("formdata", ({ target: form, formData }) => isKept(form) && formData.set("draft", idOf(form)), true);
  addEventListener("submit", ({ target: form, defaultPrevented }) => {
    if (defaultPrevented) return;
    if (form.matches(".account form")) for (const key of stored()) sessionStorage.removeItem(key);
    else if (isKept(form)) noteSent(form);
  });
}

if (words) start();
