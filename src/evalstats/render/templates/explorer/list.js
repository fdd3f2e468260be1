// The list of items. Only the entries in sight are in the page, so its length costs nothing.

import { textOf, turnsIn, wordsOf } from "./cells.js";
import { byId, element } from "./dom.js";
import { changeView, goldOf, inputOf, outcomeView, saidBy, scoreText, wrongParts } from "./item.js";
import { reviewMark } from "./review.js";
import { highlight, patternOf } from "./search.js";
import { cellAt, changeOf, meanScore, searchedText, sortedColumn, unreadAs } from "./view.js";

// As in the styles.
const ENTRY_HEIGHT = 58;
const SPARE_ENTRIES = 10;
const PREVIEW_LENGTH = 160;
const BEFORE_A_MATCH = 20;
const LONGEST_GIST = 16;

// The input, or the words around what a search found.
function preview(data, { item, matching }, pattern) {
  const input = inputOf(data, item);
  const asked = turnsIn(input)?.findLast((turn) => turn.role === "user")?.content ?? input;
  const usual = wordsOf(asked ?? matching.at(-1).row[data.answers[0]]);
  if (!pattern || pattern.test(item.id)) return usual.slice(0, PREVIEW_LENGTH);
  const text = [usual, ...[item, ...matching].map(searchedText)].find((words) => pattern.test(words)) ?? usual;
  const start = Math.max(text.search(pattern) - BEFORE_A_MATCH, 0);
  return (start ? "…" : "") + text.slice(start, start + PREVIEW_LENGTH);
}

// In a few words: the sorted column's value, the wrong parts, or short answers beside gold.
function gist(data, view, { item, answers, matching }) {
  const sorted = sortedColumn(view);
  if (sorted) return textOf(cellAt(item, matching.at(-1), sorted.column)).slice(0, PREVIEW_LENGTH);
  if (answers.length > (data.isPair ? 2 : 1)) return "";
  if (answers.at(-1).compared) return wrongParts(answers.at(-1)).join(", ");
  const said = answers.map((answer) => (unreadAs(answer) ? "?" : saidBy(data, answer)));
  const gold = goldOf(data, item);
  return gold && [gold, ...said].every((text) => text.length <= LONGEST_GIST)
    ? `${said.join(" → ")} (gold ${gold})`
    : "";
}

function summary(data, { item, answers }) {
  if (item.change && answers.length > 1) {
    const change = changeOf(item);
    const size = !data.hasVerdicts && change ? `${change > 0 ? "+" : ""}${scoreText(change)}` : "";
    return [size, changeView(data, item)];
  }
  if (answers.length === 1 || (data.isPair && answers.length === 2)) return outcomeView(data, answers.at(-1));
  const mean = meanScore(answers);
  if (!data.hasVerdicts) return Number.isNaN(mean) ? "" : scoreText(mean);
  const right = answers.filter((answer) => answer.outcome === "right").length;
  const tone = right === answers.length ? "good" : right ? "warn" : "bad";
  return element("span", `outcome ${tone}`, `${right} of ${answers.length} right`);
}

export function drawList({ data, view, entries, selected }) {
  const [list, body, pattern] = [byId("list"), byId("list-body"), patternOf(view)];
  body.style.height = `${entries.length * ENTRY_HEIGHT}px`;
  const first = Math.max(Math.floor(list.scrollTop / ENTRY_HEIGHT) - SPARE_ENTRIES, 0);
  const count = Math.ceil(list.clientHeight / ENTRY_HEIGHT) + 2 * SPARE_ENTRIES;
  const views = entries.slice(first, first + count).map((entry, offset) => {
    const id = element("span", "id strong searched", entry.item.id);
    const top = element("div", "", id, element("span", "clipped gist", gist(data, view, entry)), summary(data, entry));
    const words = element("span", "clipped searched", preview(data, entry, pattern));
    const bottom = element("div", "dim", words, reviewMark(data, entry.item));
    const made = element("div", "entry", top, bottom);
    made.style.top = `${(first + offset) * ENTRY_HEIGHT}px`;
    made.id = `entry-${first + offset}`;
    made.dataset.place = first + offset;
    made.setAttribute("role", "option");
    made.setAttribute("aria-selected", first + offset === selected);
    return made;
  });
  body.replaceChildren(...views);
  highlight(body, pattern);
  list.setAttribute("aria-activedescendant", `entry-${selected}`);
}

export function scrollListTo(top, count) {
  byId("list-body").style.height = `${count * ENTRY_HEIGHT}px`;
  byId("list").scrollTop = top;
}

export function scrollToEntry(place) {
  const [list, top] = [byId("list"), place * ENTRY_HEIGHT];
  list.scrollTop = Math.max(Math.min(list.scrollTop, top), top + ENTRY_HEIGHT - list.clientHeight);
}
