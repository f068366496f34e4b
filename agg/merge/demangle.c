#include "agg/merge/demangle.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ANONYMOUS "(anonymous namespace)::"

/* Loaded when a C++ name first comes, since that takes a millisecond and srun
 * waits for the merge. NULL if the name stays as it is.
 */
static char *cxx_demangle(const char *symbol, char *buffer, size_t *size,
                          int *status)
{
    static char *(*demangle)(const char *, char *, size_t *, int *);
    void *library = demangle ? NULL : dlopen("libstdc++.so.6", RTLD_LAZY);

    if (library)
        *(void **)&demangle = dlsym(library, "__cxa_demangle");
    return demangle ? demangle(symbol, buffer, size, status) : NULL;
}

/* Drops the return type and the parameters. */
static void keep_name(char *declaration)
{
    char *end = declaration;
    int template_depth = 0;

    for (const char *at = declaration; *at; at++) {
        while (strncmp(at, ANONYMOUS, strlen(ANONYMOUS)) == 0)
            at += strlen(ANONYMOUS);
        if (!*at || (template_depth == 0 && *at == '('))
            break;
        template_depth += (*at == '<') - (*at == '>');
        if (template_depth == 0 && *at == ' ')
            end = declaration;
        else
            *end++ = *at;
    }
    *end = '\0';
}

void demangle_phase(const char *name, char *text, size_t size)
{
    const char *space = strrchr(name, ' ');
    const char *start = space ? space + 1 : name;
    size_t length = strcspn(start, "+");
    char *function = NULL;
    int status;

    snprintf(text, size, "%.*s", (int)length, start);
    if (strncmp(text, "_Z", 2) == 0)
        function = cxx_demangle(text, NULL, NULL, &status);
    if (!function) {
        snprintf(text, size, "%s", name);
        return;
    }
    keep_name(function);
    snprintf(text, size, "%.*s%s%s", (int)(start - name), name, function,
             start + length);
    free(function);
}
