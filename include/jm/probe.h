/* How `joulemark events` and `joulemark doctor` ask about a node.
 *
 * They run JM_PROBE_PATH, which links the sensors, with a task, a sysroot (or
 * "" for the configuration's) and for JM_PROBE_CAPTURE a path. It writes rows
 * to standard output, a line each, with a tab between cells. A cell that does
 * not apply is empty. If it fails, its last line says why.
 */
#ifndef JM_PROBE_H
#define JM_PROBE_H

#define JM_PROBE_EVENTS "events"
#define JM_PROBE_ALL_EVENTS "all-events"

enum jm_event_cell {
    JM_EVENT_NAME,
    JM_EVENT_KIND,
    JM_EVENT_PRESET,
    JM_EVENT_ALIASES,
    JM_EVENT_UNIT,
    JM_EVENT_STATUS,
    JM_EVENT_DESCRIPTION,
    JM_EVENT_CELL_COUNT,
};

#define JM_PROBE_DOCTOR "doctor"
#define JM_PROBE_VALIDATE "validate"
#define JM_PROBE_CAPTURE "capture"

enum jm_check_cell {
    JM_CHECK_NAME,
    JM_CHECK_STATUS,
    JM_CHECK_DETAIL,
    JM_CHECK_REMEDY,
    JM_CHECK_KNOWN,
    JM_CHECK_COUNTED,
    JM_CHECK_UNIT,
    JM_CHECK_CELL_COUNT,
};

#define JM_STATUS_WORKS "works"
#define JM_STATUS_DEFAULT "default"     /* works, and needs no asking for */
#define JM_STATUS_ROOT_ONLY "root_only" /* the caller may not try it */
#define JM_STATUS_OFF "off"             /* by the site's choice */
#define JM_STATUS_MISSING "missing"
#define JM_STATUS_WRONG "wrong"

#endif
