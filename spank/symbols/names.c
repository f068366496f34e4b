#include "spank/symbols/names.h"

#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/files.h"
#include "spank/symbols/binary.h"

#define JIT_MAP_BYTES_MAX (256 << 20)

/* Each line is "START SIZE name", with hexadecimal numbers. */
static void read_jit_map(const struct symbols_file *file, struct records *text,
                         struct symbol_table *table)
{
    char path[PATH_MAX];
    int fd = binary_open(file, path);
    char *rest;

    if (fd < 0)
        return;
    text->limit = JIT_MAP_BYTES_MAX;
    files_read_all(fd, text);
    close(fd);
    records_add_bytes(text, "", 1);
    rest = text->failed ? NULL : (char *)text->data;
    while (rest) {
        char *line = strsep(&rest, "\r\n");
        uint64_t start = strtoull(line, &line, 16);
        uint64_t size = strtoull(line, &line, 16);

        symbol_table_add(table, start, size, line + strspn(line, " "));
    }
    symbol_table_sort(table);
}

/* The compiler may yet fill a gap, so only functions are answered. */
static void answer_from_jit_map(const struct symbols_batch *batch,
                                const struct symbols_question *questions)
{
    struct symbol_table table = {0};
    struct records text = {0};

    read_jit_map(&batch->file, &text, &table);
    for (size_t i = 0; i < batch->question_count; i++) {
        struct symbols_answer answer = {.number = questions[i].number};

        symbol_table_find(&table, questions[i].offset, &answer);
        /* Without a list, one location must do for all that the process made.
         */
        if (*answer.name.function || table.symbols.count == 0)
            files_write_all(STDOUT_FILENO, &answer, sizeof(answer));
    }
    symbol_table_release(&table);
    records_release(&text);
}

static void answer_from_binary(Dwfl_Module *module,
                               const struct symbol_table *table,
                               const struct symbols_question *question)
{
    struct symbols_answer answer = {.number = question->number};
    uint64_t offset = question->offset;
    uint64_t address = binary_address(module, offset);

    if (address == 0)
        return;
    symbol_table_find(table, address, &answer);
    answer.start = offset - MIN(address - answer.start, offset);
    answer.end = offset + MIN(answer.end - address, UINT64_MAX - offset);
    if (question->wants_line)
        binary_find_line(module, address, &answer.name);
    files_write_all(STDOUT_FILENO, &answer, sizeof(answer));
}

/* A file that cannot be read gets one location for each block. So it cannot
 * fill the collector's table, and a later try may still name other blocks.
 */
static void answer_unreadable(const struct symbols_question *question)
{
    const uint64_t block_bytes = 1024;
    struct symbols_answer answer = {.number = question->number};

    answer.start = question->offset / block_bytes * block_bytes;
    answer.end = answer.start + block_bytes;
    files_write_all(STDOUT_FILENO, &answer, sizeof(answer));
}

void names_answer(const struct symbols_batch *batch,
                  const struct symbols_question *questions)
{
    struct symbol_table table = {0};
    Dwfl_Module *module;
    Dwfl *session;

    if (symbols_is_jit_map(batch->file.path, batch->file.inode)) {
        answer_from_jit_map(batch, questions);
        return;
    }
    session = binary_begin_session();
    module = session ? binary_report(session, &batch->file, 0, 0) : NULL;
    if (module) {
        dwfl_report_end(session, NULL, NULL);
        binary_read_symbols(module, &table);
    }
    for (size_t i = 0; i < batch->question_count; i++) {
        if (module)
            answer_from_binary(module, &table, &questions[i]);
        else
            answer_unreadable(&questions[i]);
    }
    symbol_table_release(&table);
    dwfl_end(session);
}
