// Users' text enters the page only through these, and only as text.

// Controls and direction overrides could hide or reorder what stands beside them, and no file holds half a character.
const UNPRINTABLE = /[^\P{Cc}\n\r\t]|[\p{Cs}\u202a-\u202e\u2066-\u2069]/gu;

export function visible(text) {
  return text.replace(UNPRINTABLE, (found) => `\\u${found.codePointAt(0).toString(16).padStart(4, "0")}`);
}

export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  for (const child of children.flat(Infinity)) {
    if (child || child === 0) made.append(child instanceof Node ? child : visible(String(child)));
  }
  return made;
}

export function button(text, onClick, className = "") {
  const made = element("button", className, text);
  made.type = "button";
  made.addEventListener("click", onClick);
  return made;
}

export function byId(id) {
  return document.getElementById(id);
}

export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

// Whether a key is meant for the browser or for a dialog, and not for the page.
export function isForeignKey(event) {
  return event.ctrlKey || event.metaKey || event.altKey || Boolean(document.querySelector("dialog[open]"));
}

export function isField(target) {
  return target.matches("input, select, textarea");
}
