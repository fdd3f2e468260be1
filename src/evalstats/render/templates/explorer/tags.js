// Free tags. A cell has them with commas between, and two that differ only in case are one.

import { button, byId, counted, element } from "./dom.js";
import { editor, isEnter, labelled } from "./editors.js";

function caseless(tag) {
  return tag.toUpperCase().toLowerCase();
}

function isSameTag(one, other) {
  return caseless(one) === caseless(other);
}

export function tagsIn(text) {
  const tags = text.split(/[,;]/).map((tag) => tag.trim().replace(/\s+/g, " "));
  return tags.filter((tag, place) => tag && tags.findIndex((other) => isSameTag(tag, other)) === place);
}

export function tagsCell(text) {
  return tagsIn(text).join(", ");
}

// In the order of the alphabet, so that a button stays where it was.
export function tagsInUse(work) {
  const found = new Map();
  for (const tag of work.keys("tags").flatMap((key) => tagsIn(work.get(key)))) {
    if (!found.has(caseless(tag))) found.set(caseless(tag), { tag, count: 0 });
    found.get(caseless(tag)).count += 1;
  }
  return [...found.values()].sort((one, other) => one.tag.localeCompare(other.tag));
}

function addTags(work, key, text) {
  const known = tagsInUse(work).map(({ tag }) => tag);
  const added = tagsIn(text).map((tag) => known.find((other) => isSameTag(tag, other)) ?? tag);
  work.set([[key, tagsCell([work.get(key), ...added].join(","))]]);
}

// The rest of the commonest tag that starts so is filled in and selected, so that typing on replaces it.
function completeTag(work, key, field) {
  const [typed, present] = [field.value.trimStart(), tagsIn(work.get(key))];
  if (!typed || field.selectionStart < field.value.length) return;
  const known = tagsInUse(work).sort((one, other) => other.count - one.count);
  if (known.some(({ tag }) => isSameTag(tag, typed))) return;
  const match = known.find(({ tag }) => isSameTag(tag.slice(0, typed.length), typed) && !present.includes(tag));
  if (!match) return;
  field.value = typed + match.tag.slice(typed.length);
  field.setSelectionRange(typed.length, field.value.length);
}

function tagField(work, key, onEnter) {
  const field = Object.assign(element("input", "tag"), { dir: "auto", autocomplete: "off", autocapitalize: "none" });
  const add = () => {
    const text = field.value;
    field.value = "";
    addTags(work, key, text);
  };
  field.addEventListener("input", ({ inputType }) => {
    if (/[,;]/.test(field.value)) add();
    else if (inputType === "insertText") completeTag(work, key, field);
  });
  field.addEventListener("keydown", (event) => {
    if (event.key === "Escape") field.value = "";
    if (!isEnter(event)) return;
    add();
    onEnter();
  });
  // Not when the person only looks at another window.
  field.addEventListener("blur", () => document.activeElement !== field && add());
  return field;
}

export function tagsEditor(work, key, onEnter) {
  const [field, buttons] = [tagField(work, key, onEnter), element("div", "tags")];
  const tagButton = ({ tag }) => {
    const present = tagsIn(work.get(key));
    const others = present.filter((other) => !isSameTag(other, tag));
    const isOn = others.length < present.length;
    const made = button(tag, () => {
      field.value = "";
      work.set([[key, (isOn ? others : [...others, tag]).join(", ")]]);
    });
    made.setAttribute("aria-pressed", isOn);
    // Leaving the field would add the half-typed tag.
    made.addEventListener("mousedown", (event) => event.preventDefault());
    return made;
  };
  const refresh = () => {
    const focused = [...buttons.children].indexOf(document.activeElement);
    buttons.replaceChildren(...tagsInUse(work).map(tagButton));
    buttons.children[focused]?.focus();
  };
  return [labelled("t", "tags", field), editor(buttons, refresh)];
}

// `names` has the new name of each caseless tag that gets one. All change at once, so two can swap names.
function renameTags(work, names) {
  const spellings = [...names.values()].flatMap(tagsIn);
  const renamed = (tag) => names.get(caseless(tag)) ?? spellings.find((name) => isSameTag(name, tag)) ?? tag;
  work.set(work.keys("tags").map((key) => [key, tagsCell(tagsIn(work.get(key)).map(renamed).join(","))]));
}

export function openRenaming(work) {
  const tags = tagsInUse(work);
  const fields = tags.map(({ tag }) => Object.assign(element("input"), { value: tag, dir: "auto" }));
  const rename = () => {
    const names = tags.map(({ tag }, place) => [tag, fields[place].value]).filter(([tag, name]) => name !== tag);
    renameTags(work, new Map(names.map(([tag, name]) => [caseless(tag), name])));
    byId("renaming").close();
  };
  const lines = tags.map(({ count }, place) =>
    element("label", "", fields[place], element("span", "dim", counted(count, "time"))),
  );
  byId("tag-names").replaceChildren(...lines);
  byId("tag-names").onkeydown = (event) => {
    if (!isEnter(event)) return;
    // Or the button that gets the focus back would open the dialog again.
    event.preventDefault();
    rename();
  };
  byId("rename-all").onclick = rename;
  byId("renaming").showModal();
}
