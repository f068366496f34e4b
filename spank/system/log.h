/* The collector's lines in the system log, under the name joulemark-collect. */
#ifndef SPANK_SYSTEM_LOG_H
#define SPANK_SYSTEM_LOG_H

#include <stdint.h>
#include <syslog.h>

#include "jm/error.h"

/* Lines name this job from now on. Until the first call nothing is logged,
 * which suits `joulemark run`.
 */
void log_open(uint32_t job_id);

/* `priority` is LOG_ERR for data that is lost, LOG_WARNING for a failure, and
 * LOG_INFO for a retry. Control characters are replaced, so that a user's text
 * cannot forge a line. Leaves errno alone.
 */
JM_PRINTF(2, 3)
void log_line(int priority, const char *format, ...);

#endif
