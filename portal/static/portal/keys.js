// Keyboard shortcuts. A key only brings the focus to a button, since a decision cannot be taken back.

const openItems = () => [...document.querySelectorAll("[data-item]:not(.gone)")];
const follows = (item, other) => item.compareDocumentPosition(other) & Node.DOCUMENT_POSITION_FOLLOWING;

export const itemAfter = (current) => openItems().find((item) => !current || follows(current, item));
export const itemBefore = (current) => (current ? openItems().findLast((item) => follows(item, current)) : openItems()[0]);

// Its beginning is shown, even if it is taller than the window.
export function goTo(item) {
  if (!item) return;
  item.tabIndex = -1;
  item.focus({ preventScroll: true });
  item.scrollIntoView({ block: item.offsetHeight > innerHeight - 160 ? "start" : "nearest" });
}

function reach(control) {
  if (control.matches("a")) return control.click();
  control.closest("details")?.setAttribute("open", "");
  control.focus();
  if (control.matches("[type=radio]")) control.click();
}

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const current = event.target.closest("[data-item]");
  if (event.target.matches("textarea, select, input:not([type=radio], [type=checkbox])")) {
    if (event.key === "Escape") current ? current.focus() : event.target.blur();
    return;
  }
  const items = openItems();
  const item = current ?? (items.length === 1 ? items[0] : null);
  const control = [...(item?.querySelectorAll("[data-key]") ?? [])].find((one) => one.dataset.key === event.key)
    ?? (event.key === "o" ? item?.querySelector("th > a") : null);
  const line = event.target === current && current.querySelector(":scope > details > .line");
  if (event.key === "j") goTo(itemAfter(current));
  else if (event.key === "k") goTo(itemBefore(current));
  else if (event.key === "u") document.querySelector("#arrived:not([hidden])")?.click();
  else if (event.key === "/") document.getElementById("find")?.focus();
  else if (event.key === "?") document.getElementById("shortcuts")?.togglePopover();
  else if (event.key === "Enter" && line) line.click();
  else if (control) reach(control);
  else return;
  event.preventDefault();
});
