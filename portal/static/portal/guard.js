// A button takes no click just after it appears or moves: that click was aimed at what was there before.
// The keyboard is not held, since the focus stays with its button.

const BUTTONS = ".main form[method=post] button";
const SETTLING_MS = 500;
// The second half of a double tap may come this long after the first, on this page or on the one that it led to.
const SECOND_TAP_MS = 1600;
const FINGER_PX = 16;
const heldUntil = new WeakMap();
const places = new WeakMap();
let pressedAt = Number(sessionStorage.getItem("pressed")) - performance.timeOrigin;
// The last tap on anything. One on a link, too, can bring a button to that point.
let tap = JSON.parse(sessionStorage.getItem("tap"));
let height = 0;

function tappedAt(control) {
  const { left, right, top, bottom } = control.getBoundingClientRect();
  const isThere = tap && Math.max(left - tap.x, tap.x - right, top - tap.y, tap.y - bottom) < FINGER_PX;
  return isThere ? tap.at - performance.timeOrigin : -Infinity;
}

export function hold(controls = document.querySelectorAll(BUTTONS)) {
  const now = performance.now();
  const firstTaps = [...controls].map((control) => [control, Math.max(pressedAt, tappedAt(control))]);
  for (const [control, at] of firstTaps) {
    const wait = Math.max(SETTLING_MS, Math.min(at - now, 0) + SECOND_TAP_MS);
    heldUntil.set(control, now + wait);
    control.dataset.held = "";
    setTimeout(() => heldUntil.get(control) === now + wait && delete control.dataset.held, wait);
  }
}

function holdMoved() {
  // A page that gets shorter while its end is in view scrolls by itself.
  const { scrollHeight } = document.documentElement;
  const slid = scrollHeight < height && scrollY + innerHeight >= scrollHeight - 1;
  height = scrollHeight;
  const moved = [...document.querySelectorAll(BUTTONS)].filter((button) => {
    const { x, y } = button.getBoundingClientRect();
    const [left, top] = places.get(button) ?? [Infinity, Infinity];
    places.set(button, [x + scrollX, y + scrollY]);
    return slid || Math.hypot(x + scrollX - left, y + scrollY - top) > 2;
  });
  hold(moved);
}

const main = document.querySelector(".main");
if (main) {
  new ResizeObserver(holdMoved).observe(main);
  new MutationObserver(holdMoved).observe(main, { childList: true, subtree: true });
  holdMoved();
}
addEventListener("pageshow", ({ persisted }) => persisted && hold());
document.addEventListener("visibilitychange", () => hold());

// A busy page gets a click late, when the hold that it fell into is over.
addEventListener("click", (event) => {
  if (!event.detail) return;
  if (event.timeStamp < heldUntil.get(event.target.closest("button, a"))) {
    event.preventDefault();
    return event.stopPropagation();
  }
  // The page is about to jump, and any button may land here.
  if (event.target.closest("a[href^='#']")) {
    pressedAt = performance.now();
    hold();
  }
  tap = { x: event.clientX, y: event.clientY, at: performance.timeOrigin + performance.now() };
  sessionStorage.setItem("tap", JSON.stringify(tap));
}, { capture: true });

addEventListener("submit", ({ target }) => {
  if (!target.matches(".main form[method=post]")) return;
  pressedAt = performance.now();
  sessionStorage.setItem("pressed", performance.timeOrigin + pressedAt);
}, { capture: true });
