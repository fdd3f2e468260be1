// The buttons and fields that change a cell of the work. Each has `refresh`, which shows the cell as it now is.

import { button, element } from "./dom.js";

const MOST_BUTTONS = 30;
let listCount = 0;

export function editor(view, refresh) {
  view.classList.add("editor");
  view.refresh = refresh;
  refresh();
  return view;
}

export function refreshEditors() {
  for (const view of document.querySelectorAll(".editor")) view.refresh();
}

// A text with the key that stands for it.
export function withKey(key, text) {
  return [key && element("kbd", "", key), element("span", "", text)];
}

export function labelled(key, text, ...fields) {
  return element("label", "field", element("span", "dim", withKey(key, text)), fields);
}

// In some languages, Enter first confirms a word.
export function isEnter(event) {
  return event.key === "Enter" && !event.shiftKey && !event.isComposing;
}

export function toggleButton(content, isPressed, onClick, className) {
  const made = button(content, onClick, className);
  return editor(made, () => made.setAttribute("aria-pressed", isPressed()));
}

// What is typed is stored at once. Enter leaves the field, and Shift+Enter starts a new line.
export function textField(work, key, className, onEnter, tag = "textarea") {
  const field = Object.assign(element(tag, className), { rows: 1, dir: "auto", autocomplete: "off" });
  field.addEventListener("input", () => work.set([[key, field.value.trim()]], field));
  field.addEventListener("keydown", (event) => {
    if (!isEnter(event)) return;
    event.preventDefault();
    if (!event.repeat) onEnter();
  });
  return editor(field, () => {
    if (field.value.trim() !== work.get(key)) field.value = work.get(key);
  });
}

// It suggests the choices that are too many for buttons.
export function answerField(work, key, choices, onEnter) {
  if (choices.length <= MOST_BUTTONS) return [textField(work, key, "answer", onEnter)];
  const field = textField(work, key, "answer", onEnter, "input");
  const options = choices.map((value) => Object.assign(element("option"), { value }));
  const list = Object.assign(element("datalist", "", options), { id: `choices-${++listCount}` });
  field.setAttribute("list", list.id);
  return [field, list];
}

export function choiceButtons(work, key, choices, onChoice, options = {}) {
  const { shortcuts = [], isChosen = (choice) => work.get(key) === choice } = options;
  const buttons = choices.slice(0, MOST_BUTTONS).map((choice, place) => {
    const isPressed = () => isChosen(choice);
    return toggleButton(withKey(shortcuts[place], choice), isPressed, () => onChoice(choice), "choice");
  });
  return element("div", "choices", buttons);
}
