// The page of `joulemark compare`: runs of the same work, by their CPUs.
import {bottomAxis, leftAxis, numberAxis, scaleOf} from '../kit/axis.js';
import {chart, colourOf, COLOURS, legend} from '../kit/chart.js';
import {pageData, svg} from '../kit/dom.js';
import {columns, panel, remark, section, showPage, tiles} from '../kit/layout.js';
import {savedFigure} from '../kit/save.js';
import {sortableTable} from '../kit/table.js';
import {counted, isEstimate, isKnown, largest, numberOf, sentence, spell} from '../kit/units.js';

/** @typedef {import('../kit/units.js').Kind} Kind */
/** @typedef {Record<string, import('../kit/units.js').Value>} Run */
/** @typedef {{key: string, label: string, isIdeal?: boolean}} Curve */

/** @type {{runs: Run[], unit: ?string, energyDoubt: ?string}} */
const {runs, unit, energyDoubt} = pageData();
const FINISHED = runs.filter(run => isKnown(run.speedup));
const HEIGHT = 240;

for (const run of FINISHED)
  run.ideal = numberOf(run.cpus) / numberOf(FINISHED[0].cpus);

/** @param {Curve} curve @param {number} index */
function curveColour(curve, index) {
  return curve.isIdeal ? COLOURS.grey : colourOf(index);
}

/**
 * @param {Curve} curve
 * @param {string} colour
 * @param {(value: number) => number} x
 * @param {(value: number) => number} y
 */
function drawCurve({key, isIdeal}, colour, x, y) {
  const known = FINISHED.filter(run => isKnown(run[key]));
  const points = known.map(
      run => ({cx: x(numberOf(run.cpus)), cy: y(numberOf(run[key]))}));
  const isDashed = isIdeal || known.some(run => isEstimate(run[key]));

  return svg(
      'g', {}, svg('polyline', {
        class: 'line',
        stroke: colour,
        'stroke-dasharray': isDashed && '5 4',
        points: points.map(({cx, cy}) => `${cx},${cy}`).join(' '),
      }),
      points.map(
          point => !isIdeal && svg('circle', {...point, r: 4, fill: colour})));
}

/** @param {string} label @param {Kind} kind @param {Curve[]} curves */
function curvePanel(label, kind, curves) {
  const high =
      largest(curves.flatMap(({key}) => FINISHED.map(run => run[key])));
  const mostCpus = largest(FINISHED.map(run => run.cpus));
  /** @param {number} width */
  const draw = width => {
    const box = {left: 56, right: width - 16, top: 26, bottom: HEIGHT - 40};
    const across =
        numberAxis({label: 'CPUs', kind: 'integer', high: mostCpus, ticks: 6});
    const up = numberAxis({label, kind, high, ticks: 5});
    const x = scaleOf(across, box.left, box.right);
    const y = scaleOf(up, box.bottom, box.top);
    /** @param {number} at */
    const tipAt = at => {
      const run =
          FINISHED.find(one => Math.abs(x(numberOf(one.cpus)) - at) < 12);

      return run && {
        title: `${run.job}, ${counted(numberOf(run.cpus), 'CPU')}`,
        rows: curves.map(
            curve => /** @type {[string, string]} */ (
                [curve.label, spell(kind, run[curve.key])])),
      };
    };

    return {
      height: HEIGHT,
      shapes: [
        leftAxis(up, box), bottomAxis(across, box),
        ...curves.map(
            (curve, i) => drawCurve(curve, curveColour(curve, i), x, y))
      ],
      tipAt,
      stops: {xs: FINISHED.map(run => x(numberOf(run.cpus)))},
    };
  };

  /** @type {import('../kit/table.js').Column[]} */
  const saved = [['job', '', 'text'], ['cpus', '', 'integer']];
  const key = curves.map(
      (curve, i) => ({label: curve.label, colour: curveColour(curve, i)}));

  for (const curve of curves) saved.push([curve.key, '', kind]);
  return high > 0 &&
      panel(label,
            savedFigure(
                () => ({columns: saved, rows: FINISHED}),
                chart(`${label} by CPUs`, draw),
                curves.length > 1 && legend(key)));
}

/**
 * @param {string} label
 * @param {string} mark as in the column `best`
 * @param {(run: Run) => string} spellFigure
 */
function bestTile(label, mark, spellFigure) {
  const run = runs.find(one => String(one.best).includes(mark));

  return run !== undefined && {
    label,
    value: spellFigure(run),
    detail: `${run.job}, on ${counted(numberOf(run.cpus), 'CPU')}`,
  };
}

function bestSection() {
  return section(
      {id: 'best', title: 'The best runs', link: 'Best'}, tiles([
        bestTile(
            'Quickest', 'quickest', run => spell('seconds', run.elapsed_s)),
        bestTile(
            'Cheapest', 'cheapest', run => spell('coreHours', run.core_hours)),
        bestTile('Most frugal', 'frugal', run => spell('joules', run.energy_j)),
      ]),
      energyDoubt &&
          remark(sentence(`no run is marked as frugal: ${energyDoubt}`)));
}

function curveSection() {
  return section(
      {
        id: 'curves',
        title: 'Scaling',
        lead: 'Each dot is a run that completed. The smallest is the baseline.',
      },
      columns(
          curvePanel('Time', 'seconds', [{key: 'elapsed_s', label: 'Time'}]),
          curvePanel(
              'Speed-up', 'number',
              [
                {key: 'speedup', label: 'Measured'},
                {key: 'ideal', label: 'Ideal', isIdeal: true},
              ])),
      columns(
          curvePanel(
              'Core-hours', 'number',
              [{key: 'core_hours', label: 'Core-hours'}]),
          curvePanel('Energy', 'joules', [{key: 'energy_j', label: 'Energy'}])),
      curvePanel('Efficiency', 'share', [
        {key: 'parallel_efficiency', label: 'Parallel'},
        {key: 'load_balance', label: 'Load balance'},
        {key: 'communication', label: 'Communication'},
        {key: 'computation_scaling', label: 'Computation scaling'},
      ]));
}

function runSection() {
  return section(
      {id: 'runs', title: 'Runs'},
      sortableTable(
          [
            ['job', 'Job', 'text'],
            ['state', 'State', 'text'],
            ['nodes', 'Nodes', 'integer'],
            ['ranks', 'Ranks', 'integer'],
            ['elapsed_s', 'Time', 'seconds'],
            ['speedup', 'Speed-up', 'number'],
            ['scaling_efficiency', 'Scaling', 'share'],
            ['core_hours', 'Core-hours', 'number'],
            ['energy_j', 'Energy', 'joules'],
            ['time_per_unit_s', `Time per ${unit}`, 'seconds'],
            ['energy_per_unit_j', `Energy per ${unit}`, 'joules'],
            ['best', 'Best', 'text'],
          ],
          runs));
}

showPage(
    {
      kind: 'comparison',
      title: `${counted(runs.length, 'run')} compared`,
      facts: []
    },
    [bestSection(), curveSection(), runSection()]);
