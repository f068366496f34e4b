#include "spank/protocol/reply.h"

#include <string.h>

#include "common/sockets.h"

static void send_reply(int fd, const struct jm_reply *reply)
{
    if (fd >= 0)
        sockets_send(fd, reply, sizeof(*reply), NULL, 0);
}

void reply_text(int fd, const char *text)
{
    struct jm_reply reply = {.type = JM_REPLY_TEXT};

    snprintf(reply.text, sizeof(reply.text), "%s", text);
    send_reply(fd, &reply);
}

void reply_warning(int fd, const char *format, ...)
{
    struct jm_reply reply = {.type = JM_REPLY_TEXT,
                             .text = REPLY_WARNING_PREFIX};
    size_t length = strlen(reply.text);
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(reply.text + length, sizeof(reply.text) - length, format,
              arguments);
    va_end(arguments);
    /* A user's path must not forge a line of slurmd's log. */
    for (char *end = reply.text; (end = strchr(end, '\n'));)
        *end = '?';
    send_reply(fd, &reply);
}

void reply_ready(int fd, enum jm_level level, const char *rank_socket,
                 bool gives_summary)
{
    struct jm_reply reply = {
        .type = JM_REPLY_READY, .level = level, .gives_summary = gives_summary};

    snprintf(reply.text, sizeof(reply.text), "%s", rank_socket);
    send_reply(fd, &reply);
}

void reply_accepted(int fd)
{
    struct jm_reply reply = {.type = JM_REPLY_ACCEPTED};

    send_reply(fd, &reply);
}
