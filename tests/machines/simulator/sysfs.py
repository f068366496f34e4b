"""The machine's files, and the counters among them."""
import os
import time
from collections.abc import Callable
from pathlib import Path

from .description import Description, format_cpus
from .pmu import Pmu
from .workload import Fault, Workload

RANGES_UJ = {"dram": 65712999613}
USUAL_RANGE_UJ = 262143328850
# Powercap's counters start so close to their wrap that each job crosses it.
HEADROOM_UJ = 5_000_000


class CounterFile:
    """Rewritten in place, since a reader may keep it open."""

    def __init__(self, path: Path, fault: Fault, count: Callable[[], float]) -> None:
        self.path, self.fault, self.count = path, fault, count
        self.layout = "{count}"
        self.layout_at_zero = ""
        self.modulus = 2**64
        self.leap = 2**50
        self.text = ""

    def update(self) -> None:
        count = self.fault.distort(int(self.count()), self.leap)
        text = ""
        if count is not None:
            count = count if count == 2**64 - 1 else count % self.modulus
            layout = count == 0 and self.layout_at_zero or self.layout
            text = layout.format(count=count, us=int(time.time() * 1e6)) + "\n"
        if text == self.text:
            return
        with open(self.path, "r+") as file:
            file.write(text.ljust(len(self.text)))
            file.truncate(len(text))
        self.text = text
        if count is None:
            self.path.unlink()


class Tree:
    def __init__(self, root: Path, workload: Workload, pmus: list[Pmu]) -> None:
        self.root, self.workload = root, workload
        self.description: Description = workload.description
        self.counters: list[CounterFile] = []
        self._write_cpuinfo()
        self._write_topology()
        self.write(
            "proc/sys/kernel/perf_event_paranoid", self.description.machine["paranoid"]
        )
        self._write_pmu("software", {"type": "1"})
        for pmu in pmus:
            self._write_pmu(pmu.name, pmu.files())
        for section in self.description.all_sections():
            if "module" in section and self.description.has_module(section["module"]):
                module = section["module"].replace("-", "_")
                self.write(f"sys/module/{module}/initstate", "live")
        for section in self.description.sections("powercap"):
            self._write_powercap(section["zones"].split())
        for section in self.description.sections("files"):
            for name, text in section.items():
                if name not in ("kind", "module", "directory"):
                    self._write_described(f"{section['directory']}/{name}", text)
        self.update()

    def write(self, name: str, text: object) -> Path:
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{text}\n")
        return path

    def link(self, name: str, target: str) -> None:
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.symlink_to(os.path.relpath(self.root / target, path.parent))

    def add_counter(
        self, name: str, count: Callable[[], float], label: str = ""
    ) -> CounterFile:
        fault = Fault(self.workload, label or name)
        self.counters.append(CounterFile(self.write(name, 0), fault, count))
        return self.counters[-1]

    def update(self) -> None:
        for counter in self.counters:
            counter.update()

    def _write_cpuinfo(self) -> None:
        fields = "".join(
            f"{k}\t: {v}\n" for k, v in self.description.ini["cpuinfo"].items()
        )
        cpus = (f"processor\t: {cpu}\n{fields}" for cpu in self.description.online)
        self.write("proc/cpuinfo", "\n".join(cpus))

    def _write_topology(self) -> None:
        machine, directory = self.description, "sys/devices/system/cpu"
        every = range(machine.cpu_count)
        self.write(f"{directory}/possible", format_cpus(every))
        self.write(f"{directory}/present", format_cpus(every))
        self.write(f"{directory}/online", format_cpus(machine.online))
        self.write(f"{directory}/offline", format_cpus(set(every) - set(machine.online)))
        siblings: dict[tuple[int, int], list[int]] = {}
        for cpu in machine.online:
            siblings.setdefault(
                (machine.socket_of(cpu), machine.core_of(cpu)), []
            ).append(cpu)
        for (socket, core), cpus in siblings.items():
            for cpu in cpus:
                topology = f"{directory}/cpu{cpu}/topology"
                self.write(f"{topology}/physical_package_id", socket)
                self.write(f"{topology}/die_id", 0)
                self.write(f"{topology}/core_id", core)
                self.write(f"{topology}/thread_siblings_list", format_cpus(cpus))
        for socket in range(machine.sockets):
            cpulist = format_cpus(machine.cpus_of(socket))
            self.write(f"sys/devices/system/node/node{socket}/cpulist", cpulist)

    def _write_pmu(self, name: str, files: dict[str, str]) -> None:
        for file, text in files.items():
            self.write(f"sys/devices/{name}/{file}", text)
        self.link(f"sys/bus/event_source/devices/{name}", f"sys/devices/{name}")

    def _write_zone(self, directory: str, name: str, domain: str, index: int) -> None:
        range_uj = RANGES_UJ.get(domain, USUAL_RANGE_UJ)
        self.write(f"{directory}/name", name)
        self.write(f"{directory}/max_energy_range_uj", range_uj)
        counter = self.add_counter(
            f"{directory}/energy_uj",
            lambda: range_uj - HEADROOM_UJ + self.workload.joules(domain, index) * 1e6,
            label=f"powercap-{domain}@{index}",
        )
        counter.modulus, counter.leap = range_uj, range_uj // 2
        counter.path.chmod(0o600)
        self.link(f"sys/class/powercap/{Path(directory).name}", directory)

    def _write_powercap(self, zones: list[str]) -> None:
        top = "sys/devices/virtual/powercap/intel-rapl"
        sockets = self.description.sockets
        for socket in range(sockets):
            # Zones are numbered as their CPUs come online, not by package.
            zone = f"intel-rapl:{sockets - 1 - socket:x}"
            self._write_zone(f"{top}/{zone}", f"package-{socket}", "package", socket)
            for i, name in enumerate(
                z for z in zones if z in ("core", "uncore", "dram")
            ):
                self._write_zone(f"{top}/{zone}/{zone}:{i}", name, name, socket)
        if "psys" in zones:
            self._write_zone(f"{top}/intel-rapl:{sockets:x}", "psys", "node", 0)
        if "mmio" in zones:
            self._write_zone(f"{top}-mmio/intel-rapl-mmio:0", "package-0", "package", 0)

    def _write_described(self, name: str, text: str) -> None:
        """`joules DOMAIN INDEX SCALE LAYOUT`, `microwatts DOMAIN INDEX`, `ticks HZ` or text."""
        kind, *words = text.split(maxsplit=4)
        workload = self.workload
        if kind == "joules":
            domain, index, scale = words[0], int(words[1]), float(words[2])
            counter = self.add_counter(
                name, lambda: (1e6 + workload.joules(domain, index)) * scale
            )
            counter.layout = words[3]
        elif kind == "microwatts":
            self.add_counter(
                name, lambda: self.description.watts[words[0]][int(words[1])] * 1e6
            )
        elif kind == "ticks":
            self.add_counter(name, lambda: workload.now_s * float(words[0]))
        else:
            self.write(name, text)
