/* Prints records to append to a part, for the cases that a synthetic job lacks.
 *
 *   amend job KEY VALUE   an attribute of the job
 *   amend step ID STATUS  a step with one task without MPI
 */
#include <stdlib.h>
#include <string.h>

#include "common/records.h"

#define START_TIME_S 1.8e9

static void add_step(struct records *records, int id, int wait_status)
{
    struct jm_step step = {
        id, 1, 1, wait_status, START_TIME_S, START_TIME_S + 100};
    struct jm_task task = {
        .flags = JM_TASK_ENDED,
        .wait_status = wait_status,
        .start_time_s = step.start_time_s,
        .end_time_s = step.end_time_s,
        .cpu_s = 1,
        .peak_rss_bytes = 1 << 20,
    };

    records_add(records, JM_RECORD_STEP, &step, sizeof(step), 1);
    records_add(records, JM_RECORD_TASK, &task, sizeof(task), 1);
}

int main(int argc, char **argv)
{
    struct records records = {0};
    bool written;

    if (argc == 4 && strcmp(argv[1], "job") == 0) {
        records_add(&records, JM_RECORD_JOB, NULL, 0, 0);
        records_add_attribute(&records, argv[2], "%s", argv[3]);
    } else if (argc == 4 && strcmp(argv[1], "step") == 0) {
        add_step(&records, (int)strtol(argv[2], NULL, 10),
                 (int)strtol(argv[3], NULL, 10));
    } else {
        fputs("usage: amend job KEY VALUE | step ID STATUS\n", stderr);
        return 2;
    }
    written =
        !records.failed && fwrite(records.data, records.size, 1, stdout) == 1;
    records_release(&records);
    return written && fflush(stdout) == 0 ? 0 : 1;
}
