// Reads and changes names in subjects.csv, leaving its other rows and columns as they are.

const ID_HEADERS = ["id", "主题id", "subjectid", "sentence.subjectid"];
const NAME_HEADERS = ["name", "主题名称", "名称", "主题名", "主题", "subjectname", "subject.name"];
const NEW_TABLE = "主题ID,主题名称\n";
/** A row, whose quoted cells may hold line breaks. */
const ROW = /(?:(?<=^|[,;\t])"(?:""|[^"])*"|[^\n])+/gm;

/** @typedef {{text: string, cells: string[]}} Row */

export class SubjectTable {
  /** @type {Row[]} */
  #rows;
  #separator;
  #header;
  #idColumn;
  #nameColumn;

  /** Null if no row of it is a header that names both columns. @param {string} text */
  static read(text) {
    const table = text.trim() === "" ? NEW_TABLE : text;
    const readings = [",", ";", "\t"].map((separator) => new SubjectTable(table, separator));
    return readings.find((reading) => reading.#header >= 0) ?? null;
  }

  /** @param {string} text @param {string} separator */
  constructor(text, separator) {
    this.#separator = separator;
    this.#rows = (text.match(ROW) ?? []).map((text) => ({ text, cells: cellsOf(text, separator) }));
    this.#header = this.#rows.findIndex((row) => column(row, ID_HEADERS) >= 0 && column(row, NAME_HEADERS) >= 0);
    this.#idColumn = column(this.#rows[this.#header], ID_HEADERS);
    this.#nameColumn = column(this.#rows[this.#header], NAME_HEADERS);
  }

  ids() {
    return this.#rows.slice(this.#header + 1).flatMap(({ cells }) => cells[this.#idColumn]?.trim() || []);
  }

  /** @param {string} id */
  nameOf(id) {
    return this.#rows[this.#rowOf(id)]?.cells[this.#nameColumn] ?? null;
  }

  /** The table's text, with this subject named so. An empty name takes its row out. */
  withName(/** @type {string} */ id, /** @type {string} */ name) {
    const lines = this.#rows.map(({ text }) => text);
    const at = this.#rowOf(id);
    const cells = [...(this.#rows[at]?.cells ?? this.#rows[this.#header]?.cells.map(() => "") ?? [])];
    cells[this.#idColumn] ||= id;
    cells[this.#nameColumn] = name;
    const row = name === "" ? [] : [Array.from(cells, (cell = "") => written(cell)).join(this.#separator)];
    lines.splice(at < 0 ? lines.length : at, 1, ...row);
    return `${lines.join("\n")}\n`;
  }

  /** @param {string} id */
  #rowOf(id) {
    const isIt = (/** @type {Row} */ { cells }) => cells[this.#idColumn]?.trim().toLowerCase() === id.toLowerCase();
    return this.#rows.findIndex((row, index) => index > this.#header && isIt(row));
  }
}

/** @param {Row | undefined} row @param {string[]} headers The likeliest first. */
function column(row, headers) {
  const cells = row?.cells.map((cell) => cell.trim().toLowerCase()) ?? [];
  return headers.map((header) => cells.indexOf(header)).find((at) => at >= 0) ?? -1;
}

/** @param {string} row @param {string} separator */
function cellsOf(row, separator) {
  const cell = new RegExp(`(?:"((?:""|[^"])*)"|([^${separator}]*))${separator}`, "g");
  return [...(row + separator).matchAll(cell)].map(([, quoted, plain]) => quoted?.replaceAll('""', '"') ?? plain ?? "");
}

/** @param {string} cell */
const written = (cell) => (/[",;\t\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);
