// The preview is fetched in place, because a new page would forget the chosen files.
const form = document.getElementById("import");
const preview = document.getElementById("preview");
const button = form.querySelector("[data-previews]");
let edits = 0;

function showFieldsOfKind() {
  const group = form.querySelector("[data-kinds]");
  group.hidden = !group.dataset.kinds.split(" ").includes(form.elements.kind.value);
}

function notice(text) {
  return Object.assign(document.createElement("div"), { className: "notice bad", role: "alert", textContent: text });
}

async function fetchPreview() {
  try {
    const response = await fetch(location.pathname, { method: "POST", body: new FormData(form) });
    if (response.status === 413) return [notice((await response.json()).detail)];
    return new DOMParser().parseFromString(await response.text(), "text/html").getElementById("preview").children;
  } catch {
    return [notice(form.dataset.failed)];
  }
}

button.addEventListener("click", async (event) => {
  event.preventDefault();
  if (!form.reportValidity()) return;
  const asked = edits;
  button.disabled = true;
  const parts = await fetchPreview();
  button.disabled = false;
  // Its Import button would send something other than what it shows.
  if (asked !== edits) return;
  preview.replaceChildren(...parts);
  preview.focus();
});
form.addEventListener("input", () => {
  edits += 1;
  preview.replaceChildren();
  showFieldsOfKind();
});
addEventListener("pageshow", showFieldsOfKind);
