// The site's page, from the tables of overview.h.
import {barList, splitBar} from '../../html/kit/bars.js';
import {COLOURS} from '../../html/kit/chart.js';
import {pageData} from '../../html/kit/dom.js';
import {absentSection, columns, panel, remark, section, showPage, tiles} from '../../html/kit/layout.js';
import {sortableTable} from '../../html/kit/table.js';
import {columnChart} from '../../html/kit/time_chart.js';
import {counted, derived, figure, isKnown, numberOf, ratio, spell} from '../../html/kit/units.js';

/** @typedef {import('../../html/kit/table.js').Column} SiteColumn */
/** @typedef {import('../../html/kit/units.js').Figure} SiteFigure */
/** @typedef {Record<string, any>} SiteRow */
/**
 * @typedef {Record<'total'|'periods'|'accounts'|'losses'|'jobs'|'applications'|
 *     'users'|'slow_nodes'|'hungry_nodes', SiteRow[]> &
 *     {period: string, isOwnOnly: boolean}} Site
 */

const ACCOUNT_BARS_MAX = 10;

/** @type {SiteColumn[]} */
const WASTE_COLUMNS = [
  ['energy_j', 'Energy', 'kwh'],
  ['wasted_j', 'Wasted', 'kwh'],
  ['wasted_core_hours', 'Wasted core-hours', 'number'],
];

/** @param {SiteFigure} value @returns {SiteFigure} */
function asEstimate(value) {
  return isKnown(value) ? {about: numberOf(value)} : null;
}

/** @param {SiteRow} row one with a finding */
function withAdvice(row) {
  return {...row, advice: row.message && `${row.message}: ${row.action}`};
}

/** @param {Site} site @returns {SiteFigure} */
function lostEnergy({total: [total], losses}) {
  const known = losses.map(row => row.energy_j).filter(isKnown);

  if (!isKnown(total.energy_j) || (losses.length && !known.length)) return null;
  return derived(known.reduce((sum, j) => sum + numberOf(j), 0), ...known);
}

/** @param {Site} site */
function siteSummary(site) {
  const [total] = site.total;
  const lost = lostEnergy(site);
  const ofEnergy = (/** @type {SiteFigure} */ joules) => isKnown(joules) &&
      `${spell('share', ratio(joules, total.energy_j))} of the energy`;

  return section({id: 'summary', title: 'Summary'}, tiles([
                   {
                     label: 'Energy',
                     value: figure('kwh', total.energy_j),
                     detail: `${spell('number', total.node_hours)} node-hours`,
                   },
                   isKnown(total.cost) && {
                     label: 'Cost',
                     value: figure('number', total.cost),
                     detail: total.currency,
                   },
                   isKnown(total.co2_kg) && {
                     label: 'CO₂',
                     value: figure('number', total.co2_kg),
                     detail: 'kg',
                   },
                   {
                     label: 'Lost to unfinished jobs',
                     value: figure('kwh', lost),
                     detail: ofEnergy(lost),
                   },
                   {
                     label: 'Could be saved',
                     value: figure('kwh', total.wasted_j),
                     detail: ofEnergy(total.wasted_j),
                   },
                 ]));
}

/** @param {Site} site */
function siteOverTime({total: [total], periods, period}) {
  const head = {id: 'time', title: 'Energy over time', link: 'Over time'};

  if (!isKnown(total.energy_j)) {
    return absentSection(
        head, 'No job has energy: run “joulemark doctor” on a node.');
  }
  return section(
      {...head, lead: 'Each job is spread evenly over the time that it ran.'},
      columnChart({
        label: `Energy per ${period}`,
        kind: 'kwh',
        period,
        names: periods.map(row => row.period),
        series: [
          {
            label: 'measured',
            colour: COLOURS.blue,
            values: periods.map(row => row.measured_j),
          },
          {
            label: 'estimated',
            colour: COLOURS.sky,
            values: periods.map(row => asEstimate(row.estimated_j)),
          },
        ],
      }));
}

/** @param {SiteRow[]} rows @param {string} key @param {string} colour */
function energyBars(rows, key, colour) {
  return barList(
      'kwh',
      rows.map(
          row => ({
            label: row[key] ?? 'none',
            value: row.energy_j,
            detail: `${counted(row.jobs, 'job')}, ${
                spell('number', row.node_hours)} node-hours`,
            parts: [
              {label: 'measured', value: row.measured_j, colour},
              {label: 'estimated', value: asEstimate(row.estimated_j), colour},
            ],
          })));
}

/** @param {Site} site */
function siteAccounts({accounts}) {
  return section(
      {id: 'accounts', title: 'Energy by account', link: 'Accounts'},
      energyBars(accounts.slice(0, ACCOUNT_BARS_MAX), 'account', COLOURS.blue),
      sortableTable(
          [
            ['account', 'Account', 'text'],
            ['jobs', 'Jobs', 'integer'],
            ['node_hours', 'Node-hours', 'number'],
            ['measured_j', 'Measured', 'kwh'],
            ['estimated_j', 'Estimated', 'kwh'],
            ['missing_jobs', 'Jobs without energy', 'integer'],
            ['cost', 'Cost', 'number'],
            ['co2_kg', 'CO₂ (kg)', 'number'],
            ['efficiency', 'Parallel efficiency', 'share'],
          ],
          accounts));
}

/** @param {Site} site */
function siteLosses({losses}) {
  const head = {
    id: 'losses',
    title: 'Lost to jobs that did not finish',
    link: 'Losses'
  };

  return losses.length ?
      section(head, energyBars(losses, 'outcome', COLOURS.red)) :
      absentSection(head, 'No job failed, timed out or hung.');
}

/**
 * @param {{id: string, title: string, link?: string, lead?: string}} head
 * @param {SiteColumn[]} shown
 * @param {SiteRow[]} rows
 */
function siteWaste(head, shown, rows) {
  return rows.length ?
      section(head, sortableTable(shown, rows.map(withAdvice))) :
      absentSection(head, 'No finding promises a saving.');
}

/** @param {Site} site */
function siteWastes({applications, jobs, users}) {
  return [
    siteWaste(
        {
          id: 'applications',
          title: 'The most wasteful applications',
          link: 'Applications',
          lead: 'A job’s waste is what its largest finding could save.',
        },
        [
          ['application', 'Application', 'text'], ['jobs', 'Jobs', 'integer'],
          ...WASTE_COLUMNS, ['advice', 'Finding of its worst job', 'text']
        ],
        applications),
    siteWaste(
        {id: 'jobs', title: 'The most wasteful jobs', link: 'Jobs'},
        [
          ['job', 'Job', 'text'], ['user', 'User', 'text'],
          ['application', 'Application', 'text'], ...WASTE_COLUMNS,
          ['advice', 'Finding', 'text']
        ],
        jobs),
    siteWaste(
        {id: 'users', title: 'The users who could save most', link: 'Users'},
        [
          ['user', 'User', 'text'], ['jobs', 'Jobs', 'integer'],
          ...WASTE_COLUMNS, ['efficiency', 'Parallel efficiency', 'share']
        ],
        users),
  ];
}

/** @param {string} title @param {SiteColumn[]} shown @param {SiteRow[]} rows */
function nodePanel(title, shown, rows) {
  return panel(
      title,
      rows.length ?
          sortableTable(
              [
                ['node', 'Node', 'text'], ['cluster', 'Cluster', 'text'],
                ['jobs', 'Jobs', 'integer'], ...shown
              ],
              rows) :
          remark('None.'));
}

/** @param {Site} site */
function siteNodes(site) {
  return section(
      {
        id: 'nodes',
        title: 'Nodes',
        lead: 'Each node is compared with the median node of the same job: ' +
            'its speed in profiled MPI jobs, its power where it had one job.',
      },
      columns(
          nodePanel(
              'That keep straggling',
              [
                ['slow_jobs', 'Slow in', 'integer'],
                ['extra_compute', 'Slower by', 'share']
              ],
              site.slow_nodes),
          nodePanel(
              'That draw more power',
              [
                ['extra_power', 'More by', 'share'],
                ['extra_energy_j', 'Extra energy', 'kwh']
              ],
              site.hungry_nodes)));
}

/** @param {Site} site */
function siteCoverage({total: [total]}) {
  const part = (/** @type {string} */ label, /** @type {string} */ colour) => ({
    label,
    colour,
    value: ratio(total[`${label}_node_hours`], total.node_hours),
  });

  return section(
      {
        id: 'coverage',
        title: 'How much was measured',
        link: 'Coverage',
        lead:
            'Node-hours of the archived jobs, by the quality of their energy.',
      },
      splitBar(
          'share',
          [
            part('measured', COLOURS.blue), part('estimated', COLOURS.sky),
            part('missing', COLOURS.grey)
          ]),
      total.partial_jobs > 0 &&
          remark(`Some nodes, meters or time are lacking in ${
              counted(total.partial_jobs, 'job')}.`),
      total.simulated_jobs > 0 &&
          remark(`A sysroot stood in for real meters in ${
              counted(total.simulated_jobs, 'job')}.`));
}

/** @param {Site} site */
function showSite(site) {
  const [total] = site.total;

  showPage(
      {
        kind: 'site report',
        title: total.clusters ? `Energy on ${total.clusters}` : 'Site energy',
        facts: [
          counted(total.jobs, 'job') + (site.isOwnOnly ? ' of yours' : ''),
          total.jobs > 0 &&
              `${spell('time', total.start_time_s)} to ${
                  spell('time', total.end_time_s)}`,
        ],
      },
      total.jobs > 0 ?
          [
            siteSummary(site), siteOverTime(site), siteAccounts(site),
            siteLosses(site), ...siteWastes(site), siteNodes(site),
            siteCoverage(site)
          ] :
          [absentSection(
              {id: 'summary', title: 'Summary'},
              'No job in the archive ran in this window.')]);
}

showSite(pageData());
