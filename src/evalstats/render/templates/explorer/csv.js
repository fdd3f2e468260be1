// CSV files: as the pages write them, and as a spreadsheet gives them back.

import { element } from "./dom.js";

// A spreadsheet would run these as a formula. A plain number is none.
const FORMULA = /^\s*[=+\-@]|^[\t\r]/;
const NUMBER = /^-?\d+(\.\d+)?(e[+-]?\d+)?$/i;

// Its message tells the user why a file can't be loaded.
export class Refusal extends Error {}

export function inert(text) {
  return FORMULA.test(text) && !NUMBER.test(text) ? `'${text}` : text;
}

export function withoutApostrophe(text) {
  return text.startsWith("'") && FORMULA.test(text.slice(1)) ? text.slice(1) : text;
}

// Each text that could be a formula must be `inert` already.
export function csvText(lines) {
  const field = (text) => (/^[\w.-]*$/.test(text) ? text : `"${text.replaceAll('"', '""')}"`);
  // The mark at the start tells a spreadsheet that this is UTF-8.
  return `\ufeff${lines.map((cells) => `${cells.map(field).join(",")}\r\n`).join("")}`;
}

export function download(name, text) {
  const link = element("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

function decoded(bytes) {
  if (bytes[0] === 0x50 && bytes[1] === 0x4b && bytes[2] === 3) throw new Refusal("it is a workbook. Save it as CSV.");
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return new TextDecoder("utf-16le").decode(bytes);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    return new TextDecoder("windows-1252").decode(bytes);
  }
}

// The commonest in the header, outside quotes.
function separatorOf(text) {
  const header = text.split(/[\r\n]/, 1)[0].replace(/"[^"]*"/g, "");
  return [",", ";", "\t"].sort((one, other) => header.split(other).length - header.split(one).length)[0];
}

function linesOf(text) {
  const separator = separatorOf(text);
  const field = new RegExp(`(?:"([^"]*(?:""[^"]*)*)"|(?!")([^${separator}\\r\\n]*))(${separator}|\\r\\n?|\\n|$)`, "y");
  const lines = [[]];
  for (;;) {
    const found = field.exec(text);
    if (!found) throw new Refusal(`row ${lines.length} has a quote that isn't closed. Is the file whole?`);
    const [, quoted, plain, end] = found;
    lines.at(-1).push(plain ?? quoted.replaceAll('""', '"'));
    if (!end) return lines;
    if (end !== separator) lines.push([]);
  }
}

function foldedName(name) {
  return withoutApostrophe(name).trim().toLowerCase();
}

// A row has its number in a spreadsheet, and gives its cell in a column, which is empty if there is no such column.
export function tableOf(bytes) {
  const [header, ...lines] = linesOf(decoded(bytes));
  const names = header.map(foldedName);
  const placeOf = (name) => (header.includes(name) ? header.lastIndexOf(name) : names.lastIndexOf(foldedName(name)));
  const rows = lines.flatMap((cells, place) => {
    const cell = (name) => withoutApostrophe(cells[placeOf(name)] ?? "").replace(/\r\n?/g, "\n");
    return cells.some((text) => text.trim()) ? [{ number: place + 2, cell }] : [];
  });
  const namesBesides = (known) => header.filter((name, place) => name && !known.map(placeOf).includes(place));
  return { rows, has: (name) => placeOf(name) >= 0, namesBesides };
}
