// What the heat maps and the matrix of peers share: shades and rank axes.
import {nameAxis, numberAxis} from '../kit/axis.js';
import {html} from '../kit/dom.js';

// Everybody can tell blue from orange. A shade is one of them laid more or less
// thinly on the background, so it suits a light page and a dark one.
const SHADE_BLUE = '#2f97dc';
const SHADE_ORANGE = '#ee8a12';
const RAMP_STEPS = 10;

/** @param {number} strength from -1, fully blue, to 1, fully orange */
export function shade(strength) {
  return {
    fill: strength > 0 ? SHADE_ORANGE : SHADE_BLUE,
    'fill-opacity': Number(Math.min(Math.abs(strength) || 0, 1).toFixed(2)),
  };
}

/**
 * @param {[number, string]} low a strength and its meaning
 * @param {[number, string]} high
 */
export function rampLegend([from, lowText], [to, highText]) {
  const swatches = Array.from({length: RAMP_STEPS + 1}, (_, i) => {
    const {fill, 'fill-opacity': opacity} =
        shade(from + (to - from) * i / RAMP_STEPS);

    return html('i', {style: `background-color: ${fill}; opacity: ${opacity}`});
  });

  return html(
      'ul', {class: 'legend'},
      html(
          'li', {}, lowText, html('span', {class: 'ramp'}, swatches),
          highText));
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
