// MPI: the calls that took the time, message sizes, and who talks to whom.
import {bottomAxis, scaleOf} from '../kit/axis.js';
import {barList} from '../kit/bars.js';
import {chart, COLOURS, legend, middles} from '../kit/chart.js';
import {html, svg} from '../kit/dom.js';
import {chooser, columns, panel, remark, section} from '../kit/layout.js';
import {savedFigure} from '../kit/save.js';
import {counted, derived, largest, numberOf, spell} from '../kit/units.js';

import {sitePanel} from './code.js';
import {binRanks, groupChooser, leadingRows, rankRange, report} from './data.js';
import {rampLegend, rankAxis, shade} from './grid.js';
import {rankRows, rowsWith} from './tables.js';

/** @typedef {import('../kit/axis.js').Axis} Axis */
/** @typedef {import('../kit/axis.js').Box} Box */
/** @typedef {import('../kit/chart.js').Drawing} Drawing */
/** @typedef {import('./data.js').Group} Group */
/** @typedef {{label: string, field: 2|3, kind: 'bytes'|'integer'}} Volume */

const CALLS_MAX = 8;
const MATRIX_SIDE_MAX = 340;
// The fewest messages must still look different from none.
const FAINTEST_SHADE = 0.12;
/** @type {Volume[]} */
const VOLUMES = [
  {label: 'Bytes', field: 3, kind: 'bytes'},
  {label: 'Messages', field: 2, kind: 'integer'},
];

function callPanel() {
  const calls = leadingRows(report.tables.calls.rows, 'time', CALLS_MAX);
  const all = (report.job.compute ?? NaN) + (report.job.mpi ?? NaN);
  const bars =
      calls.map(({call, time, wait}) => ({
                  label: `${call}`,
                  value: derived(numberOf(time) / all, time),
                  open: rowsWith('calls', 'call', call),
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
      'Calls, by share of the ranks’ time',
      barList(
          'share', bars, 1,
          calls.some(call => numberOf(call.wait) > 0) && legend([{
            label: 'Waiting for the last rank to arrive',
            colour: COLOURS.red,
            estimated: true
          }])));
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
function drawMatrix(group, placeOnRamp, width) {
  const {size, peers: {binWidth, cells}} = group;
  const bins = Math.ceil(size / binWidth);
  const left = 8 * spell('integer', size).length + 12, top = 24;
  const side = Math.min(width - left - 24, MATRIX_SIDE_MAX, 48 * bins);
  const box = {left, right: left + side, top, bottom: top + side};
  const step = side / bins;
  const squares = cells.map(
      cell => svg('rect', {
        x: left + cell[1] * step,
        y: top + cell[0] * step,
        width: step,
        height: step,
        ...shade(FAINTEST_SHADE + (1 - FAINTEST_SHADE) * placeOnRamp(cell)),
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
    stops: {
      xs: middles(left, box.right, bins),
      ys: middles(top, box.bottom, bins)
    },
    tipAt(x, y) {
      const from = Math.floor((y - top) / step),
            to = Math.floor((x - left) / step);
      const cell = cells.find(one => one[0] === from && one[1] === to);

      return cell && {
        title: `From ${rankRange(from, binWidth, size)} to ${
            rankRange(to, binWidth, size)}`,
        rows: VOLUMES.map(
            ({label, field, kind}) => [label, spell(kind, cell[field])]),
        open: rankRows(group, ...binRanks(from, binWidth, size)),
      };
    },
  };
}

/** @param {Group} group @param {Volume} volume */
function matrix(group, {label, field, kind}) {
  const high = largest(group.peers.cells.map(cell => cell[field]));
  const {binWidth, cells} = group.peers;

  return savedFigure(
      () => ({
        columns: [
          ['firstSender', '', 'text'], ['firstReceiver', '', 'text'],
          ['messages', '', 'integer'], ['bytes', '', 'bytes']
        ],
        rows: cells.map(([from, to, messages, bytes]) => ({
                          firstSender: from * binWidth,
                          firstReceiver: to * binWidth,
                          messages,
                          bytes
                        })),
      }),
      chart(
          `${label} between ranks`,
          width => drawMatrix(
              group, cell => numberOf(cell[field]) / high || 0, width)),
      rampLegend([FAINTEST_SHADE, '0'], [1, spell(kind, high)]));
}

/** @param {Group} group */
function groupMatrix(group) {
  const {binWidth, cells, unlisted} = group.peers;
  const known =
      VOLUMES.filter(({field}) => cells.every(cell => cell[field] !== null));

  return [
    chooser('Count', known, volume => matrix(group, volume)),
    remark(
        'Point-to-point messages; where it is blank, none was seen. ',
        binWidth > 1 && `A row or column holds ${counted(binWidth, 'rank')}. `,
        unlisted > 0 &&
            `The receivers of ${counted(unlisted, 'message')} are not known.`),
  ];
}

export function mpiSection() {
  const head = {id: 'mpi', title: 'MPI'};
  const groups = report.groups.filter(group => group.peers.cells.length > 0);

  return report.tables.calls.count > 0 &&
      section(
             head,
             columns(
                 html(
                     'div', {class: 'stack'}, callPanel(), sitePanel(),
                     sizePanel()),
                 groups.length > 0 &&
                     panel(
                         'Who talks to whom',
                         groupChooser(groups, groupMatrix))));
}
