#include "common/demangle.h"

#include <ctype.h>
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ANONYMOUS "(anonymous namespace)::"
#define OPERATOR "operator"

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

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* The length of an operator's name that starts there, or 0. */
static size_t operator_length(const char *at)
{
    size_t length = strlen(OPERATOR);

    if (!starts_with(at, OPERATOR) || isalnum((unsigned char)at[length])
        || at[length] == '_')
        return 0;
    if (starts_with(at + length, "()"))
        length += strlen("()");
    return length + strcspn(at + length, "(");
}

/* Drops the return type and the parameters. */
static void keep_name(char *declaration)
{
    char *end = declaration;
    int depth = 0;

    for (const char *at = declaration; *at; at++) {
        while (starts_with(at, ANONYMOUS))
            at += strlen(ANONYMOUS);
        if (!*at || (depth == 0 && *at == '('))
            break;
        if (depth == 0 && (end == declaration || end[-1] == ':')
            && operator_length(at) > 0) {
            size_t length = operator_length(at);

            end = (char *)memmove(end, at, length) + length;
            break;
        }
        depth += (*at == '<' || *at == '{') - (*at == '>' || *at == '}');
        if (depth == 0 && *at == ' ')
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

void demangle_function(const char *symbol, char *text, size_t size)
{
    const char *version = strstr(symbol, "@GLIBC");
    char *bare = strndup(symbol, version || starts_with(symbol, "_Z")
                                     ? strcspn(symbol, "@")
                                     : strlen(symbol));
    char *function = NULL;
    int status;

    if (bare && starts_with(bare, "_Z"))
        function = cxx_demangle(bare, NULL, NULL, &status);
    if (function)
        keep_name(function);
    snprintf(text, size, "%s", function ? function : bare ? bare : "");
    free(function);
    free(bare);
}
