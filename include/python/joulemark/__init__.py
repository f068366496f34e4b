"""Mark the phases of a Python program, and read Joulemark's reports.

Marking needs only the standard library. Reading needs h5py and pandas.
"""

import contextlib
import ctypes
import os
from typing import TYPE_CHECKING, Any, Callable, Dict, Iterator, Mapping, Union

if TYPE_CHECKING:
    import h5py
    import pandas

__all__ = ["phase", "power", "read"]

_FORMAT = b"joulemark-report"
_FORMAT_VERSION = 1


def _find_mark(symbol: str) -> Callable[[bytes], None]:
    # Only the preloaded library counts, and it is found through the program's
    # own symbols. The functions in libjoulemark.so are empty. PyDLL keeps the
    # interpreter's lock, since giving it up would cost more than the call.
    function = getattr(ctypes.PyDLL(None), symbol, None)
    if function is None:
        return lambda name: None
    function.argtypes = [ctypes.c_char_p]
    function.restype = None
    mark: Callable[[bytes], None] = function
    return mark


_begin = _find_mark("joulemark_phase_begin")
_end = _find_mark("joulemark_phase_end")


@contextlib.contextmanager
def phase(name: str) -> Iterator[None]:
    """Mark a `with` block, or each call of a decorated function, as a phase.

    Phases nest, and are reported as "outer/inner". An exception ends the phase
    too. In a job that is not profiled, this does nothing.
    """
    if not isinstance(name, str):
        raise TypeError(f"a phase's name must be a str, not {type(name).__name__}")
    encoded = name.encode(errors="replace")
    _begin(encoded)
    try:
        yield
    finally:
        _end(encoded)


def _read_column(dataset: "h5py.Dataset") -> Any:
    import h5py
    import pandas

    values = dataset[:]
    if h5py.check_string_dtype(dataset.dtype):
        return [text.decode(errors="replace") for text in values]
    codes = h5py.check_enum_dtype(dataset.dtype)
    if not codes:
        return values
    names = sorted(codes, key=codes.get)
    positions = pandas.Index([codes[name] for name in names]).get_indexer(values)
    return pandas.Categorical.from_codes(positions, names)


class _Report(Mapping[str, "pandas.DataFrame"]):
    """Reads each table when it is first used, as some have millions of rows."""

    def __init__(self, file: "h5py.File") -> None:
        self._file = file
        self._tables: Dict[str, "pandas.DataFrame"] = {}

    def __getitem__(self, name: str) -> "pandas.DataFrame":
        import pandas

        if name not in self:
            raise KeyError(f"the report has no table {name!r}, only {', '.join(self)}")
        if name not in self._tables:
            columns = self._file[name].items()
            self._tables[name] = pandas.DataFrame(
                {key: _read_column(dataset) for key, dataset in columns}
            )
        return self._tables[name]

    def __contains__(self, name: object) -> bool:
        return name in list(self._file)

    def __iter__(self) -> Iterator[str]:
        return iter(self._file)

    def __len__(self) -> int:
        return len(self._file)

    def __repr__(self) -> str:
        return f"<Joulemark report {self._file.filename}: {', '.join(self)}>"


def read(path: Union[str, "os.PathLike[str]"]) -> Mapping[str, "pandas.DataFrame"]:
    """Return a report's tables by their names, with enums as their names.

    A column named *_row holds index values of another table. What is missing
    is NaN, -1 or "". A table that has no rows is left out. The file stays open
    for as long as the mapping is in use.
    """
    import h5py

    # h5py's own message for a missing file is hard to read.
    with open(path, "rb"):
        pass
    file = h5py.File(path, "r") if h5py.is_hdf5(path) else None
    if file is None or file.attrs.get("format") != _FORMAT:
        raise ValueError(f"{path} is not a Joulemark report, such as joulemark-JOBID.h5")
    if file.attrs["format_version"] > _FORMAT_VERSION:
        raise ValueError(f"{path} has a newer format: read it with a newer Joulemark")
    return _Report(file)


def power(report: Mapping[str, "pandas.DataFrame"]) -> "pandas.DataFrame":
    """Return each node's power over time, as `joulemark series` has it.

    The columns are node, elapsed_s, duration_s and power_w. The power is the
    mean over the duration_s that ends elapsed_s after the job's start. It
    counts all that ran on the node, and is NaN where a meter was not read.
    Without an energy meter there are no rows.
    """
    import pandas

    columns = ["node", "elapsed_s", "duration_s", "power_w"]
    if "meter_points" not in report:
        return pandas.DataFrame(columns=columns)
    meters, nodes = report["meters"], report["nodes"]
    # Energy meters overlap, so only those of the job's total are added up.
    terms = meters[(meters["kind"] == "energy") & meters["in_total"]]
    points = report["meter_points"].join(terms["node_row"], on="meter_row", how="inner")
    growth = points.groupby("meter_row")[["elapsed_s", "total", "measured_s"]].diff()
    points["duration_s"] = growth["elapsed_s"]
    points["power_w"] = growth["total"] / growth["measured_s"].where(growth["measured_s"] > 0)
    sums = (
        points[points["duration_s"] > 0]
        .groupby(["node_row", "elapsed_s", "duration_s"])["power_w"]
        .agg(["sum", "count"])
        .reset_index()
        .join(nodes[["name", "start_time_s"]], on="node_row")
    )
    is_whole = sums["count"] == sums["node_row"].map(terms["node_row"].value_counts())
    sums["node"] = sums["name"]
    sums["power_w"] = sums["sum"].where(is_whole)
    sums["elapsed_s"] += sums["start_time_s"] - report["job"]["start_time_s"][0]
    return sums[columns]
