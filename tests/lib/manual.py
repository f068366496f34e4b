"""Takes the manual apart for tests/suites/docs.bats.

usage: manual.py SOURCE_DIR TASK [ARGUMENT]...

Each task prints a list, which the suite runs or compares with the product.
"""

import fnmatch
import re
import sys
from collections.abc import Iterator
from pathlib import Path

SOURCE = Path(sys.argv[1])
DIRECTORIES = ("agg", "common", "docs", "include", "pmpi", "scripts", "spank", "tests")
PAGES = [SOURCE / "README.md", *sorted(SOURCE.glob("docs/*.md"))]
ELSEWHERE = ("mpi.h", "mpif.h", "fuzzers")
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)


def prose(page: Path) -> str:
    return FENCED.sub("", page.read_text())


def table(text: str, heading: str) -> list[list[list[str]]]:
    """The `quoted` words of each cell, in the first table under the heading."""
    rows = re.search(r"(^\|.*\n)+", text.split(f"\n## {heading}\n")[1], re.M)[0]
    return [
        [re.findall("`(.*?)`", cell) for cell in row.split("|")[1:-1]]
        for row in rows.splitlines()[2:]
    ]


def man_text(name: str) -> str:
    text = (SOURCE / "docs/man" / name).read_text()
    return re.sub(r"\\f[BIR]", "", text).replace("\\-", "-")


def man_section(name: str, title: str) -> str:
    """A section ends where any other begins."""
    return re.search(
        rf"^\.S[HS] {title}\n(.*?)(?=^\.S[HS] |\Z)", man_text(name), re.M | re.S
    )[1]


def commands(*pages: str) -> Iterator[str]:
    """The shell commands of pages: indented, after a prompt, or in a table."""
    for page in map(SOURCE.joinpath, pages):
        if page.suffix == ".md":
            text = prose(page).replace("\\\n", "")
            yield from re.findall(r"^\$ (.*)", page.read_text(), re.M)
            yield from re.findall(r"^    ([a-z.].*)", text, re.M)
            yield from re.findall(r"\| `(joulemark .*?)` \|", text)
        else:
            text = man_section(page.name, "EXAMPLES?")
            yield from re.findall(r"^(?:joulemark|srun|sbatch|salloc) .*", text, re.M)


def blocks(page: str, language: str) -> Iterator[str]:
    for name, text in FENCED.findall((SOURCE / page).read_text()):
        if name == language:
            yield text


def man(name: str, *titles: str) -> Iterator[str]:
    for title in titles:
        yield man_section(name, re.escape(title))


def format_of_page() -> Iterator[str]:
    """What the format's page says that a report has, spelt as below."""
    text = (SOURCE / "docs/report-format.md").read_text()
    units = table(text, "Units")
    enums = table(text, "Enums")
    metrics = re.findall(r"^\| `(\w+/\w+)` \| `(.*)` \| (.*) \|$", text, re.M)
    used = set()

    def first(rules: list[list[list[str]]], path: str) -> list[str]:
        for patterns, meaning in rules:
            for pattern in patterns:
                if fnmatch.fnmatch(path, pattern if "/" in pattern else f"*/{pattern}"):
                    used.add(pattern)
                    return meaning
        return []

    yield from (f"/ has {names[0]}" for names, _ in table(text, "Attributes"))
    for (name,), _, columns in table(text, "Tables"):
        yield f"{name} has description"
        for path in (f"{name}/{column}" for column in columns):
            yield f"{path} has description"
            yield from (f"{path} is in {unit}" for unit in first(units, path))
            yield from (f"{path} may be {value}" for value in first(enums, path))
    for path, unit, description in metrics:
        yield from (f"{path} is in {unit}", f"{path} has description")
        yield f"{path} means {description}"
        if path.startswith("nodes/"):
            yield f"meters/kind may be {path.split('/')[1]}"
    for patterns, _ in units + enums:
        yield from (f"some column is {name}" for name in patterns if name not in used)


def format_of_report(report_path: str) -> Iterator[str]:
    import h5py

    rows = (SOURCE / "include/jm/metric_table.h").read_text().split("JM_ANALYSED_METERS")[0]
    metrics = re.findall(r'ROW\(\w+, (\w+), "', rows)
    with h5py.File(report_path) as report:
        yield from (f"/ has {name}" for name in report.attrs)
        for name, group in report.items():
            yield from (f"{name} has {attribute}" for attribute in group.attrs)
            for column, data in group.items():
                path = f"{name}/{column}"
                for attribute, value in data.attrs.items():
                    is_unit = attribute == "units"
                    yield f"{path} is in {value.decode()}" if is_unit else f"{path} has {attribute}"
                if column in metrics:
                    yield f"{path} means {data.attrs['description'].decode()}"
                is_bool = data.dtype.kind == "b"
                values = ("FALSE", "TRUE") if is_bool else h5py.check_enum_dtype(data.dtype) or ()
                yield from (f"{path} may be {value}" for value in values)


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings}


def links() -> Iterator[str]:
    """Each link, after "ok" or "broken"."""
    for page in PAGES:
        for link in re.findall(r'(?:\]\(|src=")(?!https:)([^)"]+)', prose(page)):
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            works = target.exists() and (not anchor or anchor in anchors(target))
            yield f"{'ok' if works else 'broken'} {page.name} {link}"


def paths() -> Iterator[str]:
    """Each path of the source tree that the manual or a comment names, likewise."""
    files = [path for directory in DIRECTORIES for path in (SOURCE / directory).rglob("*")]
    known = [f"/{path}" for path in (*DIRECTORIES, *(path.relative_to(SOURCE) for path in files))]
    whole = rf"(?<![\w/$-])(?:\./)?((?:{'|'.join(DIRECTORIES)})/[\w/*.-]*[\w*])"
    short = r"`(\w[\w/]*\.(?:[ch]|awk|bats|txt)(?=`)|\w[\w/]*(?=/`))"
    code = [path for path in files if path.suffix in (".c", ".h", ".bats", ".bash", ".sh")]
    for path in PAGES + code:
        text = path.read_text(errors="replace")
        if path in code:
            text = "\n".join(re.findall(r"^\s*(?:# |/?\* ).*", text, re.M))
        names = [f"/{name}" for name in re.findall(whole, text)]
        if path in PAGES:
            names += [f"*/{name}" for name in re.findall(short, text) if name not in ELSEWHERE]
        for name in names:
            pattern = name.replace("NAME", "*")
            works = fnmatch.filter(known, pattern) or fnmatch.filter(known, f"{pattern}.c")
            yield f"{'ok' if works else 'broken'} {path.name} {name[1:]}"


TASKS = (commands, blocks, man, format_of_page, format_of_report, links, paths)

for item in {task.__name__: task for task in TASKS}[sys.argv[2]](*sys.argv[3:]):
    print(item)
