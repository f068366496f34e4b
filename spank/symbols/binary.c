#include "spank/symbols/binary.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

Dwfl *binary_begin_session(void)
{
    static const Dwfl_Callbacks callbacks = {
        .find_elf = dwfl_build_id_find_elf,
        .find_debuginfo = dwfl_standard_find_debuginfo,
    };

    elf_version(EV_CURRENT);
    return dwfl_begin(&callbacks);
}

/* An overlay file system may put its layer into an inode number's high bits. */
static int open_if_same(const char *path, uint64_t inode)
{
    struct stat status;

    if (stat(path, &status) < 0 || !S_ISREG(status.st_mode)
        || (inode != 0 && (uint32_t)status.st_ino != (uint32_t)inode))
        return -1;
    return open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

int binary_open(const struct symbols_file *file, char path[PATH_MAX])
{
    int fd;

    if (file->path[0] != '/')
        return -1;
    snprintf(path, PATH_MAX, "/proc/%d/root%s", (int)file->pid, file->path);
    fd = open_if_same(path, file->inode);
    if (fd < 0) {
        snprintf(path, PATH_MAX, "%s", file->path);
        fd = open_if_same(path, file->inode);
    }
    /* A program that has been deleted can still be reached while it runs. */
    if (fd < 0 && file->inode != 0) {
        snprintf(path, PATH_MAX, "/proc/%d/exe", (int)file->pid);
        fd = open_if_same(path, file->inode);
    }
    return fd;
}

/* A mapping starts at a page, and so may start before its segment. */
static bool find_code(Elf *elf, uint64_t offset, GElf_Phdr *segment)
{
    uint64_t page_mask = ~((uint64_t)getpagesize() - 1);

    for (int i = 0; elf && gelf_getphdr(elf, i, segment); i++)
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X
            && offset >= (segment->p_offset & page_mask)
            && offset < segment->p_offset + segment->p_filesz)
            return true;
    return false;
}

static uint64_t find_bias(int fd, uint64_t offset, uint64_t address)
{
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    GElf_Phdr segment;
    uint64_t bias = 0;

    if (find_code(elf, offset, &segment))
        bias = address - (segment.p_vaddr + offset - segment.p_offset);
    elf_end(elf);
    return bias;
}

Dwfl_Module *binary_report(Dwfl *session, const struct symbols_file *file,
                           uint64_t offset, uint64_t address)
{
    char path[PATH_MAX];
    int fd = binary_open(file, path);
    Dwfl_Module *module;

    if (fd < 0)
        return NULL;
    module =
        dwfl_report_elf(session, basename(file->path), path, fd,
                        address ? find_bias(fd, offset, address) : 0, true);
    if (!module)
        close(fd);
    return module;
}

uint64_t binary_address(Dwfl_Module *module, uint64_t offset)
{
    GElf_Addr bias;
    GElf_Phdr segment;

    if (!find_code(dwfl_module_getelf(module, &bias), offset, &segment))
        return 0;
    return bias + segment.p_vaddr + offset - segment.p_offset;
}

void binary_read_symbols(Dwfl_Module *module, struct symbol_table *table)
{
    int count = dwfl_module_getsymtab(module);

    for (int i = 1; i < count; i++) {
        GElf_Addr address;
        GElf_Word section;
        GElf_Sym symbol;
        const char *name = dwfl_module_getsym_info(module, i, &symbol, &address,
                                                   &section, NULL, NULL);

        if (name && section != SHN_UNDEF
            && (GELF_ST_TYPE(symbol.st_info) == STT_FUNC
                || GELF_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC))
            symbol_table_add(table, address, symbol.st_size, name);
    }
    symbol_table_sort(table);
}

/* clang writes no table of addresses, without which libdw finds no unit. */
static Dwarf_Line *search_units(Dwfl_Module *module, uint64_t address)
{
    Dwarf_Die *unit = NULL;
    Dwarf_Addr bias;

    while ((unit = dwfl_module_nextcu(module, unit, &bias)))
        if (dwarf_haspc(unit, address - bias) > 0)
            return dwarf_getsrc_die(unit, address - bias);
    return NULL;
}

void binary_find_line(Dwfl_Module *module, uint64_t address,
                      struct symbols_name *name)
{
    Dwarf_Addr bias;
    Dwarf_Line *line =
        dwfl_dwarf_line(dwfl_module_getsrc(module, address), &bias);
    const char *source;
    size_t length;

    if (!line)
        line = search_units(module, address);
    source = line ? dwarf_linesrc(line, NULL, NULL) : NULL;
    if (!source || dwarf_lineno(line, &name->line) < 0)
        return;
    /* The end of a long path says more than its start. */
    length = strlen(source);
    if (length >= sizeof(name->source))
        source += length - sizeof(name->source) + 1;
    snprintf(name->source, sizeof(name->source), "%s", source);
}
