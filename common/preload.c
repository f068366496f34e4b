#include "common/preload.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "jm/handshake.h"

/* The loader takes both. */
#define SEPARATORS ": "

static const char *get_own(void *context, const char *name)
{
    (void)context;
    return getenv(name);
}

static void set_own(void *context, const char *name, const char *value)
{
    (void)context;
    if (value)
        setenv(name, value, true);
    else
        unsetenv(name);
}

const struct preload_environment preload_own_environment = {get_own, set_own,
                                                            NULL};

/* A user who preloads a sanitizer's runtime needs it to be the first. */
static bool must_lead(const char *entry, size_t length)
{
    return memmem(entry, length, "libasan", strlen("libasan"))
           || memmem(entry, length, "libclang_rt", strlen("libclang_rt"));
}

/* Returns the list with our library in it once, or not at all, for the caller
 * to free. Ours comes before other tools, so that it sees where the program
 * calls MPI from, and does not take their calls for the program's.
 */
static char *edit_libraries(const char *current, bool with_joulemark)
{
    const size_t own_length = strlen(JM_PRELOAD_PATH);
    const char *entry = current ? current : "";
    char *list = malloc(strlen(entry) + own_length + 3);
    char *end = list;

    if (!list)
        return NULL;
    for (;;) {
        size_t length = strcspn(entry += strspn(entry, SEPARATORS), SEPARATORS);

        if (with_joulemark && !must_lead(entry, length)) {
            end = stpcpy(end, JM_PRELOAD_PATH ":");
            with_joulemark = false;
        }
        if (length == 0)
            break;
        if (length != own_length
            || strncmp(entry, JM_PRELOAD_PATH, length) != 0) {
            end = mempcpy(end, entry, length);
            *end++ = ':';
        }
        entry += length;
    }
    if (end > list)
        end--;
    *end = '\0';
    return list;
}

/* Returns the options with ours in front, or without ours, for the caller to
 * free. The user's own come later, and so they win.
 */
static char *edit_asan_options(const char *current, bool with_joulemark)
{
    const size_t own_length = strlen(JM_ASAN_OPTION);
    const char *rest = current ? current : "";
    char *options;

    if (strncmp(rest, JM_ASAN_OPTION, own_length) == 0
        && (rest[own_length] == ':' || rest[own_length] == '\0'))
        rest += own_length + (rest[own_length] == ':');
    if (!with_joulemark)
        return strdup(rest);
    if (asprintf(&options, JM_ASAN_OPTION "%s%s", *rest ? ":" : "", rest) < 0)
        return NULL;
    return options;
}

static void edit(const struct preload_environment *environment,
                 const char *name, char *(*editor)(const char *, bool),
                 bool with_joulemark)
{
    char *value =
        editor(environment->get(environment->context, name), with_joulemark);

    if (value)
        environment->set(environment->context, name, *value ? value : NULL);
    free(value);
}

void preload_enable(const struct preload_environment *environment,
                    const char *socket_path)
{
    edit(environment, "ASAN_OPTIONS", edit_asan_options, true);
    edit(environment, "LD_PRELOAD", edit_libraries, true);
    environment->set(environment->context, JM_SOCKET_VARIABLE, socket_path);
}

void preload_disable(const struct preload_environment *environment)
{
    if (!environment->get(environment->context, JM_SOCKET_VARIABLE))
        return;
    edit(environment, "ASAN_OPTIONS", edit_asan_options, false);
    edit(environment, "LD_PRELOAD", edit_libraries, false);
    environment->set(environment->context, JM_SOCKET_VARIABLE, NULL);
}
