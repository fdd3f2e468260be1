// Reviewing in the explorer: other gold or a drop for an item, and tags and a note for a reply.

import { containerIn, own, textOf } from "./cells.js";
import { button, byId, element } from "./dom.js";
import { answerField, choiceButtons, editor, labelled, textField, toggleButton, withKey } from "./editors.js";
import { PickedSheet } from "./picked.js";
import { drawSheetBar, say } from "./sheet.js";
import { tagsEditor } from "./tags.js";

const NEEDS_IDS = "To tag, correct or drop items, give the rows ids, and name their column with --id.";
const FIELDS = new Map([
  ["g", ".answer"],
  ["t", ".tag"],
  ["n", ".note"],
]);

// Gives the data of each view its eval's `sheet`, if the rows have ids.
export function addSheets(evals, onChange) {
  for (const { name } of evals.filter(({ review, isReference }) => review && !isReference)) {
    const views = evals.filter((data) => data.name === name);
    const sheet = new PickedSheet(views);
    sheet.work.addEventListener("change", onChange);
    for (const data of views) data.sheet = sheet;
  }
}

export function drawReviewBar({ sheet }) {
  byId("sheet").hidden = !sheet;
  if (sheet) drawSheetBar(sheet);
}

function leaveField() {
  // On a narrow screen the item covers the list.
  byId(byId("item").offsetParent ? "list" : "item").focus({ preventScroll: true });
}

function oneLabelButtons({ labels, sheet: { work } }, key, present) {
  const others = labels.filter((label) => !present.includes(label));
  return choiceButtons(work, key, others, (label) => work.set([[key, label === work.get(key) ? "" : label]]));
}

// Each button puts its label into gold's list, or takes it out.
function labelListButtons({ labels, sheet: { work } }, key, present) {
  const chosen = () => (work.get(key) ? [containerIn(work.get(key)) ?? work.get(key)].flat() : present);
  const toggle = (label) => {
    const list = chosen().includes(label) ? chosen().filter((other) => other !== label) : [...chosen(), label];
    const isUnchanged = list.length === present.length && present.every((other) => list.includes(other));
    work.set([[key, isUnchanged ? "" : JSON.stringify(list)]]);
  };
  return choiceButtons(work, key, labels, toggle, { isChosen: (label) => chosen().includes(label) });
}

// Gold that is long is easier to edit than to type again.
function copyButton({ review, sheet: { work } }, key, gold, field) {
  // The page has a placeholder for a hidden value, and text for a number of 16 digits.
  if (!gold || gold.includes(review.hiddenText) || /"-?\d{16}/.test(gold)) return null;
  const copy = button("Start from today's gold", () => {
    field.value = gold;
    field.focus();
  });
  return editor(copy, () => copy.toggleAttribute("hidden", work.get(key) !== ""));
}

function goldEditor(data, item, key) {
  const [{ work }, { isOneLabel }] = [data.sheet, data.review];
  const [field, list] = answerField(work, key, isOneLabel ? data.labels : [], leaveField);
  const gold = textOf(own(item.row, data.gold));
  const present = item.answers.flat().at(-1).labels?.[0] ?? [];
  field.addEventListener("blur", () => {
    const isUnchanged = [gold.trim(), ...(isOneLabel ? present : [])].includes(field.value.trim());
    if (document.activeElement === field || !isUnchanged) return;
    work.set([[key, ""]], field);
    field.refresh();
  });
  // Spans have labels too, and more besides.
  const isLabel = (part) => present.some((label) => label.toLowerCase() === textOf(part).toLowerCase());
  const isLabelList = data.labels.length > 0 && [containerIn(gold) ?? gold].flat().every(isLabel);
  const labelButtons = isOneLabel ? oneLabelButtons : isLabelList && labelListButtons;
  return [
    labelled("g", "other gold", field, list),
    labelButtons ? labelButtons(data, key, present) : copyButton(data, key, gold, field),
  ];
}

export function itemReview(data, item) {
  if (!data.sheet || item.hasNoId) return element("p", "caption needs-ids", NEEDS_IDS);
  const { work } = data.sheet;
  const [gold, drop] = ["gold", "drop"].map((column) => data.sheet.itemKey(item, column));
  if (!drop) return null;
  const toggle = () => work.set([[drop, work.get(drop) ? "" : "yes"]]);
  return element(
    "div",
    "review of-item",
    data.review.hasGold && goldEditor(data, item, gold),
    toggleButton(withKey("x", "Drop this item"), () => work.get(drop) !== "", toggle, "drop"),
  );
}

export function replyReview(data, answer, system) {
  const [tags, note] = ["tags", "note"].map((column) => data.sheet?.replyKey(answer, column));
  if (!tags) return null;
  const { work } = data.sheet;
  const noteField = labelled("n", "note", textField(work, note, "note", leaveField));
  const view = element("div", "review of-reply", tagsEditor(work, tags, leaveField), noteField);
  view.dataset.system = data.systems[system];
  return view;
}

// For the list: what has been entered, in a few words.
export function reviewMark({ sheet }, item) {
  if (!sheet?.itemKey(item, "drop")) return null;
  const ofItem = (column) => sheet.work.get(sheet.itemKey(item, column));
  const ofReplies = (column) => item.answers.flat().map((answer) => sheet.work.get(sheet.replyKey(answer, column)));
  const words = [
    ofItem("drop") && "dropped",
    ofItem("gold") && "other gold",
    ...new Set(ofReplies("tags")),
    ofReplies("note").some(Boolean) && "note",
  ].filter(Boolean);
  return words.length > 0 && element("span", "reviewed", words.join(", "));
}

// The step may be about an item that is out of sight.
export function sayUndone({ items, sheet }, keys) {
  const keysOf = (item) => [
    ...["gold", "drop"].map((column) => sheet.itemKey(item, column)),
    ...item.answers.flat().flatMap((answer) => ["tags", "note"].map((column) => sheet.replyKey(answer, column))),
  ];
  const item = keys.length === 1 && items.find((own) => keysOf(own).includes(keys[0]));
  say(item ? `Undone for ${item.id}` : "Undone");
}

// Whether it was one of the keys for reviewing. Tags and a note go to the system that is picked, or else to the last.
export function reviewByKey({ key, repeat }, view) {
  if (repeat || !byId("item").clientHeight) return false;
  const pressed = { u: byId("undo"), x: document.querySelector("#item .drop") }[key];
  pressed?.click();
  const fields = FIELDS.has(key) ? [...byId("item").querySelectorAll(FIELDS.get(key))] : [];
  const field = fields.find((own) => own.closest(".review").dataset.system === view.get("system")) ?? fields.at(-1);
  field?.closest("details")?.setAttribute("open", "");
  field?.focus();
  return Boolean(pressed || field);
}
