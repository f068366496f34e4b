/* Marks phases for other tools, in the way that its argument names. With
 * -DLIBRARY, it is LIKWID's library.
 */
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int likwid_markerStartRegion(const char *name);
int likwid_markerStopRegion(const char *name);

#ifdef LIBRARY
int likwid_markerStartRegion(const char *name)
{
    return printf("start %s\n", name) < 0;
}

int likwid_markerStopRegion(const char *name)
{
    return printf("stop %s\n", name) < 0;
}
#else
static void names(void)
{
    MPI_Pcontrol(1, (void *)8);
    MPI_Pcontrol(1, "outer");
    MPI_Pcontrol(1, "inner");
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Pcontrol(-1, "inner");
    MPI_Pcontrol(-1, "outer");
    MPI_Pcontrol(0);
}

/* The second arguments stand for what a register may hold. */
static void switches(void)
{
    MPI_Pcontrol(0);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Pcontrol(1, (void *)-1);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Pcontrol(0);
    MPI_Pcontrol(2);
    MPI_Pcontrol(1, "a line of output\n");
    MPI_Barrier(MPI_COMM_WORLD);
}

/* As Kokkos finds its tool. */
static void kokkos(void)
{
    void *tool = dlopen(getenv("KOKKOS_TOOLS_LIBS"), RTLD_NOW | RTLD_GLOBAL);
    void (*push)(const char *) = dlsym(tool, "kokkosp_push_profile_region");
    void (*pop)(void) = dlsym(tool, "kokkosp_pop_profile_region");

    push("outer");
    push("inner");
    MPI_Barrier(MPI_COMM_WORLD);
    pop();
    pop();
}

static void likwid(void)
{
    likwid_markerStartRegion("triad");
    MPI_Barrier(MPI_COMM_WORLD);
    likwid_markerStopRegion("triad");
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    if (strcmp(argv[1], "names") == 0)
        names();
    else if (strcmp(argv[1], "switches") == 0)
        switches();
    else if (strcmp(argv[1], "kokkos") == 0)
        kokkos();
    else if (strcmp(argv[1], "likwid") == 0)
        likwid();
    else
        MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
#endif
