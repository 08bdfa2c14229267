// The server draws every page. These scripts send changes to the JSON API, and keep the page current.

import { act } from "./actions.js";
import "./keys.js";
import { refresh } from "./refresh.js";

const REFRESH_MS = 1500;
const REPEAT_MS = 300;

// A ticked `data-presses` box presses its button over and over, until that fails.
async function keepCurrent() {
  const repeat = document.hidden ? null : document.querySelector("[data-presses]:checked");
  if (repeat && (await act(document.getElementById(repeat.dataset.presses))) === false) repeat.checked = false;
  if (!repeat && !document.hidden) await refresh({ gently: true });
  setTimeout(keepCurrent, repeat ? REPEAT_MS : REFRESH_MS);
}

setTimeout(keepCurrent, REFRESH_MS);

// A page that the Back button restores would still be busy with the change that left it.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

// Choices are fetched when a field needs them, so no page grows with the number of people or cameras.
async function offer(list, path) {
  const response = await fetch(path).catch(() => null);
  if (response?.ok) list.replaceChildren(...(await response.json()).map((it) => new Option(it.id ?? it)));
}

document.addEventListener("focusin", ({ target: { list } }) => {
  if (list?.id === "names") offer(list, "/api/v1/names");
});

document.addEventListener("input", ({ target: { list, value } }) => {
  if (list?.id === "camera-ids") offer(list, `/api/v1/cameras?most=20&search=${encodeURIComponent(value)}`);
});

// The server knows neither the reader's time zone nor their way of writing dates.
document.addEventListener("pointerover", ({ target }) => {
  if (target.matches("time")) target.title = new Date(target.dateTime).toLocaleString();
});
