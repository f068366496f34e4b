/* A task's ASAN_OPTIONS let AddressSanitizer run beside this library, but a job
 * script may replace that variable. The runtime also takes options from this
 * function, unless the program defines its own.
 */
#include "jm/handshake.h"
#include "pmpi/base.h"

EXPORTED const char *
asan_default_options(void) __asm__("__asan_default_options");

__attribute__((weak, no_sanitize_address)) const char *
asan_default_options(void)
{
    return JM_ASAN_OPTION;
}
