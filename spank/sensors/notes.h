/* The causes and remedies that go with missing figures. */
#ifndef SPANK_SENSORS_NOTES_H
#define SPANK_SENSORS_NOTES_H

#include <stdbool.h>
#include <stddef.h>

#include "jm/error.h"
#include "jm/record.h"

#define NOTES_MAX 48

/* Starts zeroed. Repeats, and notes past the limit, are dropped. */
struct notes {
    struct jm_note rows[NOTES_MAX];
    bool untold[NOTES_MAX];
    size_t count;
};

/* For the report. */
JM_PRINTF(4, 5)
void notes_add(struct notes *notes, const char *topic, const char *remedy,
               const char *cause_format, ...);

/* For the report and as a warning: the user asked for what is missing. */
JM_PRINTF(4, 5)
void notes_warn(struct notes *notes, const char *topic, const char *remedy,
                const char *cause_format, ...);

/* Takes back the note with this cause, if there is one. */
void notes_remove(struct notes *notes, const char *cause);

/* Returns each warning once, then NULL. */
const struct jm_note *notes_next_warning(struct notes *notes);

#endif
