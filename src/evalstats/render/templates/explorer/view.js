// A view is the address's parameters. These say which items it shows, and in what order.

import { containerIn, own, textOf, valueAt, wordsOf } from "./cells.js";
import { counted } from "./dom.js";
import { patternOf } from "./search.js";

const WITH_ZONE = /^\d{4}-\d\d-\d\dT.*[+-]\d\d:?\d\d$/;
const UNREAD = ["unmatched", "missing"];
const NATURAL = new Intl.Collator("en", { numeric: true });

export function unreadAs(answer) {
  return UNREAD.find((status) => answer.counts?.[status]);
}

const SHOWS = new Map([
  ["all", () => true],
  ["broke", (item) => item.change === "broke"],
  ["fixed", (item) => item.change === "fixed"],
  ["wrong", (_, answers) => answers.some((answer) => answer.outcome === "wrong")],
  ["right", (_, answers) => answers.every((answer) => answer.outcome === "right")],
  ["missing", (_, answers) => answers.some(unreadAs)],
  ["skipped", (_, answers) => answers.some((answer) => answer.outcome === "skipped")],
  ["suspect", (item) => item.suspect !== undefined],
]);

// Numbers are ordered as numbers, and anything else, such as ISO dates in UTC, as text.
function inOrder(holds) {
  const test = (cell, value) => {
    const text = textOf(cell).trim();
    if (!text) return false;
    if (WITH_ZONE.test(text) && Date.parse(text))
      return holds(new Date(text).toISOString().slice(0, value.length), value);
    return Number.isNaN(Number(value)) ? holds(text.slice(0, value.length), value) : holds(Number(text), Number(value));
  };
  return (cells, value) => cells.some((cell) => test(cell, value));
}

const isAmong = (cells, value) => cells.some((cell) => textOf(cell).trim() === value);

// Each gets all that `valuesAt` gives.
export const OPERATORS = new Map([
  ["is", isAmong],
  ["is not", (cells, value) => !isAmong(cells, value)],
  ["contains", (cells, value) => wordsOf(cells).toLowerCase().includes(value.toLowerCase())],
  ["<", inOrder((one, other) => one < other)],
  ["≤", inOrder((one, other) => one <= other)],
  [">", inOrder((one, other) => one > other)],
  ["≥", inOrder((one, other) => one >= other)],
]);

export function meanScore(answers) {
  const scores = answers.map((answer) => answer.score).filter((score) => score !== null);
  return scores.reduce((sum, score) => sum + score, 0) / scores.length;
}

export function changeOf(item) {
  return meanScore(item.answers[1]) - meanScore(item.answers[0]);
}

const gain = (data, item) => data.sign * changeOf(item) || { broke: -1e-9, fixed: 1e-9 }[item.change] || 0;

export const ORDERS = new Map([
  ["file order", () => 0],
  ["worst change first", gain],
  ["best change first", (data, item) => -gain(data, item)],
  ["lowest score first", (_, __, answers) => meanScore(answers)],
  ["highest score first", (_, __, answers) => -meanScore(answers)],
]);

// Each is a column, an operator and a value, on a line of its own.
export function conditionsOf(view) {
  const parts = view.getAll("where").map((text) => text.split("\n"));
  return parts.filter((condition) => condition.length === 3 && OPERATORS.has(condition[1]));
}

// From a sort such as "up:latency" or "down:latency".
export function sortedColumn(view) {
  const [, direction, column] = /^(up|down):(.*)$/s.exec(view.get("sort") ?? "") ?? [];
  return direction && { column, sign: direction === "up" ? 1 : -1 };
}

export function cellAt(item, answer, column) {
  const shared = valueAt(item.row, column);
  return shared === undefined ? valueAt(answer.row, column) : shared;
}

// What the scorer made of a cell of gold or of the answer.
export function readingsAt(data, answer, column) {
  if (column === data.gold) return answer.labels?.[0] ?? [];
  if (!data.answers.includes(column)) return [];
  return answer.labels?.[1] ?? (answer.read === undefined ? [] : [answer.read]);
}

// A cell, the members of a list, and what the scorer read.
export function valuesAt(data, item, answer, column) {
  const cell = cellAt(item, answer, column);
  const held = containerIn(cell);
  return [cell, ...(Array.isArray(held) ? held : []), ...readingsAt(data, answer, column)];
}

// A label can be typed in any case.
function asLabel(data, column, value) {
  const hasLabels = column === data.gold || data.answers.includes(column);
  if (!hasLabels || data.labels.includes(value)) return value;
  return data.labels.find((label) => label.toLowerCase() === value.toLowerCase()) ?? value;
}

// With the keys of any JSON, but not the names of the columns, which every item has.
export function searchedText(holder) {
  holder.searched ??= wordsOf([holder.id, ...Object.values(holder.row), holder.read], true);
  return holder.searched;
}

// How much an answer adds to the number in the report that the view came from. The view leaves out those that add nothing.
function timesCounted(view, answer) {
  const [gold, given] = answer.labels ?? [[], []];
  const times = (labels, name) => labels.filter((label) => label === view.get(name)).length;
  const factors = [];
  if (view.has("gold")) factors.push(times(gold, "gold"));
  if (view.has("pred"))
    factors.push(view.get("pred") ? times(given, "pred") : Number(gold.length > 0 && !given.length));
  if (view.has("label")) factors.push(Math.max(times(gold, "label"), times(given, "label")));
  if (view.has("counted")) factors.push(own(answer.counts ?? {}, view.get("counted")) ?? 0);
  if (view.has("metric")) factors.push(own(answer.sizes ?? {}, view.get("metric")) ?? 1);
  // Of a skipped answer, the report only counts that it is missing or unmatched.
  if (answer.outcome === "skipped" && factors.length > 0 && !UNREAD.includes(view.get("counted"))) return 0;
  return factors.reduce((product, factor) => product * factor, 1);
}

// Each tests one answer, so that all must hold for one and the same.
function filtersOf(data, view) {
  const filters = conditionsOf(view).map(([column, operator, typed]) => {
    const value = asLabel(data, column, typed);
    return (item, answer) => OPERATORS.get(operator)(valuesAt(data, item, answer, column), value);
  });
  filters.push((_, answer) => timesCounted(view, answer) > 0);
  if (view.has("slice")) {
    const place = data.slices.findIndex(([column]) => column === view.get("by"));
    const code = data.slices[place]?.[1].indexOf(view.get("slice"));
    const isInSlice = (answer) => place >= 0 && answer.slices[place] === code;
    // As in the report, a pair is in a slice only if both of its sides are.
    const isOfPair = data.isPair && !view.get("system");
    filters.push(
      (item, answer) => isInSlice(answer) && (!isOfPair || item.answers.every((its) => its.some(isInSlice))),
    );
  }
  if (view.has("finding")) filters.push((item) => item.findings?.includes(Number(view.get("finding"))));
  const pattern = patternOf(view);
  if (pattern) filters.push((item, answer) => pattern.test(searchedText(item)) || pattern.test(searchedText(answer)));
  return filters;
}

function isBlank(key) {
  return key === "" || Number.isNaN(key);
}

function compareKeys(one, other, sign) {
  if (isBlank(one) || isBlank(other)) return isBlank(one) - isBlank(other);
  if (typeof one !== typeof other) return typeof one === "number" ? -1 : 1;
  return sign * (typeof one === "number" ? one - other : NATURAL.compare(one, other));
}

function sortKeyOf(data, view, show) {
  const sorted = sortedColumn(view);
  if (!sorted) {
    const order = ORDERS.get(view.get("sort")) ?? ((_, item) => (show === "suspect" ? item.suspect : 0));
    return ({ item, answers }) => order(data, item, answers);
  }
  return ({ item, matching }) => {
    const text = textOf(cellAt(item, matching.at(-1), sorted.column)).trim();
    return text && Number.isFinite(Number(text)) ? Number(text) : text;
  };
}

// The entries of the list, and how many each choice of `show` would leave.
export function entriesOf(data, view) {
  const shows = [...SHOWS].filter(([name]) => data.hasVerdicts || !["wrong", "right"].includes(name));
  const show = shows.some(([name]) => name === view.get("show")) ? view.get("show") : "all";
  const [filters, system] = [filtersOf(data, view), data.systems.indexOf(view.get("system"))];
  const counts = new Map(shows.map(([name]) => [name, 0]));
  const entries = [];
  for (const item of data.items) {
    const bySystem = system < 0 ? item.answers : [item.answers[system]];
    const kept = bySystem.map((attempts) => attempts.filter((answer) => filters.every((test) => test(item, answer))));
    const matching = kept.flat();
    if (matching.length === 0) continue;
    // A filter picks among a system's attempts, but drops no system: "right in all" is about all of them.
    const answers = kept.flatMap((attempts, place) => (attempts.length > 0 ? attempts : bySystem[place]));
    for (const [name, test] of shows) {
      if (!test(item, answers)) continue;
      counts.set(name, counts.get(name) + 1);
      if (name === show) entries.push({ item, answers, matching });
    }
  }
  const [keyOf, sign] = [sortKeyOf(data, view, show), sortedColumn(view)?.sign ?? 1];
  for (const entry of entries) entry.key = keyOf(entry);
  entries.sort((one, other) => compareKeys(one.key, other.key, sign));
  return { entries, counts, show };
}

// How the number that was clicked differs from the number of items; nothing where they are the same.
export function differenceFromReport({ data, view, entries }) {
  const clicked = Number(view.get("count") ?? entries.length);
  if (clicked === entries.length) return "";
  const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
  const rowsOf = (answer) => answer.rows ?? 1;
  const answers = entries.flatMap(({ matching }) => matching);
  const start = `The report's ${clicked.toLocaleString("en")}`;
  if (data.hasCounts && sum(entries.map(({ matching }) => rowsOf(matching.at(-1)))) === clicked)
    return `${start} is the sum of the counts of ${counted(entries.length, "row")}.`;
  const listed = counted(entries.length, data.hasCounts ? "row" : "item");
  if (sum(answers.map(rowsOf)) === clicked) return `${start} counts answers. They belong to ${listed}.`;
  if (Math.round(sum(answers.map((answer) => rowsOf(answer) * timesCounted(view, answer)))) === clicked)
    return `${start} counts parts of answers, such as calls, tags or entries. They are in ${listed}.`;
  if (data.leftOut) return `${start} includes items that this page leaves out.`;
  return `${start} is not a count of items. It comes from these ${listed}.`;
}
