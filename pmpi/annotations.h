/* Phases from the marks that programs have for other tools: MPI_Pcontrol,
 * Kokkos regions and LIKWID markers. Each is passed on as well.
 */
#ifndef PMPI_ANNOTATIONS_H
#define PMPI_ANNOTATIONS_H

/* Names this library as Kokkos's tool, unless the user has chosen one. */
void annotations_offer_to_kokkos(void);

/* Ends the phase of an MPI_Pcontrol(1) that no MPI_Pcontrol(0) followed. */
void annotations_end_run(void);

#endif
