"""Plays a rank that does not keep to jm/handshake.h.

meddle.py join [SOCKET]   print what each descriptor of the handshake is
meddle.py spoil           write noise into segments, resize them, and flood the socket
"""

import contextlib
import fcntl
import os
import random
import socket
import sys
import time

PERF_EVENT_IOC_DISABLE = 0x2401


def connect(path):
    connection = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    os.chdir(os.path.dirname(path))
    connection.connect(os.path.basename(path))
    return connection


def join(path):
    with connect(path) as connection:
        return socket.recv_fds(connection, 64, 16)[1]


def spoil(path):
    noise = random.Random(1)
    for _ in range(200):
        with connect(path) as connection, contextlib.suppress(OSError):
            connection.send(noise.randbytes(1000))
    segment, *counters = join(path)
    size = os.fstat(segment).st_size
    for counter in counters:
        fcntl.ioctl(counter, PERF_EVENT_IOC_DISABLE)
    for new_size in (0, 1 << 40):
        with contextlib.suppress(PermissionError):
            os.ftruncate(segment, new_size)
    assert os.fstat(segment).st_size == size
    for _ in range(10):
        os.pwrite(segment, noise.randbytes(size), 0)
        time.sleep(0.1)


if __name__ == "__main__":
    where = sys.argv[2] if sys.argv[2:] else os.environ["JOULEMARK_SOCKET"]
    if sys.argv[1] == "spoil":
        spoil(where)
    else:
        for descriptor in join(where):
            print(os.readlink(f"/proc/self/fd/{descriptor}"))
