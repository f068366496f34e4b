#include "spank/collector/profile/locations.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/dict.h"
#include "common/sorted.h"

#define LOCATIONS_MAX 65536
#define FILES_MAX 8192
#define BUILT_IN_COUNT 2
/* Keeps a record far below its limit. */
#define RECORD_TEXT_BYTES (1 << 20)

struct range {
    uint64_t start;
    uint64_t end;
    uint32_t location;
    bool is_named;
};

struct file {
    const char *path; /* within the dictionary's key */
    uint64_t inode;
    uint64_t hash;
    pid_t pid; /* the last that was seen in it */
    enum library_kind kind;
    bool is_used;
    struct array functions; /* struct range */
    struct array lines;     /* struct range, each of one byte */
};

struct location {
    uint64_t offset;
    uint32_t file;
    uint32_t canonical;
    bool wants_line;
};

struct locations {
    struct dict files;
    struct array list; /* struct location; those with names come first */
    size_t named_count;
    size_t used_file_count;
};

static struct file *file_at(const struct locations *locations, uint32_t file)
{
    return dict_at(&locations->files, file);
}

static struct location *location_at(const struct locations *locations,
                                    size_t location)
{
    return (struct location *)locations->list.items + location;
}

/* This is FNV-1a. */
static uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3;
    return hash;
}

uint32_t locations_add_file(struct locations *locations,
                            const struct symbols_file *given)
{
    char key[sizeof(given->path) + 64];
    int path_offset = snprintf(key, sizeof(key), "%" PRIx64 " %" PRIx64 " ",
                               given->inode, given->generation);
    const char *copy;
    struct file *file;

    if (locations->files.rows.count == FILES_MAX)
        return LOCATION_UNKNOWN;
    snprintf(key + path_offset, sizeof(given->path), "%s", given->path);
    file = dict_get(&locations->files, 0, key, &copy);
    if (!file)
        return LOCATION_UNKNOWN;
    if (copy)
        *file = (struct file){
            .path = copy + path_offset,
            .inode = given->inode,
            .hash = hash_bytes(0xcbf29ce484222325, key, strlen(key)),
            .kind = library_kind_of(basename(given->path)),
        };
    file->pid = given->pid;
    return (uint32_t)dict_index(&locations->files, file);
}

struct locations *locations_create(void)
{
    struct locations *locations = calloc(1, sizeof(*locations));
    const struct location built_in[BUILT_IN_COUNT] = {
        {.file = LOCATION_UNKNOWN, .canonical = LOCATION_UNKNOWN},
        {.file = LOCATION_KERNEL, .canonical = LOCATION_KERNEL},
    };

    if (!locations)
        return NULL;
    locations->files.row_size = sizeof(struct file);
    locations->named_count = BUILT_IN_COUNT;
    locations_add_file(locations, &(struct symbols_file){.path = ""});
    if (locations_add_file(locations, &(struct symbols_file){.path = "kernel"})
            == LOCATION_KERNEL
        && array_append(&locations->list, built_in, sizeof(built_in[0]),
                        BUILT_IN_COUNT))
        return locations;
    locations_destroy(locations);
    return NULL;
}

void locations_destroy(struct locations *locations)
{
    if (!locations)
        return;
    for (uint32_t i = 0; i < locations->files.rows.count; i++) {
        array_release(&file_at(locations, i)->functions);
        array_release(&file_at(locations, i)->lines);
    }
    dict_release(&locations->files);
    array_release(&locations->list);
    free(locations);
}

enum library_kind locations_file_kind(const struct locations *locations,
                                      uint32_t file)
{
    return file_at(locations, file)->kind;
}

void locations_describe_file(const struct locations *locations, uint32_t file,
                             struct symbols_file *description)
{
    const struct file *known = file_at(locations, file);

    *description =
        (struct symbols_file){.inode = known->inode, .pid = known->pid};
    snprintf(description->path, sizeof(description->path), "%s", known->path);
}

static uint32_t find_or_add(struct locations *locations, struct location wanted,
                            pid_t pid)
{
    struct file *file = file_at(locations, wanted.file);
    struct array *ranges = wanted.wants_line ? &file->lines : &file->functions;
    struct range *known = sorted_floor(ranges, sizeof(*known), wanted.offset);
    struct range range = {wanted.offset, wanted.offset + 1,
                          (uint32_t)locations->list.count, false};

    if (known && wanted.offset < known->end)
        return known->location;
    wanted.canonical = range.location;
    if (wanted.file == LOCATION_UNKNOWN || range.location == LOCATIONS_MAX
        || !array_append(&locations->list, &wanted, sizeof(wanted), 1))
        return LOCATION_UNKNOWN;
    sorted_insert(ranges, sizeof(range), &range);
    locations->used_file_count += !file->is_used;
    file->is_used = true;
    file->pid = pid;
    return range.location;
}

uint32_t locations_of_function(struct locations *locations, uint32_t file,
                               uint64_t offset, pid_t pid)
{
    return find_or_add(locations,
                       (struct location){.offset = offset, .file = file}, pid);
}

uint32_t locations_of_line(struct locations *locations, uint32_t file,
                           uint64_t offset, pid_t pid)
{
    return find_or_add(
        locations,
        (struct location){.offset = offset, .file = file, .wants_line = true},
        pid);
}

uint32_t locations_canonical(const struct locations *locations,
                             uint32_t location)
{
    return location_at(locations, location)->canonical;
}

bool locations_is_named(const struct locations *locations, uint32_t location)
{
    return location < locations->named_count;
}

uint64_t locations_id(const struct locations *locations, uint32_t location)
{
    const struct location *known = location_at(locations, location);
    uint64_t place = 2 * known->offset + known->wants_line;

    if (location < BUILT_IN_COUNT)
        return location == LOCATION_KERNEL ? JM_LOCATION_KERNEL
                                           : JM_LOCATION_UNKNOWN;
    return hash_bytes(file_at(locations, known->file)->hash, &place,
                      sizeof(place));
}

size_t locations_unnamed_count(const struct locations *locations)
{
    return locations->list.count - locations->named_count;
}

size_t locations_used_file_count(const struct locations *locations)
{
    return locations->used_file_count;
}

static int compare_files(const void *left, const void *right)
{
    const struct symbols_question *a = left, *b = right;

    return ARRAY_ORDER(a->file, b->file);
}

void locations_write_request(const struct locations *locations, size_t count,
                             struct records *request)
{
    struct symbols_question *questions = calloc(count + 1, sizeof(*questions));

    request->failed |= !questions;
    if (!questions)
        return;
    for (size_t i = 0; i < count; i++) {
        size_t index = locations->named_count + i;
        const struct location *location = location_at(locations, index);

        questions[i] =
            (struct symbols_question){location->offset, (uint32_t)index,
                                      location->file, location->wants_line};
    }
    qsort(questions, count, sizeof(*questions), compare_files);
    for (size_t first = 0, end = 0; first < count; first = end) {
        struct symbols_batch batch = {0};

        while (end < count && questions[end].file == questions[first].file)
            end++;
        locations_describe_file(locations, questions[first].file, &batch.file);
        batch.question_count = end - first;
        records_add_bytes(request, &batch, sizeof(batch));
        records_add_bytes(request, &questions[first],
                          (end - first) * sizeof(*questions));
    }
    free(questions);
}

static void flush_text(struct records *text, struct records *records)
{
    if (text->size > 0 && !text->failed)
        records_add(records, JM_RECORD_LOCATIONS, text->data, 1, text->size);
    records_release(text);
}

/* `name` is NULL if it is unknown. */
static void add_text(const struct locations *locations, size_t location,
                     const struct symbols_name *name, struct records *text,
                     struct records *records)
{
    const struct file *file =
        file_at(locations, location_at(locations, location)->file);
    const char *object = symbols_is_jit_map(file->path, file->inode)
                             ? JM_OBJECT_JIT
                             : basename(file->path);
    char id[24];

    snprintf(id, sizeof(id), "%" PRIx64,
             locations_id(locations, (uint32_t)location));
    records_add_bytes(text, id, strlen(id) + 1);
    symbols_write_name(object, name, text);
    if (text->size > RECORD_TEXT_BYTES)
        flush_text(text, records);
}

/* Lets one location stand for the whole function. */
static void widen(struct locations *locations,
                  const struct symbols_answer *answer)
{
    struct location *location = location_at(locations, answer->number);
    struct array *ranges = &file_at(locations, location->file)->functions;
    struct range *known =
        sorted_floor(ranges, sizeof(*known), location->offset);
    struct range range = {answer->start, answer->end, answer->number, true};

    if (location->wants_line || location->offset < range.start
        || location->offset >= range.end)
        return;
    if (known && known->is_named && known->start == range.start) {
        location->canonical = known->location;
        return;
    }
    sorted_remove(ranges, sizeof(range), range.start, range.end);
    sorted_insert(ranges, sizeof(range), &range);
}

void locations_take_answers(struct locations *locations, size_t count,
                            const struct records *answers,
                            struct records *records)
{
    bool *is_answered = calloc(count + 1, sizeof(bool));
    struct symbols_answer answer;
    struct records text = {0};

    if (!is_answered)
        return;
    for (size_t at = 0; at + sizeof(answer) <= answers->size;
         at += sizeof(answer)) {
        size_t index;

        memcpy(&answer, answers->data + at, sizeof(answer));
        index = answer.number - locations->named_count;
        if (index >= count || is_answered[index])
            continue;
        is_answered[index] = true;
        widen(locations, &answer);
        add_text(locations, answer.number, &answer.name, &text, records);
    }
    for (size_t i = 0; i < count; i++)
        if (!is_answered[i])
            add_text(locations, locations->named_count + i, NULL, &text,
                     records);
    locations->named_count += count;
    flush_text(&text, records);
    free(is_answered);
}

void locations_add_unnamed(const struct locations *locations,
                           struct records *records)
{
    struct records text = {0};

    for (size_t i = locations->named_count; i < locations->list.count; i++)
        add_text(locations, i, NULL, &text, records);
    flush_text(&text, records);
}
