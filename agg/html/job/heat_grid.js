// Strips of shaded cells over one axis, each with its name and its mean.
import {bottomAxis} from '../kit/axis.js';
import {middles, shorten, textWidth} from '../kit/chart.js';
import {svg} from '../kit/dom.js';
import {largest} from '../kit/units.js';

import {shade} from './grid.js';

/** @typedef {{strength: number, text: string}} HeatCell */
/**
 * @typedef {{name: string, mean: string, cells: (HeatCell|null)[]}} HeatStrip
 */
/**
 * @typedef {object} HeatGrid
 * @property {HeatStrip[]} strips all with as many cells
 * @property {string} meanTitle
 * @property {(pixels: number) => import('../kit/axis.js').Axis} axis
 * @property {(strip: number, cell: number) => import('../kit/chart.js').Tip}
 * tip
 */

const CELL_HEIGHT = 22;
const NAME_HEIGHT = 18;
const MEAN_WIDTH = 76;
const LABELLED_CELL_WIDTH = 72;
// Of the chart's width. A name that needs more goes above its strip.
const NAME_SHARE_MAX = 0.36;
const STRONG_SHADE = 0.65;

/**
 * @param {HeatStrip} strip
 * @param {number} left @param {number} right @param {number} y
 */
function cellShapes({cells}, left, right, y) {
  const step = (right - left) / cells.length;
  // One strong cell must show, even where it is less than a pixel wide.
  const size = {y, width: step > 12 ? step - 1 : step, height: CELL_HEIGHT};

  return cells.flatMap((cell, i) => {
    const x = left + i * step;

    if (!cell)
      return [svg('rect', {...size, x, class: 'void', fill: 'url(#void)'})];
    const isStrong = Math.abs(cell.strength) > STRONG_SHADE;
    const width = isStrong ? Math.max(size.width, 2) : size.width;
    const paint = shade(cell.strength);

    return [
      paint['fill-opacity'] > 0 && svg('rect', {...size, x, width, ...paint}),
      step >= LABELLED_CELL_WIDTH &&
          svg('text',
              {x: x + step / 2, y: y + 15, class: isStrong && 'on-colour'},
              cell.text),
    ];
  });
}

/**
 * @param {HeatGrid} grid @param {number} width
 * @returns {import('../kit/chart.js').Drawing}
 */
export function drawHeatGrid({strips, meanTitle, axis, tip}, width) {
  const nameWidth = largest(strips.map(({name}) => textWidth(name))) + 12;
  const isStacked = nameWidth > NAME_SHARE_MAX * width;
  const left = isStacked ? 0 : nameWidth, right = width - MEAN_WIDTH, top = 20;
  const pitch = CELL_HEIGHT + 2 + (isStacked ? NAME_HEIGHT : 0);
  const bottom = top + strips.length * pitch, count = strips[0].cells.length;
  const shapes = strips.flatMap((strip, i) => {
    const y = top + i * pitch + (isStacked ? NAME_HEIGHT : 0);

    return [
      svg('text', {class: 'strip', y: isStacked ? y - 4 : y + 15},
          shorten(strip.name, width)),
      svg('g', {class: 'cells', 'text-anchor': 'middle'}, svg('rect', {
            class: 'ground',
            x: left,
            y,
            width: right - left,
            height: CELL_HEIGHT
          }),
          cellShapes(strip, left, right, y)),
      svg('text', {x: right + 8, y: y + 15}, strip.mean),
    ];
  });

  return {
    height: bottom + 42,
    shapes: [
      svg('text', {class: 'lane', x: right + 8, y: 12}, meanTitle), ...shapes,
      bottomAxis(axis(right - left), {left, right, top, bottom})
    ],
    stops: {
      xs: middles(left, right, count),
      ys: middles(top, bottom, strips.length)
    },
    tipAt(x, y) {
      const strip = Math.floor((y - top) / pitch);
      const cell = Math.floor(count * (x - left) / (right - left));

      return strips[strip] && cell >= 0 && cell < count ? tip(strip, cell) :
                                                          undefined;
    },
  };
}
