// Horizontal bars, each with its name before it and its figure after it.
import {COLOURS, legend} from './chart.js';
import {html} from './dom.js';
import {figure, isEstimate, largest, numberOf, spell} from './units.js';

/** @typedef {import('./units.js').Figure} Figure */
/** @typedef {import('./units.js').Kind} Kind */
/** @typedef {{label: string, value: Figure, colour?: string}} Part */
/** @typedef {Part & {detail?: string, parts?: Part[]}} Bar `parts` divide it */

/** @param {Kind} kind @param {Part} part @param {number} high */
function barPiece(kind, {label, value, colour = COLOURS.blue}, high) {
  const percent = Math.min(100 * numberOf(value) / high, 100);

  return percent > 0 && html('i', {
           class: isEstimate(value) && 'hatched',
           style: `width: ${percent}%; background-color: ${colour}`,
           title: `${label}: ${spell(kind, value)}`,
         });
}

/**
 * @param {Kind} kind
 * @param {Bar[]} bars
 * @param {number} high the value that fills the width
 */
export function barList(
    kind, bars, high = largest(bars.map(bar => bar.value))) {
  return html(
      'div', {class: 'bars'},
      bars.flatMap(
          bar =>
              [html('span', {class: 'name', title: bar.label}, bar.label),
               html(
                   'span', {class: 'track'},
                   (bar.parts ?? [bar])
                       .map(part => barPiece(kind, part, high))),
               html('span', {class: 'amount'}, figure(kind, bar.value)),
               html('span', {class: 'detail'}, bar.detail),
  ]));
}

/**
 * A whole and its parts, as one bar with a legend.
 * @param {Kind} kind
 * @param {Required<Part>[]} parts
 */
export function splitBar(kind, parts) {
  const shown = parts.filter(part => numberOf(part.value) > 0);
  const whole = shown.reduce((sum, part) => sum + numberOf(part.value), 0);

  return html(
      'div', {class: 'split'},
      html(
          'span', {class: 'track'},
          shown.map(part => barPiece(kind, part, whole))),
      legend(shown.map(({label, value, colour}) => ({
                         label: `${label} ${spell(kind, value)}`,
                         colour,
                         estimated: isEstimate(value),
                       }))));
}
