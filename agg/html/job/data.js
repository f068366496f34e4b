// What the C files beside this one write. A missing field is left out.
import {pageData} from '../kit/dom.js';
import {chooser} from '../kit/layout.js';
import {counted, sentence, spell} from '../kit/units.js';

/** @typedef {import('../kit/dom.js').Child} Child */
/** @typedef {import('../kit/table.js').Row} Row */
/** @typedef {import('../kit/units.js').Figure} Figure */

/**
 * @typedef {{id?: number, name?: string, cluster?: string, user?: string,
 *     account?: string, partition?: string, command?: string,
 *     nodeList?: string, sysroot?: string, nodes?: number, ranks?: number,
 *     start?: number, elapsed?: number, state: string, exitCode?: number,
 *     signal?: number, complete: number, cpu?: number, compute?: number,
 *     mpi?: number, mpiSetup?: number, overhead: Figure, parallel?: number,
 *     loadBalance?: number, communication?: number}} Job
 */
/**
 * @typedef {{joules: Figure, partial: number, covers?: string, inMpi: Figure,
 *     outsideSteps: Figure, sharedNodes?: number, cost: Figure,
 *     currency?: string, price?: number, pue?: number, co2Kg: Figure,
 *     co2KgPerKwh?: number}} Energy
 */
/**
 * @typedef {{message: string, evidence: ?string, action: ?string,
 *     coreHours: Figure, joules: Figure}} Finding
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
 *     highRank: number}} RankBin
 */
/**
 * @typedef {{binWidth: number, median: Figure, columns: RankBin[],
 *     lowest: RankBin[], highest: RankBin[]}} Bandwidth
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
 * @property {TableData<Row>} events
 */
/**
 * @typedef {object} Report
 * @property {Job} job
 * @property {Energy} energy
 * @property {Excerpt<Finding>} findings
 * @property {Note[]} notes
 * @property {Record<string, Figure[]>} timeline rates, evenly over the job
 * @property {Chart[]} charts
 * @property {{from: number, to: number, label: string}[]} bands
 * @property {Group[]} groups
 * @property {MeterSum[]} meters
 * @property {{method: string, ranks: number}[]} bandwidthMethods
 * @property {{bytes: number, count: number}[]} messageSizes
 * @property {Tables} tables
 */

/** @type {Report} */
export const report = pageData();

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

/** @param {number} bin @param {number} width @param {number} size of all */
export function rankRange(bin, width, size) {
  const first = bin * width, last = Math.min(first + width, size) - 1;

  return first === last ? `${first}` : `${first}–${last}`;
}
