// Charts over time: lines over a job's seconds, and stacked columns over dates.
import {bottomAxis, leftAxis, nameAxis, numberAxis, scaleOf} from './axis.js';
import {chart, legend, shorten} from './chart.js';
import {html, svg} from './dom.js';
import {isEstimate, isKnown, largest, numberOf, spell} from './units.js';

/** @typedef {import('./axis.js').Box} Box */
/** @typedef {import('./chart.js').Drawing} Drawing */
/** @typedef {import('./units.js').Figure} Figure */
/** @typedef {import('./units.js').Kind} Kind */
/** @typedef {{label: string, colour: string, values: Figure[]}} Series */
/** @typedef {{from: number, to: number, label: string, colour: string}} Band */
/**
 * @typedef {object} Lines
 * @property {string} label of the vertical axis, without the unit
 * @property {Kind} kind
 * @property {number} seconds each series' values divide these evenly
 * @property {Series[]} series
 * @property {Band[]} bands intervals of time to mark
 */
/**
 * @typedef {object} Columns
 * @property {string} label of the vertical axis, without the unit
 * @property {Kind} kind
 * @property {string} period the title of the horizontal axis
 * @property {string[]} names one for each value of a series
 * @property {Series[]} series
 */

const PLOT_HEIGHT = 170;
const BAND_HEIGHT = 18;

/** @param {number} width @param {number} top @returns {Box} */
function plotBox(width, top) {
  return {left: 46, right: width - 12, top, bottom: top + PLOT_HEIGHT};
}

/** @param {Series[]} series @param {Kind} kind @param {number} share of time */
function valuesAt(series, kind, share) {
  return series.map(
      ({label, values}) => /** @type {[string, string]} */ (
          [label, spell(kind, values[Math.floor(share * values.length)])]));
}

/**
 * Each value is the mean of its interval, so the line is a staircase. It breaks
 * where a value is missing.
 * @param {Series} series
 * @param {Box} box
 * @param {(value: number) => number} y
 */
function staircase({colour, values}, {left, right}, y) {
  const step = (right - left) / values.length;
  /** @param {Figure} value @param {number} i */
  const stair = (value, i) => {
    const from = isKnown(values[i - 1]) ? values[i - 1] : value;
    const isJoined =
        isKnown(values[i - 1]) && isEstimate(from) === isEstimate(value);

    return (isJoined ? '' : `M${left + i * step} ${y(numberOf(from))}`) +
        `V${y(numberOf(value))}h${step}`;
  };
  /** @param {boolean} estimated */
  const path = estimated => svg('path', {
    class: estimated ? 'line dashed' : 'line',
    stroke: colour,
    d: values
           .map(
               (value, i) => isKnown(value) && isEstimate(value) === estimated ?
                   stair(value, i) :
                   '')
           .join(''),
  });

  return svg('g', {}, path(false), path(true));
}

/** @param {Band} band @param {Box} box @param {(s: number) => number} x */
function bandShape({from, to, label, colour}, {top, bottom}, x) {
  const y = top - BAND_HEIGHT - 6;
  const span = {x: x(from), width: x(to) - x(from), fill: colour};
  const text = [label, label.replace(/.*\//, '')].find(
      name => shorten(name, span.width - 6) === name);

  return svg(
      'g', {class: 'band'},
      svg('rect', {...span, y, height: bottom - y, opacity: 0.06}),
      svg('rect', {...span, y, height: BAND_HEIGHT, opacity: 0.35}),
      svg('text', {x: span.x + 4, y: y + 13}, text));
}

/** @param {Lines} lines @param {number} width @returns {Drawing} */
function drawLines({label, kind, seconds, series, bands}, width) {
  const box = plotBox(width, bands.length ? 28 + BAND_HEIGHT : 28);
  const high = largest(series.flatMap(({values}) => values));
  const level = numberAxis({label, kind, high, ticks: 5});
  const time = numberAxis({
    label: 'Time since the start',
    kind: 'seconds',
    high: seconds,
    ticks: width / 80,
    exact: true,
  });
  const x = scaleOf(time, box.left, box.right);
  const y = scaleOf(level, box.bottom, box.top);

  return {
    height: box.bottom + 42,
    shapes: [
      ...bands.map(band => bandShape(band, box, x)),
      leftAxis(level, box),
      bottomAxis(time, box),
      ...series.map(one => staircase(one, box, y)).reverse(),
    ],
    tipAt(pixel) {
      const share = (pixel - box.left) / (box.right - box.left);
      const at = share * seconds;
      const band = bands.find(({from, to}) => from <= at && at < to);

      if (share < 0 || share >= 1) return undefined;
      return {
        title: spell('seconds', at) + (band ? `, ${band.label}` : ''),
        rows: valuesAt(series, kind, share),
      };
    },
  };
}

/** @param {Lines} lines */
export function lineChart(lines) {
  return html(
      'figure', {}, chart(`${lines.label} over time`, w => drawLines(lines, w)),
      lines.series[0].label !== lines.label && legend(lines.series));
}

/** @param {Series[]} series @param {number} i @returns {number} */
function stackHeight(series, i) {
  return series.reduce((sum, {values}) => sum + (numberOf(values[i]) || 0), 0);
}

/** @param {Columns} columns @param {number} width @returns {Drawing} */
function drawColumns({label, kind, period, names, series}, width) {
  const box = plotBox(width, 28);
  const high = largest(names.map((_, i) => stackHeight(series, i)));
  const level = numberAxis({label, kind, high, ticks: 5});
  const y = scaleOf(level, box.bottom, box.top);
  const step = (box.right - box.left) / names.length;
  const thickness = Math.min(0.8 * step, 56);
  const blocks =
      series.flatMap(({colour, values}, layer) => values.flatMap((value, i) => {
        const block = {
          x: box.left + (i + 0.5) * step - thickness / 2,
          y: y(stackHeight(series.slice(0, layer + 1), i)),
          width: thickness,
          height: y(0) - y(numberOf(value)),
        };

        return [
          block.height > 0 && svg('rect', {...block, fill: colour}),
          isEstimate(value) && svg('rect', {...block, fill: 'url(#hatch)'}),
        ];
      }));

  return {
    height: box.bottom + 42,
    shapes: [
      leftAxis(level, box), ...blocks,
      bottomAxis(nameAxis(period, names, box.right - box.left), box)
    ],
    tipAt(pixel) {
      const share = (pixel - box.left) / (box.right - box.left);
      const title = names[Math.floor(share * names.length)];

      return title ? {title, rows: valuesAt(series, kind, share)} : undefined;
    },
  };
}

/** @param {Columns} columns */
export function columnChart(columns) {
  return html(
      'figure', {}, chart(columns.label, width => drawColumns(columns, width)),
      columns.series.length > 1 &&
          legend(columns.series.map(
              one => ({...one, estimated: one.values.some(isEstimate)}))));
}
