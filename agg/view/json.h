/* Users' text in JSON. */
#ifndef AGG_VIEW_JSON_H
#define AGG_VIEW_JSON_H

#include <jansson.h>

/* In ASCII, no text can steer a terminal, and yet all of it is kept. */
#define JM_JSON_FLAGS (JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15))

/* Takes any bytes. NULL if memory ran out. */
json_t *jm_json_string(const char *text);

#endif
