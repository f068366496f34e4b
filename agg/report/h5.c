#include "agg/report/h5.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

void h5_start(void)
{
    /* A report never changes once it has its name, and many NFS and Lustre
     * mounts refuse locks. Before 1.10.7 this is the only switch.
     */
    setenv("HDF5_USE_FILE_LOCKING", "FALSE", 1);
    /* HDF5's exit handler crashes on a file that it had failed to close. */
    H5dont_atexit();
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    /* A file must not choose which libraries are loaded. */
    H5PLset_loading_state(0);
}

void h5_release(hid_t id)
{
    int saved_errno = errno;

    if (id > 0)
        H5Idec_ref(id);
    errno = saved_errno;
}

hid_t h5_text_type(size_t width)
{
    hid_t type = H5Tcopy(H5T_C_S1);

    H5Tset_size(type, width);
    H5Tset_strpad(type, H5T_STR_NULLPAD);
    H5Tset_cset(type, H5T_CSET_UTF8);
    return type;
}

hid_t h5_number_type(enum column_type type)
{
    switch (type) {
    case COLUMN_BOOL:
        return H5Tcopy(H5T_NATIVE_INT8);
    case COLUMN_INT64:
        return H5Tcopy(H5T_NATIVE_INT64);
    case COLUMN_FLOAT:
        return H5Tcopy(H5T_NATIVE_FLOAT);
    case COLUMN_DOUBLE:
        return H5Tcopy(H5T_NATIVE_DOUBLE);
    default:
        return H5Tcopy(H5T_NATIVE_INT32);
    }
}

static hid_t select_range(hid_t dataset, hsize_t first, hsize_t count)
{
    hid_t space = H5Dget_space(dataset);

    if (H5Sselect_hyperslab(space, H5S_SELECT_SET, &first, NULL, &count, NULL)
        < 0) {
        h5_release(space);
        return -1;
    }
    return space;
}

int h5_read(hid_t dataset, hid_t type, hsize_t first, hsize_t count,
            void *values)
{
    hid_t range = select_range(dataset, first, count);
    hid_t memory = H5Screate_simple(1, &count, NULL);
    herr_t status = H5Dread(dataset, type, memory, range, H5P_DEFAULT, values);

    h5_release(memory);
    h5_release(range);
    return status < 0 ? -1 : 0;
}

int h5_write(hid_t dataset, hid_t type, hsize_t first, hsize_t count,
             const void *values)
{
    hid_t range = select_range(dataset, first, count);
    hid_t memory = H5Screate_simple(1, &count, NULL);
    herr_t status = H5Dwrite(dataset, type, memory, range, H5P_DEFAULT, values);

    h5_release(memory);
    h5_release(range);
    return status < 0 ? -1 : 0;
}

void h5_copy_strided(void *to, size_t to_stride, const void *from,
                     size_t from_stride, size_t size, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        char *target = (char *)to + i * to_stride;
        const char *source = (const char *)from + i * from_stride;

        /* Constant sizes compile to one move. */
        if (size == 8)
            memcpy(target, source, 8);
        else if (size == 4)
            memcpy(target, source, 4);
        else
            memcpy(target, source, size);
    }
}
