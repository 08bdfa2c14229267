// Keyboard shortcuts. A control offers one with `data-key`; inside a `data-stop`, it is for that card alone.

import { undo } from "./actions.js";

const shown = (element) => element.getClientRects().length > 0;

function move(step) {
  const stops = [...document.querySelectorAll("[data-stop]")].filter(shown);
  const here = stops.indexOf(document.activeElement.closest("[data-stop]"));
  stops[here < 0 ? 0 : here + step]?.focus();
}

function press(control) {
  if (control.matches("input:not([type=file])")) control.focus();
  else control.dispatchEvent(new MouseEvent("click", { bubbles: true, cancelable: true }));
}

function shortcut(key, focused) {
  const own = { j: () => move(1), k: () => move(-1), u: undo }[key];
  if (own) return own;
  if (["Enter", " "].includes(key) && focused.matches("[role=button]")) return () => press(focused);
  const stop = focused.closest("[data-stop]");
  const control = [...document.querySelectorAll("[data-key]")].find(
    (control) => control.dataset.key === key && [stop, null].includes(control.closest("[data-stop]")),
  );
  return control && (() => press(control));
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
  if (target.matches("input:not([type=checkbox], [type=file]), select")) {
    if (key === "Escape") (target.closest("[data-stop]") ?? document.getElementById("main")).focus();
    return;
  }
  const action = shortcut(key, target);
  if (!action) return;
  event.preventDefault();
  if (!event.repeat || "jk".includes(key)) action();
});

// On a hub that knows nobody yet, the first visitor can be named by just typing.
function offerFirstName() {
  const idle = document.activeElement === document.body && matchMedia("(hover: hover)").matches;
  if (idle) document.querySelector("[data-first]")?.focus({ preventScroll: true });
}

document.addEventListener("refreshed", offerFirstName);
offerFirstName();
