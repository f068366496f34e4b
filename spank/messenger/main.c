/* joulemark-slurm. jm/messenger.h says how it is called. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/files.h"
#include "common/timed.h"
#include "jm/config.h"
#include "jm/messenger.h"
#include "spank/messenger/callback.h"
#include "spank/messenger/slurm_api.h"

/* A node that is down delays the answer by Slurm's MessageTimeout. */
#define PARTS_WAIT_MS 60000
#define CONTROLLER_WAIT_S 3

static struct jm_error error;
static struct message message;
/* Standard output. libslurm logs to standard error, which is thrown away. */
static struct records output;

static uint32_t number(const char *text)
{
    return (uint32_t)strtoll(text, NULL, 10);
}

static int fail(void)
{
    records_add_bytes(&output, error.text, strlen(error.text));
    return MESSENGER_FAILED;
}

static int run_job(char **words)
{
    static struct slurm_job job;
    int found;

    slurm_api_init();
    found = slurm_api_load_job(number(words[0]), &job, &error);
    if (found <= 0)
        return found < 0 ? fail() : MESSENGER_NO_ANSWER;
    slurm_api_check_whole_nodes(&job);
    fields_write(job_status_fields, &job.status, &output);
    return MESSENGER_DONE;
}

static int run_element(char **words)
{
    char text[16];
    uint32_t job_id;

    slurm_api_init();
    job_id = slurm_api_find_element(number(words[0]), number(words[1]));
    if (job_id == 0)
        return MESSENGER_NO_ANSWER;
    snprintf(text, sizeof(text), "%u", job_id);
    records_add_bytes(&output, text, strlen(text));
    return MESSENGER_DONE;
}

static int run_send(char **words)
{
    static struct records input;
    static struct node_set nodes, reached;
    struct byte_span content;
    size_t skip;

    if (files_read_all(STDIN_FILENO, &input) < 0 || input.size == 0
        || !memchr(input.data, '\0', input.size)
        || node_set_parse(&nodes, (char *)input.data) < 0) {
        jm_fail(&error, "cannot read the nodes and the message");
        return fail();
    }
    skip = strlen((char *)input.data) + 1;
    content = (struct byte_span){(char *)input.data + skip, input.size - skip};
    slurm_api_init();
    if ((strcmp(words[0], "all") == 0 ? slurm_api_send_to_all
                                      : slurm_api_send_to_first)(
            &nodes, number(words[1]), content, &reached, &error)
        < 0)
        return errno == ENOENT ? MESSENGER_NO_ANSWER : fail();
    node_set_format(&reached, &output);
    return MESSENGER_DONE;
}

/* Sends `message` to the job's first collector, and sets `listen_fd` to where
 * its answer will come. Returns an enum messenger_status.
 */
static int ask(const struct slurm_job *job, int *listen_fd)
{
    static struct records nodes, request;
    static struct node_set reached;

    if (node_set_count(&job->nodes) == 0)
        return MESSENGER_NO_ANSWER;
    message.report_id = job->report_id;
    message.uid = job->uid;
    /* A list that is too long is left out, and the collector uses its own. */
    nodes.limit = sizeof(message.nodes);
    node_set_format(&job->nodes, &nodes);
    if (!*message.nodes && !nodes.failed)
        memcpy(message.nodes, nodes.data, nodes.size);
    *listen_fd = callback_listen(node_set_at(&job->nodes, 0)->name,
                                 &message.callback, &error);
    if (*listen_fd < 0)
        return MESSENGER_FAILED;
    message_write(&message, &request);
    if (slurm_api_send_to_first(
            &job->nodes, job->status.restart_count,
            (struct byte_span){(char *)request.data, request.size}, &reached,
            &error)
        < 0)
        return errno == ENOENT ? MESSENGER_NO_ANSWER : MESSENGER_FAILED;
    return MESSENGER_DONE;
}

static void *load_config(void *unused)
{
    jm_site_config();
    return unused;
}

static bool site_gives_reports(void)
{
    return timed_run(load_config, NULL, JM_CONFIG_WAIT_S) == 0
           && jm_site_config()->config.default_level != JM_LEVEL_OFF
           && jm_site_config()->config.default_report;
}

static int run_summary(char **words)
{
    static struct slurm_job job;
    int listen_fd = -1;
    int status;

    if (strcmp(words[0], "default") == 0 && !site_gives_reports())
        return MESSENGER_NO_ANSWER;
    message_init(&message, MESSAGE_ASK_SUMMARY);
    message.with_summary = strcmp(words[0], "quiet") != 0;
    job.report_id = number(words[1]);
    job.status.restart_count = number(words[2]);
    job.uid = getuid();
    snprintf(message.nodes, sizeof(message.nodes), "%s", words[3]);
    message.terms.step = (int32_t)number(words[4]);
    snprintf(message.output, sizeof(message.output), "%s", words[5]);
    snprintf(message.directory, sizeof(message.directory), "%s", words[6]);
    slurm_api_init();
    if (*message.nodes)
        node_set_parse(&job.nodes, message.nodes);
    else if (slurm_api_load_job(job.report_id, &job, &error) < 0)
        return fail();
    status = ask(&job, &listen_fd);
    if (status != MESSENGER_DONE)
        return status == MESSENGER_FAILED ? fail() : status;
    if (callback_receive(listen_fd, &message.callback, MESSENGER_REPORT_WAIT_MS,
                         &output)
        != CALLBACK_TEXT) {
        records_clear(&output);
        records_add_bytes(&output, MESSENGER_REPORT_IS_SLOW,
                          strlen(MESSENGER_REPORT_IS_SLOW));
    }
    return MESSENGER_DONE;
}

static int save_parts(int dir_fd, const struct records *answer)
{
    struct byte_span input = {(char *)answer->data, answer->size};
    char name[NAME_MAX + 1];
    struct part_info info;
    const void *data;
    int result;

    while ((result = message_read_part(&input, &info, &data)) > 0)
        if (files_save(dir_fd, message_part_name(&info.node, name), data,
                       info.size, false)
            < 0)
            return jm_fail(&error,
                           "cannot save the job's data: %s; set TMPDIR to a "
                           "directory with more room",
                           strerror(errno));
    return result < 0 ? jm_fail(&error, "the job's answer was cut short") : 0;
}

static int receive_parts(int listen_fd, const char *directory)
{
    static struct records answer;
    int dir_fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int kind;

    do {
        kind = callback_receive(listen_fd, &message.callback, PARTS_WAIT_MS,
                                &answer);
        if (kind == CALLBACK_TEXT)
            return jm_fail(&error, "%.*s", (int)answer.size,
                           answer.size ? (char *)answer.data : "");
        if (kind < 0)
            return jm_fail(&error,
                           "the job's first node did not answer; a firewall "
                           "must let it reach port %u of %s, as it does for "
                           "srun",
                           message.callback.port, message.callback.address);
        if (save_parts(dir_fd, &answer) < 0)
            return -1;
    } while (kind == CALLBACK_PARTS);
    return 0;
}

static int run_parts(char **words)
{
    static struct slurm_job job;
    int status = MESSENGER_NO_ANSWER;
    int listen_fd = -1;

    /* A report on the disk must not wait for a controller that is down. */
    alarm(CONTROLLER_WAIT_S);
    slurm_api_init();
    if (slurm_api_load_job(number(words[0]), &job, &error) <= 0)
        return MESSENGER_NO_ANSWER;
    alarm(0);
    message_init(&message, MESSAGE_ASK_PARTS);
    if (*words[1] && !job_status_ending(&job.status, JM_UNKNOWN)
        && (getuid() == job.uid || getuid() == 0))
        status = ask(&job, &listen_fd);
    if (status == MESSENGER_NO_ANSWER) {
        records_add_bytes(&output, job.status.work_dir,
                          strlen(job.status.work_dir));
        return status;
    }
    if (status == MESSENGER_FAILED || receive_parts(listen_fd, words[1]) < 0)
        return fail();
    return MESSENGER_DONE;
}

/* The loader has found all that this program calls in libslurm. */
static int run_check(char **words)
{
    (void)words;
    return MESSENGER_DONE;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        int word_count;
        int (*run)(char **words);
    } commands[] = {
        {"check", 0, run_check},     {"job", 1, run_job},
        {"element", 2, run_element}, {"send", 2, run_send},
        {"summary", 7, run_summary}, {"parts", 2, run_parts},
    };

    for (size_t i = 0; i < JM_COUNT(commands); i++) {
        int status;

        if (argc != 2 + commands[i].word_count
            || strcmp(argv[1], commands[i].name) != 0)
            continue;
        signal(SIGPIPE, SIG_IGN);
        if (!freopen("/dev/null", "w", stderr))
            return MESSENGER_FAILED;
        status = commands[i].run(argv + 2);
        files_write_all(STDOUT_FILENO, output.data, output.size);
        /* The caller need not wait for a thread that a file system holds. */
        close(STDOUT_FILENO);
        return status;
    }
    fputs("joulemark-slurm is run by Joulemark's other programs, of the same "
          "release\n",
          stderr);
    return MESSENGER_FAILED;
}
