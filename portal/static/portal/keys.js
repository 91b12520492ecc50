// Keyboard shortcuts. A key only brings the focus to a button, since a decision cannot be taken back.

function step(items, current, by) {
  const next = items[current ? items.indexOf(current) + by : 0];
  if (!next) return;
  next.tabIndex = -1;
  next.focus();
}

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const items = [...document.querySelectorAll("[data-item]:not(.gone)")];
  const current = event.target.closest("[data-item]");
  if (event.target.matches("textarea, select, input:not([type=radio], [type=checkbox])")) {
    if (event.key === "Escape") current ? current.focus() : event.target.blur();
    return;
  }
  const item = current ?? (items.length === 1 ? items[0] : null);
  const control = [...(item?.querySelectorAll("[data-key]") ?? [])].find((one) => one.dataset.key === event.key)
    ?? (event.key === "o" ? item?.querySelector("th > a") : null);
  if (event.key === "j") step(items, current, 1);
  else if (event.key === "k") step(items, current, -1);
  else if (event.key === "/") document.getElementById("find")?.focus();
  else if (event.key === "?") document.getElementById("shortcuts")?.togglePopover();
  else if (control?.matches("a")) control.click();
  else if (control) control.focus();
  else return;
  event.preventDefault();
});
