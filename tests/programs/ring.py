"""On two ranks, makes a few calls through mpi4py."""

from array import array

from mpi4py import MPI


def main() -> None:
    world = MPI.COMM_WORLD
    data = array("d", [1.0] * 4)
    for _ in range(3):
        request = world.Isend(data, 1 - world.rank)
        world.Recv(array("d", data), 1 - world.rank)
        request.Wait()
    world.Allreduce(MPI.IN_PLACE, data)
    assert data[0] == 2


main()
