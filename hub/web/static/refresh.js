// Fetches the page again and changes only what differs, so focus, typing and loaded pictures stay.

const pointing = matchMedia("(hover: hover)");
let latest = 0;

// `gently` is for refreshes that nobody asked for: they move nothing that the user is about to act on.
export async function refresh({ gently = false } = {}) {
  const mine = gently ? latest : ++latest;
  const page = await fetchPage().catch(() => null);
  // A change that is under way, such as signing out, decides for itself what comes next.
  if (mine !== latest || (gently && document.querySelector("[aria-busy]"))) return;
  document.getElementById("unreachable").hidden = page !== null;
  if (page === null) return;
  if (page.signedOut) return location.reload();
  const fresh = new DOMParser().parseFromString(page.html, "text/html");
  document.title = fresh.title;
  for (const id of ["pages", "main"]) morph(document.getElementById(id), fresh.getElementById(id), gently);
  document.dispatchEvent(new Event("refreshed"));
}

async function fetchPage() {
  const response = await fetch(location.href, { signal: AbortSignal.timeout(10_000) });
  if (!response.ok && response.status !== 404) return null;
  return { html: await response.text(), signedOut: response.redirected };
}

function isInUse(node) {
  if (!node.matches?.("[data-holds]")) return false;
  const edited = (input) => input.value !== input.defaultValue || input.checked !== input.defaultChecked;
  return (pointing.matches && node.matches(":hover")) || [...node.querySelectorAll("input")].some(edited);
}

function morph(old, fresh, gently) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
  } else if (!old.isEqualNode(fresh) && !(gently && isInUse(old)) && !old.matches("dialog[open]")) {
    copyAttributes(old, fresh);
    morphChildren(old, fresh, gently);
  }
}

function copyAttributes(old, fresh) {
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && name !== "open") old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
}

// A child is known by its id, or else by its place among those of its kind.
function byKey(parent) {
  const counts = new Map();
  const keyOf = (node) => {
    const kind = `${node.nodeName} ${node.getAttribute?.("id") ?? ""}`;
    counts.set(kind, (counts.get(kind) ?? 0) + 1);
    return `${kind} ${counts.get(kind)}`;
  };
  return new Map([...parent.childNodes].map((node) => [keyOf(node), node]));
}

function morphChildren(parent, freshParent, gently) {
  const old = byKey(parent);
  const fresh = byKey(freshParent);
  const steady = parent.hasAttribute("data-steady"); // keeps its order, and grows at the end
  for (const [key, node] of old) {
    if (!fresh.has(key) && !(gently && steady && isInUse(node))) node.remove();
  }
  let next = parent.firstChild;
  for (const [key, node] of fresh) {
    const kept = old.get(key);
    if (kept) morph(kept, node, gently);
    if (steady) {
      if (!kept) parent.append(node);
    } else if (kept === next) {
      next = next.nextSibling;
    } else {
      parent.insertBefore(kept ?? node, next);
    }
  }
}
