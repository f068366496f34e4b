/* Tells the collector of a rank whose MPI is part of the program, where no
 * preloaded library can come between them.
 */
#include <link.h>
#include <stdlib.h>
#include <string.h>

#include "pmpi/attach.h"
#include "pmpi/chain.h"

/* Every MPI has its functions' names, for its error messages. A program that
 * merely calls this one, or looks it up, is rare.
 */
#define MPI_SIGNATURE "MPI_Comm_set_errhandler"

/* The program is the first object. */
static int search_program(struct dl_phdr_info *object, size_t size, void *found)
{
    (void)size;
    for (unsigned i = 0; i < object->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &object->dlpi_phdr[i];

        if (segment->p_type == PT_LOAD
            && (segment->p_flags & (PF_R | PF_W)) == PF_R
            && memmem((void *)(object->dlpi_addr + segment->p_vaddr),
                      segment->p_filesz, MPI_SIGNATURE, strlen(MPI_SIGNATURE)))
            *(bool *)found = true;
    }
    return 1;
}

/* Only what an MPI launcher started is searched, and only on its way out. */
__attribute__((destructor)) static void flag_static_mpi(void)
{
    bool found = false;

    if ((rank_segment
         && (!rank_profiled || rank_segment->header.call_count > 0))
        || kernel_is_sandboxed()
        || !(getenv("PMI_RANK") || getenv("PMIX_RANK")))
        return;
    dl_iterate_phdr(search_program, &found);
    if (found && !chain_find(MPI_SIGNATURE) && attach())
        rank_set_flag(JM_RANK_STATIC_MPI);
}
