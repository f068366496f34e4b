// Ranks by phases, coloured by a figure of the reader's choice, and the nodes.
import {nameAxis} from '../kit/axis.js';
import {chart} from '../kit/chart.js';
import {chooser, panel, remark, section} from '../kit/layout.js';
import {savedFigure} from '../kit/save.js';
import {derived, isKnown, largest, numberOf, spell} from '../kit/units.js';

import {binRanks, groupChooser, phaseLabel, phaseRemark, rankRange, report} from './data.js';
import {rampLegend, rankAxis} from './grid.js';
import {drawHeatGrid} from './heat_grid.js';
import {rankRows, rowsWith} from './tables.js';

/** @typedef {import('../kit/chart.js').Tip} Tip */
/** @typedef {import('./data.js').Strip} Strip */
/** @typedef {import('./data.js').Group} Group */
/**
 * @typedef {{key: string, label: string,
 *     kind: import('../kit/units.js').Kind}} Metric
 */

/** @type {Metric[]} */
const METRICS = [
  {key: 'compute', label: 'Compute time', kind: 'seconds'},
  {key: 'mpi', label: 'MPI time', kind: 'seconds'},
  {key: 'time', label: 'All time', kind: 'seconds'},
  {key: 'bandwidth', label: 'Bandwidth', kind: 'bytesPerS'},
  {key: 'energy', label: 'Energy', kind: 'joules'},
];
// A smaller difference than this never gets the strongest colour.
const DEVIATION_MIN = 0.1;
const NODE_BINS_MAX = 256;

/** @param {Strip} strip */
function stripName(strip) {
  return strip.phase ? phaseLabel(strip.phase) : 'Whole run';
}

/**
 * @param {Group} group @param {Metric} metric @param {Strip} strip
 * @param {number} bin
 * @returns {Tip}
 */
function cellTip(group, {label, kind}, strip, bin) {
  const {member, size, heatMap: {binWidth}} = group;
  const [value, rank] = strip.cells[bin] ?? [NaN, NaN];
  const ranks = rankRange(bin, binWidth, size);
  const isOfMany = binWidth > 1 && isKnown(value);

  return {
    title: `${stripName(strip)}, ${member}${binWidth > 1 ? 's' : ''} ${ranks}`,
    rows: [
      [
        isOfMany ? `Most unusual: ${rank}` : label,
        spell(kind, derived(value, strip.mean))
      ],
      ['Mean of all', spell(kind, strip.mean)],
    ],
    open: rankRows(group, ...binRanks(bin, binWidth, size)),
  };
}

/**
 * All strips share one scale, in the figure's own unit. So a phase of
 * microseconds stays pale, however uneven it is.
 * @param {Metric} metric @param {Strip[]} strips @param {boolean} againstMean
 */
function heatScale({kind}, strips, againstMean) {
  /** @param {number} value @param {Strip} strip */
  const distance = (value, {mean}) =>
      againstMean ? value - numberOf(mean) : value;
  const reach = largest(strips.flatMap(
      strip =>
          [DEVIATION_MIN * numberOf(strip.mean),
           ...strip.cells.map(
               cell => cell && Math.abs(distance(cell[0], strip)))]));
  const text = spell(kind, reach);

  return {
    /** @param {number} value @param {Strip} strip */
    strength: (value, strip) => distance(value, strip) / reach,
    key: againstMean ? rampLegend([-1, `mean −${text}`], [1, `+${text}`]) :
                       rampLegend([0, '0'], [1, text]),
  };
}

/** @param {Group} group @param {Metric} metric @param {boolean} againstMean */
function heatMap(group, metric, againstMean) {
  const {member, size, heatMap: {binWidth, metrics}} = group;
  const {key, label, kind} = metric, strips = metrics[key];
  const scale = heatScale(metric, strips, againstMean);
  /** @type {import('./heat_grid.js').HeatGrid} */
  const grid = {
    strips: strips.map(strip => ({
                         name: stripName(strip),
                         mean: spell(kind, strip.mean),
                         cells: strip.cells.map(cell => cell && {
                           strength: scale.strength(cell[0], strip),
                           text: spell(kind, derived(cell[0], strip.mean)),
                         }),
                       })),
    meanTitle: 'Mean',
    axis: pixels =>
        rankAxis(member === 'rank' ? 'Rank' : 'Task', size, binWidth, pixels),
    tip: (strip, bin) => cellTip(group, metric, strips[strip], bin),
  };
  const rows = () => strips.flatMap(
      strip => strip.cells.flatMap(
          cell => cell ? [{
            phase: stripName(strip),
            rank: cell[1],
            [key]: derived(cell[0], strip.mean)
          }] :
                         []));

  return savedFigure(
      () => ({
        columns: [['phase', '', 'text'], ['rank', '', 'text'], [key, '', kind]],
        rows: rows(),
      }),
      chart(`${label} by rank and phase`, width => drawHeatGrid(grid, width)),
      scale.key);
}

/** @param {Group} group */
function metricsOf(group) {
  return METRICS.filter(({key}) => group.heatMap.metrics[key].length > 0);
}

/** @param {Group} group */
function groupHeatMap(group) {
  const {binWidth, metrics} = group.heatMap;
  const scales = [
    {label: 'Against the mean', againstMean: true},
    {label: 'By value', againstMean: false},
  ];
  const phases = report.tables.phases.count;

  return [
    chooser(
        'Show', metricsOf(group),
        metric => chooser(
            'Colour', scales,
            scale => heatMap(group, metric, scale.againstMean))),
    remark(
        phases > 0 ?
            `${phaseRemark()} ` :
            'This job has no phases: joulemark_phase_begin() marks them. ',
        metrics.time.length - 1 < phases &&
            `These are ${metrics.time.length - 1} of the job’s ${
                phases} phases. `,
        binWidth > 1 &&
            `A cell holds ${binWidth} ${
                group.member}s, and shows the one furthest from the mean. `,
        metrics.time.some(strip => strip.cells.includes(null)) &&
            'A dotted cell has no data.'),
  ];
}

/**
 * A slow node hides among its ranks, so the nodes have a strip of their own.
 */
function nodePanel() {
  const all = report.tables.nodes.rows.filter(row => isKnown(row.slowdown));
  const width = Math.ceil(all.length / NODE_BINS_MAX);
  /** @param {import('../kit/table.js').Row} node */
  const oddness = node => Math.abs(numberOf(node.slowdown));

  if (all.length < 2) return false;
  const nodes = Array.from(
      {length: Math.ceil(all.length / width)},
      (_, i) => all.slice(i * width, (i + 1) * width)
                    .reduce((a, b) => oddness(b) > oddness(a) ? b : a));
  const reach = largest([DEVIATION_MIN, ...nodes.map(oddness)]);
  const slowest = nodes.reduce(
      (a, b) => numberOf(b.slowdown) > numberOf(a.slowdown) ? b : a);
  /** @type {import('./heat_grid.js').HeatGrid} */
  const grid = {
    strips: [{
      name: 'Whole run',
      mean: spell('change', slowest.slowdown),
      cells: nodes.map(node => ({
                         strength: numberOf(node.slowdown) / reach,
                         text: spell('seconds', node.compute),
                       })),
    }],
    meanTitle: 'Slowest',
    axis: pixels => nameAxis('Node', nodes.map(row => `${row.node}`), pixels),
    tip: (_, i) => ({
      title: `${nodes[i].node}`,
      rows: [
        ['Compute of a rank', spell('seconds', nodes[i].compute)],
        ['Against the median node', spell('change', nodes[i].slowdown)],
      ],
      open: rowsWith('ranks', 'node', nodes[i].node),
    }),
  };
  const text = spell('share', reach);

  return panel(
      `Nodes, by their ranks’ mean compute time: ${slowest.node} took longest`,
      savedFigure(
          () => ({
            columns: [['node', '', 'text'], ['compute', '', 'seconds']],
            rows: all
          }),
          chart('Compute time by node', pixels => drawHeatGrid(grid, pixels)),
          rampLegend([-1, `median −${text}`], [1, `+${text}`])));
}

export function heatMapSection() {
  const head = {id: 'ranks', title: 'Ranks and phases', link: 'Ranks'};
  const groups = report.groups.filter(group => metricsOf(group).length > 0);

  // One task without phases leaves nothing to compare.
  return groups.length > 0 &&
      (groups[0].size > 1 || report.tables.phases.count > 0) &&
      section(head, groupChooser(groups, groupHeatMap), nodePanel());
}
