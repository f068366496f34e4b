#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "agg/cli/support/command.h"
#include "agg/site/archive/grant.h"
#include "agg/site/archive/ingest.h"
#include "agg/site/archive/prune.h"
#include "agg/site/archive/tree.h"
#include "agg/site/index/index.h"
#include "agg/site/query/time_spec.h"
#include "agg/view/value.h"
#include "jm/record.h"

#define SHARDS_MAX 1000000

enum {
    OPTION_ARCHIVE = JM_OPTION_LONG_ONLY,
    OPTION_DRY_RUN,
};

struct request {
    struct archive archive;
    const char *operand; /* may be NULL */
    bool dry_run;
    enum index_start start;
    struct jm_error error;
};

/* Returns -1, 0, or 1 if it has warned of something that it left undone. */
typedef int task_function(struct request *request);

struct task {
    const char *name;
    task_function *run;
    const char *needs; /* its operand, in words; "" if that is optional */
    enum index_start start;
};

static int print_help(void)
{
    puts("Usage: joulemark archive TASK [OPTION]... [OPERAND]\n"
         "Maintain the site's archive, as root or as its owner. 'acct' and "
         "'site' keep\n"
         "the index up to date themselves, so they need none of these tasks.\n"
         "\n"
         "Tasks:\n"
         "  update        ingest waiting parts, check all files, and update "
         "the index\n"
         "  rebuild       make the index again from the reports\n"
         "  shard [I/N]   index one of N shares; by default that of this task "
         "of srun\n"
         "                or of a job array\n"
         "  combine       merge the shards into the index\n"
         "  prune TIME    remove the reports of jobs that ended before TIME, "
         "but keep\n"
         "                their accounting rows\n"
         "  grant         let each user read their own jobs again\n"
         "  add DIR       ingest one directory of parts in .incoming\n"
         "\n"
         "Options:\n"
         "      --archive=DIR  in place of the configuration's [site] archive\n"
         "      --dry-run      with prune: only say what would go\n"
         "  -h, --help         show this help\n"
         "\n"
         "Example:\n"
         "  sudo joulemark archive prune now-90days");
    return EXIT_SUCCESS;
}

/* The directory is removed, so nothing outside the archive will do. */
static int add(struct request *request)
{
    char path[PATH_MAX], incoming[PATH_MAX], name[NAME_MAX + 1];
    struct stat wanted, given;
    size_t length =
        (size_t)snprintf(path, sizeof(path) - 1, "%.4000s", request->operand);
    char *last;

    while (length > 1 && path[length - 1] == '/')
        path[--length] = '\0';
    last = basename(path);
    snprintf(name, sizeof(name), "%s", last);
    stpcpy(last, ".");
    archive_path(&request->archive, incoming, JM_ARCHIVE_INBOX);
    if (!tree_has_suffix(name, JM_PARTS_SUFFIX) || stat(path, &given) < 0
        || stat(incoming, &wanted) < 0 || given.st_dev != wanted.st_dev
        || given.st_ino != wanted.st_ino)
        return jm_fail(&request->error,
                       "%s is not a " JM_PARTS_SUFFIX
                       " directory in %s: copy it "
                       "there, as the archive's user",
                       request->operand, incoming);
    return ingest_job(&request->archive, name, &request->error);
}

static int update(struct request *request)
{
    struct index index;

    if (index_open(&index, &request->archive, request->start, -INFINITY,
                   &request->error)
        < 0)
        return -1;
    index_close(&index);
    if (request->start == INDEX_WITH_SHARDS)
        printf("%zu shard%s combined, ", index.shard_count,
               JM_PLURAL(index.shard_count));
    printf("%zu job%s indexed, %zu skipped\n", index.update.added_count,
           JM_PLURAL(index.update.added_count), index.update.skipped_count);
    return index.update.skipped_count > 0;
}

/* -1 unless `text` is a number up to the end or to `stop`. */
static long read_number(const char *text, char stop)
{
    char *end;
    long number = text ? strtol(text, &end, 10) : -1;

    return number < 0 || end == text || *end != stop ? -1 : number;
}

static long slurm_number(const char *variable, long otherwise)
{
    long number = read_number(getenv(variable), '\0');

    return number < 0 || number > SHARDS_MAX ? otherwise : number;
}

/* An srun inside an array's element divides that element's share. */
static void find_slurm_shard(long *shard, long *count)
{
    long elements = slurm_number("SLURM_ARRAY_TASK_COUNT", 1);
    long tasks = slurm_number("SLURM_STEP_NUM_TASKS", 1);
    long stride = slurm_number("SLURM_ARRAY_TASK_STEP", 1);
    long element = (slurm_number("SLURM_ARRAY_TASK_ID", 0)
                    - slurm_number("SLURM_ARRAY_TASK_MIN", 0))
                   / (stride ? stride : 1);

    *shard = element * tasks + slurm_number("SLURM_PROCID", 0) + 1;
    *count = getenv("SLURM_JOB_ID") ? elements * tasks : 0;
}

static int shard(struct request *request)
{
    const char *slash = request->operand ? strchr(request->operand, '/') : NULL;
    long number = read_number(request->operand, '/');
    long count = read_number(slash ? slash + 1 : NULL, '\0');
    struct update share = {.depth = UPDATE_FROM_REPORTS};

    if (!request->operand)
        find_slurm_shard(&number, &count);
    if (number < 1 || number > count || count > SHARDS_MAX)
        return jm_fail(&request->error,
                       "which shard? Name one from 1/N to N/N, or run under "
                       "srun or in a job array without gaps");
    share.shard = (unsigned)number - 1;
    share.shard_count = (unsigned)count;
    if (index_write_shard(&request->archive, &share, &request->error) < 0)
        return -1;
    printf("shard %ld/%ld: %zu job%s indexed, %zu skipped\n", number, count,
           share.added_count, JM_PLURAL(share.added_count),
           share.skipped_count);
    return share.skipped_count > 0;
}

static int prune(struct request *request)
{
    struct prune pruning = {.dry_run = request->dry_run};
    time_t now = time(NULL);

    if (time_spec_parse(request->operand, now, &pruning.before_time_s,
                        &request->error)
        < 0)
        return -1;
    if (pruning.before_time_s > (double)now)
        return jm_fail(&request->error,
                       "%s is in the future, so every report would go: give "
                       "an earlier time, such as now-90days",
                       JM_FORMAT(JM_KIND_TIME, pruning.before_time_s));
    if (prune_run(&pruning, &request->archive, &request->error) < 0)
        return -1;
    printf("%zu report%s (%s) from before %s %s, %zu skipped\n",
           pruning.removed_count, JM_PLURAL(pruning.removed_count),
           JM_FORMAT(JM_KIND_BYTES, pruning.removed_bytes),
           JM_FORMAT(JM_KIND_TIME, pruning.before_time_s),
           pruning.dry_run ? "would be removed" : "removed",
           pruning.skipped_count);
    return pruning.skipped_count > 0;
}

static int grant(struct request *request)
{
    return grant_all(&request->archive, &request->error);
}

static const struct task tasks[] = {
    {"add", add, .needs = "a directory"},
    {"combine", update, .start = INDEX_WITH_SHARDS},
    {"grant", grant, .needs = NULL},
    {"prune", prune, .needs = "a time"},
    {"rebuild", update, .start = INDEX_REBUILT},
    {"shard", shard, .needs = ""},
    {"update", update, .start = INDEX_CHECKED},
};

static int perform(const struct task *task, struct request *request,
                   const char *directory)
{
    struct jm_error *error = &request->error;
    int result;

    request->start = task->start;
    if (!directory)
        jm_command_config();
    if (archive_open(&request->archive, directory, jm_command_warn, error) < 0)
        return jm_command_failed(error);
    result =
        request->archive.is_owner
            ? task->run(request)
            : jm_fail(error, "only root and the user who owns %s can change it",
                      request->archive.root);
    archive_close(&request->archive);
    return result < 0 ? jm_command_failed(error) : result;
}

static int dispatch(struct request *request, const char *directory, int argc,
                    char **argv)
{
    const struct task *task = NULL;
    int operand_count = argc - optind - 1;

    for (size_t i = 0; i < JM_COUNT(tasks) && optind < argc; i++)
        if (strcasecmp(argv[optind], tasks[i].name) == 0)
            task = &tasks[i];
    if (!task)
        return jm_command_misused(argv[0],
                                  "one of update, rebuild, shard, "
                                  "combine, prune, grant and add is needed");
    if (operand_count > (task->needs != NULL))
        return jm_command_misused(argv[0],
                                  "'%s' is one operand too many for %s",
                                  argv[argc - 1], task->name);
    if (operand_count == 0 && task->needs && *task->needs)
        return jm_command_misused(argv[0], "%s needs %s", task->name,
                                  task->needs);
    if (request->dry_run && task->run != prune)
        return jm_command_misused(argv[0], "only prune takes --dry-run");
    request->operand = argv[optind + 1];
    return perform(task, request, directory);
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {
        {"archive", required_argument, NULL, OPTION_ARCHIVE},
        {"dry-run", no_argument, NULL, OPTION_DRY_RUN},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    struct request request = {0};
    const char *directory = NULL;
    int code;

    while ((code = jm_command_option(argc, argv, ":h", options)) != -1) {
        if (code == 'h')
            return print_help();
        if (code == OPTION_ARCHIVE)
            directory = optarg;
        else if (code == OPTION_DRY_RUN)
            request.dry_run = true;
        else
            return JM_EXIT_USAGE;
    }
    return dispatch(&request, directory, argc, argv);
}

const struct jm_command jm_command_archive = {
    .name = "archive",
    .purpose = "maintain the site's archive and its index",
    .run = run,
};
