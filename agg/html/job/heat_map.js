// Ranks by phases, coloured by a figure of the reader's choice.
import {bottomAxis} from '../kit/axis.js';
import {chart, shorten} from '../kit/chart.js';
import {svg} from '../kit/dom.js';
import {absentSection, chooser, remark, section} from '../kit/layout.js';
import {derived, largest, numberOf, spell} from '../kit/units.js';

import {groupChooser, rankRange, report} from './data.js';
import {rampColour, rampLegend, rankAxis, RISING_RAMP, TWO_WAY_RAMP} from './grid.js';

/** @typedef {import('../kit/axis.js').Box} Box */
/** @typedef {import('../kit/chart.js').Drawing} Drawing */
/** @typedef {import('../kit/units.js').Kind} Kind */
/** @typedef {import('./data.js').Strip} Strip */
/** @typedef {import('./data.js').Group} Group */
/** @typedef {{key: string, label: string, kind: Kind}} Metric */
/**
 * @typedef {object} HeatMap
 * @property {Group} group
 * @property {Metric} metric
 * @property {Strip[]} strips
 * @property {(value: number, strip: Strip) => ReturnType<rampColour>} colour
 */

/** @type {Metric[]} */
const METRICS = [
  {key: 'compute', label: 'Compute time', kind: 'seconds'},
  {key: 'mpi', label: 'MPI time', kind: 'seconds'},
  {key: 'time', label: 'All time', kind: 'seconds'},
  {key: 'bandwidth', label: 'Bandwidth', kind: 'bytesPerS'},
  {key: 'energy', label: 'Energy', kind: 'joules'},
];
const STRIP_HEIGHT = 26;
const LABELLED_CELL_WIDTH = 68;
// How far from the mean the strongest colours are.
const DEVIATION_MAX = 0.5;

/** @param {Strip} strip */
function stripName(strip) {
  return strip.phase ?? 'Whole run';
}

/** @param {HeatMap} map @param {Strip} strip @param {number} value */
function cellText({metric}, strip, value) {
  return spell(metric.kind, derived(value, strip.mean));
}

/** @param {HeatMap} map @param {Strip} strip @param {Box} box of the strip */
function stripShapes(map, strip, {left, right, top}) {
  const step = (right - left) / strip.cells.length;
  const size = {
    y: top,
    width: step > 12 ? step - 1 : step,
    height: STRIP_HEIGHT - 2
  };
  const y = top + 16;
  const cells = strip.cells.flatMap((cell, i) => {
    const {fill, isDark} =
        cell ? map.colour(cell[0], strip) : {fill: 'url(#void)', isDark: false};

    return [
      svg('rect', {...size, x: left + i * step, fill, class: !cell && 'void'}),
      cell && step >= LABELLED_CELL_WIDTH &&
          svg('text',
              {x: left + (i + 0.5) * step, y, class: isDark && 'on-dark'},
              cellText(map, strip, cell[0])),
    ];
  });

  return [
    svg('text', {y, class: 'strip'}, shorten(stripName(strip), left - 8)),
    svg('g', {class: 'cells', 'text-anchor': 'middle'}, cells),
    svg('text', {x: right + 8, y}, spell(map.metric.kind, strip.mean)),
  ];
}

/** @param {HeatMap} map @param {Strip} strip @param {number} bin */
function cellTip(map, strip, bin) {
  const {member, size, heatMap: {binWidth}} = map.group;
  const cell = strip.cells[bin];
  const ranks = rankRange(bin, binWidth, size);

  return {
    title: `${stripName(strip)}, ${member}${binWidth > 1 ? 's' : ''} ${ranks}`,
    rows: /** @type {[string, string][]} */ ([
      cell ?
          [
            binWidth > 1 ? `Most unusual: ${cell[1]}` : map.metric.label,
            cellText(map, strip, cell[0])
          ] :
          [map.metric.label, 'no data'],
      ['Mean of all', spell(map.metric.kind, strip.mean)],
    ]),
  };
}

/** @param {HeatMap} map @param {number} width @returns {Drawing} */
function drawHeatMap(map, width) {
  const {group, strips} = map;
  const longest = largest(strips.map(strip => stripName(strip).length));
  const left = Math.min(7 * longest + 12, 0.3 * width), right = width - 76,
        top = 20;
  const box = {left, right, top, bottom: top + strips.length * STRIP_HEIGHT};
  const title = group.member === 'rank' ? 'Rank' : 'Task';

  return {
    height: box.bottom + 42,
    shapes: [
      svg('g', {class: 'axis'}, svg('text', {class: 'title', y: 12}, 'Phase'),
          svg('text', {class: 'title', x: right + 8, y: 12}, 'Mean')),
      ...strips.flatMap(
          (strip, i) =>
              stripShapes(map, strip, {...box, top: top + i * STRIP_HEIGHT})),
      bottomAxis(
          rankAxis(title, group.size, group.heatMap.binWidth, right - left),
          box),
    ],
    tipAt(x, y) {
      const strip = strips[Math.floor((y - top) / STRIP_HEIGHT)];
      const share = (x - left) / (right - left);

      if (!strip || share < 0 || share >= 1) return undefined;
      return cellTip(map, strip, Math.floor(share * strip.cells.length));
    },
  };
}

/** @param {Group} group @param {Metric} metric @param {boolean} againstMean */
function heatMap(group, metric, againstMean) {
  const strips = group.heatMap.metrics[metric.key];
  const high =
      largest(strips.flatMap(strip => strip.cells.map(cell => cell?.[0])));
  /** @type {HeatMap['colour']} */
  const colour = (value, {mean}) => {
    const deviation = value / numberOf(mean) - 1 || 0;

    return againstMean ?
        rampColour(TWO_WAY_RAMP, 0.5 + deviation / DEVIATION_MAX / 2) :
        rampColour(RISING_RAMP, value / high);
  };
  const reach = spell('share', DEVIATION_MAX);

  return [
    chart(
        `${metric.label} by rank and phase`,
        width => drawHeatMap({group, metric, strips, colour}, width)),
    againstMean ?
        rampLegend(TWO_WAY_RAMP, `${reach} below the mean`, `${reach} above`) :
        rampLegend(RISING_RAMP, '0', spell(metric.kind, high)),
  ];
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
            'A phase includes those inside it. ' :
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

export function heatMapSection() {
  const head = {id: 'ranks', title: 'Ranks and phases', link: 'Ranks'};
  const groups = report.groups.filter(group => metricsOf(group).length > 0);

  if (!groups.length)
    return absentSection(head, 'No task of the job was seen.');
  if (groups[0].size === 1 && report.tables.phases.count === 0)
    return absentSection(
        head, 'One task without phases leaves nothing to compare.');
  return section(head, groupChooser(groups, groupHeatMap));
}
