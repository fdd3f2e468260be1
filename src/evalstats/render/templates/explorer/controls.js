// The controls above the list. Each asks for a change of the view, and is drawn from the view.

import { containerIn, isContainer, leaves, own, textOf } from "./cells.js";
import { button, byId, counted, element } from "./dom.js";
import { conditionsOf, differenceFromReport, OPERATORS, ORDERS, readingsAt, sortedColumn, valuesAt } from "./view.js";

const ITEMS_SEEN = 2000;
const MOST_CHOICES = 200;

function fill(select, values, chosen, titles = {}) {
  const options = values.map((value) => Object.assign(element("option", "", own(titles, value) ?? value), { value }));
  select.replaceChildren(...options);
  select.value = values.includes(chosen) ? chosen : values[0];
}

function columnsOf(data) {
  if (data.columns) return data.columns;
  const found = new Set();
  for (const item of data.items.slice(0, ITEMS_SEEN)) {
    for (const [name, cell] of [item, ...item.answers.flat()].flatMap(({ row }) => Object.entries(row))) {
      found.add(name);
      const held = found.size < MOST_CHOICES && containerIn(cell);
      if (held && !Array.isArray(held)) for (const path of leaves(held, name).keys()) found.add(path);
    }
  }
  data.columns = [...found];
  return data.columns;
}

function suggestValues(data) {
  const column = byId("column").value;
  const cells = data.items.slice(0, ITEMS_SEEN).flatMap((item) =>
    item.answers.flat().flatMap((answer) => {
      const readings = readingsAt(data, answer, column);
      return readings.length > 0 ? readings : valuesAt(data, item, answer, column);
    }),
  );
  const texts = new Set(cells.filter((cell) => !isContainer(cell)).map(textOf));
  const short = [...texts]
    .filter((text) => text && text.length < 60)
    .sort()
    .slice(0, MOST_CHOICES);
  byId("values").replaceChildren(...short.map((value) => Object.assign(element("option"), { value })));
}

// For each filter that came from the report or a column: its words, and the change that removes it.
function chipsOf(data, view) {
  const conditions = conditionsOf(view);
  const chips = conditions.map((condition) => [
    condition.join(" "),
    { where: conditions.filter((other) => other !== condition).map((other) => other.join("\n")) },
  ]);
  if (view.has("slice")) chips.push([`${view.get("by")} is ${view.get("slice")}`, { by: null, slice: null }]);
  if (view.has("gold")) chips.push([`gold is ${view.get("gold")}`, { gold: null }]);
  if (view.has("pred")) chips.push([`read as ${view.get("pred") || "no label"}`, { pred: null }]);
  if (view.has("counted"))
    chips.push([
      view.get("counted").replace(/^failure: (.*)/, (_, why) => why.replaceAll("_", " ")),
      { counted: null },
    ]);
  if (view.has("metric")) chips.push([`counts for ${view.get("metric")}`, { metric: null }]);
  if (view.has("label")) chips.push([`gold or the answer is ${view.get("label")}`, { label: null }]);
  if (view.has("finding")) chips.push([data.findings[view.get("finding") - 1] ?? "no such finding", { finding: null }]);
  return chips;
}

function showTitle(data, view, name) {
  const [wrong, right] = data.systems.length > 1 && !view.get("system") ? ["wrong in any", "right in all"] : [];
  return { missing: "missing or unreadable", suspect: "to review", wrong, right, ...data.words }[name] ?? name;
}

function evalTitle({ name, isReference }) {
  return isReference ? `${name}, against the reference` : name;
}

function drawOrders(data, view) {
  const orders = [...ORDERS.keys()].filter((name) => data.isPair || !name.includes("change"));
  const titles = {};
  if (data.words.broke === "fell")
    Object.assign(titles, { "worst change first": "largest fall first", "best change first": "largest rise first" });
  for (const column of new Set([...columnsOf(data), sortedColumn(view)?.column].filter(Boolean))) {
    orders.push(`up:${column}`, `down:${column}`);
    Object.assign(titles, { [`up:${column}`]: `${column}, ascending`, [`down:${column}`]: `${column}, descending` });
  }
  fill(byId("sort"), orders, view.get("sort"), titles);
}

export function drawControls(evals, state, change) {
  const { data, view, entries, counts, show } = state;
  fill(byId("eval"), evals.map(evalTitle), evalTitle(data));
  fill(byId("system"), ["", ...data.systems], view.get("system"), { "": "any system" });
  drawOrders(data, view);
  byId("eval").hidden = !data.name;
  byId("system").hidden = data.systems.length < 2;
  if (byId("search").value !== (view.get("search") ?? "")) byId("search").value = view.get("search") ?? "";
  const shows = [...counts].filter(([name, count]) => count || name === "all" || name === show);
  const buttons = shows.map(([name, count]) => {
    const made = button(`${showTitle(data, view, name)} ${count.toLocaleString("en")}`, () => change({ show: name }));
    made.setAttribute("aria-pressed", name === show);
    made.dataset.show = name;
    return made;
  });
  const hadFocus = byId("show").contains(document.activeElement);
  byId("show").replaceChildren(...buttons);
  if (hadFocus) byId("show").querySelector("[aria-pressed=true]").focus();
  byId("chips").replaceChildren(
    ...chipsOf(data, view).map(([text, removal]) => button(`× ${text}`, () => change(removal))),
  );
  byId("count").textContent =
    `${entries.length.toLocaleString("en")} of ${counted(data.items.length, data.hasCounts ? "row" : "item")}${data.hasCounts ? ", each for a count of items" : ""}`;
  byId("difference").textContent = differenceFromReport(state);
  byId("difference").hidden = !byId("difference").textContent;
  const which = data.leftOutOfInterest ? `${data.leftOutOfInterest.toLocaleString("en")} of them` : "none of them";
  byId("left-out").hidden = !data.leftOut;
  byId("left-out").textContent =
    `To stay small, this page leaves out ${counted(data.leftOut, "item")}, ${which} changed or wrong. ` +
    "The report counts them all. To see others, run again with --where.";
}

export function listen(evals, current, change) {
  byId("eval").addEventListener("change", ({ target }) => {
    const { name, isReference } = evals[target.selectedIndex];
    location.hash = new URLSearchParams({ view: "rows", eval: name, ...(isReference && { against: "reference" }) });
  });
  for (const name of ["system", "sort"])
    byId(name).addEventListener("change", ({ target }) => change({ [name]: target.value }));
  byId("search").addEventListener("input", ({ target }) => change({ search: target.value }, false));
  fill(byId("operator"), [...OPERATORS.keys()]);
  byId("filter").addEventListener("toggle", () => {
    fill(byId("column"), columnsOf(current().data), byId("column").value);
    suggestValues(current().data);
  });
  byId("column").addEventListener("change", () => suggestValues(current().data));
  const add = () => {
    const condition = ["column", "operator", "value"].map((name) => byId(name).value);
    change({ where: [...current().view.getAll("where"), condition.join("\n")] });
    byId("value").value = "";
    byId("filter").open = false;
  };
  byId("add").addEventListener("click", add);
  byId("value").addEventListener("keydown", ({ key }) => key === "Enter" && add());
}
