#include "spank/collector/exchange/controller.h"

#include <string.h>
#include <unistd.h>

#include "common/child.h"
#include "common/files.h"
#include "jm/messenger.h"
#include "spank/system/log.h"

#define TIMEOUT_MS 5000
#define WORKER_TIMEOUT_S 15.0

void controller_ask(uint32_t job_id, struct controller_answer *answer)
{
    char id[16];
    const char *arguments[] = {JM_MESSENGER_PATH, "job", id, NULL};
    char output[2 * sizeof(answer->status)] = "";
    struct byte_span input = {output, sizeof(output)};
    int status;

    *answer = (struct controller_answer){.found = -1};
    snprintf(id, sizeof(id), "%u", job_id);
    status =
        child_capture(arguments, environ, TIMEOUT_MS, output, sizeof(output));
    if (status == MESSENGER_NO_ANSWER)
        answer->found = 0;
    else if (status == MESSENGER_DONE
             && fields_read(job_status_fields, &answer->status, &input) == 0)
        answer->found = 1;
    else
        log_line(LOG_WARNING, "the controller gave no answer: %s", output);
}

static int run(void *job_id)
{
    static struct controller_answer answer;

    controller_ask(*(const uint32_t *)job_id, &answer);
    return files_write_all(STDOUT_FILENO, &answer, sizeof(answer)) < 0;
}

void controller_start(struct worker *worker, uint32_t job_id)
{
    worker_start(worker, &(struct worker_plan){.run = run,
                                               .context = &job_id,
                                               .timeout_s = WORKER_TIMEOUT_S});
}

void controller_read(const struct worker *worker,
                     struct controller_answer *answer)
{
    if (worker->status != 0
        || files_read_at(worker->output_fd, answer, sizeof(*answer), 0) < 0)
        answer->found = -1;
}

bool controller_says_over(const struct controller_answer *answer,
                          const struct job *job)
{
    if (answer->found != 1)
        return answer->found == 0;
    return !answer->status.is_completing
           && job_status_ending(&answer->status, job->facts.restart_count);
}
