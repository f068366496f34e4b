/* dladdr() knows only exported symbols, and a program exports next to none. The
 * file is read in pieces, not mapped, so that none of it stays in the rank.
 */
#include "pmpi/symbol.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "pmpi/kernel.h"
#include "pmpi/libc.h"

#define PROGRAM_PATH "/proc/self/exe"

struct location {
    word address; /* in memory, and once found, in the file's own terms */
    const char *path;
};

static int find_object(struct dl_phdr_info *object, size_t size, void *argument)
{
    struct location *location = argument;
    word address = location->address - object->dlpi_addr;

    (void)size;
    for (unsigned i = 0; i < object->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &object->dlpi_phdr[i];

        if (segment->p_type == PT_LOAD
            && address - segment->p_vaddr <= segment->p_memsz) {
            *location = (struct location){address, object->dlpi_name};
            return 1;
        }
    }
    return 0;
}

static bool read_at(int fd, void *data, size_t size, uint64_t offset)
{
    return pread(fd, data, size, (off_t)offset) == (ssize_t)size;
}

static bool read_section(int fd, const Elf64_Ehdr *file, unsigned index,
                         Elf64_Shdr *section)
{
    return index < file->e_shnum
           && read_at(fd, section, sizeof(*section),
                      file->e_shoff + index * sizeof(*section));
}

/* The full table, or in a stripped file that of the exported symbols. */
static bool find_table(int fd, Elf64_Shdr *table, Elf64_Shdr *names)
{
    Elf64_Shdr section;
    Elf64_Ehdr file;

    *table = (Elf64_Shdr){0};
    if (!read_at(fd, &file, sizeof(file), 0))
        return false;
    for (unsigned i = 0;
         table->sh_type != SHT_SYMTAB && read_section(fd, &file, i, &section);
         i++) {
        if (section.sh_type == SHT_SYMTAB || section.sh_type == SHT_DYNSYM)
            *table = section;
    }
    return table->sh_size > 0 && read_section(fd, &file, table->sh_link, names);
}

static const Elf64_Sym *find_function(int fd, const Elf64_Shdr *table,
                                      word address)
{
    static Elf64_Sym symbols[680];

    for (uint64_t done = 0; done < table->sh_size; done += sizeof(symbols)) {
        uint64_t left = table->sh_size - done;
        size_t size = left < sizeof(symbols) ? left : sizeof(symbols);

        if (!read_at(fd, symbols, size, table->sh_offset + done))
            break;
        for (size_t i = 0; i < size / sizeof(symbols[0]); i++) {
            if (address - symbols[i].st_value < symbols[i].st_size
                && ELF64_ST_TYPE(symbols[i].st_info) == STT_FUNC)
                return &symbols[i];
        }
    }
    return NULL;
}

/* On success the location's address is relative to the function. */
static bool name_function(struct location *location, char *name, size_t size)
{
    int fd = open(*location->path ? location->path : PROGRAM_PATH,
                  O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    const Elf64_Sym *symbol = NULL;
    Elf64_Shdr table, names;
    ssize_t length = 0;

    if (fd < 0)
        return false;
    /* The call itself comes before the address that it returns to. */
    if (find_table(fd, &table, &names))
        symbol = find_function(fd, &table, location->address - 1);
    if (symbol)
        length = pread(fd, name, size - 1,
                       (off_t)(names.sh_offset + symbol->st_name));
    close(fd);
    if (length <= 0 || !*name)
        return false;
    name[length] = '\0';
    location->address -= symbol->st_value;
    return true;
}

static void name_file(const struct location *location, char *name, size_t size)
{
    snprintf(name, size, "%s",
             *location->path ? libc_file_name(location->path)
                             : program_invocation_short_name);
}

void symbol_describe(word return_address, char *text, size_t size)
{
    const size_t name_size = size - sizeof("+0x0123456789abcdef");
    struct location location = {.address = return_address};
    int saved_errno = errno;

    if (!dl_iterate_phdr(find_object, &location)) {
        snprintf(text, size, "(generated code)");
    } else {
        if (kernel_is_sandboxed() || !name_function(&location, text, name_size))
            name_file(&location, text, name_size);
        snprintf(text + strlen(text), size - strlen(text), "+%#lx",
                 location.address);
    }
    errno = saved_errno;
}
