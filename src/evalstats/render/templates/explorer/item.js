// One item, whole: its input, gold, and each system's answers as the scorer saw them.

import { own, textOf } from "./cells.js";
import { counted, element } from "./dom.js";
import { itemReview, replyReview } from "./review.js";
import { cellView, textView } from "./values.js";
import { unreadAs } from "./view.js";

const TONES = { right: "good", wrong: "bad", skipped: "dim" };
const FEWEST_TO_TALLY = 3;
const LONGEST_TO_TALLY = 40;
const LONGEST_READING = 120;

export function scoreText(score) {
  return String(Number(score.toPrecision(Math.abs(score) < 1000 ? 3 : 6)));
}

export function outcomeView(data, answer) {
  const unread = unreadAs(answer);
  if (answer.outcome === "wrong" && unread) return element("span", "outcome warn", unread);
  const isNumber = !data.hasVerdicts && answer.score !== null && answer.outcome !== "skipped";
  if (isNumber) return element("span", "outcome", scoreText(answer.score));
  return element("span", `outcome ${TONES[answer.outcome]}`, answer.outcome);
}

export function changeView(data, item) {
  const word = data.words[item.change];
  const tone = word !== item.change ? "strong" : word === "broke" ? "bad" : "good";
  return word && element("span", `outcome ${tone}`, word);
}

// Where the systems' rows differ in it, or a baseline lacks it, that of the last system.
export function inputOf(data, item) {
  return data.input === null
    ? undefined
    : (own(item.row, data.input) ?? own(item.answers.flat().at(-1).row, data.input));
}

// What was read from an answer, or else the answer itself.
export function saidBy(data, answer) {
  return answer.read ?? data.answers.map((name) => textOf(own(answer.row, name))).join(", ");
}

export function goldOf(data, item) {
  const label = item.answers.flat().at(-1).labels?.[0];
  return label?.length === 1 ? label[0] : textOf(own(item.row, data.gold));
}

export function wrongParts(answer) {
  const wrong = (answer.compared ?? []).filter(([, , , isWrong]) => isWrong);
  return [...new Set(wrong.map(([name, gold, given, , isHeading]) => (isHeading ? (gold[0] ?? given[0]) : name)))];
}

function section(title, ...content) {
  return [element("h4", "", title), content];
}

function folded(summary, isOpen, ...content) {
  return Object.assign(element("details", "", element("summary", "dim", summary), content), { open: isOpen });
}

function fault(text, isWrong) {
  return isWrong ? element("mark", "fault", text) : text;
}

function comparedView(lines, pattern) {
  const rows = lines.map(([name, gold, given, isWrong, isHeading, isOptional]) => {
    if (isHeading && gold[0] === given[0]) {
      const title = Object.assign(element("th", "searched", `${name} ${gold[0]}`), { colSpan: 3 });
      return element("tr", "heading", title);
    }
    const accepted = [...gold, ...(isOptional ? ["left out"] : [])].join(" or ");
    const answer = textView(given[0] ?? (isOptional && !isWrong ? "left out" : "(none)"), pattern, "json");
    return element(
      "tr",
      isHeading ? "heading" : "",
      element("th", "searched", name),
      element("td", "", textView(accepted || "(none)", pattern, "json")),
      element("td", "", fault(answer, isWrong)),
    );
  });
  const head = ["", "gold", "answer"].map((title) => element("th", "", title));
  return element("table", "compared", element("tr", "", head), rows);
}

function readingView(data, answer, pattern) {
  if (answer.read === undefined || answer.read === textOf(own(answer.row, data.answers[0]))) return null;
  if (answer.read.length > LONGEST_READING) return section("read as", textView(answer.read, pattern));
  return element("p", "read", "read as ", element("span", "strong searched", answer.read));
}

// What --mistakes lists. Missing and extra parts are faults, and the rest only describes.
function reasonViews(answer, pattern) {
  return Object.entries(answer.reasons ?? {}).map(([name, found]) =>
    section(name.replaceAll("_", " "), fault(textView(found.join(", "), pattern), ["missing", "extra"].includes(name))),
  );
}

function unkeptView(data, item, system) {
  if (system > 0 || !data.baselineColumns) return null;
  const todays = Object.keys(item.answers[1][0]?.row ?? {});
  const names = todays.filter((name) => !data.baselineColumns.includes(name) && !data.answers.includes(name));
  const them = names.length > 1 ? "them" : "it";
  const sentence = `The baseline didn't store ${names.join(", ")}. List ${them} under the eval's key keep, and the next save will.`;
  return names.length > 0 && element("p", "caption unkept", sentence);
}

function attemptView(data, item, system, attempt, pattern) {
  const answer = item.answers[system][attempt];
  const isShownAbove = (name) => name === data.input && textOf(answer.row[name]) === textOf(inputOf(data, item));
  const others = Object.keys(answer.row).filter(
    (name) => !data.answers.includes(name) && textOf(answer.row[name]) && !isShownAbove(name),
  );
  const cellViews = (names) => names.map((name) => section(name, cellView(answer.row[name], pattern)));
  const replies = data.answers.filter((name) => Object.hasOwn(answer.row, name));
  const isFound = replies.some((name) => pattern?.test(textOf(answer.row[name])));
  const title = data.systems[system] + (item.answers[system].length > 1 ? `, attempt ${attempt + 1}` : "");
  const place = typeof answer.line === "number" ? `${data.unit} ${answer.line}` : answer.line;
  const wrong = wrongParts(answer);
  return element(
    "div",
    "attempt",
    element("h3", "", element("span", "", title), outcomeView(data, answer)),
    readingView(data, answer, pattern),
    (answer.remarks ?? []).map((remark) => element("p", "remark", remark)),
    wrong.length > 0 && element("p", "remark", `Wrong: ${wrong.join(", ")}.`),
    answer.compared
      ? [comparedView(answer.compared, pattern), folded("the answer as given", isFound, cellViews(replies))]
      : cellViews(replies),
    reasonViews(answer, pattern),
    cellViews(others),
    element(
      "p",
      "caption",
      [place, answer.rows && `stands for ${counted(answer.rows, "item")}`].filter(Boolean).join(", "),
    ),
    replyReview(data, answer, system),
  );
}

// Many systems' short answers, commonest first. Null where they must be read one by one.
function tallyView(data, item) {
  const answers = item.answers.flat();
  const isShort = (answer) => unreadAs(answer) || (!answer.compared && saidBy(data, answer).length <= LONGEST_TO_TALLY);
  if (data.systems.length < FEWEST_TO_TALLY || !answers.every(isShort)) return null;
  const groups = new Map();
  item.answers.forEach((attempts, system) => {
    for (const answer of attempts) {
      const said = unreadAs(answer) ? "(no answer read)" : saidBy(data, answer) || "(empty)";
      const key = [said, answer.outcome, unreadAs(answer)].join("\n");
      if (!groups.has(key)) groups.set(key, { said, answer, systems: [] });
      groups.get(key).systems.push(data.systems[system]);
    }
  });
  const commonest = [...groups.values()].sort((one, other) => other.systems.length - one.systems.length);
  const lines = commonest.map(({ said, answer, systems }) =>
    element(
      "li",
      "",
      element("h3", "", element("span", "searched", `${said}: ${systems.length}`), outcomeView(data, answer)),
      element("div", "caption", [...new Set(systems)].join(", ")),
    ),
  );
  return element("ul", "tally", lines);
}

// On a narrow screen the second of two answers is far below the first, so both outcomes stand above them.
function glanceView(data, item) {
  if (data.systems.length !== 2 || item.answers.some((attempts) => attempts.length !== 1)) return null;
  const lines = item.answers.map(([answer], system) => {
    const said = saidBy(data, answer);
    const isShort = !unreadAs(answer) && said.length <= LONGEST_TO_TALLY;
    const words = element("span", "", data.systems[system], isShort && `: ${said}`);
    return element("div", "", words, outcomeView(data, answer));
  });
  return element("div", "glance", lines);
}

function goldView(data, item, pattern, isInTables) {
  if (data.gold === null) return null;
  const [cell, title] = [own(item.row, data.gold), data.gold === "gold" ? "gold" : `gold (${data.gold})`];
  const view = element("div", "gold", cellView(cell, pattern));
  if (!isInTables) return section(title, view);
  return folded(`${title} as given`, Boolean(pattern?.test(textOf(cell))), view);
}

export function itemTitle(data, item) {
  return [`${data.namedBy} `, element("span", "searched", item.id), " ", changeView(data, item)];
}

export function itemView(data, item, pattern) {
  const cards = item.answers.map((attempts, system) => {
    const views = attempts.map((_, attempt) => attemptView(data, item, system, attempt, pattern));
    return views.length > 0 && element("div", "card", views, unkeptView(data, item, system));
  });
  const [input, tally, allCards] = [inputOf(data, item), tallyView(data, item), element("div", "cards", cards)];
  const isGoldInTables = item.answers.flat().some((answer) => answer.compared);
  const gold = goldView(data, item, pattern, isGoldInTables);
  const others = Object.entries(item.row).filter(
    ([name, cell]) => name !== data.input && name !== data.gold && !["", item.id].includes(textOf(cell)),
  );
  return [
    input !== undefined && section(data.input, cellView(input, pattern)),
    !isGoldInTables && gold,
    glanceView(data, item),
    tally ? [section("answers", tally), folded("each system's row", Boolean(pattern), allCards)] : allCards,
    isGoldInTables && gold,
    itemReview(data, item),
    others.map(([name, cell]) => section(name, cellView(cell, pattern))),
  ];
}
