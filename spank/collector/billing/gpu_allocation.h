/* Slurm tells only the prolog which GPUs a job has: a step's variables are the
 * job's to forge. So the prolog leaves a record in the spool, even for a job
 * that is not profiled yet, and the epilog removes it.
 */
#ifndef SPANK_COLLECTOR_BILLING_GPU_ALLOCATION_H
#define SPANK_COLLECTOR_BILLING_GPU_ALLOCATION_H

#include "jm/config.h"
#include "jm/control.h"
#include "jm/record.h"

/* Writes, reads or removes the record, as the role asks. A step learns its
 * job's `gpus` by this, and slurmd's start removes the records from before a
 * reboot.
 */
void gpu_allocation_handle(const struct jm_config *config,
                           struct jm_open *open);

/* Counts, for each GPU's index, the other jobs that have it too, as with shards
 * or MPS.
 */
void gpu_allocation_count_others(int spool_fd, uint32_t job_id,
                                 unsigned counts[JM_GPUS_MAX]);

#endif
