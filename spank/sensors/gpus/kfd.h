/* Which processes use an AMD GPU, from the files of its compute driver, KFD. */
#ifndef SPANK_SENSORS_GPUS_KFD_H
#define SPANK_SENSORS_GPUS_KFD_H

#include "spank/sensors/gpus/gpu_list.h"

/* Adds the processes that have a queue on the GPU whose device file is named
 * `render_file`, as "renderD128".
 */
void kfd_find_processes(const struct machine *machine, const char *render_file,
                        struct gpu_use *use);

#endif
