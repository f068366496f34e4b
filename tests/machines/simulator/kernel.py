"""The simulated machine's answers to system calls."""
import errno
import os
import shutil
import struct
from pathlib import Path

from . import perf
from .description import Description
from .pmu import pmus_of
from .resctrl import Resctrl
from .seccomp import Call, status_of
from .sysfs import Tree
from .workload import Workload

# Software events, tracepoints and breakpoints.
REAL_TYPES = (1, 2, 5)
FLAG_FD_CLOEXEC = 8


class Kernel:
    """An event's descriptor is a pipe, which tells when its last copy is closed."""

    def __init__(self, directory: Path, name: str, settings: list[str]) -> None:
        description = Description(name, settings)
        self.workload = Workload(description)
        self.pmus = pmus_of(description)
        shutil.rmtree(directory / "root", ignore_errors=True)
        self.tree = Tree(directory / "root", self.workload, self.pmus)
        self.resctrl = Resctrl(self.tree) if description.has_module("resctrl") else None
        self.log = open(directory / "log", "a", buffering=1)
        self.log.truncate(0)
        self.events: dict[str, perf.Event] = {}
        self.pipes: dict[int, str] = {}

    def answer(self, call: Call) -> None:
        if call.name == "perf_event_open":
            self._open(call)
        elif call.name in ("read", "ioctl"):
            self._use_event(call)
        else:
            self._change_directory(call)

    def close(self, pipe: int) -> None:
        del self.events[self.pipes.pop(pipe)]
        os.close(pipe)

    def _open(self, call: Call) -> None:
        attr = perf.ATTR.unpack(call.peek(0, perf.ATTR.size))
        if attr[0] in REAL_TYPES:
            return call.leave_to_kernel()
        status = status_of(call.pid)
        pid = call.integer(1) or int(status["NSpid"][-1])
        is_root = status["Uid"][1] == "0"
        request = perf.Request(pid, call.integer(2), call.integer(3), is_root, *attr)
        what = (
            f"type={request.type} config={request.config:#x} "
            f"config1={request.config1:#x} pid={pid} cpu={request.cpu}"
        )
        try:
            event = perf.open_event(request, self.pmus, self.workload)
        except OSError as refusal:
            print(f"refused {what}: {refusal.strerror}", file=self.log)
            return call.fail(refusal.errno)
        print(f"opened {what} on {event.pmu.name}", file=self.log)
        theirs, ours = os.pipe2(os.O_NONBLOCK)
        self.pipes[ours] = os.readlink(f"/proc/self/fd/{ours}")
        self.events[self.pipes[ours]] = event
        try:
            call.return_descriptor(
                theirs, os.O_CLOEXEC * bool(call.integer(4) & FLAG_FD_CLOEXEC)
            )
        finally:
            os.close(theirs)

    def _use_event(self, call: Call) -> None:
        event = self.events.get(os.readlink(f"/proc/{call.pid}/fd/{call.integer(0)}"))
        if event is None:
            return call.leave_to_kernel()
        if call.name == "ioctl":
            call.poke(2, struct.pack("Q", id(event)))
            return call.succeed(0)
        try:
            reading = event.read(list(self.events.values()))
        except OSError as failure:
            return call.fail(failure.errno)
        call.poke(1, reading)
        call.succeed(len(reading))

    def _change_directory(self, call: Call) -> None:
        if not self.resctrl or (path := call.path()).parent != self.resctrl.groups:
            return call.leave_to_kernel()
        if int(status_of(call.pid)["Uid"][1]) != os.geteuid():
            return call.fail(errno.EACCES)
        try:
            if call.name.startswith("mkdir"):
                self.resctrl.make_group(path)
            else:
                self.resctrl.remove_group(path)
        except OSError as refusal:
            return call.fail(refusal.errno)
        print(f"{call.name} {path.name}", file=self.log)
        call.succeed(0)
