// Which tables the page has, and their columns.
import {report} from './data.js';

/** @typedef {import('../kit/table.js').Column} Column */
/**
 * @typedef {object} TableView
 * @property {keyof import('./data.js').Tables} key
 * @property {string} label
 * @property {string} command prints all of its rows
 * @property {string} kept which rows a long table keeps
 * @property {string[]} largest it opens sorted by the first of these it knows
 * @property {Column[]} names which say what a row is about
 * @property {Column[]} fields before the columns that the report labels
 */

const NAMED_ROWS =
    'those that a finding or a chart names, and each figure’s highest and lowest';
const LONGEST_ROWS = 'those that took longest';

/** @type {Column[]} only a rank that did not end well has these */
const ENDING_COLUMNS = [
  ['lastCall', 'Last call', 'text'],
  ['inCall', 'In it for', 'seconds'],
  ['lastPeer', 'Peer', 'text'],
  ['collectives', 'Collectives entered', 'integer'],
  ['lastPhase', 'Last phase', 'text'],
  ['ending', 'Ending', 'text'],
];

/** @type {Column[]} */
const RANK_NAMES = [['rank', 'Rank', 'text'], ['node', 'Node', 'text']];

if (report.tables.steps.count > 1) RANK_NAMES.unshift(['step', 'Step', 'text']);

/** @type {TableView[]} */
export const TABLE_VIEWS = [
  {
    key: 'ranks',
    label: 'Ranks',
    command: 'ranks',
    kept: NAMED_ROWS,
    largest: ['compute_s', 'cpu_s'],
    names: RANK_NAMES,
    fields: [
      ...ENDING_COLUMNS, ['socket', 'Socket', 'integer'],
      ['threadEfficiency', 'Thread efficiency', 'share']
    ],
  },
  {
    key: 'functions',
    label: 'Functions',
    command: 'functions',
    kept: LONGEST_ROWS,
    largest: ['time'],
    names: [['function', 'Function', 'text']],
    fields: [
      ['share', 'Share', 'share'],
      ['time', 'CPU time', 'seconds'],
      ['work', 'Own work', 'seconds'],
      ['mpi', 'For MPI', 'seconds'],
      ['energy', 'Energy', 'joules'],
      ['samples', 'Samples', 'integer'],
      ['object', 'Program or library', 'text'],
    ],
  },
  {
    key: 'phases',
    label: 'Phases',
    command: 'phases',
    kept: LONGEST_ROWS,
    largest: ['mean'],
    names: [['phase', 'Phase', 'text']],
    fields: [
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
    command: 'calls',
    kept: LONGEST_ROWS,
    largest: ['time'],
    names: [['call', 'Call', 'text']],
    fields: [
      ['ranks', 'Ranks', 'integer'],
      ['count', 'Calls', 'integer'],
      ['bytes', 'Sent', 'bytes'],
      ['time', 'Time of all ranks', 'seconds'],
      ['wait', 'Waiting', 'seconds'],
      ['longest', 'Slowest rank', 'seconds'],
    ],
  },
  {
    key: 'sites',
    label: 'Call sites',
    command: 'calls --by-site',
    kept: LONGEST_ROWS,
    largest: ['time'],
    names: [['call', 'Call', 'text'], ['place', 'Made in', 'text']],
    fields: [
      ['time', 'Time in slow calls', 'seconds'],
      ['object', 'Program or library', 'text'],
    ],
  },
  {
    key: 'threads',
    label: 'Threads',
    command: 'threads',
    kept: 'those with most CPU time',
    largest: ['work'],
    names: [...RANK_NAMES, ['thread', 'Thread', 'text']],
    fields: [
      ['cpu', 'CPU time', 'seconds'],
      ['work', 'Work', 'seconds'],
      ['mpi', 'In MPI', 'seconds'],
      ['openmp', 'In OpenMP’s runtime', 'seconds'],
      ['inTeam', 'OpenMP thread', 'flag'],
      ['onCpu', 'Only on CPU', 'text'],
    ],
  },
  {
    key: 'nodes',
    label: 'Nodes',
    command: 'nodes',
    kept: NAMED_ROWS,
    largest: ['compute', 'energy_j'],
    names: [['node', 'Node', 'text']],
    fields: [
      ['compute', 'Compute of a rank', 'seconds'],
      ['slowdown', 'Against the median node', 'change'],
      ['mpi', 'MPI of a rank', 'seconds'],
      ['power', 'Mean power', 'watts'],
      ['cpus', 'CPUs', 'integer'],
      ['ranks', 'Ranks', 'integer'],
      ['complete', 'Complete', 'flag'],
      ['model', 'Processor', 'text'],
    ],
  },
  {
    key: 'gpus',
    label: 'GPUs',
    command: 'gpus',
    kept: 'those that used most energy',
    largest: ['utilization'],
    names: [['node', 'Node', 'text'], ['index', 'GPU', 'text']],
    fields: [
      ['utilization', 'Utilization', 'share'],
      ['smActivity', 'SM activity', 'share'],
      ['tensorActivity', 'Tensor activity', 'share'],
      ['memoryPeak', 'Memory', 'bytes'],
      ['memoryTotal', 'Of', 'bytes'],
      ['power', 'Mean power', 'watts'],
      ['energy', 'Energy', 'joules'],
      ['ranks', 'Ranks', 'text'],
      ['model', 'Model', 'text'],
    ],
  },
  {
    key: 'steps',
    label: 'Steps',
    command: 'steps',
    kept: LONGEST_ROWS,
    largest: ['elapsed'],
    names: [['step', 'Step', 'text']],
    fields: [
      ['nodes', 'Nodes', 'integer'],
      ['ranks', 'Ranks', 'integer'],
      ['start', 'Start', 'seconds'],
      ['elapsed', 'Elapsed', 'seconds'],
      ['cpu', 'CPU time', 'seconds'],
      ['energy', 'Energy', 'joules'],
      ['ending', 'Ending', 'text'],
      ['command', 'Command', 'prose'],
    ],
  },
  {
    key: 'events',
    label: 'Counters',
    command: 'counters',
    kept: 'the first',
    largest: [],
    names: [['event', 'Event', 'text']],
    fields: [
      ['value', 'Sum of all ranks', 'number'],
      ['unit', 'Counted in', 'text'],
      ['quality', 'Quality', 'text'],
    ],
  },
];
