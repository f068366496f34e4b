// The report's tables, and the ways from the rest of the page to their rows.
import {html} from '../kit/dom.js';
import {remark, section, tabs} from '../kit/layout.js';
import {Table} from '../kit/table.js';
import {isKnown, spell} from '../kit/units.js';

import {commandLine, phaseLabel, phaseRemark, report} from './data.js';
import {TABLE_VIEWS} from './table_views.js';

/** @typedef {import('../kit/table.js').Row} Row */
/** @typedef {keyof import('./data.js').Tables} TableKey */

/** @type {Map<TableKey, (subset: import('../kit/table.js').Subset) => void>} */
const OPENERS = new Map();
/** @type {Map<string, import('../kit/units.js').Kind>} by a counter's unit */
const COUNTER_KINDS = new Map(
    [['', 'integer'], ['s', 'seconds'], ['B', 'bytes'], ['J', 'joules']]);

/**
 * @param {TableKey} key
 * @param {string} label says which rows these are
 * @param {(row: Row) => boolean} has
 * @returns {() => void} an action that takes the reader to them
 */
export function rowsWhere(key, label, has) {
  return () => OPENERS.get(key)?.({label, has});
}

/**
 * rowsWhere(), for the rows that have one value.
 * @param {TableKey} key
 * @param {string} field
 * @param {import('../kit/units.js').Value} value
 */
export function rowsWith(key, field, value) {
  return rowsWhere(key, `${field} ${value}`, row => row[field] === value);
}

/**
 * rowsWhere(), for consecutive ranks of a group.
 * @param {import('./data.js').Group} group
 * @param {number} first
 * @param {number} last
 */
export function rankRows(group, first, last = first) {
  const index = report.groups.indexOf(group);

  return rowsWhere(
      'ranks',
      first === last ? `${group.member} ${first}` :
                       `${group.member}s ${first}–${last}`,
      row => row.group === index && Number(row.rank) >= first &&
          Number(row.rank) <= last);
}

/** @param {Row} row with its state and its phases in words */
function inWords(row) {
  const {state, signal, exitCode, phase, lastPhase} = row;
  const status =
      signal ? `signal\u00a0${signal}` : exitCode && `exit\u00a0${exitCode}`;

  if (state && state !== 'COMPLETED')
    row.ending = status || `${state}`.toLowerCase().replaceAll('_', ' ');
  if (phase) row.phase = phaseLabel(`${phase}`);
  if (lastPhase) row.lastPhase = phaseLabel(`${lastPhase}`);
  return row;
}

/**
 * A node or a step leads to its ranks.
 * @param {string} key @param {Row} row
 */
function linkToRanks(key, row) {
  return (key === 'node' || key === 'step') && rowsWith('ranks', key, row[key]);
}

/** @param {string} key @param {Row} row */
function counterKind(key, {unit = ''}) {
  return key === 'value' ? COUNTER_KINDS.get(`${unit}`) : undefined;
}

/** @param {import('./table_views.js').TableView} view */
function tableOf({key, largest, names, fields}) {
  const {rows, columns} = report.tables[key];
  const weight = largest.find(name => rows.some(row => isKnown(row[name])));

  return new Table(
      [...names, ...fields, ...columns], rows.map(row => inWords({...row})),
      {key: weight, falling: true},
      {namingColumns: names.length, link: linkToRanks, kindIn: counterKind});
}

/** @param {import('./table_views.js').TableView} view */
function tableRemarks({key, kept, command}) {
  const {count, rows} = report.tables[key];
  const part = `${spell('integer', rows.length)} of ${spell('integer', count)}`;

  return [
    rows.length < count &&
        remark(
            `This page holds ${part}: ${kept}. For the rest, run `,
            html('code', {}, commandLine(command)), '.'),
    key === 'phases' && remark(phaseRemark()),
  ];
}

export function tablesSection() {
  const views = TABLE_VIEWS.filter(({key}) => report.tables[key].count > 0);
  const tables = views.map(tableOf);

  if (!views.length) return false;
  const {element, choose} =
      tabs(views.map((view, i) => ({
                       label: view.label,
                       content: [...tableRemarks(view), tables[i].element]
                     })));
  const whole = section({id: 'tables', title: 'Tables'}, element);

  views.forEach(({key}, i) => OPENERS.set(key, subset => {
    choose(i);
    tables[i].select(subset);
    // With a new address, the browser's Back button returns to the chart.
    history.pushState(null, '', '#tables');
    whole.scrollIntoView();
    tables[i].all.focus({preventScroll: true});
  }));
  return whole;
}
