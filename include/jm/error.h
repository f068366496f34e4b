/* A message for the user, in a buffer that the caller owns. */
#ifndef JM_ERROR_H
#define JM_ERROR_H

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#define JM_PRINTF(format_index, first_index)                                   \
    __attribute__((format(printf, format_index, first_index)))
#define JM_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* One line that names the thing, the cause and the remedy. */
struct jm_error {
    char text[1024];
};

/* Fills `error`, leaves errno alone and returns -1. */
JM_PRINTF(2, 3)
static inline int jm_fail(struct jm_error *error, const char *format, ...)
{
    int saved_errno = errno;
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(error->text, sizeof(error->text), format, arguments);
    va_end(arguments);
    errno = saved_errno;
    return -1;
}

#endif
