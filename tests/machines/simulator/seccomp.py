"""System calls of other processes, answered through seccomp's user notification."""
import ctypes
import fcntl
import os
import platform
import struct
from pathlib import Path

NUMBERS = {
    "x86_64": {"seccomp": 317, "perf_event_open": 298, "read": 0, "mkdirat": 258,
               "unlinkat": 263, "ioctl": 16, "mkdir": 83, "rmdir": 84},
    "aarch64": {"seccomp": 277, "perf_event_open": 241, "read": 63, "mkdirat": 34,
                "unlinkat": 35, "ioctl": 29},
}[platform.machine()]  # fmt: skip
NAMES = {number: name for name, number in NUMBERS.items()}
AT_FDCWD, AT_REMOVEDIR, PERF_EVENT_IOC_ID = -100, 0x200, 0x80082407
# These calls are of interest only if the argument of this index has this value.
ONLY_WITH = {
    "read": (2, 24),
    "unlinkat": (2, AT_REMOVEDIR),
    "ioctl": (1, PERF_EVENT_IOC_ID),
}

LOAD, JUMP_IF_EQUAL, RETURN = 0x20, 0x15, 0x06
ALLOW, NOTIFY = 0x7FFF0000, 0x7FC00000
RECEIVE, SEND, ADD_FD = 0xC0502100, 0xC0182101, 0x40182103
PR_SET_CHILD_SUBREAPER, PR_SET_NO_NEW_PRIVS = 36, 38
SET_MODE_FILTER, NEW_LISTENER, CONTINUE, ADD_FD_AND_SEND = 1, 8, 1, 2

libc = ctypes.CDLL(None, use_errno=True)


def adopt_orphans() -> None:
    """Yama lets a process read the memory of its descendants only."""
    libc.prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def install_filter() -> int:
    """Returns the descriptor on which this process's calls now arrive."""
    steps = []
    for name, number in NUMBERS.items():
        test = []
        if name in ONLY_WITH:
            index, value = ONLY_WITH[name]
            test = [(LOAD, 0, 0, 16 + 8 * index), (JUMP_IF_EQUAL, 0, 1, value)]
        if name != "seccomp":
            steps += [(LOAD, 0, 0, 0), (JUMP_IF_EQUAL, 0, len(test) + 1, number)]
            steps += [*test, (RETURN, 0, 0, NOTIFY)]
    steps.append((RETURN, 0, 0, ALLOW))
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *s) for s in steps))
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    if os.geteuid() != 0:
        libc.prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    listener: int = libc.syscall(
        NUMBERS["seccomp"], SET_MODE_FILTER, NEW_LISTENER, program
    )
    if listener < 0:
        raise OSError(ctypes.get_errno(), "cannot install a seccomp filter")
    return listener


def status_of(pid: int) -> dict[str, list[str]]:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return {line.partition(":")[0]: line.split()[1:] for line in lines}


class Call:
    """One waiting call. Any method raises OSError if its process has gone."""

    def __init__(self, listener: int) -> None:
        notice = bytearray(80)
        fcntl.ioctl(listener, RECEIVE, notice)
        self.listener = listener
        self.id, self.pid, number, *self.arguments = struct.unpack("QI4xi12x6Q", notice)
        self.name = NAMES[number]

    def integer(self, index: int) -> int:
        return ctypes.c_int(self.arguments[index]).value

    def peek(self, index: int, size: int) -> bytes:
        with open(f"/proc/{self.pid}/mem", "rb", buffering=0) as memory:
            return os.pread(memory.fileno(), size, self.arguments[index])

    def poke(self, index: int, data: bytes) -> None:
        with open(f"/proc/{self.pid}/mem", "r+b", buffering=0) as memory:
            os.pwrite(memory.fileno(), data, self.arguments[index])

    def path(self) -> Path:
        is_at = self.name.endswith("at")
        name = os.fsdecode(self.peek(int(is_at), 4096).partition(b"\0")[0])
        base = (
            f"fd/{self.integer(0)}" if is_at and self.integer(0) != AT_FDCWD else "cwd"
        )
        return Path(os.readlink(f"/proc/{self.pid}/{base}"), name)

    def _send(self, value: int, error: int, flags: int) -> None:
        fcntl.ioctl(
            self.listener, SEND, struct.pack("QqiI", self.id, value, -error, flags)
        )

    def succeed(self, value: int) -> None:
        self._send(value, 0, 0)

    def fail(self, error: int) -> None:
        self._send(0, error, 0)

    def leave_to_kernel(self) -> None:
        self._send(0, 0, CONTINUE)

    def return_descriptor(self, fd: int, flags: int) -> None:
        request = struct.pack("QIIII", self.id, ADD_FD_AND_SEND, fd, 0, flags)
        fcntl.ioctl(self.listener, ADD_FD, request)
