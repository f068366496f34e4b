// What the heat map and the matrix of peers share: colour ramps and rank axes.
import {nameAxis, numberAxis} from '../kit/axis.js';
import {html} from '../kit/dom.js';

/**
 * @typedef {[number, number, number][]} Ramp red, green and blue, low to high
 */

// These differ in lightness, or in blue against orange, which all can see.
/** @type {Ramp} */
export const RISING_RAMP =
    [[234, 243, 250], [86, 180, 233], [0, 114, 178], [4, 44, 84]];
/** @type {Ramp} */
export const TWO_WAY_RAMP = [
  [0, 92, 160], [120, 188, 232], [238, 240, 242], [242, 184, 96], [190, 74, 0]
];

/** @param {Ramp} ramp @param {number} place from 0 to 1 */
export function rampColour(ramp, place) {
  const at = Math.min(Math.max(place || 0, 0), 1) * (ramp.length - 1);
  const low = ramp[Math.floor(at)], high = ramp[Math.ceil(at)];
  const [red, green, blue] =
      low.map((level, i) => Math.round(level + (high[i] - level) * (at % 1)));

  return {
    fill: `rgb(${red},${green},${blue})`,
    isDark: 0.3 * red + 0.59 * green + 0.11 * blue < 140,
  };
}

/** @param {Ramp} ramp @param {string} low @param {string} high */
export function rampLegend(ramp, low, high) {
  const stops = ramp.map(levels => `rgb(${levels})`);
  const style = `background: linear-gradient(to right, ${stops})`;

  return html(
      'ul', {class: 'legend'},
      html('li', {}, low, html('i', {class: 'ramp', style}), high));
}

/**
 * An axis over whole bins of ranks.
 * @param {string} label
 * @param {number} size how many ranks
 * @param {number} binWidth
 * @param {number} pixels
 */
export function rankAxis(label, size, binWidth, pixels) {
  const high = Math.ceil(size / binWidth) * binWidth;

  if (binWidth === 1 && size <= pixels / 30)
    return nameAxis(
        label, Array.from({length: size}, (_, i) => `${i}`), pixels);
  const axis = numberAxis(
      {label, kind: 'integer', high, ticks: pixels / 70, exact: true});

  return {
    ...axis,
    ticks: axis.ticks.filter(({at}) => at < size)
               .map(({at, text}) => ({at: at + 0.5, text})),
  };
}
