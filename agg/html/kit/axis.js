// Axes with round ticks, whose title names the unit.
import {svg} from './dom.js';
import {unitFor} from './units.js';

/** @typedef {import('./units.js').Kind} Kind */
/**
 * @typedef {object} Axis
 * @property {number} low
 * @property {number} high
 * @property {string} title
 * @property {{at: number, text: string}[]} ticks
 */
/** @typedef {{left: number, right: number, top: number, bottom: number}} Box */

/** @param {Kind} kind @param {number} high */
function axisUnit(kind, high) {
  const long = [
    {size: 86400, name: 'days'}, {size: 3600, name: 'h'},
    {size: 60, name: 'min'}
  ];

  return (kind === 'seconds' && long.find(unit => high >= 4 * unit.size)) ||
      unitFor(kind, high);
}

/**
 * An axis from `low` to a round number, or with `exact` to `high` itself.
 * @param {{label: string, kind: Kind, low?: number, high: number,
 *     ticks: number, exact?: boolean}} wanted
 * @returns {Axis}
 */
export function numberAxis({label, kind, low = 0, high, ticks, exact}) {
  const unit = axisUnit(kind, high || 1);
  const from = low / unit.size, to = (high || 1) / unit.size;
  const rough = Math.max((to - from) / ticks, kind === 'integer' ? 1 : 0);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find(n => n * power >= rough) ?? 10);
  const first = Math.ceil(from / step);
  const last = exact ? Math.floor(to / step) : Math.ceil(to / step);
  /** @param {number} at in the axis's unit */
  const tick = at => ({
    at: at * unit.size,
    text: at.toLocaleString('en-US', {maximumSignificantDigits: 6}),
  });

  return {
    low,
    high: (exact ? to : last * step) * unit.size,
    title: unit.name ? `${label} (${unit.name})` : label,
    ticks: Array.from(
        {length: last - first + 1}, (_, i) => tick((first + i) * step)),
  };
}

/**
 * An axis on which name i spans i to i + 1. Names that do not fit get no tick.
 * @param {string} title
 * @param {string[]} names
 * @param {number} width in pixels
 * @returns {Axis}
 */
export function nameAxis(title, names, width) {
  const longest = names.reduce((most, name) => Math.max(most, name.length), 0);
  const every = Math.ceil(names.length * (8 * longest + 20) / width);

  return {
    low: 0,
    high: names.length,
    title,
    ticks: names.map((text, i) => ({at: i + 0.5, text}))
               .filter((_, i) => i % every === 0),
  };
}

/**
 * @param {Axis} axis
 * @param {number} from the pixel of its low end
 * @param {number} to
 * @returns {(value: number) => number}
 */
export function scaleOf({low, high}, from, to) {
  return value => from + (to - from) * (value - low) / (high - low);
}

/** @param {Axis} axis @param {Box} box which needs 40 pixels beneath it */
export function bottomAxis(axis, {left, right, bottom}) {
  const x = scaleOf(axis, left, right);

  return svg(
      'g', {class: 'axis', 'text-anchor': 'middle'},
      svg('path', {d: `M${left} ${bottom}H${right}`}),
      axis.ticks.flatMap(
          ({at, text}) =>
              [svg('path', {d: `M${x(at)} ${bottom}v4`}),
               svg('text', {x: x(at), y: bottom + 17}, text)]),
      svg('text', {class: 'title', x: (left + right) / 2, y: bottom + 35},
          axis.title));
}

/** @param {Axis} axis @param {Box} box its title is at the chart's top left */
export function leftAxis(axis, {left, right, top, bottom}) {
  const y = scaleOf(axis, bottom, top);

  return svg(
      'g', {class: 'axis', 'text-anchor': 'end'},
      axis.ticks.flatMap(
          ({at, text}) =>
              [svg('path', {class: 'grid', d: `M${left} ${y(at)}H${right}`}),
               svg('text', {x: left - 8, y: y(at) + 4}, text)]),
      svg('text', {class: 'title', y: 12, 'text-anchor': 'start'}, axis.title));
}
