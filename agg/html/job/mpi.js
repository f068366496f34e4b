// MPI: the calls that took the time, message sizes, and who talks to whom.
import {bottomAxis, scaleOf} from '../kit/axis.js';
import {barList} from '../kit/bars.js';
import {chart, COLOURS, legend} from '../kit/chart.js';
import {html, svg} from '../kit/dom.js';
import {absentSection, chooser, columns, panel, remark, section} from '../kit/layout.js';
import {counted, derived, largest, numberOf, spell} from '../kit/units.js';

import {groupChooser, rankRange, reasonFor, report} from './data.js';
import {rampColour, rampLegend, rankAxis, RISING_RAMP} from './grid.js';


/** @typedef {import('../kit/axis.js').Axis} Axis */
/** @typedef {import('../kit/axis.js').Box} Box */
/** @typedef {import('../kit/chart.js').Drawing} Drawing */
/** @typedef {import('./data.js').Group} Group */
/** @typedef {{label: string, field: 2|3, kind: 'bytes'|'integer'}} Volume */

const CALLS_MAX = 8;
const MATRIX_SIDE_MAX = 340;
/** @type {Volume[]} */
const VOLUMES = [
  {label: 'Bytes', field: 3, kind: 'bytes'},
  {label: 'Messages', field: 2, kind: 'integer'},
];

function callPanel() {
  const calls = report.tables.calls.rows.filter(row => numberOf(row.time) > 0)
                    .sort((a, b) => numberOf(b.time) - numberOf(a.time))
                    .slice(0, CALLS_MAX);
  const all = (report.job.compute ?? NaN) + (report.job.mpi ?? NaN);
  const bars =
      calls.map(({call, time, wait}) => ({
                  label: `${call}`,
                  value: derived(numberOf(time) / all, time),
                  parts: [
                    {
                      label: `${call}`,
                      value: derived(
                          (numberOf(time) - (numberOf(wait) || 0)) / all, time),
                      colour: COLOURS.orange
                    },
                    {
                      label: 'Waiting',
                      value: derived(numberOf(wait) / all, wait),
                      colour: COLOURS.red
                    },
                  ],
                }));

  return panel(
      'Calls, by share of the ranks’ time', barList('share', bars, 1),
      calls.some(call => numberOf(call.wait) > 0) && legend([{
        label: 'Waiting for the last rank to arrive',
        colour: COLOURS.red,
        estimated: true
      }]));
}

function sizePanel() {
  /** @param {number} bytes a power of two, which needs no decimals */
  const round = bytes => spell('bytes', bytes).replace(/\.0+/, '');
  const bars =
      report.messageSizes.map(({bytes, count}) => ({
                                label: bytes ? `from ${round(bytes)}` : 'empty',
                                value: count,
                              }));

  return bars.length > 0 &&
      panel('Messages, by size', barList('integer', bars));
}

/** @param {Axis} axis @param {Box} box the first rank is at its top */
function senderAxis(axis, {left, top, bottom}) {
  const y = scaleOf(axis, top, bottom);

  return svg(
      'g', {class: 'axis', 'text-anchor': 'end'},
      svg('text', {class: 'title', y: 12, 'text-anchor': 'start'}, axis.title),
      axis.ticks.map(
          ({at, text}) => svg('text', {x: left - 6, y: y(at) + 4}, text)));
}

/**
 * @param {Group} group
 * @param {(cell: Group['peers']['cells'][0]) => number} placeOnRamp
 * @param {number} width
 * @returns {Drawing}
 */
function drawMatrix({size, peers: {binWidth, cells}}, placeOnRamp, width) {
  const bins = Math.ceil(size / binWidth);
  const left = 8 * spell('integer', size).length + 12, top = 24;
  const side = Math.min(width - left - 24, MATRIX_SIDE_MAX, 48 * bins);
  const box = {left, right: left + side, top, bottom: top + side};
  const step = side / bins;
  const squares =
      cells.map(cell => svg('rect', {
                  x: left + cell[1] * step,
                  y: top + cell[0] * step,
                  width: step,
                  height: step,
                  fill: rampColour(RISING_RAMP, placeOnRamp(cell)).fill,
                }));

  return {
    height: box.bottom + 42,
    shapes: [
      svg('g', {class: 'cells'}, squares,
          svg('rect',
              {class: 'frame', x: left, y: top, width: side, height: side})),
      senderAxis(rankAxis('Sender', size, binWidth, side), box),
      bottomAxis(rankAxis('Receiver', size, binWidth, side), box),
    ],
    tipAt(x, y) {
      const from = Math.floor((y - top) / step),
            to = Math.floor((x - left) / step);
      const cell = cells.find(one => one[0] === from && one[1] === to);

      return cell && {
        title: `From ${rankRange(from, binWidth, size)} to ${
            rankRange(to, binWidth, size)}`,
        rows: VOLUMES.map(
            ({label, field, kind}) => [label, spell(kind, cell[field])]),
      };
    },
  };
}

/** @param {Group} group @param {Volume} volume */
function matrix(group, {label, field, kind}) {
  const high = largest(group.peers.cells.map(cell => cell[field]));

  return [
    chart(
        `${label} between ranks`,
        width =>
            drawMatrix(group, cell => numberOf(cell[field]) / high, width)),
    rampLegend(RISING_RAMP, '0', spell(kind, high)),
  ];
}

/** @param {Group} group */
function groupMatrix(group) {
  const {binWidth, cells, unlisted} = group.peers;
  const known =
      VOLUMES.filter(({field}) => cells.every(cell => cell[field] !== null));

  return [
    chooser('Count', known, volume => matrix(group, volume)),
    remark(
        'Point-to-point messages; in white, none was seen.  ',
        binWidth > 1 && `A row or column holds ${counted(binWidth, 'rank')}. `,
        unlisted > 0 &&
            `The receivers of ${counted(unlisted, 'message')} are not known.`),
  ];
}

export function mpiSection() {
  const head = {id: 'mpi', title: 'MPI'};
  const groups = report.groups.filter(group => group.peers.cells.length > 0);

  if (report.tables.calls.count === 0)
    return absentSection(
        head,
        reasonFor(
            'mpi',
            'No MPI call was seen. Calls are seen in dynamically linked programs, under --joulemark=on.'));
  return section(
      head,
      columns(
          html('div', {class: 'stack'}, callPanel(), sizePanel()),
          groups.length > 0 &&
              panel('Who talks to whom', groupChooser(groups, groupMatrix))));
}
