#include "agg/report/writer.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "agg/report/h5.h"
#include "common/array.h"

#define CHUNK_BYTES_MAX ((size_t)H5_CHUNK_ROWS * sizeof(double))
/* Up to here, compressing a column costs more time than its bytes are worth. */
#define COMPACT_BYTES_MAX 1024
#define DEFLATE_LEVEL 1
/* Groups with more links than this get a heap and a B-tree, of 2 kB or more. */
#define COMPACT_LINKS_MAX 64
#define LINK_NAME_BYTES 16 /* on average */

struct table_writer {
    struct array pending; /* rows */
    hsize_t written;
    hid_t group;
    hid_t *datasets; /* NULL until the first rows are written */
    bool has_text;
};

struct writer {
    hid_t file;
    hid_t scalar;
    hid_t text_type; /* of attributes */
    hid_t compact;   /* the creation list of small datasets */
    int error;
    struct table_writer tables[REPORT_TABLE_COUNT];
    char chunk[CHUNK_BYTES_MAX];
};

/* Passes HDF5's result through, and remembers the first failure. */
static hid_t check(struct writer *writer, hid_t result)
{
    if (result < 0 && !writer->error)
        writer->error = errno ? errno : EIO;
    return result;
}

static void add_attribute(struct writer *writer, hid_t object, const char *name,
                          hid_t type, const void *value)
{
    hid_t attribute = H5Acreate2(object, name, type, writer->scalar,
                                 H5P_DEFAULT, H5P_DEFAULT);

    check(writer, H5Awrite(attribute, type, value));
    h5_release(attribute);
}

static void add_text_attribute(struct writer *writer, hid_t object,
                               const char *name, const char *text)
{
    if (text
        && check(writer, H5Tset_size(writer->text_type, strlen(text))) >= 0)
        add_attribute(writer, object, name, writer->text_type, text);
}

/* Without times, the same rows give the same bytes. */
static hid_t creation_list(hid_t class)
{
    hid_t list = H5Pcreate(class);

    H5Pset_obj_track_times(list, false);
    return list;
}

/* A header that has room for all links from the start need not be moved. */
static hid_t group_creation_list(hid_t class, size_t link_count)
{
    hid_t list = creation_list(class);

    H5Pset_link_phase_change(list, COMPACT_LINKS_MAX, COMPACT_LINKS_MAX);
    H5Pset_est_link_info(list, (unsigned)link_count, LINK_NAME_BYTES);
    return list;
}

static hid_t stored_type(const struct column *column, size_t width)
{
    hid_t type;

    switch (column->type) {
    case COLUMN_TEXT:
        return h5_text_type(width);
    case COLUMN_BOOL: /* as h5py spells it */
        type = H5Tenum_create(H5T_NATIVE_INT8);
        H5Tenum_insert(type, "FALSE", &(int8_t){0});
        H5Tenum_insert(type, "TRUE", &(int8_t){1});
        return type;
    case COLUMN_ENUM:
        type = H5Tenum_create(H5T_NATIVE_INT32);
        for (int32_t i = 0; i < column->values->count; i++)
            H5Tenum_insert(type, column->values->names[i], &i);
        return type;
    default:
        return h5_number_type(column->type);
    }
}

static const char *text_at(const struct column_table *layout,
                           const struct column *column,
                           const struct array *rows, size_t index)
{
    const char *row = (const char *)rows->items + index * layout->row_size;

    return *(const char *const *)(row + column->offset);
}

static size_t value_width(const struct column_table *layout,
                          const struct column *column, const struct array *rows)
{
    size_t width = 1;

    if (column->type != COLUMN_TEXT)
        return column_field_size(column->type);
    for (size_t i = 0; i < rows->count; i++) {
        size_t length =
            strnlen(text_at(layout, column, rows, i), H5_TEXT_BYTES_MAX);

        if (length > width)
            width = length;
    }
    return width;
}

static hsize_t rows_per_chunk(size_t width, size_t row_count)
{
    size_t most = CHUNK_BYTES_MAX / width;

    if (most > H5_CHUNK_ROWS)
        most = H5_CHUNK_ROWS;
    return row_count < most ? row_count : most;
}

static hid_t create_dataset(struct writer *writer, struct table_writer *table,
                            const struct column *column, hid_t type, bool grows)
{
    hsize_t rows = table->pending.count;
    hsize_t limit = grows ? H5S_UNLIMITED : rows;
    size_t width = H5Tget_size(type);
    hid_t space = H5Screate_simple(1, &rows, &limit);
    hid_t list = writer->compact;
    hid_t dataset;

    if (rows * width <= COMPACT_BYTES_MAX) {
        H5Iinc_ref(list);
    } else {
        list = creation_list(H5P_DATASET_CREATE);
        H5Pset_chunk(list, 1, &(hsize_t){rows_per_chunk(width, rows)});
        if (column->type != COLUMN_TEXT)
            H5Pset_shuffle(list);
        H5Pset_deflate(list, DEFLATE_LEVEL);
    }
    dataset = check(writer, H5Dcreate2(table->group, column->name, type, space,
                                       H5P_DEFAULT, list, H5P_DEFAULT));
    add_text_attribute(writer, dataset, "description", column->description);
    add_text_attribute(writer, dataset, "units", column->units);
    h5_release(list);
    h5_release(space);
    return dataset;
}

static void pack(char *chunk, size_t width, const struct column_table *layout,
                 const struct column *column, const struct array *rows,
                 size_t first, size_t count)
{
    const char *row = (const char *)rows->items + first * layout->row_size;

    if (column->type != COLUMN_TEXT) {
        h5_copy_strided(chunk, width, row + column->offset, layout->row_size,
                        width, count);
        return;
    }
    memset(chunk, 0, width * count);
    for (size_t i = 0; i < count; i++) {
        const char *text = text_at(layout, column, rows, first + i);

        memcpy(chunk + i * width, text, strnlen(text, width));
    }
}

static void write_column(struct writer *writer, enum report_table id,
                         size_t index, bool grows)
{
    const struct column_table *layout = &column_tables[id];
    const struct column *column = &layout->columns[index];
    struct table_writer *table = &writer->tables[id];
    const struct array *rows = &table->pending;
    hid_t *dataset = &table->datasets[index];
    size_t width = value_width(layout, column, rows);
    hid_t type = stored_type(column, width);

    if (table->written == 0)
        *dataset = create_dataset(writer, table, column, type, grows);
    else
        check(writer, H5Dset_extent(*dataset,
                                    &(hsize_t){table->written + rows->count}));
    for (size_t done = 0, count; done < rows->count && !writer->error;
         done += count) {
        count = rows_per_chunk(width, rows->count - done);
        pack(writer->chunk, width, layout, column, rows, done, count);
        check(writer, h5_write(*dataset, type, table->written + done, count,
                               writer->chunk));
    }
    h5_release(type);
    if (!grows && *dataset > 0) {
        check(writer, H5Dclose(*dataset));
        *dataset = 0;
    }
}

static void create_group(struct writer *writer, enum report_table id)
{
    const struct column_table *layout = &column_tables[id];
    struct table_writer *table = &writer->tables[id];
    hid_t list = group_creation_list(H5P_GROUP_CREATE, layout->column_count);

    table->group = check(writer, H5Gcreate2(writer->file, layout->name,
                                            H5P_DEFAULT, list, H5P_DEFAULT));
    add_text_attribute(writer, table->group, "description",
                       layout->description);
    h5_release(list);
    table->datasets = calloc(layout->column_count, sizeof(*table->datasets));
    if (!table->datasets)
        check(writer, -1);
}

static void write_pending(struct writer *writer, enum report_table id,
                          bool grows)
{
    struct table_writer *table = &writer->tables[id];

    if (writer->error || table->pending.count == 0)
        return;
    errno = 0;
    if (!table->datasets)
        create_group(writer, id);
    for (size_t i = 0; i < column_tables[id].column_count && !writer->error;
         i++)
        write_column(writer, id, i, grows);
    table->written += table->pending.count;
    table->pending.count = 0;
}

static hid_t create_file(const char *path)
{
    hid_t creation = group_creation_list(H5P_FILE_CREATE, REPORT_TABLE_COUNT);
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    hid_t file;

    H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110);
    /* Chunks are written whole and once, so a cache would only hold memory. */
    H5Pset_cache(access, 0, 0, 0, 1);
    /* Fresh memory is much of a small merge, and each header holds 6 kB. */
    H5Pset_evict_on_close(access, true);
    errno = 0;
    file = H5Fcreate(path, H5F_ACC_TRUNC, creation, access);
    h5_release(access);
    h5_release(creation);
    return file;
}

struct writer *writer_open(const char *path)
{
    struct writer *writer = calloc(1, sizeof(*writer));

    if (!writer)
        return NULL;
    h5_start();
    writer->file = check(writer, create_file(path));
    if (writer->error) {
        errno = writer->error;
        free(writer);
        return NULL;
    }
    for (size_t id = 0; id < REPORT_TABLE_COUNT; id++)
        for (size_t i = 0; i < column_tables[id].column_count; i++)
            if (column_tables[id].columns[i].type == COLUMN_TEXT)
                writer->tables[id].has_text = true;
    writer->scalar = H5Screate(H5S_SCALAR);
    writer->text_type = h5_text_type(1);
    writer->compact = creation_list(H5P_DATASET_CREATE);
    H5Pset_layout(writer->compact, H5D_COMPACT);
    add_text_attribute(writer, writer->file, H5_FORMAT_ATTRIBUTE,
                       REPORT_FORMAT);
    add_attribute(writer, writer->file, H5_VERSION_ATTRIBUTE, H5T_NATIVE_INT32,
                  &(int32_t){REPORT_VERSION});
    add_text_attribute(writer, writer->file, "creator",
                       "joulemark " JM_VERSION);
    add_text_attribute(
        writer, writer->file, "description",
        "Each group is a table and each dataset one of its columns. A table "
        "with no rows is left out. Missing values are NaN, -1 or empty text.");
    return writer;
}

void writer_add(struct writer *writer, enum report_table id, const void *row)
{
    struct table_writer *table = &writer->tables[id];

    if (writer->error)
        return;
    if (table->written + table->pending.count == INT32_MAX)
        writer->error = EOVERFLOW;
    else if (!array_append(&table->pending, row, column_tables[id].row_size, 1))
        writer->error = ENOMEM;
    else if (table->pending.count == H5_CHUNK_ROWS && !table->has_text)
        write_pending(writer, id, true);
}

bool writer_failed(const struct writer *writer)
{
    return writer->error != 0;
}

static void close_table(struct writer *writer, enum report_table id)
{
    struct table_writer *table = &writer->tables[id];

    write_pending(writer, id, false);
    for (size_t i = 0; table->datasets && i < column_tables[id].column_count;
         i++)
        if (table->datasets[i] > 0)
            check(writer, H5Dclose(table->datasets[i]));
    if (table->group > 0)
        check(writer, H5Gclose(table->group));
    free(table->datasets);
    array_release(&table->pending);
}

int writer_close(struct writer *writer)
{
    int error;

    for (enum report_table id = 0; id < REPORT_TABLE_COUNT; id++)
        close_table(writer, id);
    h5_release(writer->scalar);
    h5_release(writer->text_type);
    h5_release(writer->compact);
    errno = 0;
    check(writer, H5Fclose(writer->file));
    error = writer->error;
    free(writer);
    errno = error;
    return error ? -1 : 0;
}
