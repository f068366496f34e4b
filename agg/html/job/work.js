// What took the time, and for a job that did not end well, where its ranks
// were.
import {barList, splitBar} from '../kit/bars.js';
import {COLOURS, legend} from '../kit/chart.js';
import {columns, panel, remark} from '../kit/layout.js';
import {sortableTable} from '../kit/table.js';
import {counted, isKnown, largest, numberOf} from '../kit/units.js';

import {functionPanel} from './code.js';
import {groupRows, leadingRows, phaseLabel, phaseRemark, rankList, report} from './data.js';
import {rowsWhere, rowsWith} from './tables.js';

/** @typedef {import('../kit/table.js').Row} Row */

function phasePanel() {
  const {compute = NaN, mpi = 0} = report.job;
  const phases = report.tables.phases.rows.map(
      row => ({
        ...row,
        share: numberOf(row.mean) * numberOf(row.ranks) / (compute + mpi)
      }));
  const bars =
      leadingRows(/** @type {Row[]} */ (phases), 'share')
          .map(({phase, share, mpiShare}) => {
            const label = phaseLabel(`${phase}`), value = numberOf(share);
            const inMpi = value * (numberOf(mpiShare) || 0);

            return {
              label,
              value,
              parts: [
                {label: 'Computing', value: value - inMpi},
                {label: 'In MPI', value: inMpi, colour: COLOURS.orange},
              ],
              open: rowsWith('phases', 'phase', label),
            };
          });

  return bars.length > 0 &&
      panel('Phases, by share of the ranks’ time',
            barList('share', bars, 1, legend([
                      {label: 'Computing', colour: COLOURS.blue},
                      {label: 'In MPI', colour: COLOURS.orange},
                    ])),
            remark(phaseRemark()));
}

function splitPanel() {
  const {compute = 0, mpi = 0, mpiSetup = 0, parallel} = report.job;
  /** @param {string} label @param {number} seconds @param {string} colour */
  const part = (label, seconds, colour) =>
      ({label, value: seconds / (compute + mpi), colour});

  return isKnown(parallel) &&
      panel('Where the ranks’ time went', splitBar('share', [
              part('Computing', compute, COLOURS.blue),
              part('In MPI', mpi - mpiSetup, COLOURS.orange),
              part('Starting and ending MPI', mpiSetup, COLOURS.grey),
            ]));
}

/** @param {Row} rank @returns {string} in words, without its phase */
function whereabouts({lastCall, inCall}) {
  return isKnown(inCall) ? `in ${lastCall}` : `outside MPI, after ${lastCall}`;
}

/** @param {Row} rank @returns {string} the same for ranks in one place */
function lastPlace(rank) {
  return JSON.stringify(
      [rank.group, whereabouts(rank), rank.ownPlace, rank.lastPhase]);
}

/** @param {Row[]} ranks which were in one place */
function placeLine(ranks) {
  const [rank] = ranks, {inCall, ownPlace, lastPhase} = rank;

  return {
    place: lastPlace(rank),
    ranks: rankList(ranks),
    where: whereabouts(rank),
    longest: isKnown(inCall) ? largest(ranks.map(row => row.inCall)) : null,
    code: ownPlace && `Code: ${ownPlace}`,
    phase: lastPhase && `Phase: ${phaseLabel(`${lastPhase}`)}`,
  };
}

/** Ranks by their last MPI call. The odd ones out come first. */
export function lastPlacePanel() {
  const {count, rows} = report.tables.ranks;
  const lines =
      groupRows(rows.filter(row => row.lastCall), lastPlace).map(placeLine);

  return lines.length > 0 &&
      panel('Where the ranks were last seen',
            sortableTable(
                [
                  ['ranks', 'Ranks', 'text'], ['where', 'Where', 'text'],
                  ['longest', 'For up to', 'seconds'],
                  ['code', 'Code', 'prose'], ['phase', 'Phase', 'prose']
                ],
                lines, {}, {
                  link: (key, {place, where}) => key === 'ranks' &&
                      rowsWhere('ranks', `ranks ${where}`,
                                row => lastPlace(row) === place)
                }),
            rows.length < count &&
                remark(`Of the ${
                    counted(rows.length, 'rank')} that this page holds.`));
}

export function workPanels() {
  return [columns(functionPanel(), phasePanel()), splitPanel()];
}
