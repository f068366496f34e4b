// The program's own code: functions, call sites, stacks, threads and I/O.
import {barList} from '../kit/bars.js';
import {COLOURS, legend} from '../kit/chart.js';
import {html} from '../kit/dom.js';
import {columns, linkButton, panel, remark, section} from '../kit/layout.js';
import {counted, derived, isKnown, numberOf, ratio, spell} from '../kit/units.js';

import {commandLine, groupRows, leadingRows, rankList, report} from './data.js';
import {rowsWhere, rowsWith} from './tables.js';

/** @typedef {import('../kit/table.js').Row} Row */

const STACKS_MAX = 20;
const STACKS_OPEN = 2;
const THREAD_BARS_MAX = 32;
// Below these, a bar or a section would only show chance, or a program's start.
const FUNCTION_SHARE_MIN = 0.005;
const FEW_SAMPLES = 100;
const IO_BYTES_MIN = 16 * 2 ** 20;
const IO_SHARE_MIN = 0.01;

export function functionPanel() {
  const {count, time, work, mpi} = report.samples;
  const own = leadingRows(report.tables.functions.rows, 'work')
                  .map(row => ({
                         label: `${row.function}`,
                         value: numberOf(row.work) / time,
                         detail: isKnown(row.energy) ?
                             spell(
                                 'joules',
                                 derived(
                                     numberOf(row.energy) * numberOf(row.work) /
                                         numberOf(row.time),
                                     row.energy)) :
                             '',
                         open: rowsWith('functions', 'function', row.function),
                       }));
  const bars = [
    ...own,
    {label: 'All that ran for MPI', value: mpi / time, colour: COLOURS.orange},
    {
      label: 'OpenMP’s runtime',
      value: (time - work - mpi) / time,
      colour: COLOURS.grey
    },
  ].filter(bar => bar.value >= FUNCTION_SHARE_MIN);

  return bars.length > 0 &&
      panel('Functions, by share of the CPU time', barList('share', bars, 1),
            remark(
                `From ${counted(count, 'sample')}`,
                count < FEW_SAMPLES && ', which is too few to rely on',
                '. A function’s time leaves out the functions that it calls.'));
}

export function sitePanel() {
  const bars = leadingRows(report.tables.sites.rows, 'time')
                   .map(({call, place, time}) => ({
                          label: `${call} in ${place}`,
                          value: ratio(time, report.job.mpi),
                          colour: COLOURS.orange,
                          detail: spell('seconds', time),
                          open: rowsWhere(
                              'sites', `${place}`,
                              row => row.call === call && row.place === place),
                        }));

  return bars.length > 0 &&
      panel('Where slow calls were made, by share of the MPI time',
            barList('share', bars, 1));
}

/** @param {Row[]} ranks which have one stack @param {number} index */
function stackDetails(ranks, index) {
  const {stack, stackSignal, ownPlace} = ranks[0];
  const who = `${ranks.length > 1 ? 'ranks' : 'rank'} ${rankList(ranks)}`;
  const frames = report.tables.frames.rows.filter(row => row.stack === stack);

  return html(
      'details', {open: index < STACKS_OPEN},
      html(
          'summary', {}, `The stack of ${who}`,
          isKnown(stackSignal) && `, at signal ${stackSignal}`,
          !!ownPlace && `: ${ownPlace}`),
      html(
          'ol', {class: 'frames', start: 0},
          frames.map(
              frame => html('li', {}, html('code', {}, `${frame.place}`)))),
      html(
          'p', {class: 'links remark'},
          linkButton(
              `Show ${who}`,
              rowsWhere('ranks', who, row => row.stack === stack))));
}

export function stackSection() {
  const {ranks, frames} = report.tables;
  const stacks = groupRows(
      ranks.rows.filter(row => isKnown(row.stack)), row => `${row.stack}`);
  const isPart = stacks.length > STACKS_MAX ||
      ranks.rows.length < ranks.count || frames.rows.length < frames.count;

  return stacks.length > 0 &&
      section(
             {
               id: 'stacks',
               title: 'Stacks',
               lead:
                   'The rarest come first. Each begins with its innermost function.'
             },
             stacks.slice(0, STACKS_MAX).map(stackDetails),
             isPart &&
                 remark(`Some ranks or frames are left out: “${
                     commandLine('stacks')}” has all.`));
}

export function threadSection() {
  const all = report.unevenThreads, threads = all.slice(0, THREAD_BARS_MAX);
  const parts = [
    {key: 'work', label: 'Work', colour: COLOURS.blue},
    {key: 'mpi', label: 'In MPI', colour: COLOURS.orange},
    {
      key: 'openmp',
      label: 'In OpenMP’s runtime, mostly waiting',
      colour: COLOURS.grey
    },
  ];

  if (!threads.length) return false;
  const {step, rank, node} = threads[0];
  const open = rowsWhere(
      'threads', `rank ${rank}`, row => row.step === step && row.rank === rank);
  const bars =
      threads.map(thread => ({
                    label: `thread ${thread.thread}`,
                    value: numberOf(thread.cpu),
                    detail: `${spell('seconds', thread.work)} of work`,
                    parts: parts.map(
                        part => ({...part, value: numberOf(thread[part.key])})),
                    open,
                  }));

  return section(
      {id: 'threads', title: 'Threads'},
      panel(
          `CPU time of the least efficient team: rank ${rank} on ${node}`,
          barList('seconds', bars, undefined, legend(parts))),
      threads.length < all.length &&
          remark(`These are its first ${threads.length} threads.`));
}

/**
 * @param {string} title @param {string} key
 * @param {import('../kit/units.js').Kind} kind
 * @param {number} least no rank with more leaves the panel out
 */
function ioPanel(title, key, kind, least) {
  const ranks = leadingRows(report.tables.ranks.rows, key);
  const bars = ranks.map(
      ({step, rank, node, [key]: value}) => ({
        label: `rank ${rank} on ${node}` +
            (report.tables.steps.count > 1 ? `, step ${step}` : ''),
        value: /** @type {import('../kit/units.js').Figure} */ (value),
        colour: COLOURS.purple,
        open: rowsWhere(
            'ranks', `rank ${rank}`,
            row => row.step === step && row.rank === rank),
      }));

  return numberOf(bars[0]?.value) >= least && panel(title, barList(kind, bars));
}

export function ioSection() {
  const panels = [
    ioPanel(
        'Ranks with most time in I/O', 'io_s', 'seconds',
        IO_SHARE_MIN * (report.job.elapsed ?? 0)),
    ioPanel('Ranks that read most', 'read_bytes', 'bytes', IO_BYTES_MIN),
    ioPanel('Ranks that wrote most', 'write_bytes', 'bytes', IO_BYTES_MIN),
  ];

  return panels.some(Boolean) &&
      section({id: 'io', title: 'I/O'}, columns(...panels));
}
