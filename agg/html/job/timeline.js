// Power, traffic and the nodes' other metrics over time, with the phases.
import {colourOf, COLOURS, legend} from '../kit/chart.js';
import {absentSection, remark, section} from '../kit/layout.js';
import {lineChart} from '../kit/time_chart.js';
import {isEstimate, isKnown} from '../kit/units.js';

import {DOMAIN_NAMES, reasonFor, report} from './data.js';

/** @typedef {import('../kit/time_chart.js').Band} Band */

/** @param {string} name @param {string} label @param {string} colour */
function seriesOf(name, label, colour) {
  const values = report.timeline[name] ?? [];

  return values.some(isKnown) ? [{label, colour, values}] : [];
}

function powerSeries() {
  return [
    ...seriesOf('node', DOMAIN_NAMES.node, '#1b2733'),
    ...seriesOf('package', DOMAIN_NAMES.package, COLOURS.blue),
    ...seriesOf('dram', DOMAIN_NAMES.dram, COLOURS.red),
    ...seriesOf('gpu', DOMAIN_NAMES.gpu, COLOURS.green),
  ];
}

/** The sockets' own meters, or else the ranks' sum. */
function trafficSeries() {
  const sockets = [
    ...seriesOf('read', 'Reads', COLOURS.blue),
    ...seriesOf('write', 'Writes', COLOURS.red),
    ...seriesOf('traffic', 'Reads and writes', COLOURS.green),
  ];

  return sockets.length ? sockets :
                          seriesOf('rankTraffic', 'All ranks', COLOURS.blue);
}

/**
 * @typedef {readonly [string, import('../kit/units.js').Kind,
 *     import('../kit/time_chart.js').Series[]]} TimeChart
 */

/** @returns {TimeChart[]} the charts that the table of metrics asks for */
function metricCharts() {
  return report.charts.map(
      ({title, kind, lines}) =>
          [title, kind,
           lines.flatMap(
               ({series, label}, i) => seriesOf(series, label, colourOf(i)))]);
}

/** @returns {Band[]} the phases, or without them the steps */
function timeBands() {
  const steps =
      report.tables.steps.rows.filter(row => typeof row.step === 'number')
          .map(
              ({step, start = 0, elapsed = 0}) =>
                  ({from: start, to: start + elapsed, label: `step ${step}`}));
  const bands = report.bands.length || steps.length < 2 ? report.bands : steps;
  const labels = [...new Set(bands.map(band => band.label))];

  return bands.map(
      band => ({...band, colour: colourOf(labels.indexOf(band.label) % 7)}));
}

/**
 * Names the bands if some are too narrow for that.
 * @param {Band[]} bands
 * @param {number} seconds
 */
function bandLegend(bands, seconds) {
  const LEGEND_MAX = 7;
  const colours = new Map(bands.map(band => [band.label, band.colour]));

  return colours.size <= LEGEND_MAX &&
      bands.some(({from, to}) => to - from < seconds / 8) &&
      legend([...colours].map(
          ([label, colour]) => ({label, colour: `${colour}59`})));
}

export function timelineSection() {
  const head = {id: 'time', title: 'Over time'};
  const bands = timeBands();
  const seconds = report.job.elapsed ?? 0;
  const wanted = /** @type {const} */ ([
    ['Power', 'watts', powerSeries()],
    ['Memory bandwidth', 'bytesPerS', trafficSeries()],
    ['CPUs busy', 'number', seriesOf('cpu', 'CPUs busy', COLOURS.blue)],
  ]);
  // CPU use only takes the place of a chart that is missing.
  const shown = [
    ...wanted.filter(([, , series]) => series.length).slice(0, 2),
    ...metricCharts().filter(([, , series]) => series.length),
  ];
  const lead = 'Sums of the meters, which count whatever runs on their node.' +
      (shown.some(([label]) => label === 'CPUs busy') ?
           ' Only the busy CPUs are the job’s own.' :
           '');

  if (!shown.length)
    return absentSection(
        head,
        reasonFor(
            'collector',
            'The job ended before its second sample; a shorter --joulemark-interval takes more.'));
  return section(
      {
        ...head,
        lead: shown.every(([label]) => label === 'CPUs busy') ? undefined : lead
      },
      bandLegend(bands, seconds),
      shown.map(([label, kind,
                  series]) => lineChart({label, kind, seconds, series, bands})),
      remark(
          report.bands.length > 0 &&
              'The phases are those of the lowest rank. ',
          shown.some(
              ([, , series]) =>
                  series.some(one => one.values.some(isEstimate))) &&
              'A dashed line is an estimate. ',
          'A gap was not measured.'));
}
