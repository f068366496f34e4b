// How busy each GPU was.
import {barList} from '../kit/bars.js';
import {COLOURS} from '../kit/chart.js';
import {columns, panel, remark, section} from '../kit/layout.js';
import {counted, isKnown, largest, numberOf, spell} from '../kit/units.js';

import {report} from './data.js';
import {rowsWhere} from './tables.js';

/** @typedef {import('../kit/table.js').Row} Row */

const GPU_BARS_MAX = 12;

/** @param {Row} gpu @param {string} key @param {string} detail */
function gpuBar(gpu, key, detail) {
  const label = `GPU ${gpu.index} on ${gpu.node}`;

  return {
    label,
    value: numberOf(gpu[key]),
    colour: COLOURS.green,
    detail,
    open: rowsWhere(
        'gpus', label, row => row.node === gpu.node && row.index === gpu.index),
  };
}

export function gpuSection() {
  const {count, rows} = report.tables.gpus;
  const known = rows.filter(row => isKnown(row.utilization));
  const gpus =
      (known.length > GPU_BARS_MAX ?
           known.sort(
               (a, b) => numberOf(a.utilization) - numberOf(b.utilization)) :
           known)
          .slice(0, GPU_BARS_MAX);
  const busy = gpus.map(
      gpu => gpuBar(
          gpu, 'utilization',
          isKnown(gpu.power) ? spell('watts', gpu.power) : ''));
  const filled = gpus.map(
      gpu =>
          gpuBar(gpu, 'memoryPeak', `of ${spell('bytes', gpu.memoryTotal)}`));
  const size = largest(gpus.flatMap(gpu => [gpu.memoryTotal, gpu.memoryPeak]));

  return gpus.length > 0 &&
      section(
             {id: 'gpus', title: 'GPUs'},
             columns(
                 panel(
                     'Time in which a kernel ran, and mean power',
                     barList('share', busy, 1)),
                 size > 0 &&
                     panel(
                         'Most memory in use', barList('bytes', filled, size))),
             gpus.length < known.length &&
                 remark(
                     `These are the least busy of ${counted(count, 'GPU')}.`));
}
