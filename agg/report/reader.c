#include "agg/report/reader.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agg/report/h5.h"
#include "common/array.h"

/* Deflate shrinks nothing by more than this, so a column that claims more was
 * made to exhaust its reader's memory.
 */
#define EXPANSION_MAX 1100
#define SLICE_BYTES ((size_t)H5_CHUNK_ROWS * sizeof(double))
#define UNOPENED 0
#define ABSENT (-1)

struct table_reader {
    hid_t group;
    hid_t *datasets; /* or UNOPENED, or ABSENT */
    size_t count;
    void *rows;
};

struct report {
    char *path;
    hid_t file;
    off_t file_bytes;
    struct array texts; /* char *, each allocated */
    struct table_reader tables[REPORT_TABLE_COUNT];
    char slice[SLICE_BYTES];
};

static int fail_memory(const char *path, struct jm_error *error)
{
    errno = ENOMEM;
    return jm_fail(error, "cannot read %s: out of memory", path);
}

static int fail_column(const struct report *report, enum report_table table,
                       size_t index, struct jm_error *error)
{
    if (errno == ENOMEM)
        return fail_memory(report->path, error);
    errno = EINVAL;
    return jm_fail(
        error,
        "%s is damaged at /%s/%s: copy it again, or merge its parts again",
        report->path, column_tables[table].name,
        column_tables[table].columns[index].name);
}

/* Other links than hard ones could lead to any file that the reader may read.
 */
static hid_t open_child(hid_t parent, const char *name, bool *absent)
{
    H5L_info_t link;

    *absent = H5Lexists(parent, name, H5P_DEFAULT) == 0;
    if (*absent || H5Lget_info(parent, name, &link, H5P_DEFAULT) < 0
        || link.type != H5L_TYPE_HARD)
        return -1;
    return H5Oopen(parent, name, H5P_DEFAULT);
}

static bool is_stored_inside(hid_t dataset)
{
    hid_t list = H5Dget_create_plist(dataset);
    bool inside =
        H5Pget_external_count(list) == 0 && H5Pget_layout(list) != H5D_VIRTUAL;

    h5_release(list);
    return inside;
}

static size_t stored_width(hid_t dataset)
{
    hid_t type = H5Dget_type(dataset);
    size_t width = H5Tget_size(type);

    h5_release(type);
    return width;
}

/* Returns -1 unless the dataset is a column that the file could hold. */
static int64_t column_length(const struct report *report, hid_t dataset)
{
    size_t width = stored_width(dataset);
    hsize_t length = 0;
    hid_t space;
    bool good;

    if (width == 0 || width > H5_TEXT_BYTES_MAX || !is_stored_inside(dataset))
        return -1;
    space = H5Dget_space(dataset);
    good = H5Sget_simple_extent_ndims(space) == 1
           && H5Sget_simple_extent_dims(space, &length, NULL) == 1
           && length <= INT32_MAX
           && length * width / EXPANSION_MAX <= (hsize_t)report->file_bytes;
    h5_release(space);
    return good ? (int64_t)length : -1;
}

static int open_column(struct report *report, enum report_table id,
                       size_t index)
{
    struct table_reader *table = &report->tables[id];
    const struct column *column = &column_tables[id].columns[index];
    bool absent;
    hid_t dataset;
    int64_t length;

    if (table->datasets[index] != UNOPENED)
        return 0;
    dataset = open_child(table->group, column->name, &absent);
    if (absent && index > 0 && column->type != COLUMN_ROW) {
        table->datasets[index] = ABSENT;
        return 0;
    }
    length = column_length(report, dataset);
    if (length < 0 || (index > 0 && (size_t)length != table->count)) {
        h5_release(dataset);
        return -1;
    }
    table->count = (size_t)length;
    table->datasets[index] = dataset;
    return 0;
}

static int open_table(struct report *report, enum report_table id)
{
    struct table_reader *table = &report->tables[id];
    bool absent;

    table->group = open_child(report->file, column_tables[id].name, &absent);
    if (absent)
        return 0;
    table->datasets = calloc(column_tables[id].column_count, sizeof(hid_t));
    return table->datasets ? open_column(report, id, 0) : -1;
}

/* Points `field` at a copy of at most `width` bytes, which the report owns. */
static int keep_text(struct report *report, const char *value, size_t width,
                     const char **field)
{
    char *text = strndup(value, width);

    if (!text || !array_append(&report->texts, &text, sizeof(text), 1)) {
        free(text);
        return -1;
    }
    *field = text;
    return 0;
}

/* Brings a value of a narrow type into its range, or refuses it. */
static int unpack_checked(struct report *report, const struct column *column,
                          const char *value, size_t width, void *field)
{
    int32_t number;

    if (column->type == COLUMN_TEXT)
        return keep_text(report, value, width, field);
    if (column->type == COLUMN_BOOL) {
        *(bool *)field = *value != 0;
        return 0;
    }
    memcpy(&number, value, sizeof(number));
    *(int32_t *)field = number;
    if (column->type == COLUMN_ENUM) {
        if (number < 0 || number >= column->values->count)
            *(int32_t *)field = column->values->missing;
        return 0;
    }
    if (number == JM_NONE && column->type == COLUMN_OPTIONAL_ROW)
        return 0;
    return number >= 0 && (size_t)number < report->tables[column->target].count
               ? 0
               : -1;
}

static int unpack(struct report *report, const struct column *column,
                  size_t width, size_t count, char *fields, size_t row_size)
{
    switch (column->type) {
    case COLUMN_INT32:
    case COLUMN_INT64:
    case COLUMN_FLOAT:
    case COLUMN_DOUBLE:
        h5_copy_strided(fields, row_size, report->slice, width, width, count);
        return 0;
    default:
        for (size_t i = 0; i < count; i++)
            if (unpack_checked(report, column, report->slice + i * width, width,
                               fields + i * row_size)
                < 0)
                return -1;
        return 0;
    }
}

/* HDF5 converts enums through a slow path, so ours are read as they are. */
static hid_t memory_type(const struct column *column, hid_t dataset)
{
    hid_t stored, base, wanted;
    bool same;

    if (column->type == COLUMN_TEXT)
        return h5_text_type(stored_width(dataset));
    wanted = h5_number_type(column->type);
    stored = H5Dget_type(dataset);
    base = H5Tget_class(stored) == H5T_ENUM ? H5Tget_super(stored) : -1;
    same = base > 0 && H5Tequal(base, wanted) > 0
           && H5Tget_size(stored) == H5Tget_size(wanted);
    h5_release(base);
    h5_release(same ? wanted : stored);
    return same ? stored : wanted;
}

static int read_column(struct report *report, enum report_table id,
                       size_t index, size_t first, size_t count, char *rows)
{
    const struct column *column = &column_tables[id].columns[index];
    size_t row_size = column_tables[id].row_size;
    hid_t dataset, type;
    size_t width;
    int status = 0;

    if (open_column(report, id, index) < 0)
        return -1;
    dataset = report->tables[id].datasets[index];
    if (dataset == ABSENT) {
        for (size_t i = 0; i < count; i++)
            column_set_missing(column, rows + i * row_size);
        return 0;
    }
    type = memory_type(column, dataset);
    width = H5Tget_size(type);
    if (width == 0)
        status = -1;
    for (size_t done = 0, slice; done < count && status == 0; done += slice) {
        slice = count - done < SLICE_BYTES / width ? count - done
                                                   : SLICE_BYTES / width;
        status = h5_read(dataset, type, first + done, slice, report->slice);
        if (status == 0)
            status = unpack(report, column, width, slice,
                            rows + done * row_size + column->offset, row_size);
    }
    h5_release(type);
    return status;
}

int report_read(struct report *report, enum report_table table, size_t first,
                size_t count, void *rows, struct jm_error *error)
{
    const struct column_table *layout = &column_tables[table];
    size_t total = report->tables[table].count;

    if (first > total || count > total - first) {
        errno = ERANGE;
        return jm_fail(error, "%s has only %zu rows in /%s", report->path,
                       total, layout->name);
    }
    errno = 0;
    for (size_t i = 0; count > 0 && i < layout->column_count; i++)
        if (read_column(report, table, i, first, count, rows) < 0)
            return fail_column(report, table, i, error);
    return 0;
}

const void *report_rows(struct report *report, enum report_table table,
                        struct jm_error *error)
{
    struct table_reader *reader = &report->tables[table];

    if (reader->rows)
        return reader->rows;
    reader->rows = calloc(reader->count + 1, column_tables[table].row_size);
    if (!reader->rows) {
        fail_memory(report->path, error);
    } else if (report_read(report, table, 0, reader->count, reader->rows, error)
               < 0) {
        free(reader->rows);
        reader->rows = NULL;
    }
    return reader->rows;
}

/* Moves `low` to the first row whose owner is not below `owner_row`. */
static int seek_owner(const struct report *report, enum report_table id,
                      int64_t owner_row, size_t *low)
{
    const struct table_reader *table = &report->tables[id];
    size_t high = table->count;

    while (*low < high) {
        size_t middle = *low + (high - *low) / 2;
        int32_t owner;

        if (h5_read(table->datasets[0], H5T_NATIVE_INT32, middle, 1, &owner)
            < 0)
            return -1;
        if (owner < owner_row)
            *low = middle + 1;
        else
            high = middle;
    }
    return 0;
}

int report_find(struct report *report, enum report_table table,
                int32_t owner_row, size_t *first, size_t *count,
                struct jm_error *error)
{
    size_t end;

    errno = 0;
    *first = 0;
    if (seek_owner(report, table, owner_row, first) < 0)
        return fail_column(report, table, 0, error);
    end = *first;
    if (seek_owner(report, table, (int64_t)owner_row + 1, &end) < 0)
        return fail_column(report, table, 0, error);
    *count = end - *first;
    return 0;
}

/* Releases `type`. */
static bool read_attribute(hid_t file, const char *name, hid_t type,
                           void *value)
{
    hid_t attribute = H5Aopen(file, name, H5P_DEFAULT);
    hid_t space = H5Aget_space(attribute);
    bool found = H5Sget_simple_extent_npoints(space) == 1
                 && H5Aread(attribute, type, value) >= 0;

    h5_release(space);
    h5_release(attribute);
    h5_release(type);
    return found;
}

static int check_format(const struct report *report, struct jm_error *error)
{
    char format[64] = "";
    int32_t version = 0;

    if (!read_attribute(report->file, H5_FORMAT_ATTRIBUTE,
                        h5_text_type(sizeof(format) - 1), format)
        || !read_attribute(report->file, H5_VERSION_ATTRIBUTE,
                           h5_number_type(COLUMN_INT32), &version)
        || strcmp(format, REPORT_FORMAT) != 0 || version < 1) {
        errno = EINVAL;
        return jm_fail(error,
                       "%s is an HDF5 file but not a Joulemark report: name a "
                       "joulemark-JOBID.h5",
                       report->path);
    }
    if (version > REPORT_VERSION) {
        errno = ENOTSUP;
        return jm_fail(error,
                       "%s has report format %d, and this release reads up to "
                       "%d: use a newer Joulemark",
                       report->path, version, REPORT_VERSION);
    }
    return 0;
}

/* Looks first without HDF5, which hides errno and would wait on a FIFO. */
static int open_file(struct report *report, struct jm_error *error)
{
    static const char signature[] = "\211HDF\r\n\032\n";
    int fd = open(report->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    char start[sizeof(signature) - 1];
    struct stat status;
    ssize_t size = -1;

    if (fd < 0)
        return jm_fail(error, "cannot open %s: %s", report->path,
                       strerror(errno));
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
        size = read(fd, start, sizeof(start));
    close(fd);
    errno = EINVAL;
    if (size < 0 || memcmp(start, signature, (size_t)size) != 0)
        return jm_fail(
            error, "%s is not a Joulemark report: name a joulemark-JOBID.h5",
            report->path);
    report->file_bytes = status.st_size;
    h5_start();
    report->file = H5Fopen(report->path, H5F_ACC_RDONLY, H5P_DEFAULT);
    errno = EINVAL;
    if (report->file < 0)
        return jm_fail(error,
                       "%s is truncated or damaged: copy it again, or merge "
                       "its parts again",
                       report->path);
    return check_format(report, error);
}

static int open_tables(struct report *report, struct jm_error *error)
{
    errno = 0;
    for (enum report_table id = 0; id < REPORT_TABLE_COUNT; id++)
        if (open_table(report, id) < 0)
            return fail_column(report, id, 0, error);
    if (report_count(report, REPORT_JOB) != 1)
        return fail_column(report, REPORT_JOB, 0, error);
    return report_rows(report, REPORT_JOB, error) ? 0 : -1;
}

struct report *report_open(const char *path, struct jm_error *error)
{
    struct report *report = calloc(1, sizeof(*report));

    if (report)
        report->path = strdup(path);
    if (!report || !report->path)
        fail_memory(path, error);
    else if (open_file(report, error) == 0 && open_tables(report, error) == 0)
        return report;
    report_close(report);
    return NULL;
}

void report_close(struct report *report)
{
    int saved_errno = errno;

    if (!report)
        return;
    for (size_t id = 0; id < REPORT_TABLE_COUNT; id++) {
        struct table_reader *table = &report->tables[id];

        for (size_t i = 0;
             table->datasets && i < column_tables[id].column_count; i++)
            h5_release(table->datasets[i]);
        h5_release(table->group);
        free(table->datasets);
        free(table->rows);
    }
    for (size_t i = 0; i < report->texts.count; i++)
        free(((char **)report->texts.items)[i]);
    array_release(&report->texts);
    h5_release(report->file);
    free(report->path);
    free(report);
    errno = saved_errno;
}

const struct report_job *report_job(const struct report *report)
{
    return report->tables[REPORT_JOB].rows;
}

size_t report_count(const struct report *report, enum report_table table)
{
    return report->tables[table].count;
}
