/* Replies of jm/control.h. A client that is gone or slow just misses them. */
#ifndef SPANK_PROTOCOL_REPLY_H
#define SPANK_PROTOCOL_REPLY_H

#include "jm/control.h"

#define REPLY_WARNING_PREFIX "joulemark: warning: "

void reply_text(int fd, const char *text);

JM_PRINTF(2, 3)
void reply_warning(int fd, const char *format, ...);

void reply_ready(int fd, enum jm_level level, const char *rank_socket,
                 bool gives_summary);
void reply_accepted(int fd);

#endif
