// Tables that sort at a click on a heading. Long ones get a filter.
import {html, refill} from './dom.js';
import {counted, figure, isKnown, numberOf, spell} from './units.js';

/** @typedef {import('./units.js').Value} Value */
/** @typedef {Record<string, Value>} Row */
/**
 * @typedef {[string, string, import('./units.js').Kind]} Column
 * The key in a row, the heading, and how to spell the values.
 */
/** @typedef {{key?: string, falling?: boolean}} Order */

const FIRST_ROWS = 12;
const MORE_ROWS = 200;
const NATURAL = new Intl.Collator('en', {numeric: true});

/** @param {Row[]} rows @param {Order} order missing values come last */
function sortRows(rows, {key, falling}) {
  return !key ? rows : [...rows].sort(({[key]: a}, {[key]: b}) => {
    const rising = numberOf(a) - numberOf(b) ||
        NATURAL.compare(spell('text', a), spell('text', b));

    return Number(isKnown(b)) - Number(isKnown(a)) ||
        (falling ? -rising : rising);
  });
}

class Table {
  /** @param {Column[]} columns @param {Row[]} rows @param {Order} order */
  constructor(columns, rows, order) {
    this.columns = columns;
    this.rows = rows;
    this.order = order;
    this.limit = FIRST_ROWS;
    this.headings = columns.map(column => this.heading(column));
    this.body = html('tbody');
    this.count = html('span');
    this.more = html('button', {}, 'Show more');
    this.filter = html(
        'input',
        {type: 'search', placeholder: 'Filter', 'aria-label': 'Filter'});
    this.filter.oninput = () => this.update();
    this.more.onclick = () => {
      this.limit += MORE_ROWS;
      this.update();
    };
    this.update();
  }

  /** @param {Column} column */
  heading([key, label, kind]) {
    const button = html('button', {}, label);

    button.onclick = () => {
      const again = this.order.key === key;

      this.order = {
        key,
        falling: again ? !this.order.falling : kind !== 'text'
      };
      this.update();
    };
    return html('th', {class: kind, scope: 'col'}, button);
  }

  /** @param {Row} row */
  matches(row) {
    const wanted = this.filter.value.trim().toLowerCase();

    return this.columns.some(
               ([key, , kind]) => kind === 'text' &&
                   spell(kind, row[key]).toLowerCase().includes(wanted)) ||
        !wanted;
  }

  /** @param {Row} row */
  line(row) {
    return html(
        'tr', {},
        this.columns.map(
            ([key, , kind]) =>
                html('td', {class: kind}, figure(kind, row[key]))));
  }

  update() {
    const rows =
        sortRows(this.rows.filter(row => this.matches(row)), this.order);
    const shown = rows.slice(0, this.limit);
    const way = this.order.falling ? 'descending' : 'ascending';

    this.columns.forEach(
        ([key], i) => this.headings[i].setAttribute(
            'aria-sort', key === this.order.key ? way : 'none'));
    refill(this.body, shown.map(row => this.line(row)));
    refill(this.count, `${shown.length} of ${counted(rows.length, 'row')}`);
    this.more.hidden = shown.length === rows.length;
  }
}

/**
 * Columns in which nothing is known are left out.
 * @param {Column[]} columns
 * @param {Row[]} rows
 * @param {Order} order to begin with
 */
export function sortableTable(columns, rows, order = {}) {
  const table = new Table(
      columns.filter(([key]) => rows.some(row => isKnown(row[key]))), rows,
      order);
  const head = html('thead', {}, html('tr', {}, table.headings));

  return html(
      'div', {class: 'table'},
      html('div', {class: 'scroll'}, html('table', {}, head, table.body)),
      rows.length > FIRST_ROWS &&
          html('div', {class: 'tools'}, table.filter, table.count, table.more));
}
