#include <stdlib.h>

#include "agg/cli/support/acct_request.h"
#include "agg/site/slurm/writeback.h"
#include "agg/view/value.h"

enum {
    OPTION_COMMENT = JM_OPTION_AFTER_ACCT,
    OPTION_DRY_RUN,
};

struct task {
    struct jm_acct_request request;
    struct writeback writeback;
    bool dry_run;
};

static int print_help(void)
{
    printf("Usage: joulemark writeback [OPTION]...\n"
           "Write the energy of the last 7 days' jobs into Slurm's accounting: "
           "as\n"
           "ConsumedEnergy on Slurm 25.11 and later, else as an AdminComment. "
           "A field that\n"
           "another tool has filled is left alone. It is safe to run this "
           "again.\n"
           "\nOptions:\n%s"
           "      --comment         write the comment on any Slurm\n"
           "      --dry-run         only print the commands for sacctmgr\n"
           "  -h, --help            show this help\n"
           "\nExample:\n"
           "  sudo joulemark writeback -S 2026-01-01 -E 2026-02-01 --dry-run\n",
           jm_acct_selector_help);
    return EXIT_SUCCESS;
}

static int plan(struct database *database, void *context)
{
    struct task *task = context;

    if (task->request.is_own_only)
        return jm_fail(database->error, "only root and the archive's user can "
                                        "write jobs' energy into Slurm");
    return writeback_plan(&task->writeback, database);
}

static void print_outcome(const struct task *task)
{
    static const char *const words[WRITEBACK_OUTCOME_COUNT] = {
        [WRITEBACK_DONE_BEFORE] = "had it already",
        [WRITEBACK_TAKEN] = "left alone, as the field has another value",
        [WRITEBACK_NO_FIGURE] = "without a whole energy figure",
        [WRITEBACK_UNREACHABLE] = "resized, or not the last attempt",
        [WRITEBACK_NO_RECORD] = "not in Slurm's accounting",
    };
    const struct writeback *writeback = &task->writeback;
    size_t due_count = writeback->counts[WRITEBACK_DUE];
    char line[512];

    if (task->dry_run && due_count > 0) {
        rewind(writeback->commands);
        while (fgets(line, sizeof(line), writeback->commands))
            fputs(line, stdout);
    }
    printf("%s%s of %zu job%s %s", task->dry_run ? "# " : "",
           writeback->as_comment ? "AdminComment" : "ConsumedEnergy", due_count,
           JM_PLURAL(due_count),
           task->dry_run ? "would be written" : "written");
    for (int i = WRITEBACK_DUE + 1; i < WRITEBACK_OUTCOME_COUNT; i++)
        if (writeback->counts[i] > 0)
            printf("; %zu %s", writeback->counts[i], words[i]);
    putchar('\n');
}

static int perform(struct task *task, int argc, char **argv)
{
    static const struct option options[] = {
        JM_ACCT_OPTIONS,
        {"comment", no_argument, NULL, OPTION_COMMENT},
        {"dry-run", no_argument, NULL, OPTION_DRY_RUN},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    struct jm_error error;
    int code;

    while ((code = jm_command_option(argc, argv, ":h" JM_ACCT_LETTERS, options))
           != -1) {
        if (code == 'h')
            return print_help();
        if (code == OPTION_COMMENT)
            task->writeback.as_comment = true;
        else if (code == OPTION_DRY_RUN)
            task->dry_run = true;
        else if (jm_acct_take_option(&task->request, argv[0], code) < 0)
            return JM_EXIT_USAGE;
    }
    if (jm_acct_check_request(&task->request, "now-7days", argc, argv) < 0)
        return JM_EXIT_USAGE;
    if (jm_acct_query(&task->request, plan, task, &error) < 0
        || (!task->dry_run && writeback_run(&task->writeback, &error) < 0))
        return jm_command_failed(&error);
    print_outcome(task);
    return EXIT_SUCCESS;
}

static int run(int argc, char **argv)
{
    struct task task = {0};
    int status = perform(&task, argc, argv);

    writeback_release(&task.writeback);
    job_filter_release(&task.request.filter);
    return status;
}

const struct jm_command jm_command_writeback = {
    .name = "writeback",
    .purpose = "write the jobs' energy into Slurm's own accounting",
    .run = run,
};
