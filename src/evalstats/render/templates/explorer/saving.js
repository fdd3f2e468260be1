// The items of a view as a file, with a row for each answer.

import { own, textOf } from "./cells.js";
import { csvText, download, inert } from "./csv.js";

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

function rowsAsCsv(rows) {
  const columns = [...new Set(rows.flatMap(Object.keys))];
  const lines = [columns, ...rows.map((row) => columns.map((name) => own(row, name)))];
  return csvText(lines.map((cells) => cells.map((cell) => inert(textOf(cell)))));
}

export function save(state, form) {
  const rows = savedRows(state);
  const text = form === "csv" ? rowsAsCsv(rows) : rows.map((row) => `${JSON.stringify(row)}\n`).join("");
  download(`${state.data.name || "rows"}.${form}`, text);
}
