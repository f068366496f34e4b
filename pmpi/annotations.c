#include "pmpi/annotations.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "pmpi/chain.h"
#include "pmpi/kernel.h"
#include "pmpi/phase.h"
#include "pmpi/rank.h"

/* The phase in which MPI_Pcontrol has switched profiling on. */
#define SWITCHED_ON "pcontrol"
/* Kokkos::Profiling's pushRegion(const std::string &) and popRegion(). */
#define KOKKOS_PUSH                                                            \
    "_ZN6Kokkos9Profiling10pushRegionERKNSt7__cxx1112basic_stringIcSt11char_"  \
    "traitsIcESaIcEEE"
#define KOKKOS_POP "_ZN6Kokkos9Profiling9popRegionEv"

EXPORTED int MPI_Pcontrol(word level, word name, word more);
EXPORTED int PMPI_Pcontrol(word level, word name, word more);
EXPORTED void mpi_pcontrol_(const int *level, word name, word length);
EXPORTED void kokkosp_push_profile_region(const char *name);
EXPORTED void kokkosp_pop_profile_region(void);
EXPORTED void kokkos_push(const char *const *string) __asm__(KOKKOS_PUSH);
EXPORTED void kokkos_pop(void) __asm__(KOKKOS_POP);
EXPORTED int likwid_markerStartRegion(const char *name);
EXPORTED int likwid_markerStopRegion(const char *name);

static PER_THREAD struct {
    bool passing_on; /* a mark that comes back meanwhile is the same one */
    bool switched_on;
    bool names_regions;
} self;

/* After a bare MPI_Pcontrol(1) the address is whatever was in a register, so
 * the kernel does the reading, and only printable ASCII counts as a name. The
 * read is split at the end of a page, because the next may not be mapped, and
 * the kernel copies a part either whole or not at all.
 */
static bool fetch_name(word address, size_t length_max,
                       char name[JM_SEGMENT_NAME_BYTES])
{
    const size_t page_bytes = 4096;
    size_t first = page_bytes - address % page_bytes;
    size_t wanted = first < length_max ? first : length_max;
    struct iovec from[] = {{(void *)address, wanted},
                           {(void *)(address + wanted), length_max - wanted}};
    struct iovec to = {memset(name, 0, JM_SEGMENT_NAME_BYTES), length_max};
    const char *end = name;

    if (kernel_is_sandboxed()
        || process_vm_readv(getpid(), &to, 1, from, COUNT_OF(from), 0) < 0)
        return false;
    while (*end >= ' ' && *end <= '~')
        end++;
    return end > name && *end == '\0';
}

static void switch_to(bool on)
{
    if (on && !self.switched_on)
        joulemark_phase_begin(SWITCHED_ON);
    else if (!on && self.switched_on)
        joulemark_phase_end(SWITCHED_ON);
    self.switched_on = on;
}

/* To mpiP, 1 and 0 mean on and off. To IPM, 1 and -1 with a name begin and end
 * a region. A program that does both is known by its names.
 */
static void follow_pcontrol(int level, word address, size_t length_max)
{
    char name[JM_SEGMENT_NAME_BYTES];
    int saved_errno = errno;

    if (self.passing_on || !rank_profiled)
        return;
    if ((level == 1 || level == -1) && fetch_name(address, length_max, name)) {
        switch_to(false);
        self.names_regions = true;
        (level == 1 ? joulemark_phase_begin : joulemark_phase_end)(name);
    } else if ((level == 0 || level == 1) && !self.names_regions) {
        switch_to(level == 1);
    }
    errno = saved_errno;
}

static int pass_pcontrol(int (*real)(int, ...), word level, word name,
                         word more)
{
    bool was_passing_on = self.passing_on;
    int result;

    follow_pcontrol((int)level, name, JM_SEGMENT_NAME_BYTES - 1);
    self.passing_on = true;
    result = real((int)level, name, more);
    self.passing_on = was_passing_on;
    return result;
}

int MPI_Pcontrol(word level, word name, word more)
{
    static void *next;

    return pass_pcontrol(chain_next(&next, __func__), level, name, more);
}

int PMPI_Pcontrol(word level, word name, word more)
{
    static void *next;

    return pass_pcontrol(chain_next(&next, __func__), level, name, more);
}

/* MPI's own binding drops the name. */
void mpi_pcontrol_(const int *level, word name, word length)
{
    static void *next;
    void (*real)(const int *, word, word) = chain_next(&next, __func__);

    follow_pcontrol(*level, name,
                    (uint32_t)length < JM_SEGMENT_NAME_BYTES ? (uint32_t)length
                                                             : 0);
    self.passing_on = true;
    real(level, name, length);
    self.passing_on = false;
}

void annotations_end_run(void)
{
    switch_to(false);
}

/* Kokkos is initialised after MPI. The older variable is left alone: it makes
 * old releases print a line, and new ones a warning.
 */
void annotations_offer_to_kokkos(void)
{
    Dl_info library;

    if (!getenv("KOKKOS_PROFILE_LIBRARY")
        && dladdr((void *)switch_to, &library))
        setenv("KOKKOS_TOOLS_LIBS", library.dli_fname, false);
}

void kokkosp_push_profile_region(const char *name)
{
    if (!self.passing_on)
        joulemark_phase_begin(name);
}

void kokkosp_pop_profile_region(void)
{
    if (!self.passing_on)
        phase_end_innermost();
}

/* A Kokkos that is a shared library is seen whatever its release and its tool.
 * A std::string starts with the address of its text.
 */
void kokkos_push(const char *const *string)
{
    static void *next;
    void (*real)(const char *const *) = chain_next(&next, KOKKOS_PUSH);

    self.passing_on = true;
    real(string);
    self.passing_on = false;
    joulemark_phase_begin(*string);
}

void kokkos_pop(void)
{
    static void *next;
    void (*real)(void) = chain_next(&next, KOKKOS_POP);

    phase_end_innermost();
    self.passing_on = true;
    real();
    self.passing_on = false;
}

int likwid_markerStartRegion(const char *name)
{
    static void *next;
    int (*real)(const char *) = chain_next(&next, __func__);

    joulemark_phase_begin(name);
    return real(name);
}

int likwid_markerStopRegion(const char *name)
{
    static void *next;
    int (*real)(const char *) = chain_next(&next, __func__);
    int result = real(name);

    joulemark_phase_end(name);
    return result;
}
