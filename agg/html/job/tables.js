// The report's tables.
import {chooser, remark, section} from '../kit/layout.js';
import {sortableTable} from '../kit/table.js';
import {spell} from '../kit/units.js';

import {report} from './data.js';

/** @typedef {import('../kit/table.js').Column} Column */
/**
 * @typedef {object} TableView
 * @property {keyof import('./data.js').Tables} key
 * @property {string} label
 * @property {string} kept which rows a long table keeps
 * @property {Column[]} fields before the columns that the report labels
 * @property {Column[]} [lastFields] after them
 */

/** @type {TableView[]} */
const TABLE_VIEWS = [
  {
    key: 'ranks',
    label: 'Ranks',
    kept: 'those that a finding names, and each figure’s highest and lowest',
    fields: [
      ['step', 'Step', 'text'],
      ['rank', 'Rank', 'text'],
      ['node', 'Node', 'text'],
      ['socket', 'Socket', 'integer'],
    ],
    lastFields: [
      ['ending', 'Ending', 'text'],
      ['lastPhase', 'Last phase', 'text'],
      ['lastCall', 'Last call', 'text'],
      ['inCall', 'In it for', 'seconds'],
    ],
  },
  {
    key: 'phases',
    label: 'Phases',
    kept: 'those that took longest',
    fields: [
      ['phase', 'Phase', 'text'],
      ['origin', 'Origin', 'text'],
      ['ranks', 'Ranks', 'integer'],
      ['count', 'Visits', 'integer'],
      ['mean', 'Mean rank', 'seconds'],
      ['longest', 'Slowest rank', 'seconds'],
      ['mpiShare', 'In MPI', 'share'],
      ['bandwidth', 'Bandwidth of a rank', 'bytesPerS'],
      ['energy', 'Energy', 'joules'],
    ],
  },
  {
    key: 'calls',
    label: 'Calls',
    kept: 'those that took longest',
    fields: [
      ['call', 'Call', 'text'],
      ['ranks', 'Ranks', 'integer'],
      ['count', 'Calls', 'integer'],
      ['bytes', 'Sent', 'bytes'],
      ['time', 'Time of all ranks', 'seconds'],
      ['wait', 'Waiting', 'seconds'],
      ['longest', 'Slowest rank', 'seconds'],
    ],
  },
  {
    key: 'nodes',
    label: 'Nodes',
    kept: 'those that a finding names, and each figure’s highest and lowest',
    fields: [
      ['node', 'Node', 'text'],
      ['model', 'Processor', 'text'],
      ['cpus', 'CPUs', 'integer'],
      ['ranks', 'Ranks', 'integer'],
      ['power', 'Mean power', 'watts'],
    ],
    lastFields: [['complete', 'Complete', 'text']],
  },
  {
    key: 'steps',
    label: 'Steps',
    kept: 'those that took longest',
    fields: [
      ['step', 'Step', 'text'],
      ['command', 'Command', 'text'],
      ['nodes', 'Nodes', 'integer'],
      ['ranks', 'Ranks', 'integer'],
      ['start', 'Start', 'seconds'],
      ['elapsed', 'Elapsed', 'seconds'],
      ['cpu', 'CPU time', 'seconds'],
      ['energy', 'Energy', 'joules'],
      ['ending', 'Ending', 'text'],
    ],
  },
  {
    key: 'events',
    label: 'Counters',
    kept: 'the first',
    fields: [
      ['event', 'Event', 'text'],
      ['value', 'Sum of all ranks', 'number'],
      ['unit', 'Unit', 'text'],
      ['quality', 'Quality', 'text'],
    ],
  },
];

/** @param {import('../kit/table.js').Row} row */
function withEnding(row) {
  const {state, signal, exitCode} = row;
  const status =
      signal ? `signal\u00a0${signal}` : exitCode && `exit\u00a0${exitCode}`;
  const words = `${state}`.toLowerCase().replaceAll('_', ' ');

  return {...row, ending: state === 'COMPLETED' ? null : status || words};
}

/** @param {TableView} view */
function tableOf({key, kept, fields, lastFields = []}) {
  const {count, rows, columns} = report.tables[key];
  const all = [...fields, ...columns, ...lastFields];
  const part = `${rows.length} of ${spell('integer', count)}`;
  const needless = key === 'ranks' && report.tables.steps.count === 1 && 'step';

  return [
    sortableTable(
        all.filter(([name]) => name !== needless), rows.map(withEnding)),
    rows.length < count &&
        remark(`This page holds ${part}: ${kept}. The report has them all.`),
  ];
}

export function tablesSection() {
  const views = TABLE_VIEWS.filter(({key}) => report.tables[key].count > 0);

  return views.length > 0 &&
      section(
             {id: 'tables', title: 'Tables', lead: 'Click a heading to sort.'},
             chooser('Table', views, tableOf));
}
