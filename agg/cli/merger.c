/* joulemark-merge: `joulemark merge` alone, which starts sooner without the
 * other commands' libraries. It is called with the same arguments.
 */
#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "agg/cli/common/command.h"

/* A little under what HDF5 needs for the smallest report. */
#define FIRST_HEAP_BYTES (1700 * 1024)

/* Faulting that in page by page is a tenth of a small merge. */
static void prepare_heap(void)
{
#ifdef MADV_POPULATE_WRITE
    uintptr_t page_bytes = (uintptr_t)sysconf(_SC_PAGESIZE);
    char *heap;

    mallopt(M_MMAP_THRESHOLD, 2 * FIRST_HEAP_BYTES);
    mallopt(M_TRIM_THRESHOLD, 2 * FIRST_HEAP_BYTES);
    heap = malloc(FIRST_HEAP_BYTES);
    if (heap)
        madvise(heap - (uintptr_t)heap % page_bytes, FIRST_HEAP_BYTES,
                MADV_POPULATE_WRITE);
    free(heap);
#endif
}

int main(int argc, char **argv)
{
    prepare_heap();
    return jm_command_main(jm_command_merge.run, argc, argv);
}
