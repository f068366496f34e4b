#include "pmpi/world.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "pmpi/abi.h"
#include "pmpi/annotations.h"
#include "pmpi/attach.h"
#include "pmpi/automatic.h"
#include "pmpi/crash.h"
#include "pmpi/fast_path.h"
#include "pmpi/kernel.h"
#include "pmpi/libc.h"
#include "pmpi/peer.h"
#include "pmpi/weak.h"
#include "pmpi/world_group.h"

static int start_count; /* MPI_Init and sessions that have not ended */

/* The innermost launcher first: mpirun may run inside a Slurm step. */
static const char *const name_variables[] = {
    "PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid", "PMI_KVSNAME", NULL};
/* Cray's launchers give all of a job's steps the same PMI_JOBID. */
static const char *const job_variables[] = {"PMI_JOBID", NULL};
static const char *const launch_variables[] = {"PALS_APID", "ALPS_APP_ID",
                                               "SLURM_STEP_ID", NULL};
static const char *const rank_variables[] = {"PMIX_RANK", "PMI_RANK",
                                             "OMPI_COMM_WORLD_RANK", NULL};
static const char *const size_variables[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE",
                                             NULL};

static struct kernel_scheduling after_init;

static const char *first_value(const char *const *variables)
{
    for (; *variables; variables++) {
        const char *value = getenv(*variables);

        if (value && *value)
            return value;
    }
    return "";
}

static int32_t first_number(const char *const *variables)
{
    const char *text = first_value(variables);
    const char *end = text;
    uint64_t number = libc_read_decimal(&end);

    if (end == text || *end || number > INT32_MAX)
        return JM_NONE;
    return (int32_t)number;
}

static void name_world(void)
{
    struct jm_segment_header *header = &rank_segment->header;

    if (!header->world_name[0])
        snprintf(header->world_name, sizeof(header->world_name), "%s",
                 first_value(name_variables));
    if (!header->world_name[0] && *first_value(job_variables))
        snprintf(header->world_name, sizeof(header->world_name), "%s/%s",
                 first_value(job_variables), first_value(launch_variables));
}

void world_before_init(const struct call_description *calls, unsigned count)
{
    int saved_errno = errno;

    weak_unbind();
    /* A sandbox in which MPI can start allows sockets. */
    if (attach_once()) {
        call_enable(calls, count);
        name_world();
        /* Later, MPI's threads may be reading the environment. */
        annotations_offer_to_kokkos();
    }
    errno = saved_errno;
}

static void find_own_rank(void)
{
    struct jm_segment_header *header = &rank_segment->header;
    word group = 0;

    if (abi.known && world_group_get(&group)) {
        abi.mpi.group_size(group, &header->world_size);
        abi.mpi.group_rank(group, &header->rank);
        abi.mpi.group_free(&group);
    } else {
        header->world_size = first_number(size_variables);
        header->rank = first_number(rank_variables);
    }
}

void world_after_init(word session_address)
{
    bool is_first = __atomic_fetch_add(&start_count, 1, __ATOMIC_RELAXED) == 0;
    uint64_t start_ticks = rank_ticks();
    int saved_errno = errno;

    if (is_first)
        abi_detect();
    world_group_add_source(session_address);
    if (is_first) {
        __atomic_fetch_and(&rank_segment->header.flags, ~JM_RANK_FINALIZED,
                           __ATOMIC_RELAXED);
        if (!abi.known)
            rank_set_flag(JM_RANK_BYTES_UNKNOWN);
        name_world(); /* without a launcher, MPI may have made one up */
        find_own_rank();
        fast_path_enable();
        crash_watch();
        after_init = kernel_scheduling();
        rank_add_overhead(start_ticks);
        automatic_end_startup();
    }
    errno = saved_errno;
}

void world_before_finalize(word caller, word frame)
{
    if (start_count != 1 || !call_is_outermost(frame))
        return;
    annotations_end_run();
    automatic_begin_shutdown(caller);
}

/* The scheduler's times tell a rank that has more work from one that was kept
 * off its CPU.
 */
static void note_kernel_figures(void)
{
    int saved_errno = errno;
    struct kernel_scheduling now = kernel_scheduling();

    if (now.on_cpu_ns > after_init.on_cpu_ns
        && now.cpu_wait_ns >= after_init.cpu_wait_ns) {
        rank_segment->header.cpu_wait_ns =
            now.cpu_wait_ns - after_init.cpu_wait_ns;
        rank_segment->header.on_cpu_ns = now.on_cpu_ns - after_init.on_cpu_ns;
    }
    rank_segment->header.peak_rss_bytes = kernel_peak_rss_bytes();
    errno = saved_errno;
}

void world_after_finalize(bool of_session)
{
    world_group_remove_source(of_session);
    if (__atomic_sub_fetch(&start_count, 1, __ATOMIC_RELAXED) > 0)
        return;
    abi.known = false; /* MPI takes no more queries */
    fast_path_disable();
    peer_forget_all();
    rank_segment->header.end_ticks = rank_ticks();
    automatic_end_shutdown(rank_segment->header.end_ticks);
    rank_set_flag(JM_RANK_FINALIZED);
    note_kernel_figures();
}
