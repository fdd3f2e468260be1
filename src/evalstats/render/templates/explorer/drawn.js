// The grading page's sheet: the rows that `sample` drew, each with what the grader has entered.

import { inert, Refusal, withoutApostrophe } from "./csv.js";
import { counted } from "./dom.js";
import {
  addLoaded,
  enteredIn,
  isSameCell,
  requireColumns,
  reviewOption,
  unknownColumnsRemark,
  unmarkedId,
} from "./sheet.js";
import { cellKey, Work } from "./work.js";

export class DrawnSheet {
  #data;
  #entered;
  // The places in a row of the cells that a grade is about: the reply, or all if no column is named as one.
  #compared;
  #placesById = new Map();

  constructor(data) {
    this.#data = data;
    this.#entered = [data.answer, "drop", "tags", "note"];
    const compared = data.replies.length > 0 ? data.replies : [...data.shown.keys()];
    this.#compared = compared.map((column) => data.idCount + column);
    this.name = data.name;
    this.work = new Work(data.checksum);
    this.usage = ["Give it to evalstats with ", reviewOption(data.name)];
    data.lines.forEach(({ ids }, place) => {
      const id = JSON.stringify(ids);
      this.#placesById.set(id, [...(this.#placesById.get(id) ?? []), place]);
    });
  }

  // Gold and a drop belong to the item, which can stand on two rows. All else belongs to one row's reply.
  key(place, column) {
    return cellKey(column, column === "gold" || column === "drop" ? this.#data.lines[place].ids : place);
  }

  get(place, column) {
    return this.work.get(this.key(place, column));
  }

  lines() {
    const { header, lines } = this.#data;
    const hasDeferred = lines.some((_, place) => this.get(place, "deferred"));
    const entered = hasDeferred ? [...this.#entered, "deferred"] : this.#entered;
    const filled = (row, cells) => [...row.slice(0, -this.#entered.length - 1), ...cells, row.at(-1)];
    const cellsOf = (place) => entered.map((column) => inert(this.get(place, column)));
    return [filled(header, entered), ...lines.map(({ row }, place) => filled(row, cellsOf(place)))];
  }

  read(table) {
    const { header, idCount, answer } = this.#data;
    const compared = this.#compared.map((column) => header[column]);
    requireColumns(table, [...header.slice(0, idCount), ...compared, answer, "drawn"]);
    const columns = [...this.#entered.filter(table.has), "deferred"];
    const [values, taken, changed] = [new Map(), new Set(), []];
    for (const row of table.rows) {
      const places = this.#placesOf(row).filter((place) => this.#hasReply(place, row));
      // Two systems can give the same reply, and each then has a row.
      const place = places.find((own) => !taken.has(own)) ?? places[0];
      if (place === undefined) changed.push(row.number);
      else for (const column of columns) addLoaded(values, this.key(place, column), this.#valueIn(row, column), row);
      taken.add(place);
    }
    if (table.rows.length === 0) throw new Refusal("it has no rows.");
    if (values.size === 0) throw new Refusal("its replies are not the ones in this page.");
    const lapsed = `Left out, since the reply is not the one in this page: ${counted(changed.length, "row")}`;
    const remarks = [
      changed.length > 0 && `${lapsed}, starting with row ${changed[0]}.`,
      unknownColumnsRemark(table, [...header, "deferred"]),
    ];
    return { values, remarks };
  }

  #placesOf(row) {
    const { header, idCount, lines } = this.#data;
    const ids = header.slice(0, idCount).map((name) => unmarkedId(row.cell(name)));
    const isOfDraw = (place) => withoutApostrophe(lines[place].row.at(-1)) === row.cell("drawn").trim();
    const places = (this.#placesById.get(JSON.stringify(ids)) ?? []).filter(isOfDraw);
    if (places.length > 0) return places;
    const cause = `row ${row.number} (${ids.join("/")}) is from another draw than this page's`;
    throw new Refusal(`${cause}. Load it in the page that saved it.`);
  }

  #hasReply(place, row) {
    const { header, lines } = this.#data;
    const isSame = (column) => isSameCell(row.cell(header[column]), withoutApostrophe(lines[place].row[column]));
    return this.#compared.every(isSame);
  }

  // A spreadsheet turns true into TRUE.
  #valueIn(row, column) {
    const [value, { answer, choices }] = [enteredIn(row, column), this.#data];
    if (column !== answer || choices.includes(value)) return value;
    return choices.find((choice) => isSameCell(choice, value)) ?? value;
  }
}
