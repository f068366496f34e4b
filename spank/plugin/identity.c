#include "spank/plugin/identity.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "jm/record.h"

/* From slurm.h, whose other contents change between releases. */
#define NO_ARRAY_TASK 0xfffffffeU
#define BATCH_STEP_ID 0xfffffffbU
#define EXTERN_STEP_ID 0xfffffffcU
#define INTERACTIVE_STEP_ID 0xfffffffaU
#define NORMAL_STEP_ID_MAX 0x7fffffffU

int32_t identity_step_id(uint32_t slurm_id)
{
    if (slurm_id == BATCH_STEP_ID)
        return JM_STEP_BATCH;
    if (slurm_id == INTERACTIVE_STEP_ID)
        return JM_STEP_INTERACTIVE;
    return slurm_id <= NORMAL_STEP_ID_MAX ? (int32_t)slurm_id : JM_NONE;
}

static bool is_step(spank_t spank, uint32_t slurm_id)
{
    uint32_t id = 0;

    return spank_context() == S_CTX_REMOTE
           && spank_get_item(spank, S_JOB_STEPID, &id) == ESPANK_SUCCESS
           && id == slurm_id;
}

bool identity_is_extern_step(spank_t spank)
{
    return is_step(spank, EXTERN_STEP_ID);
}

const char *identity_variable(spank_t spank, const char *name)
{
    size_t length = strlen(name);
    char **entry = NULL;

    if (spank_context() != S_CTX_REMOTE)
        return getenv(name);
    if (spank_get_item(spank, S_JOB_ENV, &entry) != ESPANK_SUCCESS)
        return NULL;
    for (; entry && *entry; entry++)
        if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
            return *entry + length + 1;
    return NULL;
}

static void read_text(spank_t spank, const char *name, char *text, size_t size)
{
    const char *value = identity_variable(spank, name);

    if (value)
        snprintf(text, size, "%s", value);
}

static void read_number(spank_t spank, const char *name, int base,
                        uint32_t *number)
{
    const char *text = identity_variable(spank, name);
    unsigned long value;
    char *end;

    if (!text)
        return;
    value = strtoul(text, &end, base);
    if (end != text && !*end && value < JM_UNKNOWN)
        *number = (uint32_t)value;
}

uint32_t identity_restart_count(spank_t spank)
{
    uint32_t count = 0;

    read_number(spank, "SLURM_RESTART_COUNT", 10, &count);
    return count;
}

/* Slurm's cores, as in "0-3,8". */
static uint32_t count_cores(const char *list)
{
    uint32_t count = 0;

    while (list && *list) {
        char *end;
        unsigned long first = strtoul(list, &end, 10);
        unsigned long last = *end == '-' ? strtoul(end + 1, &end, 10) : first;

        count += (uint32_t)(last - first + 1);
        list = *end == ',' ? end + 1 : NULL;
    }
    return count ? count : JM_UNKNOWN;
}

/* A site may describe each thread to Slurm as a core, or count only the cores.
 * So the hardware does not tell how many CPUs a core of Slurm's is, but a step
 * does.
 */
static uint32_t read_cpus_per_core(spank_t spank)
{
    char *list = NULL;
    uint16_t cpus = 0;
    uint32_t cores;

    spank_get_item(spank, S_JOB_NCPUS, &cpus);
    spank_get_item(spank, S_STEP_ALLOC_CORES, &list);
    cores = count_cores(list);
    return cpus >= cores && cpus % cores == 0 ? cpus / cores : JM_UNKNOWN;
}

void identity_read_components(spank_t spank, char nodes[JM_NODE_LIST_BYTES_MAX])
{
    size_t length = 0;

    for (int i = 0; length < JM_NODE_LIST_BYTES_MAX; i++) {
        char id_name[64], list_name[64];
        const char *id, *list;

        snprintf(id_name, sizeof(id_name), "SLURM_JOB_ID_HET_GROUP_%d", i);
        snprintf(list_name, sizeof(list_name),
                 "SLURM_JOB_NODELIST_HET_GROUP_%d", i);
        id = identity_variable(spank, id_name);
        list = identity_variable(spank, list_name);
        if (!id || !list)
            break;
        length +=
            (size_t)snprintf(nodes + length, JM_NODE_LIST_BYTES_MAX - length,
                             "%s%s:%s", i ? ";" : "", id, list);
    }
    if (length == 0 || length >= JM_NODE_LIST_BYTES_MAX)
        nodes[0] = '\0';
}

/* If they do not fit, none is given, and the collector looks them up. */
static void read_groups(spank_t spank, char groups[JM_GROUPS_BYTES_MAX])
{
    gid_t *list = NULL;
    size_t length = 0;
    int count = 0;

    spank_get_item(spank, S_JOB_SUPPLEMENTARY_GIDS, &list, &count);
    for (int i = 0; i < count && length < JM_GROUPS_BYTES_MAX; i++)
        length +=
            (size_t)snprintf(groups + length, JM_GROUPS_BYTES_MAX - length,
                             "%s%u", i ? "," : "", list[i]);
    if (length >= JM_GROUPS_BYTES_MAX)
        groups[0] = '\0';
}

static void read_step_facts(spank_t spank, struct jm_job *job)
{
    uint32_t array_task_id = NO_ARRAY_TASK;
    uint64_t memory_mib = 0;
    char *cores = NULL;

    spank_get_item(spank, S_JOB_ARRAY_TASK_ID, &array_task_id);
    if (array_task_id < NO_ARRAY_TASK) {
        job->array_task_id = array_task_id;
        spank_get_item(spank, S_JOB_ARRAY_ID, &job->array_job_id);
    }
    if (identity_variable(spank, "SLURM_HET_SIZE"))
        read_number(spank, "SLURM_JOB_ID", 10, &job->first_component_id);
    if (!is_step(spank, BATCH_STEP_ID))
        job->restart_count = identity_restart_count(spank);
    read_number(spank, "SLURM_UMASK", 8, &job->umask);
    read_text(spank, "SLURM_JOB_NODELIST", job->node_list,
              sizeof(job->node_list));
    read_text(spank, "HOME", job->home, sizeof(job->home));
    identity_read_components(spank, job->component_nodes);
    read_groups(spank, job->groups);
    if (spank_get_item(spank, S_JOB_ALLOC_MEM, &memory_mib) == ESPANK_SUCCESS
        && memory_mib > 0 && memory_mib < JM_UNKNOWN)
        job->memory_limit_mib = (uint32_t)memory_mib;
    if (spank_get_item(spank, S_JOB_ALLOC_CORES, &cores) == ESPANK_SUCCESS)
        job->allocated_cores = count_cores(cores);
    job->cpus_per_core = read_cpus_per_core(spank);
}

void identity_read_step_size(spank_t spank, struct jm_step_start *step)
{
    spank_get_item(spank, S_JOB_NODEID, &step->node_index);
    spank_get_item(spank, S_JOB_NNODES, &step->node_count);
    spank_get_item(spank, S_JOB_TOTAL_TASK_COUNT, &step->task_count);
    /* Those count one component, and a step can span several. */
    if (identity_variable(spank, "SLURM_HET_SIZE")) {
        read_number(spank, "SLURM_STEP_NUM_NODES", 10, &step->node_count);
        read_number(spank, "SLURM_STEP_NUM_TASKS", 10, &step->task_count);
    }
}

void identity_read(spank_t spank, struct jm_job *job)
{
    /* The job's own variable of this name can be forged. */
    const char *node = getenv("SLURMD_NODENAME");
    const char *script = getenv("SLURM_SCRIPT_CONTEXT");

    if (node)
        snprintf(job->node, sizeof(job->node), "%s", node);
    else
        gethostname(job->node, sizeof(job->node) - 1);
    spank_get_item(spank, S_JOB_ID, &job->id);
    spank_get_item(spank, S_JOB_UID, &job->uid);
    spank_get_item(spank, S_JOB_GID, &job->gid);
    read_number(spank, "SLURM_JOB_NUM_NODES", 10, &job->node_count);
    read_text(spank, "SLURM_CLUSTER_NAME", job->cluster, sizeof(job->cluster));
    read_text(spank, "SLURM_JOB_NAME", job->name, sizeof(job->name));
    read_text(spank, "SLURM_JOB_USER", job->user, sizeof(job->user));
    read_text(spank, "SLURM_JOB_ACCOUNT", job->account, sizeof(job->account));
    read_text(spank, "SLURM_JOB_PARTITION", job->partition,
              sizeof(job->partition));
    if (spank_context() == S_CTX_REMOTE) {
        read_step_facts(spank, job);
        return;
    }
    read_number(spank, "SLURM_HET_JOB_ID", 10, &job->first_component_id);
    read_number(spank, "SLURM_JOB_RESTART_COUNT", 10, &job->restart_count);
    /* A prolog that a step sets off is given only that step's nodes. */
    if (strncmp(script ? script : "", "epilog", strlen("epilog")) == 0)
        read_text(spank, "SLURM_NODELIST", job->node_list,
                  sizeof(job->node_list));
    read_text(spank, "SLURM_JOB_GPUS", job->gpus, sizeof(job->gpus));
    read_text(spank, "SLURM_JOB_WORK_DIR", job->work_dir,
              sizeof(job->work_dir));
}
