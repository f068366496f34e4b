#include "spank/collector/gather/listener.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/files.h"
#include "spank/collector/output/become.h"
#include "spank/collector/output/callback.h"
#include "spank/system/log.h"
#include "spank/system/worker.h"

#define TIMEOUT_S 60.0

struct listener {
    const struct job *job;
    struct callback callback;
    int output_fd; /* -1 for a callback */
    int client_fd;
    bool with_summary;
    struct worker worker;
    char text[MESSAGE_TEXT_BYTES_MAX];
};

struct listener *listener_at_callback(const struct job *job,
                                      const struct callback *callback,
                                      bool with_summary)
{
    struct listener *listener = calloc(1, sizeof(*listener));

    if (!listener)
        return NULL;
    listener->job = job;
    listener->callback = *callback;
    listener->output_fd = listener->client_fd = -1;
    listener->with_summary = with_summary;
    return listener;
}

struct listener *listener_at_file(const struct job *job, int output_fd,
                                  int client_fd)
{
    struct listener *listener =
        listener_at_callback(job, &(struct callback){.port = 0}, true);

    if (!listener)
        return NULL;
    listener->output_fd = fcntl(output_fd, F_DUPFD_CLOEXEC, 0);
    listener->client_fd = fcntl(client_fd, F_DUPFD_CLOEXEC, 0);
    return listener;
}

void listener_dismiss_hook(struct listener *listener)
{
    if (listener->client_fd >= 0)
        close(listener->client_fd);
    listener->client_fd = -1;
}

void listener_destroy(struct listener *listener)
{
    if (!listener)
        return;
    worker_release(&listener->worker);
    if (listener->output_fd >= 0)
        close(listener->output_fd);
    listener_dismiss_hook(listener);
    free(listener);
}

static int run(void *context)
{
    const struct listener *listener = context;
    struct byte_span text = {listener->text, strlen(listener->text)};
    struct jm_error error;
    int result = become_job_user(listener->job);

    if (result < 0)
        jm_fail(&error, "cannot become the job's user: %s", strerror(errno));
    else if (listener->output_fd < 0)
        result =
            callback_answer(&listener->callback, CALLBACK_TEXT, text, &error);
    else if (files_write_all(WORKER_KEPT_FD, text.data, text.size) < 0)
        result = jm_fail(&error, "cannot write in the job's output file: %s",
                         strerror(errno));
    if (result < 0)
        log_line(LOG_WARNING, "its user gets no summary: %s", error.text);
    return result < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

void listener_tell(struct listener *listener, const char *warnings,
                   const char *summary)
{
    snprintf(listener->text, sizeof(listener->text), "%s%s", warnings,
             listener->with_summary ? summary : "");
    /* A warning quotes the user's paths, which must not steer a terminal. */
    for (char *next = listener->text; *next; next++)
        if (iscntrl((unsigned char)*next) && *next != '\n')
            *next = '?';
    worker_start(&listener->worker,
                 &(struct worker_plan){.run = run,
                                       .context = listener,
                                       .kept_fd = listener->output_fd,
                                       .timeout_s = TIMEOUT_S});
}

bool listener_is_done(struct listener *listener)
{
    return listener->worker.is_started && !worker_is_running(&listener->worker);
}
