/* Slurm tells only the prolog which GPUs a job has: a step's variables are the
 * job's to forge. So the prolog leaves a record in the spool, even for a job
 * that is not profiled yet, and the epilog removes it.
 */
#ifndef SPANK_COLLECTOR_BILLING_GPU_ALLOCATION_H
#define SPANK_COLLECTOR_BILLING_GPU_ALLOCATION_H

#include "jm/config.h"
#include "jm/control.h"

/* Writes, reads or removes the record, as the role asks. A step learns its
 * job's `gpus` by this, and slurmd's start removes the records from before a
 * reboot.
 */
void gpu_allocation_handle(const struct jm_config *config,
                           struct jm_open *open);

#endif
