// What the server cannot do for a piece of page: tell the time in the viewer's zone, and see what is too long.

const language = document.documentElement.lang;
const locale = navigator.languages.find((one) => one.startsWith(language.slice(0, 2))) ?? language;
const relative = new Intl.RelativeTimeFormat(locale, { numeric: "auto" });
const FOLDS_OVER_PX = 340;

export function tellTimes(root) {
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

// A size is known only once Unfold has revealed the page.
const folder = new ResizeObserver((entries) => {
  for (const { target, contentRect } of entries) {
    if (contentRect.height <= FOLDS_OVER_PX) continue;
    folder.unobserve(target);
    requestAnimationFrame(() => fold(target.parentElement, true));
  }
});

function fold(excerpt, folded) {
  excerpt.classList.toggle("folded", folded);
  excerpt.querySelector("[data-unfolds]").hidden = !folded;
}

export function dress(root) {
  tellTimes(root);
  for (const excerpt of root.querySelectorAll(".excerpt")) {
    folder.observe(excerpt.firstElementChild);
    excerpt.querySelector("[data-unfolds]").addEventListener("click", () => fold(excerpt, false));
    excerpt.firstElementChild.addEventListener("focusin", () => fold(excerpt, false));
  }
}
