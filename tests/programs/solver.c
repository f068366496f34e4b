/* The demo's example: heat spreading through a plate from its top edge, by
 * Jacobi iteration. Each rank holds a band of rows. The last rank's band is
 * three times as tall, so the others spend their time waiting for it.
 *
 * usage: solver [ITERATIONS]
 */
#include <joulemark.h>
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    COLUMNS = 1024,
    ROWS_PER_RANK = 256,
    SLOW_RANK_FACTOR = 3,
    DEFAULT_ITERATIONS = 2000,
    ITERATIONS_PER_RESIDUAL = 10,
};

static const double TOP_EDGE_KELVIN = 100;

/* Rows 1 to `rows` are the rank's own. Rows 0 and rows + 1 are the plate's
 * edges, or copies of the neighbours' rows.
 */
struct band {
    int rows;
    int above, below;
    double (*now)[COLUMNS];
    double (*next)[COLUMNS];
};

static int set_up(struct band *band, int rank, int ranks)
{
    int last = rank == ranks - 1;

    band->rows = ROWS_PER_RANK * (last ? SLOW_RANK_FACTOR : 1);
    band->above = rank == 0 ? MPI_PROC_NULL : rank - 1;
    band->below = last ? MPI_PROC_NULL : rank + 1;
    band->now = calloc(band->rows + 2, sizeof(*band->now));
    band->next = calloc(band->rows + 2, sizeof(*band->next));
    if (!band->now || !band->next)
        return -1;
    for (int row = 0; row < band->rows + 2; row++) {
        double kelvin = rank == 0 && row == 0 ? TOP_EDGE_KELVIN : 1;

        for (int column = 0; column < COLUMNS; column++)
            band->now[row][column] = band->next[row][column] = kelvin;
    }
    return 0;
}

static void pass_row(const double *row, int to, double *copy, int from)
{
    MPI_Sendrecv(row, COLUMNS, MPI_DOUBLE, to, 0, copy, COLUMNS, MPI_DOUBLE,
                 from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void exchange_halos(struct band *band)
{
    pass_row(band->now[1], band->above, band->now[band->rows + 1], band->below);
    pass_row(band->now[band->rows], band->below, band->now[0], band->above);
}

static void apply_stencil(struct band *band)
{
    double(*now)[COLUMNS] = band->now;
    double(*next)[COLUMNS] = band->next;

    for (int row = 1; row <= band->rows; row++) {
        for (int column = 1; column < COLUMNS - 1; column++)
            next[row][column] = (now[row - 1][column] + now[row + 1][column]
                                 + now[row][column - 1] + now[row][column + 1])
                                / 4;
    }
    band->now = next;
    band->next = now;
}

/* The size of the last iteration's change, over the whole plate. */
static double find_residual(const struct band *band)
{
    double sum = 0;

    for (int row = 1; row <= band->rows; row++) {
        for (int column = 0; column < COLUMNS; column++) {
            double change = band->now[row][column] - band->next[row][column];

            sum += change * change;
        }
    }
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return sqrt(sum);
}

static double solve(struct band *band, long iterations)
{
    double residual = NAN;

    for (long left = iterations - 1; left >= 0; left--) {
        joulemark_phase_begin("halo");
        exchange_halos(band);
        joulemark_phase_end("halo");

        joulemark_phase_begin("stencil");
        apply_stencil(band);
        joulemark_phase_end("stencil");

        if (left % ITERATIONS_PER_RESIDUAL == 0) {
            joulemark_phase_begin("residual");
            residual = find_residual(band);
            joulemark_phase_end("residual");
        }
    }
    return residual;
}

int main(int argc, char **argv)
{
    long iterations = argc > 1 ? strtol(argv[1], NULL, 10) : DEFAULT_ITERATIONS;
    struct band band;
    double residual;
    int rank, ranks;

    if (iterations < 1) {
        fprintf(stderr, "solver: '%s' is not a count of iterations\n", argv[1]);
        return EXIT_FAILURE;
    }
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    joulemark_phase_begin("setup");
    if (set_up(&band, rank, ranks) < 0) {
        perror("solver");
        exit(EXIT_FAILURE);
    }
    joulemark_phase_end("setup");

    joulemark_phase_begin("solve");
    residual = solve(&band, iterations);
    joulemark_phase_end("solve");

    if (rank == 0)
        printf("%ld iterations on %d ranks: residual %.6f\n", iterations, ranks,
               residual);
    free(band.now);
    free(band.next);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
