#include "pmpi/world.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "pmpi/abi.h"
#include "pmpi/kernel.h"

/* The innermost launcher first: mpirun may run inside a Slurm step. */
static const char *const name_variables[] = {"PMIX_NAMESPACE",
                                             "OMPI_MCA_ess_base_jobid",
                                             "PMI_KVSNAME", "PMI_JOBID", NULL};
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
    char *end;
    long number = strtol(text, &end, 10);

    if (end == text || *end || number < 0 || number > INT32_MAX)
        return JM_NONE;
    return (int32_t)number;
}

static void name_world(void)
{
    struct jm_page_header *header = &rank_page->header;

    if (!header->world_name[0])
        snprintf(header->world_name, sizeof(header->world_name), "%s",
                 first_value(name_variables));
}

void world_before_init(const struct call_description *calls, unsigned count)
{
    int saved_errno = errno;

    if (rank_join()) {
        call_enable(calls, count);
        name_world();
    }
    errno = saved_errno;
}

void world_after_init(void)
{
    struct jm_page_header *header = &rank_page->header;
    int saved_errno = errno;

    name_world(); /* without a launcher, MPI may have made one up */
    abi_detect();
    if (abi.known) {
        abi.mpi.comm_size(abi.is.comm_world, &header->world_size);
        abi.mpi.comm_rank(abi.is.comm_world, &header->rank);
    } else {
        rank_set_flag(JM_RANK_BYTES_UNKNOWN);
        header->world_size = first_number(size_variables);
        header->rank = first_number(rank_variables);
    }
    after_init = kernel_scheduling();
    errno = saved_errno;
}

/* This tells a rank that has more work from one that was kept off its CPU. */
static void note_scheduling(void)
{
    int saved_errno = errno;
    struct kernel_scheduling now = kernel_scheduling();

    if (now.on_cpu_ns > after_init.on_cpu_ns
        && now.cpu_wait_ns >= after_init.cpu_wait_ns) {
        rank_page->header.cpu_wait_ns =
            now.cpu_wait_ns - after_init.cpu_wait_ns;
        rank_page->header.on_cpu_ns = now.on_cpu_ns - after_init.on_cpu_ns;
    }
    errno = saved_errno;
}

void world_after_finalize(void)
{
    abi.known = false; /* MPI takes no more queries */
    rank_page->header.end_ticks = rank_ticks();
    rank_set_flag(JM_RANK_FINALIZED);
    note_scheduling();
    rank_note_peak_memory();
}
