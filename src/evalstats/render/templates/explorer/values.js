// Draws a cell: text, JSON or a conversation. A long one is folded, with its end in view.

import { isContainer, textOf, turnsIn } from "./cells.js";
import { button, counted, element } from "./dom.js";

// How much of each end of a folded text is shown.
const END_LINES = 4;
const END_LENGTH = 240;
const END_TURNS = 2;

function laidOut(cell) {
  return isContainer(cell) ? JSON.stringify(cell, null, textOf(cell).length > 80 ? 2 : 0) : textOf(cell);
}

function saidIn(turn) {
  const { content, value, ...rest } = turn;
  const parts = [content ?? value ?? []].flat().map((part) => laidOut(part?.text ?? part));
  const others = Object.entries(rest).filter(([key, cell]) => cell !== null && key !== "role" && key !== "from");
  return [...parts, ...others.map(([key, cell]) => `${key}: ${laidOut(cell)}`)].join("\n");
}

// A button that stands for what is folded, and gives way to it.
function unfolding(label, holder, whole) {
  const unfold = () => {
    holder.replaceChildren(...whole());
    // The button is gone, and the keyboard would otherwise start again from the top of the page.
    holder.tabIndex = -1;
    holder.focus({ preventScroll: true });
  };
  return button(label, unfold, "fold");
}

// Cut between words, since a part of a number would read as another number.
function endsOf(text) {
  const firstLines = text.split("\n", END_LINES).join("\n");
  const lastLines = text.trimEnd().split("\n").slice(-END_LINES).join("\n");
  return [
    firstLines.length > END_LENGTH ? firstLines.slice(0, END_LENGTH).replace(/\s\S*$/, "") : firstLines,
    lastLines.length > END_LENGTH ? lastLines.slice(-END_LENGTH).replace(/^\S*\s/, "") : lastLines,
  ];
}

// What a search found is never folded away.
export function textView(text, pattern, className = "") {
  if (!text) return element("div", "text dim", "(empty)");
  const whole = () => [element("span", "searched", text)];
  const isLong = text.length > 3 * END_LENGTH || text.trimEnd().split("\n").length > 3 * END_LINES;
  const view = element("div", `text ${className}`);
  if (!isLong || pattern?.test(text)) {
    view.append(...whole());
    return view;
  }
  const [start, end] = endsOf(text);
  const label = `… show ${counted(text.length - start.length - end.length, "more character")} …`;
  view.append(element("span", "", start), unfolding(label, view, whole), element("span", "", end));
  return view;
}

function turnView(turn, pattern) {
  const role = turn.role ?? turn.from;
  const view = element("div", "turn", element("div", "strong", role), textView(saidIn(turn), pattern));
  view.dataset.role = role;
  return view;
}

export function cellView(cell, pattern) {
  const turns = turnsIn(cell);
  if (!turns) return textView(laidOut(cell), pattern, isContainer(cell) ? "json" : "");
  const views = turns.map((turn) => turnView(turn, pattern));
  const middle = turns.slice(END_TURNS, -END_TURNS);
  if (middle.length < 2 || middle.some((turn) => pattern?.test(saidIn(turn)))) return views;
  const folded = element("div");
  folded.append(unfolding(`… show ${middle.length} more turns …`, folded, () => views.slice(END_TURNS, -END_TURNS)));
  return [views.slice(0, END_TURNS), folded, views.slice(-END_TURNS)];
}
