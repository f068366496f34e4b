/* libjoulemark, which programs link. In a profiled job the preloaded library's
 * functions come before these.
 */
#pragma GCC visibility push(default)
#include "joulemark.h"
#pragma GCC visibility pop

void joulemark_phase_begin(const char *name)
{
    (void)name;
}

void joulemark_phase_end(const char *name)
{
    (void)name;
}
