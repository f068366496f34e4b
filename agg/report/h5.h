/* What the writer and the reader share of HDF5. */
#ifndef AGG_REPORT_H5_H
#define AGG_REPORT_H5_H

#include <hdf5.h>

#include "agg/report/columns.h"

#define H5_FORMAT_ATTRIBUTE "format"
#define H5_VERSION_ATTRIBUTE "format_version"
#define H5_CHUNK_ROWS 16384
#define H5_TEXT_BYTES_MAX 65536

/* Must precede any other call into HDF5. */
void h5_start(void);

/* Closes an identifier of any kind, unless it is invalid. Keeps errno. */
void h5_release(hid_t id);

/* These return a new identifier. */
hid_t h5_text_type(size_t width);
hid_t h5_number_type(enum column_type type);

/* Reads or writes a range of a one-dimensional dataset. */
int h5_read(hid_t dataset, hid_t type, hsize_t first, hsize_t count,
            void *values);
int h5_write(hid_t dataset, hid_t type, hsize_t first, hsize_t count,
             const void *values);

/* Copies `count` values of `size` bytes, between rows and a packed column. */
void h5_copy_strided(void *to, size_t to_stride, const void *from,
                     size_t from_stride, size_t size, size_t count);

#endif
