"""perf_event_open and read for the PMUs of a simulated machine."""
import errno
import struct
from dataclasses import dataclass

from .pmu import TYPE_CACHE, TYPE_HARDWARE, TYPE_RAW, Pmu
from .workload import Fault, Work, Workload

ATTR = struct.Struct("IIQQQQQ8xQ")
READING = struct.Struct("QQQ")
DISABLED, INHERIT, EXCLUDE_KERNEL, ENABLE_ON_EXEC = 1, 1 << 1, 1 << 5, 1 << 12
ANY_EXCLUDE = 0xF << 4 | 0x3 << 19
FORMAT_BOTH_TIMES = 3
# The time that a task spends on a CPU before any work.
START_S = 1e-6


@dataclass
class Request:
    pid: int
    cpu: int
    group_fd: int
    is_root: bool
    # The rest is perf_event_attr, as ATTR unpacks it.
    type: int
    size: int
    config: int
    sample_period: int
    sample_type: int
    read_format: int
    flags: int
    config1: int


class Event:
    def __init__(self, pmu: Pmu, formula: str, request: Request, workload: Workload):
        self.pmu, self.request, self.workload = pmu, request, workload
        self.formula = compile(formula, pmu.name, "eval")
        self.socket = workload.description.socket_of(request.cpu)
        self.fault = Fault(workload, f"{pmu.name}@{self.socket}")
        self.reading = [0.0, 0.0, 0.0]
        self.last = self._truth()
        if request.pid >= 0:
            self.reading = [0.0, START_S, START_S * (pmu.name != "cpu_atom")]

    def _follows(self, work: Work) -> bool:
        lineage = work.lineage if self.request.flags & INHERIT else work.lineage[:1]
        return self.request.pid < 0 or self.request.pid in lineage

    def _counts(self, work: Work, cpu: int) -> bool:
        return (
            self._follows(work)
            and self.request.cpu in (-1, cpu)
            and cpu in self.pmu.cpus
        )

    def _truth(self) -> list[float]:
        """The count, and the seconds enabled and running, with counters to spare."""
        workload = self.workload
        enabled_s = running_s = workload.now_s
        if self.pmu.is_core:
            names = workload.totals(self._counts)
        else:
            names = workload.socket_totals(self.socket)
            names["read"] *= self.pmu.traffic_share
            names["write"] *= self.pmu.traffic_share
            for domain, watts in workload.description.watts.items():
                names[domain] = workload.joules(
                    domain, min(self.socket, len(watts) - 1)
                )
        if self.request.pid >= 0:
            enabled_s = workload.totals(lambda work, _: self._follows(work))["seconds"]
            running_s = names["seconds"]
        names["lines"] = names["read"] / 64
        return [eval(self.formula, {}, names), enabled_s, running_s]

    def counters_needed(self) -> int:
        section, request = self.pmu.section, self.request
        if request.type in (TYPE_HARDWARE, TYPE_CACHE):
            is_fixed = request.type == TYPE_HARDWARE and request.config & 0xFF in (
                0,
                1,
                9,
            )
            return 0 if is_fixed and "fixed_counters" in section else 1
        paired = int(section.get("paired", "-1"), 16)
        return 2 if self.pmu.decode(request.config)[0] == paired else 1

    def competes_with(self, other: "Event") -> bool:
        if other.pmu is not self.pmu:
            return False
        if not self.pmu.is_core:
            return other.socket == self.socket
        mine, theirs = self.request, other.request
        if theirs.pid < 0:
            return theirs.cpu == (mine.cpu if mine.cpu >= 0 else self.pmu.cpus[0])
        # A process also carries the events that it has inherited.
        return (theirs.pid, theirs.cpu) == (mine.pid, mine.cpu) or (
            mine.pid >= 0
            and any(self._follows(w) and other._follows(w) for w in self.workload.works)
        )

    def read(self, events: list["Event"]) -> bytes:
        """The time since the last read is multiplexed among today's events."""
        needed = sum(e.counters_needed() for e in events if self.competes_with(e))
        counters = self.pmu.section.getint("counters", needed)
        share = min(counters / needed, 1) if needed and self.counters_needed() else 1
        truth = self._truth()
        for i, part in enumerate((share, 1, share)):
            self.reading[i] += (truth[i] - self.last[i]) * part
        self.last = truth
        count = self.fault.distort(round(self.reading[0]), leap=2**56)
        if count is None:
            raise OSError(errno.ENODEV, "the counter is gone")
        return READING.pack(count, *(round(s * 1e9) for s in self.reading[1:]))


def check_target(request: Request, workload: Workload) -> None:
    description = workload.description
    paranoid = -1 if request.is_root else int(description.machine["paranoid"])
    if paranoid > 2 or (paranoid > 1 and not request.flags & EXCLUDE_KERNEL):
        raise OSError(errno.EACCES, "perf_event_paranoid")
    if request.cpu >= description.cpu_count or request.pid == request.cpu == -1:
        raise OSError(errno.EINVAL, "no such CPU")
    if request.pid < 0 and paranoid > 0:
        raise OSError(errno.EACCES, "perf_event_paranoid")
    if request.pid < 0 and request.cpu not in description.online:
        raise OSError(errno.ENODEV, "the CPU is offline")
    waits = request.flags & (DISABLED | ENABLE_ON_EXEC) == DISABLED
    if request.read_format != FORMAT_BOTH_TIMES or request.group_fd >= 0 or waits:
        raise OSError(
            errno.ENOSYS, "groups, enabling and other formats are not simulated"
        )


def find_pmu(request: Request, pmus: list[Pmu]) -> Pmu:
    wanted = request.type
    if request.type in (TYPE_HARDWARE, TYPE_CACHE):
        wanted = request.config >> 32 or TYPE_RAW
    for pmu in pmus:
        if pmu.type == wanted:
            return pmu
    # Arm's core PMU has a type of its own, and answers to the raw one too.
    if wanted == TYPE_RAW and pmus and pmus[0].is_core:
        return pmus[0]
    raise OSError(errno.ENOENT, "no such PMU")


def open_event(request: Request, pmus: list[Pmu], workload: Workload) -> Event:
    """Raises the OSError that the kernel would return."""
    pmu = find_pmu(request, pmus)
    if not pmu.is_core and request.flags & ANY_EXCLUDE:
        raise OSError(errno.EINVAL, "an exclude flag on an uncore PMU")
    check_target(request, workload)
    if not pmu.is_core and (request.pid >= 0 or request.sample_period):
        raise OSError(errno.EINVAL, "an uncore PMU counts for a CPU only")
    if request.cpu >= 0 and request.cpu not in pmu.cpus and request.pid < 0:
        raise OSError(
            errno.ENOENT if pmu.is_core else errno.ENODEV, "not this PMU's CPU"
        )
    if request.type in (TYPE_HARDWARE, TYPE_CACHE):
        kind = "hardware" if request.type == TYPE_HARDWARE else "cache"
        formula = pmu.section.get(f"{kind}:{request.config & 0xFFFFFFFF:#x}")
        if formula is None:
            raise OSError(errno.ENOENT, "no such generic event")
    else:
        formula = pmu.formula(request.config, request.config1)
    if formula is None and not pmu.is_core:
        raise OSError(errno.EINVAL, "no such event")
    # A core takes any code, and one that is not described does not occur.
    return Event(pmu, formula or "0", request, workload)
