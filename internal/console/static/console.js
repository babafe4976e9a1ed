// Every page works without this. It keeps the parts marked data-live up to date, and makes / the way to the search box.
"use strict";

const refreshEvery = 2000;
let paused = false;

// morph changes only what differs, so that focus, scrolling and animations carry on.
function morph(shown, fresh) {
  if (shown.nodeName !== fresh.nodeName) return shown.replaceWith(fresh);
  if (shown.nodeType !== Node.ELEMENT_NODE) {
    if (shown.nodeValue !== fresh.nodeValue) shown.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of shown.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) shown.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);
  }
  const before = [...shown.childNodes], after = [...fresh.childNodes];
  after.forEach((child, i) => (i < before.length ? morph(before[i], child) : shown.append(child)));
  before.slice(after.length).forEach((child) => child.remove());
}

const isInUse = () => paused || document.querySelector(":popover-open") || !getSelection().isCollapsed;

async function refresh() {
  const response = await fetch(location.href, { signal: AbortSignal.timeout(15000) });
  if (response.status === 401) return location.assign("/login?" + new URLSearchParams({ next: location.pathname + location.search }));
  if (response.status >= 500) throw new Error(response.statusText);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (isInUse()) return;
  for (const shown of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(shown.id);
    if (fresh) morph(shown, fresh);
  }
}

async function keepRefreshing() {
  const began = performance.now();
  if (!document.querySelector("main[data-live]")) return;
  if (!document.hidden && !isInUse()) {
    document.getElementById("offline").hidden = await refresh().then(() => true, () => false);
  }
  // A slow host is asked less often, so that watching never takes much from its work.
  setTimeout(keepRefreshing, Math.min(Math.max(refreshEvery, 20 * (performance.now() - began)), 30000));
}

document.addEventListener("click", ({ target }) => {
  if (target.id !== "live") return;
  paused = !paused;
  target.textContent = paused ? "Resume updates" : "Pause updates";
});

document.addEventListener("keydown", (event) => {
  const find = document.getElementById("find");
  if (find && event.key === "/" && !event.ctrlKey && !event.metaKey && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    find.select();
    find.focus();
  }
});

// A diagram that is wider than the page opens at the step that matters, or else at its start.
for (const diagram of document.querySelectorAll(".diagram")) {
  const middleOf = (element) => (({ left, right }) => (left + right) / 2)(element.getBoundingClientRect());
  diagram.parentNode.scrollLeft = middleOf(diagram.querySelector(".failed, .waiting") ?? diagram) - middleOf(diagram.parentNode);
}

setTimeout(keepRefreshing, refreshEvery / 4);
