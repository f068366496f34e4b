// The first screen: how the job ended, what it cost and what to change.
import {barList, splitBar} from '../kit/bars.js';
import {COLOURS} from '../kit/chart.js';
import {html} from '../kit/dom.js';
import {columns, panel, remark, tiles} from '../kit/layout.js';
import {counted, derived, figure, isKnown, numberOf, ratio, sentence, spell} from '../kit/units.js';

import {reasonFor, report} from './data.js';

/** @typedef {import('./data.js').Finding} Finding */

const FINDINGS_OPEN = 3;

/** @type {Record<string, string>} */
const ENDINGS = {
  COMPLETED: 'Completed in',
  RUNNING: 'Last seen running after',
  FAILED: 'Failed after',
  CANCELLED: 'Cancelled after',
  TIMEOUT: 'Reached its time limit after',
  OUT_OF_MEMORY: 'Ran out of memory after',
  NODE_FAIL: 'Lost a node after',
  REQUEUED: 'Requeued after',
  PREEMPTED: 'Preempted after',
};

function headline() {
  const {state, elapsed, signal, exitCode} = report.job;
  const {count} = report.findings;
  const ending = ENDINGS[state] ?? 'Last seen after';
  const cause = signal ? ` (signal ${signal})` :
      exitCode ? ` (exit ${exitCode})` :
                 '';
  const tone = state === 'COMPLETED' ? 'good' : state !== 'RUNNING' && 'bad';

  return html(
      'h2', {},
      html(
          'span', {class: tone},
          `${ending} ${spell('seconds', elapsed)}${cause}`),
      count ? `, with ${counted(count, 'finding')}` : ', with no findings');
}

/** @param {Finding} finding */
function findingItem({message, evidence, action, coreHours, joules}) {
  const stakes = [
    numberOf(coreHours) > 0 && `${spell('number', coreHours)} core-hours`,
    numberOf(joules) > 0 && spell('joules', joules),
  ].filter(Boolean).join(' and ');

  return html(
      'li', {}, html('p', {}, html('b', {}, sentence(message))),
      html(
          'p', {class: 'missing'}, evidence && sentence(evidence),
          stakes && ` At stake: ${stakes}.`),
      action && html('p', {}, html('b', {}, 'What to do: '), sentence(action)));
}

function findingList() {
  const {count, rows} = report.findings;
  const items = rows.map(findingItem);
  const rest = items.splice(FINDINGS_OPEN);

  return [
    count > 0 && html('ol', {class: 'findings'}, items),
    rest.length > 0 &&
        html(
            'details', {}, html('summary', {}, `${rest.length} more`),
            html('ol', {class: 'findings'}, rest),
            count > rows.length && remark('“joulemark findings” lists all.')),
  ];
}

function energyTiles() {
  const {joules, partial, covers, cost, currency, co2Kg} = report.energy;
  const bound = partial ? '≥ ' : '';
  const carbon = numberOf(co2Kg) < 1 ?
      `${spell('number', derived(1000 * numberOf(co2Kg), co2Kg))} g` :
      `${spell('number', co2Kg)} kg`;

  if (!isKnown(joules))
    return [
      {label: 'Energy', value: figure('joules', null), detail: 'not measured'}
    ];
  return [
    {
      label: 'Energy',
      value: bound + spell('joules', joules),
      detail: bound + spell('kwh', joules)
    },
    {
      label: 'Mean power',
      value: bound + spell('watts', ratio(joules, report.job.elapsed)),
      detail: covers?.replaceAll('+', ' + '),
    },
    isKnown(cost) && {
      label: currency ? `Cost in ${currency}` : 'Cost',
      value: bound + spell('number', cost),
      detail: isKnown(co2Kg) && `${carbon} of CO₂`,
    },
    !isKnown(cost) && isKnown(co2Kg) && {label: 'CO₂', value: bound + carbon},
  ];
}

function useTiles() {
  const {parallel, cpu, elapsed} = report.job;

  return [
    isKnown(cpu) && {
      label: 'CPU time',
      value: spell('seconds', cpu),
      detail: `${spell('number', ratio(cpu, elapsed))} CPUs busy`,
    },
    isKnown(parallel) && {
      label: 'Parallel efficiency',
      value: spell('share', parallel),
      detail: 'of the ranks’ time is work',
    },
  ];
}

function timePanels() {
  const {
    compute = 0,
    mpi = 0,
    mpiSetup = 0,
    parallel,
    loadBalance,
    communication
  } = report.job;
  /** @param {number} seconds */
  const share = seconds => seconds / (compute + mpi);
  const parts = [
    {label: 'Computing', value: share(compute), colour: COLOURS.blue},
    {label: 'In MPI', value: share(mpi - mpiSetup), colour: COLOURS.orange},
    {
      label: 'Starting and ending MPI',
      value: share(mpiSetup),
      colour: COLOURS.grey
    },
  ];
  const factors = [
    {label: 'Load balance', value: loadBalance},
    {label: 'Communication', value: communication},
  ];

  return isKnown(parallel) &&
      columns(
             panel('Where the ranks’ time went', splitBar('share', parts)),
             panel(
                 'The factors of parallel efficiency',
                 barList('share', factors, 1)));
}

function notices() {
  const {complete, sysroot} = report.job;
  const lost = reasonFor('report', 'Some of the job was not seen.');

  return [
    !complete && `This report is incomplete. ${lost}`,
    sysroot &&
        `The readings are not this machine’s, but from the sysroot ${sysroot}.`,
  ].map(text => text && html('p', {class: 'notice'}, text));
}

export function verdictSection() {
  return html(
      'section', {id: 'verdict', 'data-link': 'Verdict'}, headline(),
      findingList(), tiles([...energyTiles(), ...useTiles()]), timePanels(),
      notices());
}
