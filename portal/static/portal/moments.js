// A time field comes in UTC and goes back in UTC. The person sees and types their own time.

const wallClock = (moment) => new Date(moment - moment.getTimezoneOffset() * 60000).toISOString().slice(0, 16);

for (const input of document.querySelectorAll("input[data-moment]")) {
  const given = input.defaultValue;
  const shown = given && wallClock(new Date(`${given}Z`));
  const help = document.getElementById(`${input.id}_helptext`);
  const zone = input.dataset.moment.replace("%(zone)s", Intl.DateTimeFormat().resolvedOptions().timeZone);
  // An hour that the clocks repeat has two readings, so a time that was left alone goes back as it came.
  const typed = () => input.value && input.value !== shown;

  function explain() {
    const past = typed() && input.dataset.ifPast && new Date(input.value) < Date.now();
    help.textContent = past ? `${input.dataset.ifPast} ${zone}` : zone;
    help.style.color = past ? "var(--warn)" : "";
  }

  input.defaultValue = shown; // Not `value`: after Back, the browser has restored what was typed.
  help.ariaLive = "polite";
  explain();
  input.addEventListener("input", explain);
  input.form.addEventListener("formdata", ({ formData }) => {
    if (input.value) formData.set(input.name, typed() ? new Date(input.value).toISOString() : given);
  });
}
