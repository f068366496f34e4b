/* Some programs refer weakly to MPI functions, and do without those that are
 * missing: serial programs that use MPI if it is there, and programs that are
 * built for several MPIs, as mpi4py's wheels are. Our wrappers would make them
 * believe in functions that do not exist.
 */
#ifndef PMPI_WEAK_H
#define PMPI_WEAK_H

/* In the objects loaded so far, makes each weak reference NULL that would be
 * NULL without this library. It runs when the library is loaded, and must be
 * called again for objects that were loaded later. Keeps errno.
 */
void weak_unbind(void);

#endif
