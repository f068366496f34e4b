#include "spank/collector/publish/publication.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/files.h"
#include "spank/collector/publish/merge_call.h"
#include "spank/collector/publish/part_file.h"
#include "spank/collector/publish/roll.h"
#include "spank/collector/reply.h"

/* A merge makes the first and renames it to the second. A new part removes
 * both, so the second says that the report holds every part, and is on the
 * disk.
 */
#define MERGING_MARK "merging"
#define MERGED_MARK "merged"
#define SALVAGE_MARK "salvaged"

struct delivery {
    const struct publication_task *task;
    const struct publication *publication;
    char node[JOB_STEM_BYTES_MAX];
    struct destination destination;
    /* The first place that works at all, where the nodes meet. */
    const struct place *meeting;
    int meeting_fd;
    const struct place *part_place; /* a later one if that is full */
    struct jm_error first_error;
};

static bool is_last_of_job(const struct delivery *delivery)
{
    /* The parts must stay until the user has fetched this node's. */
    if (delivery->part_place->is_refuge)
        return false;
    return roll_leave_last(delivery->meeting_fd, ROLL_OF_NODES, delivery->node);
}

static bool is_last_of_step(const struct delivery *delivery)
{
    const struct jm_step_start *step = &delivery->publication->step;
    char roll[32];

    snprintf(roll, sizeof(roll), "step-%d", step->id);
    return roll_sign_last(delivery->meeting_fd, roll, delivery->node,
                          step->node_count);
}

/* Whether this node is the one to warn about a topic. */
static bool claim_warning(const struct delivery *delivery, const char *topic)
{
    char mark[32];

    if (!delivery->meeting || delivery->meeting->is_refuge)
        return delivery->publication->step.node_index == 0;
    snprintf(mark, sizeof(mark), "warned-%s", topic);
    return files_create_mark(delivery->meeting_fd, mark) == 0
           || errno != EEXIST;
}

static int deliver_to(struct delivery *delivery, const struct place *place)
{
    const struct part_source *part = delivery->task->part;
    int result = 0;
    int saved_errno;
    int fd;

    if (part && destination_make_directories(place) < 0)
        return -1;
    fd = open(place->parts, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return -1;
    if (!delivery->meeting) {
        delivery->meeting = place;
        delivery->meeting_fd = fd;
        if (part)
            roll_sign(fd, ROLL_OF_NODES, delivery->node);
    }
    if (part)
        result = part_file_write(fd, delivery->node, part);
    saved_errno = errno;
    if (fd != delivery->meeting_fd)
        close(fd);
    errno = saved_errno;
    return result;
}

static int deliver(struct delivery *delivery)
{
    for (size_t i = 0; i < delivery->destination.count; i++) {
        const struct place *place = &delivery->destination.places[i];

        if (deliver_to(delivery, place) == 0) {
            delivery->part_place = place;
            return 0;
        }
        if (i == 0)
            jm_fail(&delivery->first_error, "cannot write in %s: %s",
                    place->directory, strerror(errno));
    }
    return -1;
}

static void tell_merge(const struct delivery *delivery,
                       const struct merge_result *merge)
{
    int fd = delivery->task->reply_fd;

    if (!merge->place && claim_warning(delivery, "output"))
        reply_warning(
            fd, "%s; the data is kept: run \"joulemark merge -o FILE %s\"",
            merge->error.text, delivery->part_place->parts);
    else if (*merge->error.text && claim_warning(delivery, "output"))
        reply_warning(fd, "%s; the report is in %s instead", merge->error.text,
                      merge->place->directory);
    if (merge->place && delivery->publication->with_summary)
        reply_text(fd, merge->summary);
}

static bool merge_unless_done(const struct delivery *delivery)
{
    const int fd = delivery->meeting_fd;
    struct merge_result merge;

    /* One merge at a time, where the file system has locks. */
    flock(fd, LOCK_EX);
    if (delivery->publication->kind == PUBLISH_JOB_END
        && faccessat(fd, MERGED_MARK, F_OK, 0) == 0)
        return true;
    files_create_mark(fd, MERGING_MARK);
    merge_call(&delivery->destination, &merge);
    tell_merge(delivery, &merge);
    if (!merge.place)
        return false;
    renameat(fd, MERGING_MARK, fd, MERGED_MARK);
    return true;
}

static void merge_and_tidy(const struct delivery *delivery, bool last)
{
    if (!merge_unless_done(delivery) || !last || delivery->part_place->is_refuge
        || delivery->publication->kind == PUBLISH_STEP_REPORT)
        return;
    for (size_t i = 0; i < delivery->destination.count; i++)
        if (!delivery->destination.places[i].is_refuge)
            files_remove_directory(AT_FDCWD,
                                   delivery->destination.places[i].parts);
}

static void give_warnings(const struct delivery *delivery)
{
    const struct publication *publication = delivery->publication;
    int fd = delivery->task->reply_fd;

    if (*publication->trouble.text && claim_warning(delivery, "collector"))
        reply_warning(fd, "%s", publication->trouble.text);
    if (!delivery->part_place && claim_warning(delivery, "output"))
        reply_warning(fd,
                      "%s, nor anywhere else; the data waits in the node's "
                      "spool until there is room",
                      delivery->first_error.text);
    else if (delivery->part_place && delivery->part_place->is_refuge
             && claim_warning(delivery, "output"))
        reply_warning(fd,
                      "%s, nor in the working or the home directory; each node "
                      "keeps its data in its own %s: copy the files into one "
                      "directory and run \"joulemark merge\" on it",
                      delivery->first_error.text, delivery->part_place->parts);
}

static bool is_last(const struct delivery *delivery)
{
    switch (delivery->publication->kind) {
    case PUBLISH_STEP_REPORT:
    case PUBLISH_OWN_REPORT:
    case PUBLISH_COMMAND:
        return is_last_of_step(delivery);
    case PUBLISH_JOB_END:
        return is_last_of_job(delivery);
    default:
        return false;
    }
}

/* A node that has vanished never leaves the roll, so after trouble one of the
 * others makes a report without waiting to be last.
 */
static bool is_salvager(const struct delivery *delivery)
{
    return delivery->publication->kind == PUBLISH_JOB_END
           && delivery->task->job->had_trouble
           && files_create_mark(delivery->meeting_fd, SALVAGE_MARK) == 0;
}

/* The others may have finished the report: this node ran no step, or its end is
 * being tried again after a kill. Its part alone must not replace that.
 */
static bool is_too_late(const struct delivery *delivery)
{
    const struct place *place = delivery->destination.places;
    struct stat report;

    return delivery->publication->kind == PUBLISH_JOB_END
           && delivery->destination.count > 0 && access(place->parts, F_OK) < 0
           && stat(place->report, &report) == 0
           && (double)report.st_mtim.tv_sec
                      + 1e-9 * (double)report.st_mtim.tv_nsec
                  >= delivery->task->job->start_time_s;
}

enum publication_result publication_run(const struct publication_task *task)
{
    static struct delivery delivery;
    bool last;

    delivery =
        (struct delivery){.task = task, .publication = task->publication};
    job_part_stem(task->job, delivery.node);
    destination_find(&delivery.destination, task);
    if (is_too_late(&delivery))
        return PUBLICATION_DONE;
    if (deliver(&delivery) < 0 && !task->part)
        return PUBLICATION_DONE; /* the user has moved the parts */
    if (!delivery.part_place && !*task->refuge)
        return PUBLICATION_NO_DIRECTORY;
    if (task->publication->kind != PUBLISH_PROGRESS)
        give_warnings(&delivery);
    if (!delivery.part_place)
        return PUBLICATION_FAILED;
    if (task->part) {
        unlinkat(delivery.meeting_fd, MERGING_MARK, 0);
        unlinkat(delivery.meeting_fd, MERGED_MARK, 0);
    }
    last = is_last(&delivery);
    if ((last || is_salvager(&delivery)) && fork() <= 0)
        merge_and_tidy(&delivery, last);
    return PUBLICATION_DONE;
}
