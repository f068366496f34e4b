// The site's page, from the tables of overview.h.
import {barList, splitBar} from '../../html/kit/bars.js';
import {COLOURS} from '../../html/kit/chart.js';
import {pageData} from '../../html/kit/dom.js';
import {absentSection, columns, panel, remark, section, showPage, tiles} from '../../html/kit/layout.js';
import {sortableTable} from '../../html/kit/table.js';
import {columnChart} from '../../html/kit/time_chart.js';
import {atLeast, counted, derived, figure, isKnown, isLowerBound, numberOf, ratio, sentence, spell} from '../../html/kit/units.js';

/** @typedef {import('../../html/kit/table.js').Column} SiteColumn */
/** @typedef {import('../../html/kit/units.js').Figure} SiteFigure */
/** @typedef {Record<string, any>} SiteRow */
/**
 * @typedef {Record<'total'|'periods'|'accounts'|'losses'|'jobs'|'applications'|
 *     'users'|'oversized'|'slow_nodes'|'hungry_nodes'|'reconciliation',
 *     SiteRow[]> &
 *     {period: string, isOwnOnly: boolean, from: ?string, to: ?string,
 *     filters: ?string, jobPages: ?(?string)[]}} Site
 */

const ACCOUNT_BARS_MAX = 10;

/** @type {SiteColumn[]} */
const WASTE_COLUMNS = [
  ['energy_j', 'Energy', 'kwh'],
  ['wasted_j', 'Wasted', 'kwh'],
  ['wasted_core_hours', 'Wasted CPU time', 'coreHours'],
];

/** @param {SiteFigure} value @returns {SiteFigure} */
function asEstimate(value) {
  return isKnown(value) ? {about: numberOf(value)} : null;
}

/**
 * Says "at least" of what lacks some jobs, nodes or time.
 * @param {SiteRow} row
 */
function markBounds(row) {
  const isPartial =
      row.partial_jobs > 0 || row.missing_jobs > 0 || row.energy_partial > 0;

  row.energy_j = atLeast(row.energy_j, isPartial);
  row.co2_kg = atLeast(row.co2_kg, isPartial);
  row.cost = atLeast(row.cost, isPartial || row.unpriced_jobs > 0);
}

/** @param {SiteRow} row one with a finding */
function withAdvice(row) {
  return {
    ...row,
    advice:
        row.message && `${sentence(row.message)} ${sentence(row.action ?? '')}`,
  };
}

/** @param {Site} site @returns {SiteFigure} */
function lostEnergy({total: [total], losses}) {
  const known = losses.map(row => row.energy_j).filter(isKnown);

  if (!isKnown(total.energy_j) || (losses.length && !known.length)) return null;
  return atLeast(
      derived(known.reduce((sum, j) => sum + numberOf(j), 0), ...known),
      known.length < losses.length || known.some(isLowerBound));
}

/** @param {Site} site */
function siteSummary(site) {
  const [total] = site.total;
  const lost = lostEnergy(site);
  const ofEnergy = (/** @type {SiteFigure} */ joules) => isKnown(joules) &&
      `${spell('share', ratio(joules, total.energy_j))} of the energy`;

  return section(
      {id: 'summary', title: 'Summary'}, tiles([
        {
          label: 'Energy',
          value: figure('kwh', total.energy_j),
          detail: spell('nodeHours', total.node_hours),
        },
        isKnown(total.cost) && {
          label: 'Cost',
          value: `${spell('money', total.cost)} ${total.currency ?? ''}`,
          detail: total.unpriced_jobs > 0 &&
              `${counted(total.unpriced_jobs, 'job')} without a price`,
        },
        isKnown(total.co2_kg) && {
          label: 'CO₂',
          value: figure('kilograms', total.co2_kg),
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
                spell('nodeHours', row.node_hours)}`,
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
            ['cost', 'Cost', 'money'],
            ['currency', 'Currency', 'text'],
            ['co2_kg', 'CO₂', 'kilograms'],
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

  return losses.length > 0 &&
      section(head, energyBars(losses, 'outcome', COLOURS.red));
}

/**
 * @param {{id: string, title: string, link?: string, lead?: string}} head
 * @param {SiteColumn[]} shown
 * @param {SiteRow[]} rows
 */
function siteWaste(head, shown, rows) {
  /** @param {string} key @param {SiteRow} row */
  const link = (key, {page}) =>
      key === 'job' && page && encodeURIComponent(page);

  return rows.length > 0 &&
      section(head, sortableTable(shown, rows.map(withAdvice), {}, {link}));
}

/** @param {Site} site */
function siteWastes({applications, jobs, users, jobPages}) {
  return [
    siteWaste(
        {
          id: 'applications',
          title: 'The most wasteful applications',
          link: 'Applications',
          lead:
              'A job’s waste is what its largest finding could save. The finding is the one that most often comes first in its jobs.',
        },
        [
          ['application', 'Application', 'text'], ['jobs', 'Jobs', 'integer'],
          ...WASTE_COLUMNS, ['advice', 'Finding', 'prose']
        ],
        applications),
    siteWaste(
        {
          id: 'jobs',
          title: 'The most wasteful jobs',
          link: 'Jobs',
          lead: jobPages ?
              'A job’s number leads to its page, unless its report was pruned.' :
              '“joulemark show JOB” has the details. “joulemark site --pages” links each job to a page of its own.',
        },
        [
          ['job', 'Job', 'text'], ['user', 'User', 'text'], ...WASTE_COLUMNS,
          ['application', 'Application', 'text'],
          ['account', 'Account', 'text'], ['state', 'State', 'text'],
          ['start_time_s', 'Start', 'text'], ['advice', 'Finding', 'prose']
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

/** @param {Site} site */
function siteOversized({oversized}) {
  return oversized.length > 0 &&
      section(
             {
               id: 'oversized',
               title: 'Who asks for much more than they use',
               link: 'Requests',
               lead: 'Each share is the highest of any of the jobs.',
             },
             sortableTable(
                 [
                   ['user', 'User', 'text'],
                   ['application', 'Application', 'text'],
                   ['jobs', 'Jobs', 'integer'],
                   ['memory_used', 'Memory used', 'share'],
                   ['time_used', 'Time used', 'share'],
                   ['unused_gib_hours', 'Unused GiB-hours', 'number'],
                 ],
                 oversized));
}

/** @param {string} title @param {SiteColumn[]} shown @param {SiteRow[]} rows */
function nodePanel(title, shown, rows) {
  return rows.length > 0 &&
      panel(title,
            sortableTable(
                [
                  ['node', 'Node', 'text'], ['cluster', 'Cluster', 'text'],
                  ['jobs', 'Jobs', 'integer'], ...shown
                ],
                rows));
}

/** @param {Site} site */
function siteNodes(site) {
  return site.slow_nodes.length + site.hungry_nodes.length > 0 &&
      section(
             {
               id: 'nodes',
               title: 'Nodes',
               lead:
                   'Each node is compared with the median node of the same job: ' +
                   'its speed in profiled MPI jobs, its power where it had one job.',
             },
             columns(
                 nodePanel(
                     'That keep straggling',
                     [
                       ['slow_jobs', 'Slow in', 'integer'],
                       ['blaming_jobs', 'Blamed in', 'integer'],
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

/** @param {Site} site a page of only some jobs has no such table */
function siteReconciliation({reconciliation}) {
  return reconciliation.length > 0 &&
      section(
             {
               id: 'bill',
               title: 'The nodes’ energy, to hold against the power bill',
               link: 'Power bill'
             },
             sortableTable(
                 [
                   ['line', 'Line', 'text'], ['energy_j', 'Energy', 'kwh'],
                   ['jobs', 'Jobs', 'integer'],
                   ['node_hours', 'Node-hours', 'number'],
                   ['basis', 'Basis', 'prose']
                 ],
                 reconciliation));
}

/** @param {Site} site @returns {string} which says if this is only a part */
function siteTitle({total: [total], filters, isOwnOnly}) {
  const part = [isOwnOnly && 'your jobs', filters].filter(Boolean).join('; ');

  return 'Energy' + (part && ` of ${part}`) +
      (total.clusters ? ` on ${total.clusters}` : '');
}

/** @param {Site} site */
function showSite(site) {
  const {total: [total], accounts, losses, jobs, applications, users} = site;

  [total, ...accounts, ...losses, ...jobs, ...applications, ...users].forEach(
      markBounds);
  jobs.forEach((job, i) => job.page = site.jobPages?.[i]);
  document.title = siteTitle(site);
  showPage(
      {
        kind: 'Site report',
        title: document.title,
        facts: [
          counted(total.jobs, 'job') + (site.isOwnOnly ? ' of yours' : ''),
          `from ${site.from ?? 'the archive’s start'}`,
          site.to && `to ${site.to}`,
        ],
      },
      total.jobs > 0 ?
          [
            siteSummary(site), siteOverTime(site), siteAccounts(site),
            siteLosses(site), ...siteWastes(site), siteOversized(site),
            siteNodes(site), siteCoverage(site), siteReconciliation(site)
          ] :
          [absentSection(
              {id: 'summary', title: 'Summary'},
              'No job in the archive ran in this window.')]);
}

showSite(pageData());
