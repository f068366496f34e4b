// Steps, phases, power, CPU use, memory and traffic over one time axis.
import {colourOf, COLOURS} from '../kit/chart.js';
import {remark, section} from '../kit/layout.js';
import {laneChart, lineChart, TimeWindow} from '../kit/time_chart.js';
import {atLeast, isEstimate, isKnown, numberOf, spell} from '../kit/units.js';

import {DOMAIN_NAMES, phaseLabel, report} from './data.js';
import {rowsWith} from './tables.js';

/** @typedef {import('../kit/time_chart.js').Lines} Lines */

const PHASE_COLOURS_MAX = 7;

/** @param {string} name @param {string} label @param {string} colour */
function seriesOf(name, label, colour) {
  const values = report.timeline[name] ?? [];

  return values.some(isKnown) ? [{label, colour, values}] : [];
}

/** The job's own line comes first. Its area is the job's energy. */
function powerSeries() {
  const {sharedNodes} = report.energy;
  const meters = [
    ...seriesOf('node', DOMAIN_NAMES.node, COLOURS.purple),
    ...seriesOf('package', DOMAIN_NAMES.package, COLOURS.blue),
    ...seriesOf('dram', DOMAIN_NAMES.dram, COLOURS.red),
    ...seriesOf('gpu', DOMAIN_NAMES.gpu, COLOURS.green),
  ];

  return [
    ...seriesOf(
        'job', sharedNodes ? 'This job’s share' : 'This job', 'var(--ink)'),
    ...meters,
  ];
}

/** The sockets' own meters, or else the ranks' sum. */
function trafficSeries() {
  const sockets = [
    ...seriesOf('read', 'Reads', COLOURS.blue),
    ...seriesOf('write', 'Writes', COLOURS.red),
    ...seriesOf('traffic', 'Reads and writes', COLOURS.green),
  ];

  return sockets.length ?
      sockets :
      seriesOf('rankTraffic', 'This job’s ranks', COLOURS.blue);
}

/** @returns {Lines[]} the charts that the table of metrics asks for */
function metricCharts() {
  return report.charts.map(({title, kind, lines}) => {
    const series = lines.flatMap(
        ({series, label}, i) => seriesOf(series, label, colourOf(i)));

    return title !== 'Memory' ? {label: title, kind, series} : {
      label: title,
      kind,
      series: [
        ...seriesOf('rss', 'Resident in this job’s ranks', 'var(--ink)'),
        ...series.map(one => ({...one, label: 'Used on the nodes'})),
      ],
    };
  });
}

/** @returns {Lines[]} without those that have nothing to say */
function timeCharts() {
  /** @type {Lines[]} */
  const charts = [
    {label: 'Power', kind: 'watts', series: powerSeries()},
    {
      label: 'CPUs busy',
      kind: 'number',
      series: seriesOf('cpu', 'CPUs busy', COLOURS.blue)
    },
    {
      label: 'Time in MPI',
      kind: 'share',
      series: seriesOf('mpi', 'Time in MPI', COLOURS.orange)
    },
    {label: 'Memory bandwidth', kind: 'bytesPerS', series: trafficSeries()},
    ...metricCharts(),
  ];

  return charts.filter(
      ({series}) =>
          series.some(({values}) => values.some(value => numberOf(value) > 0)));
}

function stepLanes() {
  const steps =
      report.tables.steps.rows.filter(row => typeof row.step === 'number');
  const bands = steps.map(({step, start = 0, elapsed = 0}, i) => ({
                            from: start,
                            to: start + elapsed,
                            label: `step ${step}`,
                            colour: i % 2 ? 'var(--soft)' : COLOURS.grey,
                            open: rowsWith('steps', 'step', step),
                          }));

  return report.tables.steps.count > 1 && bands.length ?
      [{label: 'Steps', bands}] :
      [];
}

/**
 * @returns {string[]} the phases that get a colour: blamed ones, then long
 *     ones
 */
export function colouredPhases() {
  /** @type {Map<string, number>} */
  const times = new Map();

  for (const {from, to, phase} of report.lanes.flatMap(lane => lane.bands)) {
    const isBlamed = report.findings.rows.some(one => one.phase === phase);

    times.set(phase, isBlamed ? Infinity : (times.get(phase) ?? 0) + to - from);
  }
  return [...times].sort(([, a], [, b]) => b - a || 0).map(([phase]) => phase);
}

/**
 * Joins the spans of one phase that follow each other.
 * @param {import('./data.js').RankPhases['bands']} spans
 */
function joinedBands(spans) {
  /** @type {typeof spans} */
  const bands = [];

  for (const span of spans) {
    const last = bands.at(-1);

    // Times have six digits, so ends that meet may differ in the last.
    if (last?.phase === span.phase && span.from <= last.to * (1 + 2e-5))
      last.to = span.to;
    else
      bands.push({...span});
  }
  return bands;
}

/** @param {TimeWindow} time */
function phaseChart(time) {
  const phases = colouredPhases();
  const isOneStep = report.tables.steps.count === 1;
  const lanes =
      report.lanes.filter(lane => lane.bands.length)
          .map(({step, rank, node, bands}) => ({
                 label: `Phases of rank ${rank} on ${node}${
                     isOneStep ? '' : `, step ${step}`}`,
                 bands: joinedBands(bands).map(
                     ({from, to, phase}) => ({
                       from,
                       to,
                       label: phaseLabel(phase),
                       colour: colourOf(phases.indexOf(phase)),
                       open: rowsWith('phases', 'phase', phaseLabel(phase)),
                     })),
               }));
  const key =
      phases.slice(0, PHASE_COLOURS_MAX + 1)
          .map((phase, i) => ({
                 label: i < PHASE_COLOURS_MAX ? phaseLabel(phase) : 'others',
                 colour: `${colourOf(i)}80`,
               }));
  const all = [...stepLanes(), ...lanes];

  return all.length > 0 && laneChart(all, time, key);
}

/** @param {Lines[]} charts */
function timeRemarks(charts) {
  const phases = colouredPhases();
  const unseen = new Set(report.findings.rows.flatMap(
      ({phase}) =>
          phase && !phases.some(one => `${one}/`.startsWith(`${phase}/`)) ?
          [phaseLabel(phase)] :
          []));

  return remark(
      phases.length > 0 &&
          'A band shows only the phase that took most of its time; shorter ones may lie within it. ',
      phases.length > 0 && unseen.size > 0 &&
          `That is why no band shows ${[...unseen].join(' or ')}. `,
      charts.some(({label}) => label === 'Power') &&
          isKnown(report.energy.joules) &&
          `The area under the job’s power is its energy, ${
              spell(
                  'joules',
                  atLeast(report.energy.joules, report.energy.partial > 0))}. `,
      'CPUs and MPI are the job’s own. Meters count whatever runs on their node. ',
      charts.some(
          ({series}) => series.some(one => one.values.some(isEstimate))) &&
          'A dashed line is an estimate. ',
      'A gap was not measured.');
}

export function timelineSection() {
  const seconds = report.job.elapsed ?? 0;
  const time = new TimeWindow(seconds);
  const charts = timeCharts();
  const figures = [
    phaseChart(time), ...charts.map(lines => lineChart(lines, time))
  ].flatMap(figure => figure || []);

  time.element.append(...figures);
  return seconds > 0 && figures.length > 0 &&
      section(
             {id: 'time', title: 'Over time'}, time.element,
             timeRemarks(charts));
}
