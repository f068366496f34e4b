"""Marks phases in each way that the Python module offers."""

import sys

import joulemark


@joulemark.phase("step")
def step() -> None:
    with joulemark.phase("größe"):
        pass


if "--mpi" in sys.argv:
    from mpi4py import MPI

    with joulemark.phase("meet"):
        MPI.COMM_WORLD.Barrier()
try:
    with joulemark.phase("fails"):
        raise LookupError
except LookupError:
    print("caught")
for _ in range(3):
    step()
