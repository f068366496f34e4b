/* joulemark-slurm, the messenger, is the only program that links libslurm. That
 * library's types change between releases, and its symbols clash with those of
 * the commands' libraries. The messenger is run in these ways:
 *
 *   check
 *       Succeeds if the installed libslurm has the calls that it needs. For
 *       `joulemark doctor`.
 *
 *   job ID
 *       Asks the controller, and prints the struct job_status of
 *       spank/protocol/job_status.h. For the collector.
 *
 *   element ARRAY_ID TASK_ID
 *       Prints the job id of an array's element that has started. For the
 *       commands.
 *
 *   send first|all RESTART_COUNT
 *       Reads a set of nodes, a NUL and a message from standard input. Sends
 *       the message to the first of them that takes it, or to all. Prints the
 *       set of those that took it. For the collector.
 *
 *   summary flag|quiet|default ID RESTART_COUNT NODES STEP OUTPUT DIRECTORY
 *       Has the job's report made, and prints the lines for the user. For srun.
 *       With "quiet" these are only warnings. With "default" it does nothing
 *       unless the site gives a report to jobs without the flag. The controller
 *       is asked if NODES is empty. OUTPUT is empty unless the step has a
 *       report of its own.
 *
 *   parts ID DIRECTORY
 *       Fills DIRECTORY with the parts of a running job. For the commands.
 *       With MESSENGER_NO_ANSWER it prints the job's working directory, if
 *       Slurm knows the job. With an empty DIRECTORY it does only that.
 *
 * Where it fails, it prints the cause in one line.
 */
#ifndef JM_MESSENGER_H
#define JM_MESSENGER_H

enum messenger_status {
    MESSENGER_DONE = 0,
    MESSENGER_FAILED = 1,
    /* Slurm has no such job, or none of the job's nodes has a collector. */
    MESSENGER_NO_ANSWER = 3,
};

/* How long srun, a batch script's end and an epilog wait for a report. */
#define MESSENGER_REPORT_WAIT_MS 10000
#define MESSENGER_REPORT_IS_SLOW                                               \
    "joulemark: the report is slow to write, so that goes on in the "          \
    "background"

#endif
