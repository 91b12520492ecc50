// Shows times in the viewer's zone, and folds long texts. Only the browser knows the zone and the heights.

const language = document.documentElement.lang;
const locale = navigator.languages.find((one) => one.startsWith(language.slice(0, 2))) ?? language;
const relative = new Intl.RelativeTimeFormat(locale, { numeric: "auto" });
const FOLDS_OVER_PX = 340;

export function showLocalTimes(root) {
  for (const time of root.querySelectorAll("time[datetime]")) {
    const moment = new Date(time.dateTime);
    const minutes = Math.trunc((moment - Date.now()) / 60000);
    const year = moment.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
    time.title = moment.toLocaleString(locale, { dateStyle: "full", timeStyle: "long" });
    if (minutes === 0) time.textContent = relative.format(0, "second");
    else if (Math.abs(minutes) < 60) time.textContent = relative.format(minutes, "minute");
    else if (Math.abs(minutes) < 12 * 60) time.textContent = relative.format(Math.trunc(minutes / 60), "hour");
    else time.textContent = moment.toLocaleString(locale, { year, month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });
  }
}

// A size is known only once Unfold has revealed the page, and changes with the window's width.
const sizes = new ResizeObserver((entries) => {
  for (const { target } of entries) requestAnimationFrame(() => fold(target, target.scrollHeight > FOLDS_OVER_PX));
});

function fold(text, folded) {
  text.parentElement.classList.toggle("folded", folded);
  text.nextElementSibling.hidden = !folded;
}

export function enhance(root) {
  showLocalTimes(root);
  for (const text of root.querySelectorAll(".excerpt > .md")) {
    const unfold = () => {
      sizes.unobserve(text);
      fold(text, false);
    };
    sizes.observe(text);
    text.nextElementSibling.addEventListener("click", unfold);
    text.addEventListener("focusin", unfold);
  }
}
