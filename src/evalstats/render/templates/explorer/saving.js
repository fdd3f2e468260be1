// The items of a view as a file, with a row for each answer.

import { textOf } from "./cells.js";
import { element } from "./dom.js";

// A spreadsheet would run these as a formula. A plain number is none.
const FORMULA = /^\s*[=+\-@]|^[\t\r]/;
const NUMBER = /^-?\d+(\.\d+)?(e[+-]?\d+)?$/i;

function savedRows({ data, view, entries }) {
  const isWanted = (system) =>
    !data.systems.includes(view.get("system")) || data.systems[system] === view.get("system");
  return entries.flatMap(({ item }) =>
    item.answers.flatMap((attempts, system) =>
      (isWanted(system) ? attempts : []).map((answer) => ({
        ...item.row,
        ...answer.row,
        "(system)": data.systems[system],
        "(outcome)": data.hasVerdicts || answer.score === null ? answer.outcome : answer.score,
        "(read)": answer.read ?? "",
        "(remarks)": (answer.remarks ?? []).join(" "),
        ...(data.isPair ? { "(change)": data.words[item.change] ?? "" } : {}),
      })),
    ),
  );
}

function csvField(cell) {
  const text = textOf(cell);
  const inert = FORMULA.test(text) && !NUMBER.test(text) ? `'${text}` : text;
  return /^[\w.-]*$/.test(inert) ? inert : `"${inert.replaceAll('"', '""')}"`;
}

function csvText(rows) {
  const columns = [...new Set(rows.flatMap(Object.keys))];
  const lines = [columns, ...rows.map((row) => columns.map((name) => (Object.hasOwn(row, name) ? row[name] : "")))];
  // The mark at the start tells a spreadsheet that this is UTF-8.
  return `\ufeff${lines.map((cells) => `${cells.map(csvField).join(",")}\r\n`).join("")}`;
}

export function save(state, form) {
  const rows = savedRows(state);
  const text = form === "csv" ? csvText(rows) : rows.map((row) => `${JSON.stringify(row)}\n`).join("");
  const link = element("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  link.download = `${state.data.name || "rows"}.${form}`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
