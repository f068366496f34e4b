/* Writes a report's rows as they come, in bounded memory. */
#ifndef AGG_REPORT_WRITER_H
#define AGG_REPORT_WRITER_H

#include "agg/report/reader.h"

struct writer;

/* Creates or empties the file. Returns NULL with errno. */
struct writer *writer_open(const char *path);

/* Appends a row. Its text must live until writer_close, since a table with
 * text is held back until its longest string is known. After a failure nothing
 * more is written.
 */
void writer_add(struct writer *writer, enum report_table id, const void *row);

bool writer_failed(const struct writer *writer);

/* Finishes the file and frees the writer. Returns -1, with the errno of the
 * first failure, if the file is not whole.
 */
int writer_close(struct writer *writer);

#endif
