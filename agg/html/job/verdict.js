// The first screen: how the job ended, what it cost and what to change.
import {html} from '../kit/dom.js';
import {linkButton, remark, tiles} from '../kit/layout.js';
import {atLeast, counted, figure, isKnown, numberOf, ratio, sentence, spell} from '../kit/units.js';

import {commandLine, phaseLabel, reasonFor, report} from './data.js';
import {rowsWhere, rowsWith} from './tables.js';
import {lastPlacePanel, workPanels} from './work.js';

/** @typedef {import('./data.js').Finding} Finding */

const FINDINGS_OPEN = 3;
const LINKED_RANKS_MAX = 4;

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
  const {count, isTooShort} = report.findings;
  const none = isTooShort ? ', too short to judge' : ', with no findings';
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
      count ? `, with ${counted(count, 'finding')}` : none);
}

/**
 * @param {Finding} finding @returns {HTMLElement[]} to the rows that it names
 */
function findingLinks({ranks, node, phase}) {
  const numbers = [...new Set(ranks.map(([, rank]) => rank))];
  const label = numbers.length > LINKED_RANKS_MAX ?
      counted(numbers.length, 'rank') :
      `rank${numbers.length > 1 ? 's' : ''} ${numbers.join(', ')}`;
  /** @param {import('../kit/table.js').Row} row */
  const isNamed = row =>
      ranks.some(([step, rank]) => row.step === step && row.rank === rank);

  return [
    ranks.length > 0 &&
        linkButton(`Show ${label}`, rowsWhere('ranks', label, isNamed)),
    node && linkButton(`Show node ${node}`, rowsWith('nodes', 'node', node)),
    phase &&
        linkButton(
            'Show the phase', rowsWith('phases', 'phase', phaseLabel(phase))),
  ].flatMap(link => link || []);
}

/** @param {Finding} finding */
function findingItem(finding) {
  const {message, evidence, action, coreHours, joules, isUpperBound} = finding;
  const stakes = [
    numberOf(coreHours) > 0 && spell('coreHours', coreHours),
    numberOf(joules) > 0 && spell('joules', joules),
  ].filter(Boolean).join(' and ');
  const links = findingLinks(finding);
  const title =
      html('b', {class: links.length > 0 && 'leads'}, sentence(message));

  title.onclick = () => links[0]?.click();
  return html(
      'li', {}, html('p', {}, title),
      html(
          'p', {class: 'missing'}, evidence && sentence(evidence),
          stakes && ` At stake: ${isUpperBound ? 'at most ' : ''}${stakes}.`),
      action && html('p', {}, html('b', {}, 'What to do: '), sentence(action)),
      html('p', {class: 'links'}, links));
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
            count > rows.length &&
                remark(`“${commandLine('findings')}” lists all.`)),
  ];
}

function energyTiles() {
  const {joules, partial, covers, cost, currency = '', co2Kg} = report.energy;
  /**
   * @param {import('../kit/units.js').Kind} kind
   * @param {import('../kit/units.js').Figure} value
   */
  const bounded = (kind, value) => spell(kind, atLeast(value, partial > 0));
  const carbon = bounded('kilograms', co2Kg);

  if (!isKnown(joules))
    return [{
      label: 'Energy',
      value: figure('joules', null),
      detail: reasonFor(
          'energy',
          'No meter was read; ask the administrator whether the nodes have one.'),
      wide: true,
    }];
  return [
    {
      label: 'Energy',
      value: bounded('joules', joules),
      detail: bounded('kwh', joules)
    },
    {
      label: 'Mean power',
      value: bounded('watts', ratio(joules, report.job.elapsed)),
      detail: covers?.replaceAll('+', ' + '),
    },
    isKnown(cost) && {
      label: 'Cost',
      value: `${bounded('money', cost)} ${currency}`,
      detail: isKnown(co2Kg) && `${carbon} of CO₂`,
    },
    !isKnown(cost) && isKnown(co2Kg) && {label: 'CO₂', value: carbon},
  ];
}

function useTiles() {
  const {parallel, loadBalance, communication, threadEfficiency, cpu, elapsed} =
      report.job;

  return [
    isKnown(cpu) && {
      label: 'CPU time',
      value: spell('seconds', cpu),
      detail: `${spell('number', ratio(cpu, elapsed))} CPUs busy`,
    },
    isKnown(parallel) && {
      label: 'Parallel efficiency',
      value: spell('share', parallel),
      detail: `${spell('share', loadBalance)} load balance × ${
          spell('share', communication)} communication`,
    },
    isKnown(threadEfficiency) && {
      label: 'Thread efficiency',
      value: spell('share', threadEfficiency),
      detail: 'of the OpenMP threads’ time is work',
    },
  ];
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
      findingList(), notices(), lastPlacePanel(),
      tiles([...energyTiles(), ...useTiles()]), ...workPanels());
}
