#include "pmpi/libc.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>

/* glibc exports the first and musl the second. */
int glibc_register_atfork(void (*)(void), void (*)(void), void (*)(void),
                          void *library) __asm__("__register_atfork")
    __attribute__((weak));
#pragma weak pthread_atfork

int libc_at_fork(void (*in_child)(void))
{
    if (glibc_register_atfork)
        return glibc_register_atfork(NULL, NULL, in_child, NULL);
    return pthread_atfork ? pthread_atfork(NULL, NULL, in_child) : ENOSYS;
}

uint64_t libc_read_decimal(const char **text)
{
    uint64_t number = 0;

    while (**text == ' ' || **text == '\t')
        ++*text;
    for (; **text >= '0' && **text <= '9'; ++*text)
        number = 10 * number + (uint64_t)(**text - '0');
    return number;
}

const char *libc_file_name(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}
