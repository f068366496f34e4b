// The run, its phases and its ranks beneath the roofs of their nodes.
import {bottomAxis, leftAxis, scaleOf} from '../kit/axis.js';
import {chart, COLOURS, legend, textWidth} from '../kit/chart.js';
import {html, svg} from '../kit/dom.js';
import {remark, section} from '../kit/layout.js';
import {savedFigure} from '../kit/save.js';
import {counted, derived, numberOf, spell} from '../kit/units.js';

import {commandLine, groupChooser, phaseLabel, report} from './data.js';
import {rankRows, rowsWith} from './tables.js';
import {colouredPhases} from './timeline.js';

/** @typedef {import('../kit/axis.js').Axis} LogAxis in powers of ten */
/** @typedef {import('./data.js').Roofline} Roofline */
/** @typedef {import('./data.js').RooflinePoint} RooflinePoint */
/**
 * @typedef {object} Dot
 * @property {RooflinePoint} point
 * @property {string} title
 * @property {string} colour
 * @property {number} radius in pixels
 * @property {() => void} [open]
 */

const DOT_REACH_PIXELS = 30;
const GIGA = 1e9;
/** @type {import('../kit/table.js').Column[]} */
const ROOFLINE_COLUMNS = [
  ['phase', '', 'text'], ['rank', '', 'text'], ['node', '', 'text'],
  ['rankCount', '', 'integer'], ['flops', '', 'flopsPerS'],
  ['memBw', '', 'bytesPerS'], ['intensity', '', 'number'],
  ['peakFlops', '', 'flopsPerS'], ['peakBw', '', 'bytesPerS'],
  ['roof', '', 'text'], ['ofRoof', '', 'share']
];

/**
 * Ticks at the powers of ten around those of `values` that are known.
 * @param {string} title @param {number[]} values
 * @param {number} tickCount the most that fit
 * @returns {LogAxis}
 */
function logAxis(title, values, tickCount) {
  const powers = values.map(Math.log10).filter(Number.isFinite);
  const low = Math.floor(Math.min(...powers) - 0.15);
  const high = Math.max(Math.max(...powers) + 0.35, low + 1);
  const count = Math.floor(high) - low + 1;
  const every = Math.ceil(count / tickCount);
  const ticks =
      Array.from({length: count}, (_, i) => low + i)
          .filter(at => at % every === 0)
          .map(at => ({
                 at,
                 text: Math.abs(at) > 4 ? `1e${at}` :
                                          (10 ** at).toFixed(Math.max(-at, 0))
               }));

  return {low, high, title, ticks};
}

/** @param {RooflinePoint} point @returns {[string, string][]} */
function peakShares({flops, memBw, peakFlops = NaN, peakBw = NaN}) {
  return [
    [
      'Of the memory roof',
      spell('share', derived(numberOf(memBw) / peakBw, memBw))
    ],
    [
      'Of the compute roof',
      spell('share', derived(numberOf(flops) / peakFlops, flops))
    ],
  ];
}

/** @param {Dot} dot @returns {import('../kit/chart.js').Tip} */
function dotTip({title, point, open}) {
  return {
    title,
    open,
    rows: [
      ['Speed', spell('flopsPerS', point.flops)],
      ['Bandwidth', spell('bytesPerS', point.memBw)],
      ['FLOPs per byte', spell('number', point.intensity)],
      ...peakShares(point),
    ],
  };
}

/**
 * The roofs that are known, each with its name, cut off at the chart's edges.
 * @param {RooflinePoint} run
 * @param {LogAxis} across @param {LogAxis} up
 * @param {(power: number) => number} x @param {(power: number) => number} y
 */
function roofShapes({peakFlops, peakBw}, across, up, x, y) {
  const slope = Math.log10((peakBw ?? NaN) / GIGA);
  const level = peakFlops ? Math.log10(peakFlops / GIGA) : up.high;
  const from = Math.max(across.low, up.low - slope);
  const ridge = peakBw ? Math.min(level - slope, across.high) : across.low;
  const [x0, y0] = [x(from), y(from + slope)];
  const [x1, y1] = [x(ridge), y(ridge + slope)];
  const degrees = Math.atan2(y1 - y0, x1 - x0) * 180 / Math.PI;
  const style = {class: 'line', stroke: 'var(--ink)'};
  const memory = `Memory ${spell('bytesPerS', peakBw)}`;
  const inset =
      Math.max((Math.hypot(x1 - x0, y1 - y0) - textWidth(memory)) / 2, 0);

  return [
    !!peakBw && svg('path', {...style, d: `M${x0} ${y0}L${x1} ${y1}`}),
    !!peakBw &&
        svg('text', {
          x: inset,
          y: -10,
          transform: `translate(${x0} ${y0}) rotate(${degrees})`
        },
            memory),
    !!peakFlops &&
        svg('path', {...style, d: `M${x1} ${y(level)}H${x(across.high)}`}),
    !!peakFlops &&
        svg('text', {x: x(across.high), y: y(level) - 10, 'text-anchor': 'end'},
            `Compute ${spell('flopsPerS', peakFlops)}`),
  ];
}

/**
 * @param {Dot[]} dots of which the first is the whole run's
 * @param {number} width
 * @returns {import('../kit/chart.js').Drawing}
 */
function drawRoofline(dots, width) {
  const run = dots[0].point, {peakFlops = NaN, peakBw = NaN} = run;
  const box = {left: 52, right: width - 16, top: 28, bottom: 300};
  const intensities = dots.map(({point}) => numberOf(point.intensity));
  const speeds = dots.map(({point}) => numberOf(point.flops) / GIGA);
  const ridge = peakFlops / peakBw;
  const across = logAxis(
      'Arithmetic intensity (FLOPs per byte)',
      [...intensities, ridge / 4, ridge * 2], (box.right - box.left) / 50);
  const roofs = intensities.map(
      intensity =>
          Math.min(...[peakFlops, intensity * peakBw].filter(Number.isFinite)));
  const up = logAxis(
      'Speed of one rank (GFLOP/s)',
      [...speeds, ...[...roofs, peakFlops].map(roof => roof / GIGA)], 8);
  const x = scaleOf(across, box.left, box.right);
  const y = scaleOf(up, box.bottom, box.top);
  // No two are quite equal, so that the arrow keys reach each of them.
  const xs =
      intensities.map((value, i) => x(Math.log10(value)) + 1e-6 * (i + 1));
  const ys = speeds.map(value => y(Math.log10(value)));
  const circles = dots.map(
      ({colour, radius}, i) => svg('circle', {
        cx: xs[i],
        cy: ys[i],
        r: radius,
        ...i === 0 ? {fill: 'none', stroke: colour, 'stroke-width': 2.5} :
                     {fill: colour, stroke: 'var(--paper)'},
      }));

  return {
    height: box.bottom + 42,
    shapes: [
      leftAxis(up, box), bottomAxis(across, box),
      ...roofShapes(run, across, up, x, y), ...circles.reverse()
    ],
    stops: {xs},
    tipAt(atX, atY) {
      const distances = xs.map((_, i) => Math.hypot(xs[i] - atX, ys[i] - atY));
      const least = Math.min(...distances);

      if (xs.includes(atX)) return dotTip(dots[xs.indexOf(atX)]);
      return least <= DOT_REACH_PIXELS ?
          dotTip(
              dots[distances.findIndex(distance => distance < least + 0.5)]) :
          undefined;
    },
  };
}

/** @param {RooflinePoint} run @param {string} member */
function rooflineVerdict(run, member) {
  const reached =
      `The mean ${member} did ${spell('flopsPerS', run.flops)}, at ${
          spell('number', run.intensity)} FLOPs per byte of memory traffic.`;
  const [[, ofMemory], [, ofCompute]] = peakShares(run);

  if (run.roof)
    return `${reached} That is ${spell('share', run.ofRoof)} of the ${
        run.roof} roof above it.`;
  return `${reached} That is ${
      run.peakBw ? `${ofMemory} of the memory roof` :
                   `${ofCompute} of the compute roof`}. The other roof needs ${
      run.peakBw ? 'peak_flops' :
                   'peak_bandwidth'} in the site's configuration.`;
}

/**
 * A phase keeps the colour that it has over time, or gets one that is left.
 * @param {RooflinePoint[]} phases
 */
function phaseColours(phases) {
  const all = Object.values(COLOURS).filter(colour => colour !== COLOURS.grey);
  const order = colouredPhases();
  const kept = phases.map(({phase = ''}) => all[order.indexOf(phase)]);
  const left = all.filter(colour => !kept.includes(colour));

  return kept.map(colour => colour ?? left.shift());
}

/** @param {Roofline} roofline */
function groupRoofline({group: index, run, phases, ranks}) {
  const group = report.groups[index], {member} = group;
  const colours = phaseColours(phases);
  /** @type {Dot[]} */
  const named = [
    {point: run, title: 'Whole run', colour: 'var(--ink)', radius: 9},
    ...phases.map(
        (point, i) => ({
          point,
          title: phaseLabel(point.phase ?? ''),
          colour: colours[i],
          radius: 5.5,
          open: rowsWith('phases', 'phase', phaseLabel(point.phase ?? '')),
        })),
  ];
  const rankDots = (ranks.length > 1 ? ranks : [])
                       .map(point => ({
                              point,
                              title: `${member === 'rank' ? 'Rank' : 'Task'} ${
                                  point.rank} on ${point.node}`,
                              colour: COLOURS.grey,
                              radius: 3.5,
                              open: rankRows(group, point.rank ?? 0),
                            }));
  const dots = [...named, ...rankDots];
  const isUneven = ranks.some(
      ({peakFlops, peakBw}) =>
          peakFlops !== ranks[0].peakFlops || peakBw !== ranks[0].peakBw);

  return html(
      'div', {class: 'stack'}, html('p', {}, rooflineVerdict(run, member)),
      savedFigure(
          () => ({columns: ROOFLINE_COLUMNS, rows: dots.map(dot => dot.point)}),
          chart('Roofline', width => drawRoofline(dots, width)), legend([
            ...named.map(
                ({title, colour}, i) =>
                    ({label: i ? title : `${title} (ring)`, colour})),
            ...rankDots.slice(0, 1).map(
                ({colour}) => ({label: `Each ${member}`, colour})),
          ])),
      remark(
          `The roofs are one ${
              member}'s equal part of the peaks that the site states. `,
          isUneven && 'That part differs between nodes, so its mean is drawn. ',
          ranks.length < run.rankCount &&
              `Of ${counted(run.rankCount, member)}, ${
                  ranks.length} are drawn. `,
          html('code', {}, commandLine('bandwidth --roofline --by-rank')),
          ' lists all.'));
}

export function rooflineSection() {
  const head = {
    id: 'roofline',
    title: 'Roofline',
    lead:
        'Near the sloping roof, only less memory traffic makes the code faster. Far below both roofs, something else holds it back.',
  };
  const groups = report.rooflines.map(({group}) => report.groups[group]);

  return groups.length > 0 &&
      section(
             head,
             groupChooser(
                 groups,
                 group =>
                     groupRoofline(report.rooflines[groups.indexOf(group)])));
}
