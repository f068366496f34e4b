/* A program that is built for several MPIs, as mpi4py's wheels are, refers
 * weakly to the newer functions and does without those that are missing. Our
 * wrappers would make it believe in all of them.
 */
#ifndef PMPI_WEAK_H
#define PMPI_WEAK_H

/* In the objects loaded so far, makes each weak reference NULL that would be
 * NULL without this library.
 */
void weak_unbind(void);

#endif
