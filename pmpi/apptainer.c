/* Carries this library and the collector's socket into the containers of
 * Apptainer and Singularity.
 *
 * Both pass LD_PRELOAD into the container, and take further mounts from a
 * variable. But they refuse to start if a mount's source is missing, or if the
 * image is writable and lacks the mount point. A variable in the task's
 * environment would therefore fail `apptainer build`, and any later job or
 * other node that inherits it. So the variable is set here, inside the
 * runtime's own process, where the command line and the files can be checked.
 *
 * The runtimes are Go programs, which do not see what setenv() adds. After a
 * change, the program is therefore started again, and then finds nothing left
 * to change.
 */
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "jm/handshake.h"
#include "pmpi/base.h"
#include "pmpi/libc.h"

/* Only glibc has it, and only glibc gives a constructor the arguments. */
const char *gnu_get_libc_version(void) __attribute__((weak));

struct runtime {
    char path[PATH_MAX];
    /* The prefixes of the variables that it reads, with its own first. */
    const char *const *prefixes;
    char **argv;
    bool changed; /* the environment */
};

static bool is_among(const char *text, const char *const *list)
{
    while (*list && strcmp(text, *list) != 0)
        list++;
    return *list != NULL;
}

/* Apptainer also answers to the name and the variables of Singularity. */
static bool identify(struct runtime *runtime)
{
    static const char *const names[] = {"apptainer", "singularity", NULL};
    static const char *const prefixes[] = {"APPTAINER", "SINGULARITY", NULL};
    const char *name;

    if (!is_among(program_invocation_short_name, names)
        || readlink("/proc/self/exe", runtime->path, PATH_MAX - 1) < 0)
        return false;
    name = libc_file_name(runtime->path);
    runtime->prefixes = strcmp(name, names[0]) == 0 ? prefixes : prefixes + 1;
    return is_among(name, names);
}

/* Returns the arguments after the subcommand, or NULL if that starts no
 * container.
 */
static char **find_container_arguments(char **argv)
{
    static const char *const commands[] = {"exec", "run",   "shell",
                                           "test", "start", NULL};

    for (argv++; *argv; argv++) {
        if (is_among(*argv, commands))
            return argv + 1;
        if (**argv != '-' && strcmp(*argv, "instance") != 0)
            break;
    }
    return NULL;
}

static const char *variable_name(char name[64], const char *prefix,
                                 const char *suffix)
{
    snprintf(name, 64, "%s%s", prefix, suffix);
    return name;
}

/* The options end at the image. A word that follows an option may be that
 * option's value, so the search only stops at a word that follows none. At
 * worst, it takes an option of the contained program for the runtime's.
 */
static bool has_option(const struct runtime *runtime, const char *long_form,
                       char letter, const char *variable_suffix)
{
    size_t length = strlen(long_form);
    bool after_option = false;
    char name[64];

    for (const char *const *prefix = runtime->prefixes; *prefix; prefix++)
        if (getenv(variable_name(name, *prefix, variable_suffix)))
            return true;
    for (char **argv = runtime->argv; *argv; argv++) {
        const char *text = *argv;

        if (*text != '-' && !after_option)
            break;
        after_option = *text == '-';
        if (strncmp(text, long_form, length) == 0
            && (text[length] == '\0' || text[length] == '='))
            return true;
        /* In "-ew" each letter is an option, but in "-B/work" not. */
        if (letter && after_option && text[1] != '-'
            && memchr(text, letter, strcspn(text, "/=.")))
            return true;
    }
    return false;
}

/* Returns where the list has the entry, or NULL. */
static const char *find_entry(const char *list, const char *entry,
                              char separator)
{
    size_t length = strlen(entry);

    for (const char *at = list; (at = strstr(at, entry)); at++)
        if ((at == list || at[-1] == separator)
            && (at[length] == '\0' || at[length] == separator))
            return at;
    return NULL;
}

static void add_entry(struct runtime *runtime, const char *name,
                      const char *entry, char separator)
{
    const char *list = getenv(name);
    char *longer;

    if (!list || !*list) {
        runtime->changed |= setenv(name, entry, true) == 0;
    } else if (!find_entry(list, entry, separator)
               && asprintf(&longer, "%s%c%s", entry, separator, list) >= 0) {
        runtime->changed |= setenv(name, longer, true) == 0;
        free(longer);
    }
}

static void remove_entry(struct runtime *runtime, const char *name,
                         const char *entry, char separator)
{
    const char *list = getenv(name);
    const char *at = list ? find_entry(list, entry, separator) : NULL;
    const char *rest = at ? at + strlen(entry) : NULL;
    char *shorter;

    if (!at)
        return;
    if (*rest)
        rest++;
    else if (at > list)
        at--;
    if (asprintf(&shorter, "%.*s%s", (int)(at - list), list, rest) >= 0) {
        runtime->changed |= setenv(name, shorter, true) == 0;
        free(shorter);
    }
}

/* Adds to the variable under each name that the user has set, since Apptainer
 * warns if the two differ. Returns false if the user has set neither.
 */
static bool add_where_set(struct runtime *runtime, const char *suffix,
                          const char *entry, char separator)
{
    bool is_set = false;
    char name[64];

    for (const char *const *prefix = runtime->prefixes; *prefix; prefix++) {
        if (getenv(variable_name(name, *prefix, suffix))) {
            add_entry(runtime, name, entry, separator);
            is_set = true;
        }
    }
    return is_set;
}

static void add_to_variable(struct runtime *runtime, const char *suffix,
                            const char *entry, char separator)
{
    char name[64];

    if (!add_where_set(runtime, suffix, entry, separator))
        add_entry(runtime, variable_name(name, *runtime->prefixes, suffix),
                  entry, separator);
}

/* A comma or a colon would be taken for the end of the path. */
static bool can_mount(const char *path)
{
    return *path == '/' && !strpbrk(path, ",:") && access(path, F_OK) == 0;
}

/* A variable with the prefix APPTAINERENV_ reaches even a clean environment,
 * but replaces the image's own value. The runtime expands it as a shell would,
 * which keeps the image's LD_PRELOAD, unless it is told not to.
 */
static void pass_variables(struct runtime *runtime, const char *library,
                           const char *socket_path)
{
    char list[PATH_MAX + 64];

    if (!add_where_set(runtime, "ENV_LD_PRELOAD", library, ':')) {
        if (!(has_option(runtime, "--cleanenv", 'e', "_CLEANENV")
              || has_option(runtime, "--containall", 'C', "_CONTAINALL"))
            || has_option(runtime, "--no-eval", 0, "_NO_EVAL")
            || has_option(runtime, "--compat", 0, "_COMPAT"))
            return;
        snprintf(list, sizeof(list), "%s:${LD_PRELOAD:-}", library);
        add_to_variable(runtime, "ENV_LD_PRELOAD", list, ':');
    }
    add_to_variable(runtime, "ENV_" JM_SOCKET_VARIABLE, socket_path, ':');
}

/* The socket's directory is mounted, since a collector that takes over from a
 * dead one makes a new socket there.
 */
static void prepare(struct runtime *runtime, const char *library,
                    const char *socket_path)
{
    char directory[PATH_MAX];
    char name[64];

    snprintf(directory, sizeof(directory), "%.*s",
             (int)(libc_file_name(socket_path) - socket_path) - 1, socket_path);
    if (can_mount(library) && can_mount(directory)
        && !has_option(runtime, "--writable", 'w', "_WRITABLE")) {
        add_to_variable(runtime, "_BIND", library, ',');
        add_to_variable(runtime, "_BIND", directory, ',');
        pass_variables(runtime, library, socket_path);
        return;
    }
    /* The container runs unprofiled, and its loader must not miss the library.
     * An outer container has passed its mounts on.
     */
    remove_entry(runtime, "LD_PRELOAD", library, ':');
    for (const char *const *prefix = runtime->prefixes; *prefix; prefix++) {
        variable_name(name, *prefix, "_BIND");
        remove_entry(runtime, name, library, ',');
        if (*directory)
            remove_entry(runtime, name, directory, ',');
    }
}

__attribute__((constructor)) static void enter_runtime(int argc, char **argv)
{
    static struct runtime runtime;
    const char *socket_path = secure_getenv(JM_SOCKET_VARIABLE);
    int saved_errno = errno;
    Dl_info library;

    (void)argc;
    if (socket_path && gnu_get_libc_version && identify(&runtime)
        && (runtime.argv = find_container_arguments(argv))
        && dladdr((void *)prepare, &library)) {
        prepare(&runtime, library.dli_fname, socket_path);
        if (runtime.changed)
            execv(runtime.path, argv);
    }
    errno = saved_errno;
}
