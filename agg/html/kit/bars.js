// Horizontal bars, each with its name before it and its figure after it.
import {COLOURS, legend} from './chart.js';
import {html} from './dom.js';
import {linkButton} from './layout.js';
import {savedFigure} from './save.js';
import {figure, isEstimate, largest, numberOf, spell} from './units.js';

/** @typedef {import('./units.js').Figure} Figure */
/** @typedef {import('./units.js').Kind} Kind */
/** @typedef {{label: string, value: Figure, colour?: string}} Part */
/**
 * `parts` divide a bar, and `open` leads to the rows behind it.
 * @typedef {Part & {detail?: string, parts?: Part[], open?: () => void}} Bar
 */

/** @param {Kind} kind @param {Part} part @param {number} high */
function barPiece(kind, {label, value, colour = COLOURS.blue}, high) {
  const percent = Math.min(100 * numberOf(value) / high, 100);

  return percent > 0 && html('i', {
           class: isEstimate(value) && 'hatched',
           style: `width: ${percent}%; background-color: ${colour}`,
           title: `${label}: ${spell(kind, value)}`,
         });
}

/** @param {Kind} kind @param {Bar} bar @param {number} high */
function barLine(kind, bar, high) {
  const {label, value, detail, parts = [bar], open} = bar;
  const track = html(
      'span', {class: open ? 'track leads' : 'track'},
      parts.map(part => barPiece(kind, part, high)));

  track.onclick = open ?? null;
  return [
    html('span', {class: 'name'}, open ? linkButton(label, open) : label),
    track,
    html('span', {class: 'amount'}, figure(kind, value)),
    html('span', {class: 'detail'}, detail),
  ];
}

/**
 * @param {Kind} kind @param {Part[]}
 *     parts @returns {import('./save.js').Sheet}
 */
function barSheet(kind, parts) {
  return {
    columns: [['label', '', 'text'], ['value', '', kind]],
    rows: parts.map(({label, value}) => ({label, value})),
  };
}

/**
 * @param {Kind} kind
 * @param {Bar[]} bars
 * @param {number} high the value that fills the width
 * @param {...import('./dom.js').Child} captions such as a legend
 */
export function barList(
    kind, bars, high = largest(bars.map(bar => bar.value)), ...captions) {
  return savedFigure(
      () => barSheet(kind, bars),
      html(
          'div', {class: 'bars'},
          bars.flatMap(bar => barLine(kind, bar, high))),
      captions);
}

/**
 * A whole and its parts, as one bar with a legend.
 * @param {Kind} kind
 * @param {Required<Part>[]} parts
 */
export function splitBar(kind, parts) {
  const shown = parts.filter(part => numberOf(part.value) > 0);
  const whole = shown.reduce((sum, part) => sum + numberOf(part.value), 0);

  return savedFigure(
      () => barSheet(kind, shown),
      html(
          'span', {class: 'track split'},
          shown.map(part => barPiece(kind, part, whole))),
      legend(shown.map(({label, value, colour}) => ({
                         label: `${label} ${spell(kind, value)}`,
                         colour,
                         estimated: isEstimate(value),
                       }))));
}
