/* Stands in for Slurm in a job of any size, of which only a few nodes have real
 * collectors. It needs root, and a mount namespace in which this program is the
 * messenger and /run is empty.
 *
 *   many_nodes begin|end CONFIG NODES RANKS NODE
 *       Plays the prolog or the epilog of job 4242 on that node. Its working
 *       directory is the current one.
 *   many_nodes send ... | job ...
 *       Plays the messenger. A message for a real collector is delivered. For
 * any other node it makes up the answer, from tests/parts/synthetic.h.
 */
#include <arpa/inet.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/files.h"
#include "common/gzip.h"
#include "jm/messenger.h"
#include "jm/session.h"
#include "spank/collector/spool/job.h"
#include "spank/protocol/message.h"
#include "tests/parts/synthetic.h"

#define JOB_ID 4242
#define CLUSTER "made-up"
#define SHAPE_PATH "/run/many-nodes"
#define BATCH_BYTES ((size_t)8 << 20)

static struct synthetic_job shape = {
    .phase_count = 16, .meter_points = 101, .rank_points = 16};
static struct message question, answer;

static int play_hook(char **words)
{
    static struct jm_session session;
    static struct records saved;
    struct jm_job *job = &session.open.job;
    bool begins = strcmp(words[0], "begin") == 0;

    if (files_load(AT_FDCWD, SHAPE_PATH, &saved) == 0)
        memcpy(&shape, saved.data, sizeof(shape));
    /* The real nodes have only a prolog and an epilog. */
    shape.stepless_node_count++;
    shape.node_count = (int)strtol(words[2], NULL, 10);
    shape.ranks_per_node = (int)strtol(words[3], NULL, 10);
    if (begins
        && files_save(open("/run", O_RDONLY), "many-nodes", &shape,
                      sizeof(shape), false)
               < 0)
        return EXIT_FAILURE;
    jm_session_init(&session, begins ? JM_ROLE_PROLOG : JM_ROLE_EPILOG);
    session.open.options.level = JM_LEVEL_ENERGY;
    snprintf(session.open.config_path, PATH_MAX, "%s", words[1]);
    job->id = JOB_ID;
    job->uid = job->gid = job->restart_count = 0;
    job->node_count = (uint32_t)shape.node_count;
    snprintf(job->cluster, sizeof(job->cluster), "%s", CLUSTER);
    snprintf(job->node, sizeof(job->node), "%s", words[4]);
    snprintf(job->node_list, sizeof(job->node_list), "n[1-%d]",
             shape.node_count);
    if (!getcwd(job->work_dir, sizeof(job->work_dir))
        || jm_session_open(&session) == JM_LEVEL_OFF)
        return EXIT_FAILURE;
    if (!begins)
        jm_session_close(&session, -1);
    if (*session.messages)
        puts(session.messages);
    return EXIT_SUCCESS;
}

/* As slurmd does. Fails if the node has no real collector. */
static int deliver(const struct node_id *node, const void *data, size_t size)
{
    const uint32_t header[] = {0, htonl((uint32_t)size)};
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    char directory[PATH_MAX], name[NAME_MAX + 1];
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    int result;

    mailbox_directory(0, node->name, "", directory);
    snprintf(address.sun_path, sizeof(address.sun_path), "%.70s/%.30s",
             directory, mailbox_name(JOB_ID, 0, name));
    result = connect(fd, (struct sockaddr *)&address, sizeof(address));
    if (result == 0 && files_write_all(fd, header, sizeof(header)) == 0)
        files_write_all(fd, data, size);
    close(fd);
    return result;
}

static void add_part(const struct node_id *node, struct records *parts)
{
    const size_t header_size = sizeof(struct jm_part_header);
    struct part_info info = {.node = *node, .is_final = true, .step = JM_NONE};
    struct records part = {0}, packed = {0};
    struct gzip gzip;

    synthetic_part(&part, &shape, (int)strtol(node->name + 1, NULL, 10) - 1);
    gzip_begin(&gzip, &packed);
    gzip_add(&gzip, part.data + header_size, part.size - header_size);
    gzip_end(&gzip);
    info.size = (uint32_t)packed.size;
    message_write_part(&info, packed.data, parts);
    records_release(&part);
    records_release(&packed);
}

static void answer_for(const struct node_id *sender,
                       const struct node_set *nodes)
{
    static const struct job job = {.facts.id = JOB_ID};

    message_init(&answer, MESSAGE_PARTS);
    answer.report_id = JOB_ID;
    answer.sender = *sender;
    answer.round = question.round;
    for (size_t next = 0; !answer.is_last;) {
        struct records parts = {0}, whole = {0};

        while (next < node_set_count(nodes) && parts.size < BATCH_BYTES)
            add_part(node_set_at(nodes, next++), &parts);
        answer.is_last = next == node_set_count(nodes);
        answer.sent_time_s = clock_now_s() - 1;
        message_write(&answer, &whole);
        job_write(&job, &whole);
        records_add_bytes(&whole, parts.data, parts.size);
        deliver(&question.sender, whole.data, whole.size);
        records_release(&parts);
        records_release(&whole);
    }
}

/* Like a real node, it answers later, and each question only once. */
static void make_up_answer(const struct node_id *node)
{
    struct node_set nodes = {0};
    char mark[PATH_MAX];

    snprintf(mark, sizeof(mark), "/run/asked-%s-%u", node->name,
             question.round);
    if (mknod(mark, S_IFREG, 0) < 0 || fork() != 0)
        return;
    setsid();
    if (*question.nodes)
        node_set_parse(&nodes, question.nodes);
    else
        node_set_add(&nodes, node);
    answer_for(node, &nodes);
    _exit(EXIT_SUCCESS);
}

static int play_messenger(bool to_all)
{
    static struct records input, output, saved;
    static struct node_set nodes, reached;
    struct byte_span message, rest;
    struct jm_error error;
    size_t skip;

    if (files_load(AT_FDCWD, SHAPE_PATH, &saved) < 0
        || files_read_all(STDIN_FILENO, &input) < 0)
        return MESSENGER_FAILED;
    memcpy(&shape, saved.data, sizeof(shape));
    shape.attributes[0] = JM_KEY_CLUSTER "=" CLUSTER;
    skip = strlen((char *)input.data) + 1;
    message = rest =
        (struct byte_span){(char *)input.data + skip, input.size - skip};
    if (node_set_parse(&nodes, (char *)input.data) < 0
        || message_read(&question, &rest, &error) < 0)
        return MESSENGER_FAILED;
    node_set_add_range(&reached, &nodes, 0, to_all ? SIZE_MAX : 1);
    for (size_t i = 0; i < node_set_count(&reached); i++)
        if (deliver(node_set_at(&reached, i), message.data, message.size) < 0
            && question.type == MESSAGE_COLLECT)
            make_up_answer(node_set_at(&reached, i));
    node_set_format(&reached, &output);
    return files_write_all(STDOUT_FILENO, output.data, output.size) < 0;
}

int main(int argc, char **argv)
{
    if (argc == 6)
        return play_hook(argv + 1);
    if (argc == 4 && strcmp(argv[1], "send") == 0)
        return play_messenger(strcmp(argv[2], "all") == 0);
    return MESSENGER_NO_ANSWER;
}
