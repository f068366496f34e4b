#include "spank/sensors/notes.h"

#include <string.h>

JM_PRINTF(5, 0)
static void add(struct notes *notes, bool warn, const char *topic,
                const char *remedy, const char *cause_format, va_list arguments)
{
    struct jm_note note = {0};

    snprintf(note.topic, sizeof(note.topic), "%s", topic);
    snprintf(note.remedy, sizeof(note.remedy), "%s", remedy);
    vsnprintf(note.cause, sizeof(note.cause), cause_format, arguments);
    for (size_t i = 0; i < notes->count; i++)
        if (strcmp(notes->rows[i].cause, note.cause) == 0)
            return;
    if (notes->count == NOTES_MAX)
        return;
    notes->untold[notes->count] = warn;
    notes->rows[notes->count++] = note;
}

void notes_add(struct notes *notes, const char *topic, const char *remedy,
               const char *cause_format, ...)
{
    va_list arguments;

    va_start(arguments, cause_format);
    add(notes, false, topic, remedy, cause_format, arguments);
    va_end(arguments);
}

void notes_warn(struct notes *notes, const char *topic, const char *remedy,
                const char *cause_format, ...)
{
    va_list arguments;

    va_start(arguments, cause_format);
    add(notes, true, topic, remedy, cause_format, arguments);
    va_end(arguments);
}

void notes_remove(struct notes *notes, const char *cause)
{
    size_t kept = 0;

    for (size_t i = 0; i < notes->count; i++) {
        if (strcmp(notes->rows[i].cause, cause) == 0)
            continue;
        notes->untold[kept] = notes->untold[i];
        notes->rows[kept++] = notes->rows[i];
    }
    notes->count = kept;
}

const struct jm_note *notes_next_warning(struct notes *notes)
{
    for (size_t i = 0; i < notes->count; i++) {
        if (notes->untold[i]) {
            notes->untold[i] = false;
            return &notes->rows[i];
        }
    }
    return NULL;
}
