// Charts over time: lines over a job's seconds, and stacked columns over dates.
import {bottomAxis, leftAxis, nameAxis, numberAxis, scaleOf} from './axis.js';
import {chart, legend, middles, redrawCharts, shorten} from './chart.js';
import {html, svg} from './dom.js';
import {linkButton} from './layout.js';
import {savedFigure} from './save.js';
import {isEstimate, isKnown, largest, numberOf, spell} from './units.js';

/** @typedef {import('./axis.js').Box} Box */
/** @typedef {import('./chart.js').Drawing} Drawing */
/** @typedef {import('./units.js').Figure} Figure */
/** @typedef {import('./units.js').Kind} Kind */
/** @typedef {{label: string, colour: string, values: Figure[]}} Series */
/**
 * @typedef {{from: number, to: number, label: string, colour: string,
 *     open?: () => void}} Band
 */
/** @typedef {{label: string, bands: Band[]}} Lane */
/**
 * @typedef {object} Lines
 * @property {string} label of the vertical axis, without the unit
 * @property {Kind} kind
 * @property {Series[]} series whose values divide the whole time evenly
 */
/**
 * @typedef {object} Columns
 * @property {string} label of the vertical axis, without the unit
 * @property {Kind} kind
 * @property {string} period the title of the horizontal axis
 * @property {string[]} names one for each value of a series
 * @property {Series[]} series
 */

const PLOT_HEIGHT = 130;
const LANE_HEIGHT = 42;
const BAND_HEIGHT = 20;
const ZOOM_MAX = 500;
const TIME_STOP_COUNT = 100;

/** @param {number} width @param {number} height @returns {Box} */
function plotBox(width, height = PLOT_HEIGHT) {
  return {left: 46, right: width - 12, top: 28, bottom: 28 + height};
}

/** The part of a job's time that several charts show. They zoom together. */
export class TimeWindow {
  /** @param {number} seconds of the whole job */
  constructor(seconds) {
    this.seconds = seconds;
    this.from = 0;
    this.to = seconds;
    this.reset = linkButton('Show the whole time', () => this.show(0, seconds));
    this.reset.hidden = true;
    /** The charts belong in here. */
    this.element = html(
        'div', {class: 'stack'},
        html(
            'p', {class: 'remark zoom'},
            'To zoom, drag across a chart, or press + and - in it. ',
            this.reset));
  }

  /** @param {number} from @param {number} to */
  show(from, to) {
    const shortest = this.seconds / ZOOM_MAX;

    this.from = Math.max(Math.min(from, this.seconds - shortest), 0);
    this.to = Math.min(Math.max(to, this.from + shortest), this.seconds);
    this.reset.hidden = this.from === 0 && this.to === this.seconds;
    redrawCharts(this.element);
  }

  /** @param {Box} box @returns what a chart in it needs to follow the time */
  fit(box) {
    const {left, right} = box, {from, to} = this;
    const axis = numberAxis({
      label: 'Time since the start',
      kind: 'seconds',
      low: from,
      high: to,
      ticks: (right - left) / 80,
      exact: true,
    });
    const scale = scaleOf(axis, left, right);
    /** @param {number} pixel */
    const timeAt = pixel =>
        from + (to - from) * (pixel - left) / (right - left);

    return {
      axis: bottomAxis(axis, box),
      /** @param {number} time which is kept within the box */
      x: time => Math.min(Math.max(scale(time), left), right),
      /** @param {number} pixel @returns {number} NaN outside the box */
      timeAt: pixel => left <= pixel && pixel < right ? timeAt(pixel) : NaN,
      xs: middles(left, right, TIME_STOP_COUNT),
      /** @param {number} fromX @param {number} toX */
      zoom: (fromX, toX) => this.show(timeAt(fromX), timeAt(toX)),
    };
  }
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
 * @param {(share: number) => number} x of the whole time
 * @param {(value: number) => number} y
 */
function staircase({colour, values}, x, y) {
  const strokes = {measured: '', estimated: ''};
  /** @type {Figure} */
  let last;

  for (const [i, value] of values.entries()) {
    const left = x(i / values.length), right = x((i + 1) / values.length);
    const from = isKnown(last) ? last : value;
    const isJoined = isKnown(last) && isEstimate(last) === isEstimate(value);

    if (left < right && isKnown(value))
      strokes[isEstimate(value) ? 'estimated' : 'measured'] +=
          (isJoined ? '' : `M${left} ${y(numberOf(from))}`) +
          `V${y(numberOf(value)).toFixed(1)}H${right.toFixed(1)}`;
    last = left < right ? value : undefined;
  }
  return svg(
      'g', {stroke: colour}, svg('path', {class: 'line', d: strokes.measured}),
      svg('path', {class: 'line dashed', d: strokes.estimated}));
}

/**
 * @param {Lines} lines @param {TimeWindow} time @param {number} width
 * @returns {Drawing}
 */
function drawLines({label, kind, series}, time, width) {
  const box = plotBox(width);
  const {axis, x, timeAt, xs, zoom} = time.fit(box);
  const high = largest(series.flatMap(
      ({values}) => values.slice(
          Math.floor(values.length * time.from / time.seconds),
          Math.ceil(values.length * time.to / time.seconds))));
  const level = numberAxis({label, kind, high, ticks: 4});
  const y = scaleOf(level, box.bottom, box.top);
  const stairs =
      series.map(one => staircase(one, share => x(share * time.seconds), y));

  return {
    height: box.bottom + 42,
    shapes: [leftAxis(level, box), axis, ...stairs.reverse()],
    stops: {xs},
    zoom,
    tipAt(pixel) {
      const at = timeAt(pixel);

      if (!isKnown(at)) return undefined;
      return {
        title: spell('seconds', at),
        rows: valuesAt(series, kind, at / time.seconds),
      };
    },
  };
}

/** @param {Lines} lines @param {TimeWindow} time */
export function lineChart(lines, time) {
  const {label, kind, series} = lines;
  const rows = () => series.flatMap(
      one =>
          one.values.map((value, i) => ({
                           series: one.label,
                           elapsed: (i + 1) * time.seconds / one.values.length,
                           value,
                         })));

  return savedFigure(
      () => ({
        columns: [
          ['series', '', 'text'], ['elapsed', '', 'seconds'],
          ['value', '', kind]
        ],
        rows: rows(),
      }),
      chart(`${label} over time`, width => drawLines(lines, time, width)),
      series[0].label !== label && legend(series));
}

/** @param {Band} band @param {number} y @param {(s: number) => number} x */
function bandShape({from, to, label, colour}, y, x) {
  const width = x(to) - x(from);
  const text = [label, label.replace(/.*(\/|::)/, '')].find(
      name => shorten(name, width - 6) === name);

  return width > 0 &&
      svg('g', {class: 'band'},
          svg('rect',
              {x: x(from), y, width, height: BAND_HEIGHT, fill: colour}),
          text && svg('text', {x: x(from) + 4, y: y + 14}, text));
}

/**
 * @param {Lane[]} lanes @param {TimeWindow} time @param {number} width
 * @returns {Drawing}
 */
function drawLanes(lanes, time, width) {
  const box = {...plotBox(width), top: 0, bottom: lanes.length * LANE_HEIGHT};
  const {axis, x, timeAt, xs, zoom} = time.fit(box);
  const shapes = lanes.flatMap(
      ({label, bands}, i) =>
          [svg('text', {class: 'lane', y: i * LANE_HEIGHT + 12},
               shorten(label, width)),
           ...bands.map(band => bandShape(band, i * LANE_HEIGHT + 18, x)),
  ]);

  return {
    height: box.bottom + 42,
    shapes: [...shapes, axis],
    stops: {xs, ys: middles(0, box.bottom, lanes.length)},
    zoom,
    tipAt(pixel, y) {
      const at = timeAt(pixel);
      const band = lanes[Math.floor(y / LANE_HEIGHT)]
                       ?.bands.filter(({from, to}) => from <= at && at < to)
                       .at(-1);

      return band && {
        title: band.label,
        rows: [
          ['From', spell('seconds', band.from)],
          ['For', spell('seconds', band.to - band.from)]
        ],
        open: band.open,
      };
    },
  };
}

/**
 * Intervals of time, in lanes.
 * @param {Lane[]} lanes
 * @param {TimeWindow} time
 * @param {{label: string, colour: string}[]} key the entries of the legend
 */
export function laneChart(lanes, time, key) {
  return savedFigure(
      () => ({
        columns: [
          ['lane', '', 'text'], ['label', '', 'text'], ['from', '', 'seconds'],
          ['to', '', 'seconds']
        ],
        rows: lanes.flatMap(
            lane => lane.bands.map(
                ({label, from, to}) => ({lane: lane.label, label, from, to}))),
      }),
      chart('Steps and phases', width => drawLanes(lanes, time, width)),
      legend(key));
}

/** @param {Series[]} series @param {number} i @returns {number} */
function stackHeight(series, i) {
  return series.reduce((sum, {values}) => sum + (numberOf(values[i]) || 0), 0);
}

/** @param {Columns} columns @param {number} width @returns {Drawing} */
function drawColumns({label, kind, period, names, series}, width) {
  const box = plotBox(width, 170);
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
    stops: {xs: middles(box.left, box.right, names.length)},
    tipAt(pixel) {
      const share = (pixel - box.left) / (box.right - box.left);
      const title = names[Math.floor(share * names.length)];

      return title ? {title, rows: valuesAt(series, kind, share)} : undefined;
    },
  };
}

/** @param {Columns} columns */
export function columnChart(columns) {
  const {period, names, kind, series} = columns;
  const rows = () => series.flatMap(
      ({label, values}) => values.map(
          (value, i) => ({[period]: names[i], series: label, value})));

  return savedFigure(
      () => ({
        columns:
            [[period, '', 'text'], ['series', '', 'text'], ['value', '', kind]],
        rows: rows(),
      }),
      chart(columns.label, width => drawColumns(columns, width)),
      columns.series.length > 1 &&
          legend(columns.series.map(
              one => ({...one, estimated: one.values.some(isEstimate)}))));
}
