#include "pmpi/weak.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "pmpi/chain.h"
#include "pmpi/kernel.h"

#ifdef __aarch64__
#define ADDRESS_RELOCATION R_AARCH64_GLOB_DAT
#else
#define ADDRESS_RELOCATION R_X86_64_GLOB_DAT
#endif

struct object {
    unsigned skip_count;
    struct dl_phdr_info info;
};

struct tables {
    const Elf64_Rela *relocations;
    size_t relocation_count;
    size_t relative_count; /* they come first, and have no symbol */
    const Elf64_Sym *symbols;
    const char *names;
};

/* One by one, as chain_find() must not run inside dl_iterate_phdr(). */
static int copy_object(struct dl_phdr_info *info, size_t size, void *argument)
{
    struct object *object = argument;

    (void)size;
    if (object->skip_count-- > 0)
        return 0;
    object->info = *info;
    return 1;
}

static const Elf64_Phdr *find_segment(const struct dl_phdr_info *object,
                                      unsigned type)
{
    for (unsigned i = 0; i < object->dlpi_phnum; i++) {
        if (object->dlpi_phdr[i].p_type == type)
            return &object->dlpi_phdr[i];
    }
    return NULL;
}

static struct tables find_tables(const struct dl_phdr_info *object)
{
    const Elf64_Phdr *segment = find_segment(object, PT_DYNAMIC);
    word base = object->dlpi_addr;
    struct tables tables = {0};

    if (!segment)
        return tables;
    for (const Elf64_Dyn *entry = (const Elf64_Dyn *)(base + segment->p_vaddr);
         entry->d_tag != DT_NULL; entry++) {
        word value = entry->d_un.d_val;
        /* The loader has added the base only where it could write. */
        const void *address = (void *)(value < base ? base + value : value);

        if (entry->d_tag == DT_RELA)
            tables.relocations = address;
        else if (entry->d_tag == DT_RELASZ)
            tables.relocation_count = value / sizeof(Elf64_Rela);
        else if (entry->d_tag == DT_RELACOUNT)
            tables.relative_count = value;
        else if (entry->d_tag == DT_SYMTAB)
            tables.symbols = address;
        else if (entry->d_tag == DT_STRTAB)
            tables.names = address;
    }
    return tables;
}

/* The loader has made the whole pages of the RELRO segment read-only. */
static void clear_slot(const struct dl_phdr_info *object, word *slot)
{
    const Elf64_Phdr *fixed = find_segment(object, PT_GNU_RELRO);
    word page_size = (word)getpagesize();
    word page = (word)slot & -page_size;
    word start = fixed ? object->dlpi_addr + fixed->p_vaddr : 0;

    if (!fixed || page < (start & -page_size)
        || page >= ((start + fixed->p_memsz) & -page_size)) {
        *slot = 0;
    } else if (mprotect((void *)page, page_size, PROT_READ | PROT_WRITE) == 0) {
        *slot = 0;
        mprotect((void *)page, page_size, PROT_READ);
    }
}

static bool is_our_wrapper(word address, const char *name)
{
    Dl_info theirs, ours;

    return (strstr(name, "MPI_") || strncmp(name, "mpi_", 4) == 0) && address
           && dladdr((void *)address, &theirs)
           && dladdr((void *)weak_unbind, &ours)
           && theirs.dli_fbase == ours.dli_fbase;
}

static void unbind_in(const struct dl_phdr_info *object)
{
    struct tables tables = find_tables(object);

    if (!tables.relocations || !tables.symbols || !tables.names)
        return;
    for (size_t i = tables.relative_count; i < tables.relocation_count; i++) {
        const Elf64_Rela *relocation = &tables.relocations[i];
        const Elf64_Sym *symbol =
            &tables.symbols[ELF64_R_SYM(relocation->r_info)];
        word *slot = (word *)(object->dlpi_addr + relocation->r_offset);

        if (ELF64_R_TYPE(relocation->r_info) == ADDRESS_RELOCATION
            && ELF64_ST_BIND(symbol->st_info) == STB_WEAK
            && symbol->st_shndx == SHN_UNDEF
            && is_our_wrapper(*slot, tables.names + symbol->st_name)
            && !chain_find(tables.names + symbol->st_name))
            clear_slot(object, slot);
    }
}

__attribute__((constructor)) void weak_unbind(void)
{
    int saved_errno = errno;

    for (unsigned position = 0; !kernel_is_sandboxed(); position++) {
        struct object object = {.skip_count = position};

        if (!dl_iterate_phdr(copy_object, &object))
            break;
        unbind_in(&object.info);
    }
    errno = saved_errno;
}
