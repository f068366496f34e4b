#include "agg/merge/worlds.h"

#include <inttypes.h>
#include <math.h>

#include "agg/merge/part.h"

struct first_pass {
    struct job_tables *job;
    int32_t step;
    struct array text;  /* of the rank at hand */
    struct array names; /* const char *, into `text` */
    char world[WORLDS_NAME_BYTES];
    int32_t world_size;
};

void worlds_name(const char *given, int32_t step, char name[WORLDS_NAME_BYTES])
{
    if (given)
        snprintf(name, WORLDS_NAME_BYTES, "%s", given);
    else
        snprintf(name, WORLDS_NAME_BYTES, "step %d", step);
    part_clean_text(name, WORLDS_NAME_BYTES);
}

static bool *find_marking(struct job_tables *job, const char *world,
                          int32_t size)
{
    const char *is_new;

    return job_get(job, &job->marking_worlds, size, world, &is_new);
}

bool worlds_mark_phases(struct job_tables *job, const char *world, int32_t size)
{
    const bool *marks = find_marking(job, world, size);

    return marks && *marks;
}

static double *find_least_s(struct job_tables *job, const char *world,
                            const char *call, const struct jm_sync *sync)
{
    char key[2 * WORLDS_NAME_BYTES];
    const char *is_new;
    double *least_s;

    snprintf(key, sizeof(key), "%" PRIu64 " %.64s %s", sync->min_bytes, call,
             world);
    least_s = job_get(job, &job->least_syncs, sync->comm_size, key, &is_new);
    if (least_s && is_new)
        *least_s = NAN;
    return least_s;
}

double worlds_wait_s(struct job_tables *job, const char *world,
                     const char *call, const struct jm_sync *sync)
{
    const double *least_s = find_least_s(job, world, call, sync);
    double wait_s;

    if (!least_s)
        return NAN;
    if (sync->comm_size == 1)
        return 0;
    wait_s = part_amount(sync->time_s) - (double)sync->count * *least_s;
    return wait_s < 0 ? 0 : wait_s;
}

static void take_names(struct first_pass *pass,
                       const struct part_record *record)
{
    struct part_record text = {.count = record->count};
    const char *name;

    pass->text.count = pass->names.count = 0;
    text.rows =
        job_append(pass->job, &pass->text, record->rows, 1, record->count + 1);
    while (text.rows && (name = part_take_text(&text)))
        job_append(pass->job, &pass->names, &name, sizeof(name), 1);
}

static const char *name_at(const struct first_pass *pass, int32_t index)
{
    const char *const *names = pass->names.items;

    return index >= 0 && (size_t)index < pass->names.count ? names[index]
                                                           : NULL;
}

static void take_rank(struct first_pass *pass, const struct jm_rank *rank)
{
    worlds_name(name_at(pass, rank->world_name), pass->step, pass->world);
    pass->world_size = rank->world_size;
}

static void take_first_phase(struct first_pass *pass,
                             const struct jm_phase *phase)
{
    bool *marks = find_marking(pass->job, pass->world, pass->world_size);

    if (marks && phase->origin != JM_PHASE_AUTOMATIC)
        *marks = true;
}

static void take_syncs(struct first_pass *pass, const struct jm_sync *syncs,
                       size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *call = name_at(pass, syncs[i].name);
        double *least_s =
            call ? find_least_s(pass->job, pass->world, call, &syncs[i]) : NULL;

        if (least_s)
            *least_s = fmin(*least_s, part_amount(syncs[i].least_s));
    }
}

void worlds_first_pass(struct job_tables *job, const char *path)
{
    struct first_pass pass = {.job = job};
    struct part_record record;
    struct jm_error cause;
    struct part part;

    if (part_open(&part, path, &cause) < 0)
        return;
    while (part_next(&part, &record)) {
        if (record.type == JM_RECORD_STEP)
            pass.step = ((const struct jm_step *)record.rows)->id;
        else if (record.type == JM_RECORD_NAMES)
            take_names(&pass, &record);
        else if (record.type == JM_RECORD_RANK)
            take_rank(&pass, record.rows);
        else if (record.type == JM_RECORD_PHASES && record.count > 0)
            take_first_phase(&pass, record.rows);
        else if (record.type == JM_RECORD_SYNCS)
            take_syncs(&pass, record.rows, record.count);
    }
    part_close(&part);
    array_release(&pass.text);
    array_release(&pass.names);
}

void worlds_add_rank(struct job_tables *job, const struct report_rank *rank,
                     const struct jm_call *calls, size_t call_count)
{
    struct job_world *world = dict_at(&job->worlds, (size_t)rank->world_row);

    world->has_finalized |= rank->finalized;
    for (size_t i = 0; i < call_count; i++)
        world->communicates |= !(calls[i].flags & JM_CALL_SETUP);
}

/* Until a rank has left MPI_Finalize, the others may just be late to start. */
void worlds_note_unseen(struct job_tables *job)
{
    for (size_t i = 0; i < job->worlds.rows.count; i++) {
        const struct job_world *world = dict_at(&job->worlds, i);
        int32_t size = world->row.size;
        char cause[128];

        if (!world->has_finalized)
            continue;
        if (world->row.rank_count < size && job->row.complete) {
            snprintf(cause, sizeof(cause),
                     "the MPI calls of %d of %d ranks are missing",
                     size - world->row.rank_count, size);
            job_note(job, JM_NONE, JM_TOPIC_MPI, cause,
                     "keep the job's environment in all ranks");
        } else if (size > 1 && !world->communicates) {
            job_note(job, JM_NONE, JM_TOPIC_MPI,
                     "no call was seen between MPI_Init and MPI_Finalize",
                     "if the ranks do communicate, load the libraries that "
                     "call MPI without RTLD_DEEPBIND");
        }
    }
}
