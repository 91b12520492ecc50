// What test_every_form.py does on a page. Playwright's own locators would load its engine into each of 500 pages.
window.hands = {
  target: (button) => button.getAttribute("formaction") ?? button.form.getAttribute("action") ?? location.pathname,

  button({ address, value }) {
    const fits = (one) => (value ? one.value === value : !["reject", "none", "drop"].includes(one.value));
    return [...document.querySelectorAll("main button")].findLast(
      (one) => one.form?.method === "post" && one.type === "submit" && !one.disabled && new RegExp(address).test(this.target(one)) && fits(one),
    );
  },

  fields(row, name) {
    return [...(this.button(row)?.form.elements ?? [])].filter((one) => one.name === name);
  },

  // False if the form is not there to be filled.
  fill(row, typed) {
    if (!this.button(row) || Object.keys(typed).some((name) => !this.fields(row, name).length)) return false;
    for (const [name, value] of Object.entries(typed)) {
      const fields = this.fields(row, name);
      const [first] = fields;
      if (first.matches("[type=checkbox], [type=radio]")) {
        for (const box of value === true ? fields : [fields[value]]) if (!box.checked) box.click();
        continue;
      }
      if (first.type === "file") {
        const chosen = new DataTransfer();
        chosen.items.add(new File([value.content], value.name));
        first.files = chosen.files;
      } else if (first.matches("select")) first.selectedIndex = value;
      else first.value = value;
      first.dispatchEvent(new Event("input", { bubbles: true }));
    }
    return true;
  },

  // Gives the request. With `spoiled`, that field goes with a value that no form takes.
  press(row, spoiled) {
    const button = this.button(row);
    const data = [...new FormData(button.form, button)].filter(([, value]) => typeof value === "string");
    if (spoiled) button.form.addEventListener("formdata", ({ formData }) => formData.set(spoiled, "\0"), { once: true });
    button.closest("details")?.setAttribute("open", "");
    setTimeout(() => button.click());
    return [this.target(button), data];
  },

  look(row) {
    const fields = [...this.button(row).form.elements].filter((one) => one.matches("textarea, select, input:not([type=hidden])"));
    const isKept = (one) => !one.matches("[type=file], [type=password], [data-secret]");
    const told = (one) => one.closest(".form-row").querySelector(".again")?.textContent ?? "";
    return {
      held: fields.filter(isKept).map((one) => [one.name, one.value, one.checked]),
      others: Object.fromEntries(fields.filter((one) => !isKept(one)).map((one) => [one.name, one.value || told(one)])),
      stored: JSON.stringify([{ ...sessionStorage }, { ...localStorage }, document.cookie]),
    };
  },

  complaints: () => [...document.querySelectorAll("main :is(ul.errorlist, .notice[role=alert])")].map((one) => one.textContent).join(" "),
};
