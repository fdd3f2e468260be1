// Keeps the page in step with its address.

import { drawControls, listen } from "./controls.js";
import { byId, element, isField, isForeignKey } from "./dom.js";
import { refreshEditors } from "./editors.js";
import { itemTitle, itemView } from "./item.js";
import { drawList, scrollListTo, scrollToEntry } from "./list.js";
import { addSheets, drawReviewBar, reviewByKey, sayUndone } from "./review.js";
import { save } from "./saving.js";
import { highlight, patternOf } from "./search.js";
import { listenToSheetBar, say } from "./sheet.js";
import { entriesOf } from "./view.js";

const STEPS = new Map([
  ["j", 1],
  ["ArrowDown", 1],
  ["k", -1],
  ["ArrowUp", -1],
]);
const PAGES = new Map([
  ["PageDown", 0.8],
  ["PageUp", -0.8],
]);
const evals = JSON.parse(byId("data").textContent);
// For each list that has been shown: how far it was scrolled, and which entry was selected.
const places = new Map();
let state = null;
let reportScroll = 0;

function listAddress(view) {
  return String(new URLSearchParams([...view].filter(([name]) => name !== "open" && name !== "at")));
}

function rememberPlace() {
  places.set(listAddress(state.view), { top: byId("list").scrollTop, selected: state.selected });
}

// On a narrow screen an open item covers the list.
function isListCovered() {
  return getComputedStyle(byId("item")).position === "fixed";
}

// Separate samples can have an id twice, so the address has the item's number too.
function placeOfOpen({ data, view, entries }) {
  const numbered = data.items[view.get("at")];
  const isOpen = (item) => (numbered?.id === view.get("open") ? item === numbered : item.id === view.get("open"));
  return entries.findIndex(({ item }) => isOpen(item));
}

// The buttons are no part of what is drawn, so that they keep the focus.
function drawItem() {
  const { data, view, entries, selected } = state;
  const [item, pattern, wasCovered] = [entries[selected]?.item, patternOf(view), isListCovered()];
  const hadFocus = byId("item-body").contains(document.activeElement);
  byId("item-title").replaceChildren(element("span", "", item ? itemTitle(data, item) : "No item fits these filters."));
  byId("item-body").replaceChildren(element("div", "", item && itemView(data, item, pattern)));
  highlight(byId("item"), pattern);
  byId("rows").classList.toggle("is-open", view.has("open") && entries.length > 0);
  byId("item").scrollTop = 0;
  if (view.has("open") && !isListCovered()) scrollToEntry(selected);
  if (wasCovered && !isListCovered()) byId("list").focus({ preventScroll: true });
  else if (hadFocus || (isListCovered() && !wasCovered)) byId("item").focus();
  rememberPlace();
  drawList(state);
}

// Opening an item is one step in the browser's history, however many items are then read.
function openAt(place) {
  const { data, view, entries } = state;
  if (!entries[place]) return;
  const isFromList = !view.has("open");
  state.selected = place;
  view.set("open", entries[place].item.id);
  view.set("at", data.items.indexOf(entries[place].item));
  if (isFromList) history.pushState({ isFromList }, "", `#${view}`);
  else history.replaceState(history.state, "", `#${view}`);
  byId("to-rows").href = `#${view}`;
  drawItem();
}

function closeItem() {
  if (history.state?.isFromList) {
    history.back();
    return;
  }
  history.replaceState(null, "", `#${listAddress(state.view)}`);
  draw();
}

function step(by) {
  openAt(Math.min(Math.max(state.selected + by, 0), state.entries.length - 1));
}

function change(changes, isNewStep = true) {
  const view = new URLSearchParams(listAddress(state.view));
  // With other filters, the list is no longer that of the number in the report.
  if (!Object.hasOwn(changes, "sort")) view.delete("count");
  for (const [name, values] of Object.entries(changes)) {
    view.delete(name);
    for (const value of [values].flat().filter(Boolean)) view.append(name, value);
  }
  history[isNewStep ? "pushState" : "replaceState"](null, "", `#${view}`);
  draw();
}

function evalOf(view) {
  const named = evals.filter(({ name }) => name === view.get("eval"));
  return named.find(({ isReference }) => isReference === view.has("against")) ?? named[0] ?? evals[0];
}

function draw() {
  const view = new URLSearchParams(location.hash.slice(1));
  const isRows = view.get("view") === "rows" && evals.length > 0;
  if (!byId("report").hidden) reportScroll = scrollY;
  const wasRows = byId("report").hidden;
  byId("report").hidden = isRows;
  byId("rows").hidden = !isRows;
  byId(isRows ? "to-rows" : "to-report").setAttribute("aria-current", "page");
  byId(isRows ? "to-report" : "to-rows").removeAttribute("aria-current");
  if (!isRows) {
    if (wasRows) scrollTo(0, reportScroll);
    return;
  }
  byId("to-rows").href = `#${view}`;
  const data = evalOf(view);
  if (!data.isPair && /^\w+ change first$/.test(view.get("sort"))) view.delete("sort");
  if (data.sheet !== state?.data.sheet) say("");
  state = { data, view, ...entriesOf(data, view) };
  const place = places.get(listAddress(view)) ?? { top: 0, selected: 0 };
  state.selected = view.has("open") ? Math.max(placeOfOpen(state), 0) : place.selected;
  drawControls(evals, state, change);
  drawReviewBar(data);
  scrollListTo(place.top, state.entries.length);
  drawItem();
}

function onKey(event) {
  if (byId("rows").hidden || isForeignKey(event)) return;
  if (isField(event.target)) {
    const isLeft = event.key === "Escape" || (event.key === "Enter" && event.target.id === "search");
    if (isLeft) byId(isListCovered() ? "item" : "list").focus();
    return;
  }
  const item = byId("item");
  // Inside a long item, the arrows scroll it.
  if (event.key.startsWith("Arrow") && item.contains(event.target)) return;
  if (STEPS.has(event.key)) step(STEPS.get(event.key));
  else if (PAGES.has(event.key) && item.clientHeight) item.scrollBy(0, PAGES.get(event.key) * item.clientHeight);
  else if (event.key === "/") byId("search").focus();
  else if (event.key === "Enter" && event.target.id === "list") openAt(state.selected);
  else if (event.key === "Escape") closeItem();
  else if (!reviewByKey(event, state.view)) return;
  event.preventDefault();
}

addSheets(evals, () => {
  if (!state) return;
  refreshEditors();
  drawReviewBar(state.data);
  drawList(state);
});
listenToSheetBar(
  () => state.data.sheet,
  (keys) => sayUndone(state.data, keys),
);
listen(evals, () => state, change);
byId("list").addEventListener("scroll", () => {
  if (byId("rows").hidden) return;
  rememberPlace();
  drawList(state);
});
byId("list").addEventListener("click", ({ target }) => {
  const entry = target.closest(".entry");
  if (entry) openAt(Number(entry.dataset.place));
});
byId("close").addEventListener("click", closeItem);
byId("previous").addEventListener("click", () => step(-1));
byId("next").addEventListener("click", () => step(1));
for (const form of ["csv", "jsonl"]) byId(form).addEventListener("click", () => save(state, form));
addEventListener("resize", () => state && drawList(state));
addEventListener("keydown", onKey);
addEventListener("hashchange", draw);
draw();
