// Turns buttons and forms into calls of the API. A form's button adds its attributes to the form's.
//
//   data-call     "POST /api/v1/labels"; {key} stands for an argument
//   data-with     JSON: fixed arguments, to which a form adds its fields
//   data-each     JSON: a list of further arguments, one call for each
//   data-confirm  a question to ask first
//   data-say      what to say afterwards; {key} stands for an argument or a part of the answer
//   data-go       the page to go to afterwards, likewise
//   data-show     the key of the address's query that gains the answer's id; with data-alone, in place of others
//   data-keeps    the form is not cleared afterwards
//   data-reveal   the dialog that shows a new token

import { ask, chooseFace, complain, toast } from "./dialogs.js";
import { refresh } from "./refresh.js";

const MOST_UNDOS = 50;
const MOST_SHOWN = 100;

async function send(call, values) {
  const [method, path] = call.split(" ");
  const response = await fetch(path, { method, headers: { "X-Requested-With": "page" }, body: bodyOf(values) })
    .catch(() => Promise.reject(new Error("The hub does not answer.")));
  const answer = await response.json().catch(() => ({ error: `The hub refused that: ${response.statusText}.` }));
  if (response.ok) return answer;
  const box = answer.boxes && (await chooseFace(values.file, answer.boxes));
  if (box) return send(call, { ...values, box });
  throw new Error(answer.error);
}

function bodyOf(values) {
  if (!values.file) return JSON.stringify(values);
  const form = new FormData();
  for (const [key, value] of Object.entries(values)) form.append(key, value);
  return form;
}

// Checkboxes make a list. Those left unticked go to the list that their `data-else` names.
function fieldsOf(form) {
  const values = {};
  for (const field of form.querySelectorAll("[name]:not([type=file])")) {
    if (field.type === "checkbox") (values[field.checked ? field.name : field.dataset.else] ??= []).push(field.value);
    else if (field.value) values[field.name] = field.value;
  }
  return values;
}

function callsOf(source, form) {
  const fixed = [form, source].map((element) => JSON.parse(element?.dataset.with ?? "{}"));
  const values = Object.assign(form ? fieldsOf(form) : {}, ...fixed);
  const files = form?.querySelector("[type=file]")?.files;
  const each = files ? [...files].map((file) => ({ file })) : JSON.parse(source.dataset.each ?? "[{}]");
  return each.map((more) => ({ ...values, ...more }));
}

function fill(template, values, escape = String) {
  return template.replace(/\{(\w+)\}/g, (_, key) => escape(values[key]));
}

// Resolves to whether any call worked, or to nothing if none was made.
export async function act(source, form = null) {
  const busy = form ?? source;
  const wish = { ...form?.dataset, ...source.dataset };
  const calls = callsOf(source, form);
  if (busy.ariaBusy || (wish.confirm && !(await ask(wish.confirm, source.textContent)))) return;
  busy.ariaBusy = "true";
  const { done, errors } = await sendAll(wish, calls);
  if (done.length) await conclude(wish, done, busy);
  else form?.querySelectorAll("[data-at-once]").forEach((input) => (input.value = ""));
  complain(errors.join("\n"), busy.closest("dialog[open]"));
  if (!(done.length && wish.go)) busy.ariaBusy = null;
  return done.length > 0;
}

// One bad photo does not hold up the rest.
async function sendAll(wish, calls) {
  const [done, errors] = [[], []];
  if (wish.show && calls.length > MOST_SHOWN) return { done, errors: [`Choose up to ${MOST_SHOWN} at once.`] };
  for (const [index, values] of calls.entries()) {
    if (calls.length > 1) toast(`Sending ${index + 1} of ${calls.length}…`);
    try {
      done.push({ ...values, ...(await send(fill(wish.call, values, encodeURIComponent), values)) });
    } catch (error) {
      errors.push(error.message);
    }
  }
  if (calls.length > 1) toast(`${done.length} of ${calls.length} done.`);
  return { done, errors };
}

async function conclude(wish, done, origin) {
  const last = done.at(-1);
  const labels = last.op === "forget" ? [] : done.map(({ label }) => label).filter(Boolean);
  if (labels.length) setUndos([...undos(), labels]);
  const news = wish.say && { text: fill(wish.say, last), undoable: labels.length > 0 };
  if (wish.go) {
    if (news) sessionStorage.news = JSON.stringify(news);
    return location.assign(fill(wish.go, last, encodeURIComponent));
  }
  if (wish.show) show(wish.show, done.map(({ id }) => id), "alone" in wish ? 1 : MOST_SHOWN);
  origin.closest("dialog")?.close();
  if (!("keeps" in wish)) origin.reset?.();
  await keepingPlace(origin, refresh);
  if (news) tell(news);
  if (wish.reveal) reveal(wish.reveal, last.token);
}

// The newest come first in the address, which is all the memory that a page has.
function show(key, ids, most) {
  const url = new URL(location);
  const all = [...ids, ...url.searchParams.getAll(key)].slice(0, most);
  url.searchParams.delete(key);
  for (const id of all) url.searchParams.append(key, id);
  history.replaceState(null, "", url);
}

function reveal(id, secret) {
  const dialog = document.getElementById(id);
  dialog.querySelector("input").value = secret;
  dialog.showModal();
  dialog.querySelector("input").select();
}

// When a card goes, the keyboard carries on from the same place in the next.
async function keepingPlace(origin, change) {
  const card = origin.closest("[data-stop]");
  const typing = document.activeElement.matches("input[list]");
  const neighbour = card?.nextElementSibling ?? card?.previousElementSibling;
  await change();
  if (card?.isConnected || !neighbour?.isConnected) return;
  ((typing && neighbour.querySelector("input[list]")) || neighbour).focus({ preventScroll: !typing });
}

function tell({ text, undoable }) {
  toast(text, { undo: undoable && undo });
}

const undos = () => JSON.parse(sessionStorage.undos ?? "[]");

function setUndos(list) {
  sessionStorage.undos = JSON.stringify(list.slice(-MOST_UNDOS));
  document.body.classList.toggle("can-undo", list.length > 0);
}

export async function undo() {
  const labels = undos().at(-1);
  if (!labels) return toast("There is nothing to undo.");
  setUndos(undos().slice(0, -1));
  try {
    for (const label of labels) await send("POST /api/v1/labels", { op: "undo", label });
    await refresh();
    toast("Undone.");
  } catch (error) {
    complain(error.message);
  }
}

document.addEventListener("submit", (event) => {
  if (!event.target.dataset.call) return;
  event.preventDefault();
  act(event.submitter ?? event.target, event.target);
});

document.addEventListener("change", ({ target }) => {
  if (target.matches("[type=file][data-at-once]")) target.form.requestSubmit();
});

// What a click on a shape means depends on the one before it, so these wait their turn.
let marking = Promise.resolve();

document.addEventListener("click", ({ target }) => {
  const source = target.closest("[data-call]:not(form)");
  if (source?.closest(".shape")) marking = marking.then(() => act(source));
  else if (source) act(source);
  if (target.closest("[data-undo]")) undo();
});

setUndos(undos());
if (sessionStorage.news) tell(JSON.parse(sessionStorage.news));
sessionStorage.removeItem("news");
