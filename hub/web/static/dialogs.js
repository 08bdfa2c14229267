// Short messages and questions. Text is only ever set as text.

const NEWS_MS = 7000;
const MOST_TOASTS = 4;

function element(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

// Good news replaces the last and fades. Bad news stays until it is dismissed.
export function toast(text, { bad = false, undo = null } = {}) {
  const shelf = document.getElementById("toasts");
  const note = element("div", { className: bad ? "toast bad" : "toast" });
  note.append(element("span", { textContent: text }));
  if (undo) note.append(element("button", { textContent: "Undo", onclick: undo }));
  if (bad) note.append(element("button", { textContent: "Dismiss", onclick: () => note.remove() }));
  else setTimeout(() => note.remove(), NEWS_MS);
  shelf.querySelector(".toast:not(.bad)")?.remove();
  shelf.append(note);
  if (shelf.children.length > MOST_TOASTS) shelf.firstElementChild.remove();
}

// A toast would lie behind an open dialog, so that shows its own errors.
export function complain(text, dialog = null) {
  dialog?.querySelector("[role=alert]")?.remove();
  if (!text) return;
  if (!dialog) return toast(text, { bad: true });
  dialog.querySelector("h2").after(element("p", { className: "notice bad", role: "alert", textContent: text }));
}

function answerOf(dialog) {
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue)));
}

export function ask(question, verb) {
  const dialog = document.getElementById("confirm");
  dialog.querySelector("p").textContent = question;
  dialog.querySelector("[value=yes]").textContent = verb.trim();
  return answerOf(dialog);
}

// Resolves to "x,y,w,h", or to "" if none is chosen.
export async function chooseFace(file, boxes) {
  const photo = await createImageBitmap(file).catch(() => null);
  if (!photo) return "";
  const dialog = document.getElementById("which-face");
  const choices = boxes.map(([x, y, width, height], index) => {
    const canvas = element("canvas", { width: 160, height: 160 });
    const side = 1.4 * Math.max(width, height);
    const [left, top] = [x + (width - side) / 2, y + (height - side) / 2];
    canvas.getContext("2d").drawImage(photo, left, top, side, side, 0, 0, 160, 160);
    const button = element("button", { value: [x, y, width, height].join(), ariaLabel: `Face ${index + 1}` });
    button.append(canvas);
    return button;
  });
  dialog.querySelector("p").textContent = `${file.name} has ${boxes.length} faces in it.`;
  dialog.querySelector(".choices").replaceChildren(...choices);
  return answerOf(dialog);
}

// One dialog may serve many buttons, each of which gives it arguments.
function open(dialog, fixed) {
  if (fixed) dialog.querySelector("form").dataset.with = fixed;
  dialog.showModal();
  dialog.querySelector("input")?.select();
}

document.addEventListener("click", ({ target }) => {
  const opener = target.closest("[data-opens]");
  if (opener) open(document.getElementById(opener.dataset.opens), opener.dataset.with);
  if (target.closest("[data-closes]")) target.closest("dialog").close();
});
