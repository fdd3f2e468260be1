// Saves the work as a sheet and loads one, and says what isn't saved.
//
// A page describes its sheet with an object that has:
//   name, work
//   lines()      the header and the rows to save
//   read(table)  a loaded table's `values`, as a Map by the keys of the work, and `remarks` on it; or throws a Refusal
//   usage        how to give the saved file to evalstats

import { csvText, download, Refusal, tableOf } from "./csv.js";
import { byId, counted, element } from "./dom.js";
import { openRenaming, tagsCell, tagsInUse } from "./tags.js";

const YES = /^(yes|y|true|1|x|drop)$/i;
const NO = /^(no|n|false|0|keep|)$/i;
const ESCAPED_ID_MARK = "[id\\]";

// As `marked_id` does, so that a spreadsheet leaves 007 or 1-2 as it is.
export function markedId(id) {
  if (!/[\p{C}\p{Z}]/u.test(id.replaceAll(" ", ""))) return `[id]${id}`;
  const escaped = (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return ESCAPED_ID_MARK + JSON.stringify(id).replace(/[^ -~]/g, escaped);
}

export function unmarkedId(cell) {
  const text = cell.trim();
  try {
    if (text.startsWith(ESCAPED_ID_MARK)) return String(JSON.parse(text.slice(ESCAPED_ID_MARK.length)));
  } catch {
    return text;
  }
  return text.replace(/^\[id\]/, "");
}

// Apart from what a spreadsheet does to spaces, to numbers and to true.
export function isSameCell(one, other) {
  const plain = (cell) => {
    const text = cell.trim().replace(/\s+/g, " ");
    if (/^[-+]?\d+([.,]\d+)?(e[-+]?\d+)?$/i.test(text)) return Number(text.replace(",", ".")).toPrecision(12);
    return /^(true|false)$/i.test(text) ? text.toLowerCase() : text;
  };
  return plain(one) === plain(other);
}

export function requireColumns(table, names) {
  const missing = names.filter((name) => !table.has(name));
  if (missing.length > 0) throw new Refusal(`it is not this page's sheet, and has no column ${missing.join(", ")}.`);
}

// A loaded cell, as the work holds it.
export function enteredIn(row, column) {
  const text = row.cell(column).trim();
  if (column === "tags") return tagsCell(text);
  if (column !== "drop" && column !== "deferred") return text;
  if (YES.test(text)) return "yes";
  if (NO.test(text)) return "";
  throw new Refusal(`row ${row.number} has "${text}" for ${column}. Write yes, or leave it empty.`);
}

// Two rows can be about one item, and an empty cell then says nothing.
export function addLoaded(values, key, value, row) {
  const earlier = values.get(key);
  if (earlier && value && earlier !== value)
    throw new Refusal(`row ${row.number} has "${value}", and an earlier row has "${earlier}" for the same item.`);
  values.set(key, earlier || value);
}

export function unknownColumnsRemark(table, known) {
  const names = table.namesBesides(known);
  return names.length > 0 && `The page leaves out these columns: ${names.join(", ")}.`;
}

export function say(content, tone = "") {
  byId("message").replaceChildren(element("span", tone, content));
}

export function drawSheetBar({ work }) {
  const count = work.unsavedCount;
  const isStarted = work.keys().length > 0;
  byId("unsaved").textContent = count > 0 ? `${counted(count, "change")} not saved` : isStarted ? "All saved" : "";
  byId("unsaved").className = count > 0 ? "warn" : "dim";
  byId("save-sheet").disabled = !isStarted;
  byId("undo").disabled = !work.canUndo;
  byId("rename").disabled = tagsInUse(work).length === 0;
  byId("unstored").hidden = work.isStored;
}

function saveSheet(sheet) {
  const { name, work } = sheet;
  download(name, csvText(sheet.lines()));
  work.markSaved(new Map(work.keys().map((key) => [key, work.get(key)])));
  say([`Saved ${name} to your downloads. `, sheet.usage]);
}

export function reviewOption(name) {
  return element("code", "", `--review ${/^[\p{L}\p{N}_.-]+$/u.test(name) ? name : `"${name}"`}`);
}

// Resolves to "page", "sheet", or nothing if the person cancels.
function askWhichToKeep(work, differing) {
  const dialog = byId("conflict");
  const unsaved = differing.filter((key) => !work.isSaved(key)).length;
  byId("conflict-count").textContent =
    `The sheet differs from your work here in ${counted(differing.length, "cell")}` +
    (unsaved > 0 ? `, and you haven't saved ${unsaved.toLocaleString("en")} of them.` : ".");
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue), { once: true }));
}

async function loadSheet(sheet, file) {
  const { work } = sheet;
  const { values, remarks } = sheet.read(tableOf(new Uint8Array(await file.arrayBuffer())));
  const differs = (key) => work.get(key) !== values.get(key) && (work.get(key) || !work.isSaved(key));
  const differing = [...values.keys()].filter(differs);
  const kept = differing.length > 0 ? await askWhichToKeep(work, differing) : "sheet";
  if (!kept) return say(`${file.name} was not loaded.`);
  work.set([...values].filter(([key]) => kept === "sheet" || !differs(key)));
  work.markSaved(values);
  const warnings = remarks.filter(Boolean);
  say([`Loaded ${file.name}.`, ...warnings].join(" "), warnings.length > 0 ? "warn" : "");
}

// `current` gives the sheet that is in view.
export function listenToSheetBar(current, onUndo, onLoaded = () => {}) {
  byId("save-sheet").addEventListener("click", () => saveSheet(current()));
  byId("load-sheet").addEventListener("click", () => byId("sheet-file").click());
  byId("sheet-file").addEventListener("change", async ({ target }) => {
    const [file] = target.files;
    try {
      if (file) await loadSheet(current(), file);
      onLoaded();
    } catch (error) {
      const cause = error instanceof Refusal ? error.message : `it can't be read (${error.message}).`;
      say(`${file.name} was not loaded: ${cause}`, "bad");
    }
    // So that the same file can be picked again.
    target.value = "";
  });
  byId("undo").addEventListener("click", () => onUndo(current().work.undo()));
  byId("rename").addEventListener("click", () => openRenaming(current().work));
  for (const choice of document.querySelectorAll("dialog button[value]"))
    choice.addEventListener("click", () => choice.closest("dialog").close(choice.value));
}
