/* The phase API as Fortran calls it, in libjoulemark. */
#include <string.h>

#include "jm/segment.h"
#include "pmpi/base.h"
#include "pmpi/phase.h"

/* Each takes a name padded with blanks, and then its length. */
EXPORTED void joulemark_phase_begin_(const char *name, int length);
EXPORTED void joulemark_phase_end_(const char *name, int length);

static void mark(void (*function)(const char *), const char *name, int length)
{
    char text[JM_SEGMENT_NAME_BYTES];

    if (length >= JM_SEGMENT_NAME_BYTES)
        length = JM_SEGMENT_NAME_BYTES - 1;
    while (length > 0 && name[length - 1] == ' ')
        length--;
    *(char *)mempcpy(text, name, (size_t)length) = '\0';
    function(text);
}

void joulemark_phase_begin_(const char *name, int length)
{
    mark(joulemark_phase_begin, name, length);
}

void joulemark_phase_end_(const char *name, int length)
{
    mark(joulemark_phase_end, name, length);
}
