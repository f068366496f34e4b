"""A machine's description file, and the topology that follows from it."""
import configparser
import os
from collections.abc import Iterable
from pathlib import Path

DIRECTORY = Path(__file__).resolve().parent.parent
OPTIONAL_MODULES = {"resctrl", "amd_energy"}


def parse_cpus(text: str) -> list[int]:
    ranges = (item.split("-") for item in text.split(",") if item)
    return [cpu for ends in ranges for cpu in range(int(ends[0]), int(ends[-1]) + 1)]


def format_cpus(cpus: Iterable[int]) -> str:
    runs: list[list[int]] = []
    for cpu in sorted(cpus):
        if runs and runs[-1][1] == cpu - 1:
            runs[-1][1] = cpu
        else:
            runs.append([cpu, cpu])
    return ",".join(str(a) if a == b else f"{a}-{b}" for a, b in runs)


class Description:
    """CPUs are numbered round the sockets, as some firmware does it, so that a
    real binding to CPU 0 or 1 is one to socket 0 or 1.
    """

    def __init__(self, name: str, settings: list[str]) -> None:
        self.ini = configparser.ConfigParser(delimiters=[" = "], interpolation=None)
        self.ini.optionxform = str  # type: ignore[assignment]
        # Without root, Slurm's daemons need a machine that lets anyone count.
        paranoid = "0" if os.geteuid() else "2"
        self.ini["machine"] = {"paranoid": paranoid}
        self._read(DIRECTORY / f"{name}.ini")
        for section in self.all_sections():
            if "like" in section:
                section.update({**self.ini[section["like"]], **section})
        for setting in settings:
            key, _, value = setting.partition("=")
            where, _, key = key.rpartition(".")
            self.ini[where or "machine"][key] = value
        self.machine = self.ini["machine"]
        self.sockets = int(self.machine["sockets"])
        self.cores = int(self.machine["cores"])
        self.cpu_count = self.sockets * self.cores * int(self.machine["threads"])
        self.cpu_count += int(self.machine.get("small_cores", "0"))
        offline = parse_cpus(self.machine.get("offline", ""))
        self.online = [cpu for cpu in range(self.cpu_count) if cpu not in offline]
        self.watts = {
            domain: [float(value) for value in text.split()]
            for domain, text in self.ini["watts"].items()
        }

    def _read(self, path: Path) -> None:
        text = path.read_text()
        for line in text.splitlines():
            if line.startswith("include = "):
                for name in line.split()[2:]:
                    self._read(DIRECTORY / "common" / f"{name}.ini")
        self.ini.read_string(text)

    def listed(self, key: str) -> list[str]:
        return [item for item in self.machine.get(key, "").split(",") if item]

    def has_module(self, module: str) -> bool:
        if module in OPTIONAL_MODULES:
            return module in self.listed("with")
        return module not in self.listed("without")

    def all_sections(self) -> list[configparser.SectionProxy]:
        return [self.ini[name] for name in self.ini.sections()]

    def sections(self, kind: str) -> list[configparser.SectionProxy]:
        """Those of a kind whose module is loaded."""
        return [
            section
            for section in self.all_sections()
            if section.get("kind") == kind
            and self.has_module(section.get("module", ""))
        ]

    def socket_of(self, cpu: int) -> int:
        return cpu % self.sockets

    def core_of(self, cpu: int) -> int:
        if "small_cores" not in self.machine:
            return cpu // self.sockets % self.cores
        return cpu // 2 if cpu < 2 * self.cores else cpu - self.cores

    def cpus_of(self, socket: int) -> list[int]:
        return [cpu for cpu in self.online if self.socket_of(cpu) == socket]
