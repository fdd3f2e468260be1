// The explorer's sheet for one eval: a row for each reply or item that a person has touched.

import { own, textOf } from "./cells.js";
import { inert, Refusal, withoutApostrophe } from "./csv.js";
import { counted, element, visible } from "./dom.js";
import {
  addLoaded,
  enteredIn,
  isSameCell,
  markedId,
  requireColumns,
  reviewOption,
  unknownColumnsRemark,
  unmarkedId,
} from "./sheet.js";
import { cellKey, Work } from "./work.js";

const PICKED = "v1 picked";
const SAFE_ID = /^(0|[1-9][0-9]{0,8})$/;
const OF_ITEM = ["gold", "drop"];
const OF_REPLY = ["tags", "note"];

// A sheet is checked against the file's cell, which can be a list of several attempts.
function cellInFile(item, answer, attempts, name) {
  if (!Object.hasOwn(answer.row, name)) return own(item.row, name);
  if (!answer.listed?.includes(name)) return own(answer.row, name);
  return attempts.filter(({ line }) => line === answer.line).map(({ row }) => own(row, name));
}

export class PickedSheet {
  #review;
  #hasSystems;
  #columns;
  // By id, today's different replies: each one's system, its cells in the sheet, and the answers that gave it.
  #replies = new Map();
  #ownerOf = new Map();

  // The views are the eval's own, and perhaps the one against its reference.
  constructor(views) {
    const [{ name, review, systems }] = views;
    this.#review = review;
    this.#hasSystems = systems.length - review.firstSystem > 1;
    this.#columns = ["id", ...review.replies, ...(this.#hasSystems ? ["system"] : []), ...OF_ITEM, ...OF_REPLY];
    this.name = `${name && `${name.replace(/[^\p{L}\p{N}_.-]+/gu, "-")}-`}reviewed.csv`;
    this.work = new Work(review.checksum);
    this.usage = ["Give it to evalstats with ", reviewOption(this.name)];
    if (name) this.usage.push(", or under the eval's key ", element("code", "", "review"));
    for (const data of views) for (const item of data.items) if (!item.hasNoId) this.#addReplies(data, item);
  }

  #addReplies(data, item) {
    const { id, answers } = item;
    answers.forEach((attempts, place) => {
      for (const answer of place < data.review.firstSystem ? [] : attempts) {
        const system = this.#hasSystems ? data.systems[place] : "";
        const cells = this.#review.replies.map((name) => visible(textOf(cellInFile(item, answer, attempts, name))));
        if (!this.#replies.has(id)) this.#replies.set(id, []);
        const replies = this.#replies.get(id);
        const isAlike = (reply) => reply.system === system && reply.cells.every((cell, at) => cell === cells[at]);
        if (!replies.some(isAlike)) replies.push({ system, cells, owner: [id, replies.length] });
        this.#ownerOf.set(answer, replies.find(isAlike).owner);
      }
    });
  }

  // Nothing for an item without an id, or one that only the baseline has.
  itemKey(item, column) {
    return !item.hasNoId && this.#replies.has(item.id) ? cellKey(column, [item.id]) : undefined;
  }

  // Nothing for the baseline's answer.
  replyKey(answer, column) {
    return this.#ownerOf.has(answer) ? cellKey(column, this.#ownerOf.get(answer)) : undefined;
  }

  #rowsOf(id, replies) {
    const ofItem = OF_ITEM.map((column) => this.work.get(cellKey(column, [id])));
    const ofReply = ({ owner }) => OF_REPLY.map((column) => this.work.get(cellKey(column, owner)));
    const touched = replies.filter((reply) => ofReply(reply).some(Boolean));
    if (touched.length === 0 && ofItem.some(Boolean)) touched.push(replies.at(-1));
    const system = (reply) => (this.#hasSystems ? [reply.system] : []);
    return touched.map((reply) => [id, ...reply.cells, ...system(reply), ...ofItem, ...ofReply(reply)]);
  }

  lines() {
    const carried = this.work.keys("row").map((key) => this.work.get(key));
    const rows = [...this.#replies].flatMap(([id, replies]) => this.#rowsOf(id, replies));
    const all = [...rows, ...carried.filter(Boolean).map((row) => JSON.parse(row))];
    const arePlain = all.every(([id]) => SAFE_ID.test(id));
    const lines = all.map(([id, ...cells]) => [arePlain ? id : markedId(id), ...cells.map(inert), PICKED]);
    return [[...this.#columns.map(inert), "drawn"], ...lines];
  }

  // A row that is about no reply in this page is carried along, so that saving the sheet again loses nothing.
  read(table) {
    // A sheet that was written by hand needs only ids.
    requireColumns(table, table.has("drawn") ? ["id", ...this.#review.replies] : ["id"]);
    const drawn = table.rows.find((row) => !["", PICKED].includes(row.cell("drawn").trim()));
    if (drawn) throw new Refusal(`row ${drawn.number} is from a draw by sample. Load it in that draw's grading page.`);
    if (!table.rows.some((row) => this.#replies.has(unmarkedId(row.cell("id")))))
      throw new Refusal("none of its ids is among this page's items.");
    const values = new Map(this.work.keys("row").map((key) => [key, ""]));
    const add = (row, columns, owner) => {
      for (const column of columns.filter(table.has))
        addLoaded(values, cellKey(column, owner), enteredIn(row, column), row);
    };
    let carried = 0;
    for (const row of table.rows) {
      const id = unmarkedId(row.cell("id"));
      const isKnown = this.#replies.has(id);
      const replies = isKnown ? this.#replies.get(id).filter((reply) => this.#isAbout(reply, row, table)) : [];
      if (isKnown) add(row, OF_ITEM, [id]);
      for (const { owner } of replies) add(row, OF_REPLY, owner);
      if (replies.length > 0 || (isKnown && !OF_REPLY.some(row.cell))) continue;
      const cells = [id, ...this.#columns.slice(1).map((name) => this.#carriedCell(table, row, name, isKnown))];
      const owner = cells.slice(0, -OF_ITEM.length - OF_REPLY.length);
      addLoaded(values, cellKey("row", owner), JSON.stringify(cells), row);
      carried += 1;
    }
    const elsewhere = `Not shown, but saved with the rest: ${counted(carried, "row")} about other items or replies.`;
    return { values, remarks: [carried > 0 && elsewhere, unknownColumnsRemark(table, [...this.#columns, "drawn"])] };
  }

  // An empty reply would say that the person saw none, so one that the sheet lacks is written as hidden.
  #carriedCell(table, row, name, isKnown) {
    if (isKnown && OF_ITEM.includes(name)) return "";
    return this.#review.replies.includes(name) && !table.has(name) ? this.#review.hiddenText : row.cell(name);
  }

  #isAbout({ system, cells }, row, table) {
    if (this.#hasSystems && row.cell("system") && row.cell("system") !== system) return false;
    const isSame = (name, at) => !table.has(name) || isSameCell(row.cell(name), withoutApostrophe(cells[at]));
    return this.#review.replies.every(isSame);
  }
}
