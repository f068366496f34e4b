// Tables that sort at a click on a heading, filter, print whole and save as
// CSV.
import {html, refill} from './dom.js';
import {linkButton, remark} from './layout.js';
import {csvButton} from './save.js';
import {counted, figure, isKnown, numberOf, spell} from './units.js';

/** @typedef {import('./save.js').Row} Row */
/** @typedef {import('./save.js').Column} Column */
/** @typedef {{key?: string, falling?: boolean}} Order */
/** @typedef {{label: string, has: (row: Row) => boolean}} Subset */
/**
 * @typedef {object} TableOptions
 * @property {(key: string, row: Row) => Column[2]|undefined} [kindIn] for a
 *     column whose rows differ in their unit
 * @property {number} [namingColumns] how many say what a row is about; 1
 * @property {(key: string, row: Row) => string|(() => void)|false|undefined}
 * [link] the address or the action that a cell leads to
 */

const FIRST_ROWS = 12;
const MORE_ROWS = 200;
const PRINTED_ROWS_MAX = 1024;
// What an upright A4 or Letter page holds.
const PRINTED_LETTERS_MAX = 96;
const LONG_TEXT_LETTERS = 24;
const NATURAL = new Intl.Collator('en', {numeric: true});

/** @param {Row[]} rows @param {Order} order missing values come last */
function sortRows(rows, {key, falling}) {
  return !key ? rows : [...rows].sort(({[key]: a}, {[key]: b}) => {
    const difference = numberOf(a) - numberOf(b);
    const rising = Number.isNaN(difference) ?
        NATURAL.compare(spell('text', a), spell('text', b)) :
        difference;

    return Number(isKnown(b)) - Number(isKnown(a)) ||
        (falling ? -rising : rising);
  });
}

/**
 * A number is looked for whole, so that "100" finds neither 1005 nor n100, and
 * "n1" does not find n10. Letter case does not matter.
 * @param {string} word
 */
function wordPattern(word) {
  const literal = word.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

  return new RegExp(
      (/^\d/.test(word) ? '\\b' : '') + literal +
          (/\d$/.test(word) ? '(?!\\d)' : ''),
      'i');
}

/**
 * Divides columns among tables that each fit the paper.
 * @param {Column[]} columns
 * @param {number} repeated how many of the first are in each table
 * @param {Row[]} rows
 */
function printedParts(columns, repeated, rows) {
  /** @param {Column} column */
  const letters = ([key, label, kind]) => kind === 'prose' ? 0 :
                                                             2 +
          Math.min(
              LONG_TEXT_LETTERS,
              Math.max(
                  ...label.split(' ').map(word => word.length),
                  ...rows.map(row => spell(kind, row[key]).length)));
  const naming = columns.slice(0, repeated);
  const room =
      naming.reduce((rest, one) => rest - letters(one), PRINTED_LETTERS_MAX);
  const parts = [[...naming]];
  let used = 0;

  for (const column of columns.slice(repeated)) {
    const width = letters(column);

    if (used > 0 && used + width > room) {
      parts.push([...naming]);
      used = 0;
    }
    parts[parts.length - 1].push(column);
    used += width;
  }
  return parts;
}

export class Table {
  /**
   * Columns in which nothing is known are left out.
   * @param {Column[]} columns
   * @param {Row[]} rows
   * @param {Order} order to begin with
   * @param {TableOptions} options
   */
  constructor(columns, rows, order = {}, options = {}) {
    this.columns =
        columns.filter(([key]) => rows.some(row => isKnown(row[key])));
    this.rows = rows;
    this.order = order;
    this.options = options;
    this.limit = FIRST_ROWS;
    /** @type {Subset|undefined} */
    this.subset = undefined;
    this.filter = html('input', {
      type: 'search',
      placeholder: 'Filter',
      'aria-label': 'Filter',
      hidden: rows.length <= FIRST_ROWS
    });
    this.filter.oninput = () => this.update();
    this.count = html('span', {role: 'status'});
    this.all = linkButton('Show all', () => this.select(undefined));
    this.more = linkButton('Show more', () => {
      this.limit += MORE_ROWS;
      this.update();
    });
    this.head = this.heading(this.columns);
    this.grid = html('table', {}, this.head);
    const paper = html('div', {class: 'on-paper'});
    const save =
        csvButton(() => ({columns: this.columns, rows: this.chosenRows()}));

    this.element = html(
        'div', {class: 'table'},
        html('div', {class: 'tools'}, this.filter, this.count, this.all),
        html('div', {class: 'scroll'}, this.grid),
        html(
            'div', {class: 'more'}, this.more,
            html('div', {class: 'save'}, save)),
        paper);
    addEventListener('beforeprint', () => refill(paper, this.printed()));
    this.update();
  }

  /** @param {Subset|undefined} subset the only rows to show, or all */
  select(subset) {
    this.subset = subset;
    this.filter.value = '';
    this.update();
  }

  /** @param {Column} column */
  sortBy([key, , kind]) {
    const again = this.order.key === key;

    this.order = {key, falling: again ? !this.order.falling : kind !== 'text'};
    this.update();
  }

  /** @param {Column[]} columns */
  heading(columns) {
    const cells =
        columns.filter(([, , kind]) => kind !== 'prose').map(column => {
          const [key, label, kind] = column;
          const button = html('button', {}, label);

          button.onclick = () => this.sortBy(column);
          return html(
              'th', {class: kind, scope: 'col', 'data-key': key}, button);
        });

    return html('thead', {}, html('tr', {}, cells));
  }

  /** @param {Row} row @param {Column} column */
  cell(row, [key, , columnKind]) {
    const kind = this.options.kindIn?.(key, row) ?? columnKind;
    const target = isKnown(row[key]) && this.options.link?.(key, row);
    const text = spell(kind, row[key]);
    const isLong = kind === 'text' && text.length > LONG_TEXT_LETTERS;
    const content = typeof target === 'string' ?
        html('a', {href: target}, text) :
        target ? linkButton(text, target) :
                 figure(kind, row[key]);

    return html('td', {class: isLong ? 'text long' : kind}, content);
  }

  /**
   * Prose gets a line of its own.
   * @param {Row} row @param {Column[]} columns
   */
  lines(row, columns) {
    const cells = columns.filter(([, , kind]) => kind !== 'prose');
    const prose =
        columns.filter(([key, , kind]) => kind === 'prose' && isKnown(row[key]))
            .map(([key]) => html('p', {}, `${row[key]}`));

    return html(
        'tbody', {},
        html('tr', {}, cells.map(column => this.cell(row, column))),
        prose.length > 0 &&
            html(
                'tr', {},
                html('td', {class: 'prose', colspan: cells.length}, prose)));
  }

  /** @returns {Row[]} those that pass the filter, in order */
  chosenRows() {
    const patterns =
        (this.filter.value.match(/\S+/g) ??
         []).map(word => wordPattern(word.replace(/(?<=\d),(?=\d{3}$)/, '')));
    const texts = this.columns.filter(
        ([, , kind]) => kind === 'text' || kind === 'prose');
    /** @param {Row} row */
    const matches = row => patterns.every(
        pattern => texts.some(([key]) => pattern.test(`${row[key] ?? ''}`)));

    return sortRows(
        this.rows.filter(
            row => (this.subset?.has(row) ?? true) && matches(row)),
        this.order);
  }

  /** @returns {string} what leaves rows out, or "" */
  restriction() {
    const words = this.filter.value.trim();

    return [this.subset?.label, words && `“${words}”`].filter(Boolean).join(
        ', ');
  }

  update() {
    const rows = this.chosenRows(), shown = rows.slice(0, this.limit);
    const way = this.order.falling ? 'descending' : 'ascending';
    const restriction = this.restriction();

    for (const cell of this.head.querySelectorAll('th'))
      cell.setAttribute(
          'aria-sort', cell.dataset.key === this.order.key ? way : 'none');
    // The heading stays, so that its button keeps the keyboard's focus.
    for (const body of [...this.grid.tBodies]) body.remove();
    this.grid.append(...shown.map(row => this.lines(row, this.columns)));
    refill(
        this.count, shown.length < rows.length && `${shown.length} of `,
        (restriction || rows.length > FIRST_ROWS) &&
            counted(rows.length, 'row'),
        restriction && ` for ${restriction}`);
    this.all.hidden = !this.subset;
    this.more.hidden = shown.length === rows.length;
  }

  /** @returns {import('./dom.js').Child[]} all columns, and what is left out */
  printed() {
    const chosen = this.chosenRows(), rows = chosen.slice(0, PRINTED_ROWS_MAX);
    const restriction = this.restriction();
    const parts =
        printedParts(this.columns, this.options.namingColumns ?? 1, rows);

    return [
      rows.length < this.rows.length &&
          remark(
              `Only ${spell('integer', rows.length)} of ${
                  counted(this.rows.length, 'row')} are printed`,
              restriction && `, for ${restriction}`,
              '. “Save CSV” on the page gives all.'),
      ...parts.map(
          columns => html(
              'table', {}, this.heading(columns),
              rows.map(row => this.lines(row, columns)))),
    ];
  }
}

/** @param {ConstructorParameters<typeof Table>} parameters */
export function sortableTable(...parameters) {
  return new Table(...parameters).element;
}
