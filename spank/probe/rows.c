#include <string.h>

#include "spank/probe/probe.h"

void rows_print(const char *const *cells, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        for (const char *letter = cells[i]; letter && *letter; letter++)
            putchar(strchr("\t\n", *letter) ? ' ' : *letter);
        putchar(i + 1 < count ? '\t' : '\n');
    }
}

void rows_print_check(const char *name, const char *status, const char *remedy,
                      const char *detail_format, ...)
{
    char detail[2 * PATH_MAX];
    const char *cells[JM_CHECK_CELL_COUNT] = {
        [JM_CHECK_NAME] = name,
        [JM_CHECK_STATUS] = status,
        [JM_CHECK_DETAIL] = detail,
        [JM_CHECK_REMEDY] = remedy,
    };
    va_list arguments;

    va_start(arguments, detail_format);
    vsnprintf(detail, sizeof(detail), detail_format, arguments);
    va_end(arguments);
    rows_print(cells, JM_COUNT(cells));
}

/* The sensors point to srun where only the caller's rights fall short. */
const char *rows_status_of(const struct jm_note *note)
{
    return strstr(note->remedy, "srun --joulemark") ? JM_STATUS_ROOT_ONLY
                                                    : JM_STATUS_MISSING;
}
