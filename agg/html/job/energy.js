// Energy: what the meters counted, and where the job's share went.
import {barList} from '../kit/bars.js';
import {COLOURS, legend} from '../kit/chart.js';
import {columns, panel, remark, section} from '../kit/layout.js';
import {sortableTable} from '../kit/table.js';
import {counted, derived, isKnown, numberOf, ratio, spell} from '../kit/units.js';

import {DOMAIN_NAMES, phaseLabel, report} from './data.js';
import {rowsWith} from './tables.js';

/** @typedef {import('./data.js').Consumer} Consumer */

const CONSUMERS_MAX = 8;

/** @type {import('../kit/table.js').Column[]} */
const METER_COLUMNS = [
  ['name', 'Meter', 'text'],
  ['total', 'Counted', 'joules'],
  ['job', 'This job', 'joules'],
  ['others', 'Other jobs', 'joules'],
  ['idle', 'Idle', 'joules'],
  ['inTotal', 'In the total', 'flag'],
];

/**
 * @param {string} title
 * @param {(Consumer & {label: string, open?: () => void})[]} consumers
 */
function consumerPanel(title, consumers) {
  const top = consumers.filter(one => numberOf(one.energy) > 0)
                  .sort((a, b) => numberOf(b.energy) - numberOf(a.energy))
                  .slice(0, CONSUMERS_MAX);
  const bars = top.map(({label, energy, mpiEnergy, open}) => {
    const rest = derived(numberOf(energy) - (numberOf(mpiEnergy) || 0), energy);

    return {
      label,
      open,
      value: energy,
      detail: spell('share', ratio(energy, report.energy.joules)),
      parts: [
        {label, value: rest},
        {label: 'In MPI', value: mpiEnergy, colour: COLOURS.orange},
      ],
    };
  });

  return top.length > 0 &&
      panel(title,
            barList(
                'joules', bars, undefined,
                top.some(one => numberOf(one.mpiEnergy) > 0) && legend([
                  {label: 'Computing', colour: COLOURS.blue, estimated: true},
                  {label: 'In MPI', colour: COLOURS.orange, estimated: true},
                ])));
}

function energyRemarks() {
  const {
    partial,
    sharedNodes,
    inMpi,
    cost,
    price,
    currency = '',
    pue,
    co2Kg,
    co2KgPerKwh
  } = report.energy;

  return remark(
      report.meters.some(
          sum => sum.counts === 'energy' && sum.inTotal === 'no') &&
          'Meters nest, so only some are in the total. ',
      partial > 0 &&
          'Some nodes, meters or time were not measured: the job used at least this much. ',
      !!sharedNodes &&
          `The job shared ${counted(sharedNodes, 'node')} with others. `,
      numberOf(inMpi) > 0 && `${spell('joules', inMpi)} went into MPI calls. `,
      isKnown(cost) && `A kWh costs ${`${price} ${currency}`.trim()}. `,
      isKnown(co2Kg) && `A kWh emits ${co2KgPerKwh} kg of CO₂. `,
      (isKnown(cost) || isKnown(co2Kg)) && !!pue &&
          `A PUE of ${pue} is applied to that.`);
}

export function energySection() {
  const head = {id: 'energy', title: 'Energy'};
  const {steps, phases} = report.tables;
  const order = Object.keys(DOMAIN_NAMES);
  const meters =
      report.meters.filter(sum => sum.counts === 'energy')
          .sort((a, b) => order.indexOf(a.domain) - order.indexOf(b.domain))
          .map(sum => ({...sum, name: DOMAIN_NAMES[sum.domain] ?? sum.domain}));
  const phaseParts = phases.rows.map(row => {
    const label = phaseLabel(`${row.phase}`);

    return {...row, label, open: rowsWith('phases', 'phase', label)};
  });
  const stepParts = [
    ...steps.rows.map(row => ({
                        ...row,
                        label: `step ${row.step}`,
                        open: rowsWith('steps', 'step', row.step)
                      })),
    {
      label: 'outside steps',
      energy: report.energy.outsideSteps,
      mpiEnergy: null
    },
  ];

  return meters.some(sum => isKnown(sum.total)) &&
      section(
             head, sortableTable(METER_COLUMNS, meters), energyRemarks(),
             columns(
                 consumerPanel('By phase', phaseParts),
                 steps.count > 1 && consumerPanel('By step', stepParts)));
}
