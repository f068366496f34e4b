// Ranks by memory bandwidth, grouped by node and socket.
import {bottomAxis, leftAxis, numberAxis, scaleOf} from '../kit/axis.js';
import {barList} from '../kit/bars.js';
import {chart, COLOURS, legend, middles, shorten} from '../kit/chart.js';
import {html, svg} from '../kit/dom.js';
import {columns, panel, remark, section} from '../kit/layout.js';
import {savedFigure} from '../kit/save.js';
import {derived, isEstimate, isKnown, largest, numberOf, spell} from '../kit/units.js';

import {groupChooser, report} from './data.js';
import {rowsWhere} from './tables.js';

/** @typedef {import('../kit/chart.js').Drawing} Drawing */
/** @typedef {import('./data.js').Bandwidth} Bandwidth */
/** @typedef {import('./data.js').RankBin} RankBin */
/** @typedef {import('./data.js').Group} Group */

const LISTED_RANKS_MAX = 32;
/** @type {import('../kit/table.js').Column[]} */
const BIN_COLUMNS = [
  ['node', '', 'text'], ['lastNode', '', 'text'], ['mean', '', 'bytesPerS'],
  ['lowRank', '', 'text'], ['low', '', 'bytesPerS'], ['highRank', '', 'text'],
  ['high', '', 'bytesPerS']
];

/** @param {RankBin} bin */
function placeOf({node, lastNode, socket}) {
  if (node !== lastNode) return `${node} to ${lastNode}`;
  return socket === undefined ? node : `${node}, socket ${socket}`;
}

/** @param {RankBin} bin @returns {() => void} to its lowest and highest rank */
function binRows({lowRank, highRank, group}) {
  const ranks = [...new Set([lowRank, highRank])];

  return rowsWhere(
      'ranks', `rank ${ranks.join(' and ')}`,
      row => row.group === group && ranks.includes(Number(row.rank)));
}

/**
 * @param {Bandwidth} bandwidth
 * @param {RankBin[]} ranks
 * @param {(rank: RankBin) => string} name
 */
function rankBars({median, columns: all}, ranks, name) {
  const bars = ranks.map(rank => {
    const change = numberOf(rank.mean) / numberOf(median) - 1;
    const detail = isKnown(change) ? spell('change', change) : '';

    return {label: name(rank), value: rank.mean, detail, open: binRows(rank)};
  });

  return barList('bytesPerS', bars, largest(all.map(bin => bin.high)));
}

/** @param {Bandwidth} bandwidth @param {string} member */
function socketPanels(bandwidth, member) {
  return columns(...[...new Set(bandwidth.columns.map(placeOf))].map(place => {
    const ranks = bandwidth.columns.filter(rank => placeOf(rank) === place);
    const known = ranks.map(rank => rank.mean).filter(isKnown);
    const sum =
        known.map(numberOf).reduce((a, b) => a + b, known.length ? 0 : NaN);
    const {socket, peak} = ranks[0];
    const ofPeak = peak && socket !== undefined && known.length ?
        `, ${spell('share', sum / peak)} of its peak` :
        '';

    return panel(
        `${place}: ${spell('bytesPerS', derived(sum, ...known))}${ofPeak}`,
        rankBars(bandwidth, ranks, rank => `${member} ${rank.lowRank}`));
  }));
}

/**
 * @param {RankBin[]} bins @param {number} pixels a tick at the start of nodes
 */
function nodeAxis(bins, pixels) {
  const ticks = [];
  let free = 0;

  for (const [i, {node}] of bins.entries()) {
    const text = shorten(node, 120);

    if (node !== bins[i - 1]?.node && i >= free && i < 0.97 * bins.length) {
      ticks.push({at: i, text});
      free = i + (7 * text.length + 40) * bins.length / pixels;
    }
  }
  return {low: 0, high: bins.length, title: 'Ranks, by node and socket', ticks};
}

/** @param {Bandwidth} bandwidth @param {RankBin} bin */
function binTip({binWidth}, bin) {
  /** @type {[string, import('../kit/units.js').Figure][]} */
  const rows = binWidth === 1 ? [[`Rank ${bin.lowRank}`, bin.mean]] : [
    [`Highest: rank ${bin.highRank}`, bin.high], ['Mean', bin.mean],
    [`Lowest: rank ${bin.lowRank}`, bin.low]
  ];

  return {
    title: placeOf(bin),
    open: binRows(bin),
    rows: rows.map(
        ([name, value]) => /** @type {[string, string]} */ (
            [name, spell('bytesPerS', value)])),
  };
}

/** @param {Bandwidth} bandwidth @param {RankBin} bin */
function socketColour({columns: all}, {socket = 0}) {
  const spansNodes =
      all.some(bin => bin.node !== bin.lastNode) || all[0].node !== all[1].node;

  return spansNodes || socket % 2 === 0 ? COLOURS.sky : COLOURS.orange;
}

/** @param {Bandwidth} bandwidth @param {number} width @returns {Drawing} */
function drawRankColumns(bandwidth, width) {
  const bins = bandwidth.columns;
  const box = {left: 46, right: width - 12, top: 28, bottom: 198};
  const high = largest(bins.map(bin => bin.high));
  const level = numberAxis(
      {label: 'Bandwidth of a rank', kind: 'bytesPerS', high, ticks: 5});
  const y = scaleOf(level, box.bottom, box.top);
  const step = (box.right - box.left) / bins.length;
  const shapes = bins.flatMap((bin, i) => {
    const x = box.left + i * step, top = y(numberOf(bin.high));
    const base = y(bandwidth.binWidth > 1 ? numberOf(bin.low) : 0);
    const bar = {
      class: 'cells',
      x,
      y: top,
      width: step > 5 ? step - 1 : step,
      height: base - top
    };
    const mean = `M${x} ${y(numberOf(bin.mean))}h${bar.width}`;

    if (!isKnown(bin.mean)) return [];
    return [
      svg('rect', {...bar, fill: socketColour(bandwidth, bin)}),
      isEstimate(bin.mean) && svg('rect', {...bar, fill: 'url(#hatch)'}),
      svg('path', {class: 'mean', d: mean}),
    ];
  });

  return {
    height: box.bottom + 42,
    shapes: [
      leftAxis(level, box), ...shapes, bottomAxis(nodeAxis(bins, width), box)
    ],
    stops: {xs: middles(box.left, box.right, bins.length)},
    tipAt(x) {
      const bin = bins[Math.floor((x - box.left) / step)];

      return bin && binTip(bandwidth, bin);
    },
  };
}

/** @param {Bandwidth} bandwidth @param {string} member */
function manyRanks(bandwidth, member) {
  const {binWidth, columns: bins, lowest, highest} = bandwidth;
  /** @param {RankBin} rank */
  const name = rank => `${member} ${rank.lowRank} on ${rank.node}`;
  const bySocket =
      bins.some(bin => socketColour(bandwidth, bin) !== COLOURS.sky);

  return html(
      'div', {class: 'stack'},
      savedFigure(
          () => ({columns: BIN_COLUMNS, rows: bins}),
          chart(
              'Bandwidth by rank', width => drawRankColumns(bandwidth, width)),
          bySocket && legend([
            {label: 'Even sockets', colour: COLOURS.sky},
            {label: 'Odd sockets', colour: COLOURS.orange},
          ])),
      binWidth > 1 &&
          remark(`A bar spans the lowest and highest of ${
              binWidth} ranks; the line is their mean.`),
      columns(
          panel('Lowest', rankBars(bandwidth, lowest, name)),
          panel('Highest', rankBars(bandwidth, [...highest].reverse(), name))));
}

/** @param {Group} group */
function groupBandwidth({bandwidth, member}) {
  if (!bandwidth) return null;
  const isSmall = bandwidth.columns.length <= LISTED_RANKS_MAX;

  return html(
      'div', {class: 'stack'},
      (isSmall ? socketPanels : manyRanks)(bandwidth, member),
      remark(`Percentages after a bar compare it with the median, ${
          spell('bytesPerS', bandwidth.median)}.`));
}

export function bandwidthSection() {
  const head = {id: 'bandwidth', title: 'Memory bandwidth', link: 'Bandwidth'};
  const groups = report.groups.filter(group => group.bandwidth);

  return groups.length > 0 &&
      section(head, groupChooser(groups, groupBandwidth));
}
