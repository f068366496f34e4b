// What the C files beside this one write. A missing field is left out.
import {pageData} from '../kit/dom.js';
import {chooser} from '../kit/layout.js';
import {counted, derived, numberOf, sentence, spell} from '../kit/units.js';

/** @typedef {import('../kit/dom.js').Child} Child */
/** @typedef {import('../kit/table.js').Row} Row */
/** @typedef {import('../kit/units.js').Figure} Figure */

/**
 * @typedef {{id?: number, name?: string, cluster?: string, user?: string,
 *     account?: string, partition?: string, command?: string,
 *     nodeList?: string, sysroot?: string, nodes?: number, ranks?: number,
 *     start: ?string, elapsed?: number, state: string, exitCode?: number,
 *     signal?: number, complete: number, cpu?: number, compute?: number,
 *     mpi?: number, mpiSetup?: number, overhead: Figure, parallel?: number,
 *     loadBalance?: number, communication?: number,
 *     threadEfficiency?: number}} Job
 */
/**
 * @typedef {{joules: Figure, partial: number, covers?: string, inMpi: Figure,
 *     outsideSteps: Figure, sharedNodes?: number, cost: Figure,
 *     currency?: string, price?: number, pue?: number, co2Kg: Figure,
 *     co2KgPerKwh?: number}} Energy
 */
/**
 * Each of `ranks` is a step and a rank's number.
 * @typedef {{isUpperBound: boolean, message: string, evidence: ?string,
 *     action: ?string, coreHours: Figure, joules: Figure,
 *     ranks: [string|number, number][], node: ?string, phase: ?string}} Finding
 */
/**
 * @typedef {{topic: string, cause: ?string, remedy: ?string, node: ?string,
 *     nodes: number}} Note
 */
/**
 * @typedef {{counts: 'energy'|'traffic', domain: string, source?: string,
 *     quality: string, meters: number, unread: number, inTotal: 'yes'|'no',
 *     total: Figure, job: Figure, idle: Figure, others: Figure}} MeterSum
 */
/**
 * A line of the heat map. A cell is a value, and the rank that has it.
 * @typedef {{phase: ?string, mean: Figure,
 *     cells: ([number, number]|null)[]}} Strip
 */
/**
 * One rank's bandwidth, or that of `binWidth` neighbours.
 * @typedef {{node: string, lastNode: string, socket?: number, peak?: number,
 *     mean: Figure, low: Figure, high: Figure, lowRank: number,
 *     highRank: number, group: number}} RankBin
 */
/**
 * @typedef {{binWidth: number, median: Figure, columns: RankBin[],
 *     lowest: RankBin[], highest: RankBin[]}} Bandwidth
 */
/**
 * The figures of one rank, or of the mean of `rankCount` ranks.
 * @typedef {{phase?: string, rank?: number, node?: string, rankCount: number,
 *     flops: Figure, memBw: Figure, intensity: Figure, peakFlops?: number,
 *     peakBw?: number, roof?: string, ofRoof: Figure}} RooflinePoint
 */
/**
 * @typedef {{group: number, run: RooflinePoint, phases: RooflinePoint[],
 *     ranks: RooflinePoint[]}} Roofline
 */
/**
 * A cell is the sender's bin, the receiver's, messages and bytes.
 * @typedef {{binWidth: number, unlisted: number,
 *     cells: [number, number, number, ?number][]}} Peers
 */
/**
 * @typedef {{step: string|number, member: 'rank'|'task', size: number,
 *     heatMap: {binWidth: number, metrics: Record<string, Strip[]>},
 *     bandwidth: ?Bandwidth, peers: Peers}} Group
 */
/**
 * Some of `count` rows.
 * @template T
 * @typedef {{count: number, rows: T[]}} Excerpt
 */
/**
 * @template T
 * @typedef {Excerpt<T> & {columns: import('../kit/table.js').Column[]}}
 * TableData
 */
/**
 * A chart of the node's metrics. Each line names a series of the timeline.
 * @typedef {{title: string, kind: import('../kit/units.js').Kind,
 *     lines: {series: string, label: string}[]}} Chart
 */
/**
 * One rank's phases over time.
 * @typedef {{step: string|number, rank: number, node: string,
 *     bands: {from: number, to: number, phase: string}[]}} RankPhases
 */
/**
 * What pack.c makes of a column. A run is a cell, or a cell and a count.
 * @typedef {{isEstimate: boolean, runs: any[]}} Packed
 */
/** @typedef {{energy: Figure, mpiEnergy: Figure}} Consumer */
/**
 * @typedef {object} Tables
 * @property {TableData<Row>} ranks
 * @property {TableData<Row>} nodes
 * @property {TableData<Row & Consumer & {start?: number, elapsed?: number}>}
 *     steps
 * @property {TableData<Row & Consumer>} phases
 * @property {TableData<Row & {time: Figure, wait: Figure, count?: number}>}
 * calls
 * @property {TableData<Row & {energy: Figure}>} functions
 * @property {TableData<Row & {time: Figure}>} sites
 * @property {TableData<Row>} frames
 * @property {TableData<Row>} threads
 * @property {TableData<Row>} gpus
 * @property {TableData<Row>} events
 */
/**
 * @typedef {object} Report
 * @property {Job} job
 * @property {Energy} energy
 * @property {Excerpt<Finding> & {isTooShort: boolean}} findings
 * @property {Note[]} notes
 * @property {Record<string, Figure[]>} timeline rates, evenly over the job
 * @property {Chart[]} charts
 * @property {RankPhases[]} lanes
 * @property {Group[]} groups
 * @property {Roofline[]} rooflines
 * @property {{count: number, time: number, work: number, mpi: number}} samples
 * @property {Row[]} unevenThreads those of the least efficient OpenMP team
 * @property {MeterSum[]} meters
 * @property {{method: string, ranks: number}[]} bandwidthMethods
 * @property {{bytes: number, count: number}[]} messageSizes
 * @property {Tables} tables
 */

const LEADING_BARS = 6;
const LISTED_RANKS = 4;

/** @param {Packed} packed @returns {any[]} */
function unpackCells({isEstimate, runs}) {
  return runs.flatMap(run => {
    const [cell, count] = Array.isArray(run) ? run : [run, 1];

    return Array(count).fill(
        isEstimate && cell !== null ? {about: cell} : cell);
  });
}

/** @param {Record<string, Packed>} columns @returns {Row[]} */
function unpackRows(columns) {
  /** @type {Row[]} */
  const rows = [];

  for (const [key, packed] of Object.entries(columns))
    unpackCells(packed).forEach(
        (cell, i) => (rows[i] ??= {})[key] = cell ?? undefined);
  return rows;
}

/**
 * Gives each node its `slowdown`.
 * @param {Row[]} nodes
 */
function compareNodes(nodes) {
  const times = nodes.map(row => numberOf(row.compute))
                    .filter(Number.isFinite)
                    .sort((a, b) => a - b);
  const median =
      (times[times.length >> 1] + times[(times.length - 1) >> 1]) / 2;

  for (const node of times.length > 1 ? nodes : [])
    node.slowdown = derived(numberOf(node.compute) / median - 1);
}

/** @returns {Report} */
function unpackReport() {
  const data = pageData();

  for (const [name, packed] of Object.entries(data.timeline))
    data.timeline[name] = unpackCells(packed);
  for (const table of Object.values(data.tables))
    table.rows = unpackRows(table.packed);
  compareNodes(data.tables.nodes.rows);
  for (const row of data.tables.functions.rows)
    row.share = derived(row.time / data.samples.time);
  return data;
}

export const report = unpackReport();

const HAS_AUTOMATIC_PHASES =
    report.tables.phases.rows.some(row => row.origin === 'automatic');

/**
 * An automatic phase is named after the place where it ends.
 * @param {string} phase
 */
export function phaseLabel(phase) {
  return HAS_AUTOMATIC_PHASES && /^(?!after ).*\+0x/.test(phase) ?
      `up to ${phase}` :
      phase;
}

export function phaseRemark() {
  return HAS_AUTOMATIC_PHASES ?
      'These phases are automatic: each is the time up to a collective call, and is named after the place of that call, not after the work before it.' :
      'A phase includes those inside it.';
}

/** @param {string} command @returns {string} as the reader would type it */
export function commandLine(command) {
  return `joulemark ${command} ${report.job.id ?? 'REPORT'}`;
}

/** @type {Record<string, string>} */
export const DOMAIN_NAMES = {
  node: 'Whole node',
  package: 'CPU packages',
  core: 'Cores',
  uncore: 'Uncore',
  dram: 'DRAM',
  gpu: 'GPUs',
};

/** @param {Note} note */
export function noteText({cause, remedy}) {
  return sentence([cause, remedy].filter(Boolean).join('; '));
}

/**
 * Why something is missing, by the note on `topic` that concerns most nodes.
 * @param {string} topic
 * @param {string} otherwise
 */
export function reasonFor(topic, otherwise) {
  const [note] = report.notes.filter(note => note.topic === topic)
                     .sort((a, b) => b.nodes - a.nodes);

  return note ? noteText(note) : otherwise;
}

/**
 * Shows one of `groups`, with a choice if there are several.
 * @param {Group[]} groups
 * @param {(group: Group) => Child|Child[]} show
 */
export function groupChooser(groups, show) {
  const options = groups.map(group => {
    const size = counted(group.size, group.member);

    return {group, label: `${spell('text', group.step)} (${size})`};
  });

  return chooser('Step', options, ({group}) => show(group));
}

/**
 * @param {number} bin @param {number} width @param {number} size of all
 * @returns {[number, number]} the bin's first and last rank
 */
export function binRanks(bin, width, size) {
  return [bin * width, Math.min((bin + 1) * width, size) - 1];
}

/** @param {Parameters<typeof binRanks>} bin */
export function rankRange(...bin) {
  return [...new Set(binRanks(...bin))].join('–');
}

/** @template {Row} R @param {R[]} rows @param {string} key */
export function leadingRows(rows, key, limit = LEADING_BARS) {
  return rows.filter(row => numberOf(row[key]) > 0)
      .sort((a, b) => numberOf(b[key]) - numberOf(a[key]))
      .slice(0, limit);
}

/** @param {Row[]} ranks */
export function rankList(ranks) {
  const first = ranks.slice(0, LISTED_RANKS).map(row => row.rank).join(', ');

  return ranks.length > LISTED_RANKS ?
      `${first}, … (${spell('integer', ranks.length)})` :
      first;
}

/**
 * @param {Row[]} rows
 * @param {(row: Row) => string} keyOf
 * @returns {Row[][]} the rows that share a key, with the smallest group first
 */
export function groupRows(rows, keyOf) {
  /** @type {Map<string, Row[]>} */
  const groups = new Map();

  for (const row of rows) {
    if (!groups.get(keyOf(row))?.push(row)) groups.set(keyOf(row), [row]);
  }
  return [...groups.values()].sort((a, b) => a.length - b.length);
}
