/* What the generated wrappers.c starts with. That file holds no code. It has a
 * table of the calls, and for each call a few macros that describe it, followed
 * by an #include of wrapper_template.h.
 */
#ifndef PMPI_WRAPPERS_H
#define PMPI_WRAPPERS_H

#include "pmpi/bytes.h"
#include "pmpi/call.h"
#include "pmpi/chain.h"
#include "pmpi/fast_path.h"
#include "pmpi/peer.h"
#include "pmpi/persistent.h"
#include "pmpi/sync.h"
#include "pmpi/traffic.h"
#include "pmpi/world.h"

#define PASTE_EXPANDED(a, b) a##b
#define PASTE(a, b) PASTE_EXPANDED(a, b)
#define QUOTE_EXPANDED(name) #name
#define QUOTE(name) QUOTE_EXPANDED(name)

/* The flags in a row of the table. */
#define FLAGS_sync (JM_SEGMENT_CALL_COLLECTIVE | JM_SEGMENT_CALL_SYNCHRONISES)
#define FLAGS_collective JM_SEGMENT_CALL_COLLECTIVE
#define FLAGS_init JM_SEGMENT_CALL_SETUP
#define FLAGS_finalize JM_SEGMENT_CALL_SETUP
#define FLAGS_none 0

/* These give an argument of a rule for bytes the type that it really has. */
#define AS_INT(argument) ((int)(argument))
#define AS_INT64(argument) ((int64_t)(argument))
#define AS_INT_ARRAY(argument) ((struct counts){argument, false})
#define AS_INT64_ARRAY(argument) ((struct counts){argument, true})

/* The function that each wrapper passes its call on to, by the call's number.
 * The second index is 0 for the MPI_ name and 1 for the PMPI_ name.
 */
static void *next_functions[JM_SEGMENT_CALLS_MAX][2];

#endif
