// The page of one job.
import {showPage} from '../kit/layout.js';
import {counted} from '../kit/units.js';

import {bandwidthSection} from './bandwidth.js';
import {ioSection, stackSection, threadSection} from './code.js';
import {report} from './data.js';
import {energySection} from './energy.js';
import {gpuSection} from './gpus.js';
import {heatMapSection} from './heat_map.js';
import {mpiSection} from './mpi.js';
import {rooflineSection} from './roofline.js';
import {sourcesSection} from './sources.js';
import {tablesSection} from './tables.js';
import {timelineSection} from './timeline.js';
import {verdictSection} from './verdict.js';

function jobHead() {
  const {
    id,
    name,
    command,
    user,
    account,
    cluster,
    partition,
    start,
    nodes,
    ranks
  } = report.job;
  const what = name ?? command;

  return {
    kind: 'Job report',
    title: id === undefined ? what ?? 'A command' :
                              `Job ${id}${what ? `: ${what}` : ''}`,
    facts: [
      !!ranks && counted(ranks, report.groups[0]?.member ?? 'task'),
      !!nodes && counted(nodes, 'node'),
      start,
      user,
      account && `account ${account}`,
      partition && `partition ${partition}`,
      cluster && `cluster ${cluster}`,
    ],
  };
}

showPage(jobHead(), [
  verdictSection(),
  stackSection(),
  timelineSection(),
  heatMapSection(),
  threadSection(),
  bandwidthSection(),
  rooflineSection(),
  gpuSection(),
  energySection(),
  mpiSection(),
  ioSection(),
  tablesSection(),
  sourcesSection(),
]);
