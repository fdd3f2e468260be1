// What a person has entered. Each cell is an entry of its own in the browser's storage, so two tabs never write over
// each other's cells.

const BLANK = { value: "", saved: "" };

// `owner` says which item or reply the cell is about.
export function cellKey(column, owner) {
  return `${column} ${JSON.stringify(owner)}`;
}

// Fires "change" whenever a cell has changed, here or in another tab.
export class Work extends EventTarget {
  // By key: the value, and the value in the sheet that was last saved or loaded.
  #cells = new Map();
  // The keys of those that the browser didn't store.
  #unstored = new Set();
  #steps = [];
  #prefix;
  #isRefused = false;

  constructor(checksum) {
    super();
    this.#prefix = `evalstats ${checksum} `;
    try {
      for (const name of Object.keys(localStorage)) this.#read(name);
    } catch {
      this.#isRefused = true;
    }
    addEventListener("storage", ({ key }) => this.#onStorage(key));
    addEventListener("beforeunload", (event) => this.isAtRisk && event.preventDefault());
  }

  get(key) {
    return this.#cell(key).value;
  }

  isSaved(key) {
    return this.#cell(key).value === this.#cell(key).saved;
  }

  // Also of cells that were emptied since the last save.
  keys(column) {
    return [...this.#cells.keys()].filter((key) => !column || key.startsWith(`${column} `));
  }

  get unsavedCount() {
    return this.keys().filter((key) => !this.isSaved(key)).length;
  }

  get isStored() {
    return !this.#isRefused && this.#unstored.size === 0;
  }

  get isAtRisk() {
    return [...this.#unstored].some((key) => !this.isSaved(key));
  }

  get canUndo() {
    return this.#steps.length > 0;
  }

  // One step for undo, from pairs of a key and a value. Typing on in the same field adds to the last step.
  set(values, field = null) {
    const changes = [...values].filter(([key, value]) => value !== this.get(key));
    if (changes.length === 0) return;
    if (!field || this.#steps.at(-1)?.field !== field) this.#steps.push({ field, cells: new Map() });
    const { cells } = this.#steps.at(-1);
    for (const [key, value] of changes) {
      cells.set(key, { before: cells.get(key)?.before ?? this.get(key), after: value });
      this.#write(key, { value });
    }
    this.#announce();
  }

  // Returns the step's keys. What another tab has changed since then stays.
  undo() {
    const cells = this.#steps.pop()?.cells ?? new Map();
    for (const [key, { before, after }] of cells) if (this.get(key) === after) this.#write(key, { value: before });
    this.#announce();
    return [...cells.keys()];
  }

  // `values` is a Map of all that a sheet holds, which was just saved or loaded.
  markSaved(values) {
    for (const key of new Set([...this.keys(), ...values.keys()])) {
      const saved = values.get(key) ?? "";
      if (saved !== this.#cell(key).saved) this.#write(key, { saved });
    }
    this.#announce();
  }

  #cell(key) {
    return this.#cells.get(key) ?? BLANK;
  }

  #announce() {
    this.dispatchEvent(new Event("change"));
  }

  #read(name) {
    if (!name.startsWith(this.#prefix)) return;
    const [key, cell] = [name.slice(this.#prefix.length), JSON.parse(localStorage.getItem(name))];
    if (cell) this.#cells.set(key, cell);
    else this.#cells.delete(key);
    this.#unstored.delete(key);
  }

  #write(key, change) {
    const cell = { ...this.#cell(key), ...change };
    const isBlank = !cell.value && !cell.saved;
    if (isBlank) this.#cells.delete(key);
    else this.#cells.set(key, cell);
    try {
      if (isBlank) localStorage.removeItem(this.#prefix + key);
      else localStorage.setItem(this.#prefix + key, JSON.stringify(cell));
      this.#unstored.delete(key);
    } catch {
      this.#unstored.add(key);
    }
  }

  // Without a name, the whole storage was cleared, and this tab has the only copy.
  #onStorage(name) {
    if (name === null) for (const key of this.keys()) this.#write(key, {});
    else this.#read(name);
    this.#announce();
  }
}
