"""Finds a large matrix's top eigenvalue, and times its own calls of MPI."""
import numpy
from mpi4py import MPI

SIZE = 2400
ITERATIONS = 750

world = MPI.COMM_WORLD
rows = numpy.random.default_rng(world.rank).random((SIZE // world.size, SIZE))
vector = numpy.ones(SIZE)
mpi_s = 0.0
for _ in range(ITERATIONS):
    part = (rows * vector).sum(axis=1)
    start_s = MPI.Wtime()
    world.Allgather(part, vector)
    mpi_s += MPI.Wtime() - start_s
    vector /= numpy.linalg.norm(vector)
total_s = world.reduce(mpi_s)
if world.rank == 0:
    print("seconds in MPI:", total_s / world.size)
