// What is typed in one card outlives acting on another, and a refused action's text goes back into its form.

const fields = () => [...document.querySelectorAll("form[method=post][action] :is(textarea, input[type=text])")];
const keyOf = (field) => `draft ${field.form.getAttribute("action")} ${field.name}`;

// A form that ended at the login or an error page was not taken, so its draft is kept.
const sent = JSON.parse(sessionStorage.getItem("sent")) ?? [];
sessionStorage.removeItem("sent");
if (!document.querySelector(".alone")) for (const key of sent) sessionStorage.removeItem(key);

for (const field of fields()) field.value = sessionStorage.getItem(keyOf(field)) ?? field.value;

for (const box of document.querySelectorAll("[data-unsent]")) {
  const field = fields().find((one) => keyOf(one) === `draft ${box.dataset.unsent} ${box.dataset.name}`);
  if (!field) continue;
  field.value = box.querySelector("textarea").value;
  field.closest("details")?.setAttribute("open", "");
  box.remove();
}

addEventListener("input", ({ target }) => {
  if (fields().includes(target)) sessionStorage.setItem(keyOf(target), target.value);
});
addEventListener("submit", (event) => {
  if (event.defaultPrevented) return;
  if (event.target.matches(".account form")) return sessionStorage.clear();
  sessionStorage.setItem("sent", JSON.stringify(fields().filter((field) => field.form === event.target).map(keyOf)));
});
