// The grading page: one item at a time, with a key for each thing that a grader does.

import { textOf } from "./cells.js";
import { button, byId, element, isField, isForeignKey } from "./dom.js";
import { DrawnSheet } from "./drawn.js";
import { answerField, choiceButtons, labelled, refreshEditors, textField, toggleButton, withKey } from "./editors.js";
import { drawSheetBar, listenToSheetBar, say } from "./sheet.js";
import { tagsEditor } from "./tags.js";
import { cellView } from "./values.js";

// The digits, and then the keys that do nothing else.
const CHOICE_KEYS = [..."1234567890abcfghilmopqrsvwyz,."];
const LONGEST_UNFOLDED = 4000;
const LONGEST_IN_A_LINE = 24;
// A text that a search has found is not folded, and this finds every text.
const UNFOLDED = /^/;
const data = JSON.parse(byId("data").textContent);
const sheet = new DrawnSheet(data);
const { work } = sheet;
const places = data.lines.map((_, place) => place);
const shortcuts = shortcutsFor(data.choices);
let current = 0;

// A level from 0 to 9 is its own key.
function shortcutsFor(choices) {
  const areLevels = choices.every((choice) => /^\d+$/.test(choice));
  const free = CHOICE_KEYS.filter((key) => !(areLevels && choices.includes(key)));
  return choices.map((choice) => (areLevels && choice.length === 1 ? choice : free.shift()));
}

function stateOf(place) {
  if (sheet.get(place, "drop")) return "dropped";
  if (sheet.get(place, "deferred")) return "deferred";
  return sheet.get(place, data.answer) ? "graded" : "open";
}

// The next that is open, starting again at the top, and then the next that was deferred.
function nextToDo(start) {
  const inTurn = [...places.slice(start), ...places.slice(0, start)];
  return inTurn.find((place) => stateOf(place) === "open") ?? inTurn.find((place) => stateOf(place) === "deferred");
}

function drawProgress() {
  const states = places.map(stateOf);
  const count = (state) => states.filter((own) => own === state).length;
  const done = count("graded") + count("dropped");
  const others = ["dropped", "deferred"].filter(count).map((state) => `, ${count(state)} ${state}`);
  byId("progress").textContent = `${done} of ${places.length} done${others.join("")}`;
  Object.assign(byId("bar"), { max: places.length, value: done });
  byId("finished").hidden = done < places.length || work.unsavedCount === 0;
  states.forEach((state, place) => {
    byId("map").children[place].className = place === current ? `${state} current` : state;
  });
  byId("state").textContent = { graded: sheet.get(current, data.answer), open: "" }[states[current]] ?? states[current];
  drawSheetBar(sheet);
}

function cellsView({ cells }) {
  return data.shown.map((name, column) => {
    const text = textOf(cells[column]);
    const isReply = data.replies.includes(column);
    const view = cellView(cells[column], isReply || text.length <= LONGEST_UNFOLDED ? UNFOLDED : null);
    const isShort = text.length <= LONGEST_IN_A_LINE && !/\s/.test(text);
    return element("div", isReply ? "card" : isShort ? "short" : "", element("h4", "", name), view);
  });
}

// Also after a click, or the space bar would press that button again for the next item.
function focusItem() {
  byId("item").focus({ preventScroll: true });
}

function drawEditors() {
  const key = (column) => sheet.key(current, column);
  const toggle = (shortcut, text, column, onClick) =>
    toggleButton(withKey(shortcut, text), () => work.get(key(column)) !== "", onClick, column);
  const answer = answerField(work, key(data.answer), data.choices, () => grade(sheet.get(current, data.answer)));
  const title = data.answer === "gold" ? "gold answer" : "grade";
  byId("verdicts").replaceChildren(
    choiceButtons(work, key(data.answer), data.choices, grade, { shortcuts }),
    ...(data.choices.length > 0 ? [] : [labelled("e", `${title}, then Enter (Esc leaves)`, answer)]),
    element("div", "others", toggle("d", "Defer", "deferred", defer), toggle("x", "Drop", "drop", drop)),
  );
  byId("remarks").replaceChildren(
    ...(data.choices.length > 0 ? [labelled("e", `another ${title}, then Enter`, answer)] : []),
    ...tagsEditor(work, key("tags"), focusItem),
    labelled("n", "note", textField(work, key("note"), "note", focusItem)),
  );
}

function show(place) {
  if (!data.lines[place]) return;
  // This also ends the typing of a tag, which belongs to the item that is left.
  focusItem();
  current = place;
  history.replaceState(null, "", `#${place + 1}`);
  byId("place").textContent = `Item ${place + 1}`;
  byId("item-id").replaceChildren(element("bdi", "", data.lines[place].ids.join("/")));
  byId("item-body").replaceChildren(...cellsView(data.lines[place]));
  byId("previous").disabled = place === 0;
  byId("next").disabled = place === places.length - 1;
  drawEditors();
  drawProgress();
  scrollTo(0, 0);
}

function enter(values) {
  work.set(Object.entries(values).map(([column, value]) => [sheet.key(current, column), value]));
}

function focusField(className) {
  document.querySelector(`#panel .${className}`).focus();
}

// Without choices every answer is typed, so the field is ready for it.
function showToDo(place) {
  show(place);
  if (data.choices.length === 0 && !sheet.get(place, data.answer)) focusField("answer");
}

function moveOn(outcome) {
  const next = nextToDo(current + 1);
  const isAgain = next !== undefined && stateOf(next) === "deferred";
  say([`Item ${current + 1}: `, element("bdi", "", outcome), isAgain && ". Only deferred items are left."]);
  showToDo(next ?? current);
}

function grade(answer) {
  if (!answer) return focusItem();
  enter({ [data.answer]: answer, deferred: "", drop: "" });
  moveOn(answer);
}

function defer() {
  enter({ deferred: "yes", drop: "" });
  moveOn("deferred");
}

function drop() {
  const wasDropped = sheet.get(current, "drop");
  enter({ drop: wasDropped ? "" : "yes", deferred: "" });
  if (wasDropped) say(`Item ${current + 1}: no longer dropped`);
  else moveOn("dropped");
}

// A step such as a renaming is about many items, and the page then stays where it is.
function showUndone(keys) {
  const columns = [data.answer, "drop", "deferred", "tags", "note"];
  const hasAll = (place) => keys.every((key) => columns.some((column) => sheet.key(place, column) === key));
  const place = [current, ...places].find(hasAll);
  show(place ?? current);
  say(place === undefined ? "Undone" : `Item ${place + 1}: undone`);
}

const COMMANDS = new Map([
  ["d", defer],
  ["x", drop],
  ["u", () => byId("undo").click()],
  ["e", () => focusField("answer")],
  ["t", () => focusField("tag")],
  ["n", () => focusField("note")],
  ...data.choices.map((choice, place) => [shortcuts[place], () => grade(choice)]),
]);
const MOVES = new Map([
  ["j", 1],
  ["arrowright", 1],
  ["k", -1],
  ["arrowleft", -1],
]);

function onKey(event) {
  if (isForeignKey(event) || event.defaultPrevented) return;
  if (isField(event.target)) {
    if (event.key === "Escape") focusItem();
    return;
  }
  const key = event.key.toLowerCase();
  if (!MOVES.has(key) && !COMMANDS.has(key)) return;
  event.preventDefault();
  if (MOVES.has(key)) show(current + MOVES.get(key));
  // A key that is held down would grade items that nobody saw.
  else if (!event.repeat) COMMANDS.get(key)();
}

for (const place of places) {
  const square = button("", () => show(place));
  byId("map").append(Object.assign(square, { title: `Item ${place + 1}`, tabIndex: -1 }));
}
work.addEventListener("change", () => {
  refreshEditors();
  drawProgress();
});
listenToSheetBar(
  () => sheet,
  showUndone,
  () => show(nextToDo(current) ?? current),
);
byId("previous").addEventListener("click", () => show(current - 1));
byId("next").addEventListener("click", () => show(current + 1));
addEventListener("keydown", onKey);
say("An answer moves on to the next item, so add tags or a note first.");
const addressed = Number(location.hash.slice(1)) - 1;
showToDo(data.lines[addressed] ? addressed : (nextToDo(0) ?? 0));
