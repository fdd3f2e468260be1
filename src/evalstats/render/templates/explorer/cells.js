// What a cell holds: text, JSON or a conversation.

const FENCED = /^```\w*\s([\s\S]*)```$/;

export function isContainer(value) {
  return typeof value === "object" && value !== null;
}

export function textOf(cell) {
  return isContainer(cell) ? JSON.stringify(cell) : String(cell ?? "");
}

export function own(holder, key) {
  return Object.hasOwn(holder, key) ? holder[key] : undefined;
}

// The list or object that a cell is, also as JSON text.
export function containerIn(cell) {
  if (typeof cell !== "string") return isContainer(cell) ? cell : null;
  const text = (FENCED.exec(cell.trim())?.[1] ?? cell).trim();
  // A browser would round a number of 16 digits.
  if (!/^[[{]/.test(text) || /\d{16}/.test(text)) return null;
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}

export function turnsIn(cell) {
  const held = containerIn(cell);
  const turns = Array.isArray(held) ? held : held && own(held, "messages");
  const isTurn = (turn) => isContainer(turn) && typeof (turn.role ?? turn.from) === "string";
  return Array.isArray(turns) && turns.length > 0 && turns.every(isTurn) ? turns : null;
}

// Each value that holds no other, by its dotted path.
export function leaves(value, path = "", found = new Map()) {
  const entries = isContainer(value) ? Object.entries(value) : [];
  if (entries.length === 0) found.set(path, value);
  for (const [key, item] of entries) leaves(item, path ? `${path}.${key}` : key, found);
  return found;
}

export function wordsOf(cell, hasKeys = false) {
  if (!isContainer(cell)) return textOf(cell);
  const isKeyed = hasKeys && !Array.isArray(cell);
  return Object.entries(cell)
    .map(([key, value]) => (isKeyed ? `${key}: ` : "") + wordsOf(value, hasKeys))
    .join(" ");
}

export function valueAt(row, path) {
  if (Object.hasOwn(row, path)) return row[path];
  const key = Object.keys(row).find((name) => path.startsWith(`${name}.`));
  const held = key === undefined ? null : containerIn(row[key]);
  return held ? valueAt(held, path.slice(key.length + 1)) : undefined;
}
