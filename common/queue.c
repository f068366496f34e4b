#include "jm/queue.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/child.h"

#define TIMEOUT_MS 3000

/* Users' text can hold a bar, but hardly ASCII's unit separator. */
#define END ":0\x1f"

static const char format[] =
    "--Format=JobID" END ",State" END ",Reason" END ",RestartCnt" END
    ",exit_code" END ",SubmitTime" END ",ArrayJobID" END ",ArrayTaskID" END
    ",Name" END ",WorkDir:0";

enum field {
    ID,
    STATE,
    REASON,
    RESTARTS,
    EXIT_CODE,
    SUBMIT_TIME,
    ARRAY_JOB,
    ARRAY_TASK,
    NAME,
    WORK_DIR
};

static bool parse_line(char *line, const char *id, struct jm_queue_entry *entry)
{
    const char *fields[WORK_DIR];

    for (int i = 0; i < WORK_DIR; i++)
        fields[i] = strsep(&line, "\x1f");
    if (!line || strcmp(fields[ID], id) != 0)
        return false;
    snprintf(entry->state, sizeof(entry->state), "%s", fields[STATE]);
    snprintf(entry->reason, sizeof(entry->reason), "%s", fields[REASON]);
    entry->restart_count = (uint32_t)strtoul(fields[RESTARTS], NULL, 10);
    /* "0", or in later releases "0:0". */
    entry->exited_badly = fields[EXIT_CODE][strspn(fields[EXIT_CODE], "0:")];
    entry->submit_time_s = strtod(fields[SUBMIT_TIME], NULL);
    entry->in_array = isdigit((unsigned char)*fields[ARRAY_TASK]);
    entry->array_job_id = (uint32_t)strtoul(fields[ARRAY_JOB], NULL, 10);
    entry->array_task_id = (uint32_t)strtoul(fields[ARRAY_TASK], NULL, 10);
    snprintf(entry->name, sizeof(entry->name), "%s", fields[NAME]);
    snprintf(entry->work_dir, sizeof(entry->work_dir), "%s", line);
    return true;
}

int jm_queue_look_up(uint32_t job_id, struct jm_queue_entry *entry)
{
    static char unix_times[] = "SLURM_TIME_FORMAT=%s";
    char id[16];
    const char *arguments[] = {JM_SQUEUE_PATH,
                               "--noheader",
                               "--states=all",
                               format,
                               "--jobs",
                               id,
                               NULL};
    char *variables[CHILD_VARIABLES_MAX];
    char output[16 * PATH_MAX];
    char *rest = output;

    snprintf(id, sizeof(id), "%u", job_id);
    variables[child_plain_environment(variables)] = unix_times;
    if (child_capture(arguments, variables, TIMEOUT_MS, output, sizeof(output))
        != 0)
        return strstr(output, "Invalid job id") ? 0 : -1;
    /* The id of an array or a heterogeneous job lists all of its jobs. */
    while (rest)
        if (parse_line(strsep(&rest, "\n"), id, entry))
            return 1;
    return *output ? -1 : 0;
}
