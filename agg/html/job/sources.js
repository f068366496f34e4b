// Where each figure came from, and the report's notes on what is missing.
import {html} from '../kit/dom.js';
import {panel, section} from '../kit/layout.js';
import {counted, isKnown, spell} from '../kit/units.js';

import {DOMAIN_NAMES, noteText, report} from './data.js';

/** @typedef {[string, string]|false} Entry a figure and its source */

/** @type {Record<string, string>} */
const BANDWIDTH_METHODS = {
  mbm: 'measured by resctrl’s bandwidth monitors',
  socket_share:
      'estimated, as the socket’s traffic shared out by each rank’s cache fills',
  core_events:
      'estimated from each rank’s cache fills, which leaves out writes',
};

/** @param {import('./data.js').MeterSum} sum @returns {Entry} */
function meterEntry({counts, domain, source, quality, meters, unread}) {
  return [
    counts === 'traffic' ? 'Socket traffic' :
                           `Energy: ${DOMAIN_NAMES[domain] ?? domain}`,
    `${quality}, from ${source ?? 'an unnamed source'} (${
        counted(meters, 'meter')}${unread ? `, ${unread} unread` : ''})`,
  ];
}

/** @returns {Entry[]} */
function figureEntries() {
  const {job, energy, meters, bandwidthMethods, tables} = report;

  return [
    ...meters.map(meterEntry),
    isKnown(energy.joules) &&
        [
          'Energy of steps, ranks and phases',
          'estimated, as shares of the job’s energy by CPU time, and by the power while each ran'
        ],
    ...bandwidthMethods.map(
        ({method, ranks}) => /** @type {Entry} */ ([
          `Bandwidth of ${counted(ranks, 'rank')}`, BANDWIDTH_METHODS[method]
        ])),
    tables.calls.count > 0 &&
        [
          'MPI time',
          'measured around each call, or where marked, estimated from a sample of the calls; compute time is the rest'
        ],
    isKnown(job.parallel) &&
        [
          'Efficiency',
          'the POP model: load balance is the mean compute time over the longest, and communication is the longest over the run'
        ],
    isKnown(job.cpu) &&
        ['CPU time and memory', 'the kernel’s accounts of each task'],
    isKnown(job.overhead) &&
        [
          'Cost of profiling',
          `${spell('seconds', job.overhead)} in all ranks together`
        ],
    !!job.command && ['Command', job.command],
    !!job.nodeList && ['Nodes', job.nodeList],
  ];
}

/** @param {import('./data.js').Note} note @returns {Entry} */
function noteEntry(note) {
  const others = note.nodes > 1 ? ` and ${note.nodes - 1} more` : '';

  return [
    note.node ? `${note.topic}, on ${note.node}${others}` : note.topic,
    noteText(note)
  ];
}

/** @param {Entry[]} entries */
function entryList(entries) {
  return html(
      'dl', {class: 'entries'},
      entries.flatMap(
          entry => entry ?
              [html('dt', {}, entry[0]), html('dd', {}, entry[1])] :
              []));
}

/** @returns {Entry[]} why a section is left out, where no note says so */
function absenceEntries() {
  const {notes, tables, groups, timeline} = report;
  /** @param {...string} topics */
  const isUnexplained = (...topics) =>
      !notes.some(note => topics.includes(note.topic));

  return [
    !timeline.cpu && isUnexplained('collector') &&
        [
          'over time',
          'The job ended before its second sample; a shorter --joulemark-interval takes more.'
        ],
    !groups.some(group => group.bandwidth) &&
        isUnexplained('bandwidth', 'counters') &&
        [
          'bandwidth',
          'No rank’s memory traffic was counted; “joulemark doctor” on a compute node says why.'
        ],
    tables.calls.count === 0 && isUnexplained('mpi') &&
        [
          'mpi',
          'No MPI call was seen. Calls are seen in dynamically linked programs, under --joulemark=on.'
        ],
  ];
}

export function sourcesSection() {
  const missing = [...report.notes.map(noteEntry), ...absenceEntries()];

  return section(
      {id: 'sources', title: 'Where the figures come from', link: 'Sources'},
      entryList(figureEntries()),
      missing.some(Boolean) &&
          panel('What is missing or doubtful', entryList(missing)));
}
