#include "spank/system/log.h"

#include <ctype.h>
#include <stdbool.h>

#include "jm/control.h"

static bool is_open;
static char prefix[32];

void log_open(uint32_t job_id)
{
    is_open = true;
    prefix[0] = '\0';
    if (job_id != JM_UNKNOWN)
        snprintf(prefix, sizeof(prefix), "job %u: ", job_id);
}

void log_line(int priority, const char *format, ...)
{
    int saved_errno = errno;
    va_list arguments;
    char text[2048];

    if (!is_open)
        return;
    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    for (char *next = text; *next; next++)
        if (iscntrl((unsigned char)*next))
            *next = ' ';
    /* The socket does not stay open, because workers close all descriptors. */
    openlog("joulemark-collect", LOG_PID, LOG_DAEMON);
    syslog(priority, "%s%s", prefix, text);
    closelog();
    errno = saved_errno;
}
