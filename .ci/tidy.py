#!/usr/bin/python3
"""Runs clang-tidy on all the C++ of a finished Ninja build: .ci/tidy.py BUILD [FILE...]

A source that is compiled several times, as for each instruction set, is checked once. One that has
passed is not checked again until it, its flags or something that it includes has changed.
"""

import functools
import hashlib
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

TIDY = "clang-tidy-19"
ROOT = Path(__file__).resolve().parent.parent
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "quell" / "tidy"
# The build's flags are GCC's, and its warnings are GCC's to give.
EXTRA_FLAGS = ["-w", "-Wno-unknown-warning-option", "-Qunused-arguments"]


@dataclass
class Unit:
    source: Path
    # Both are empty for a source that this build leaves out; clang-tidy then borrows flags.
    arguments: list[str]
    includes: set[Path]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout


def includes_by_object(build: Path) -> dict[str, set[Path]]:
    includes = {}
    for record in output_of("ninja", "-C", build, "-t", "deps").strip().split("\n\n"):
        heading, *lines = record.splitlines()
        paths = {Path(os.path.normpath(build / line.strip())) for line in lines}
        includes[heading.partition(": #deps")[0]] = paths
    return includes


def compiled_units(build: Path) -> list[Unit]:
    includes = includes_by_object(build)
    units = []
    for entry in json.loads((build / "compile_commands.json").read_text()):
        if entry["file"].endswith((".cpp", ".cxx")):
            arguments = shlex.split(entry["command"])
            target = arguments[arguments.index("-o") + 1]
            units.append(Unit(Path(entry["file"]), arguments, includes.get(target, set())))
    return units


def units_to_check(build: Path) -> list[Unit]:
    """Each of the project's sources, and such generated ones as reach a header that those miss."""
    listing = output_of("git", "ls-files", "-zco", "--exclude-standard", "*.cpp", "*.h")
    unseen = {ROOT / name for name in listing.split("\0") if name}
    chosen = []
    for unit in sorted(compiled_units(build), key=lambda unit: unit.source not in unseen):
        reached = unseen & {unit.source, *unit.includes}
        if reached:
            chosen.append(unit)
            unseen -= reached
    return chosen + [Unit(path, [], set()) for path in sorted(unseen) if path.suffix == ".cpp"]


@functools.cache
def digest_of(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def stamp_of(unit: Unit, version: str) -> Path:
    inputs = {Path(__file__).resolve(), ROOT / ".clang-tidy", *unit.includes}
    parts = [version, *unit.arguments, *sorted(map(digest_of, inputs))]
    return PASSED / hashlib.sha256("\n".join(parts).replace(str(ROOT), "").encode()).hexdigest()


def passes(unit: Unit, database: str, version: str) -> bool:
    stamp = stamp_of(unit, version)
    if stamp.exists():
        return True
    start = time.monotonic()
    flags = [f"--extra-arg={flag}" for flag in EXTRA_FLAGS]
    command = [TIDY, "--quiet", f"--config-file={ROOT / '.clang-tidy'}", "-p", database, *flags]
    result = subprocess.run([*command, unit.source], capture_output=True, text=True, check=False)
    line = f"{time.monotonic() - start:5.1f} s  {os.path.relpath(unit.source, ROOT)}"
    if result.returncode != 0:
        print(f"{line}  FAILED\n{result.stdout}{result.stderr}", flush=True)
        return False
    print(line, flush=True)
    if unit.includes:
        stamp.touch()
    return True


def main(build: Path, only: set[Path]) -> int:
    units = units_to_check(build)
    entries = [
        {"directory": str(build), "file": str(unit.source), "arguments": unit.arguments}
        for unit in units
        if unit.arguments
    ]
    units = [unit for unit in units if not only or unit.source in only]
    # The slowest go first, so that no core is left alone with one at the end.
    units.sort(key=lambda unit: -len(unit.includes))
    version = output_of(TIDY, "--version")
    PASSED.mkdir(parents=True, exist_ok=True)
    cores = len(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as database, ThreadPoolExecutor(cores) as pool:
        Path(database, "compile_commands.json").write_text(json.dumps(entries))
        failed = list(pool.map(lambda unit: passes(unit, database, version), units)).count(False)
    print(f"clang-tidy found fault with {failed} of {len(units)} files.")
    return 1 if failed or not units else 0


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1]).resolve(), {Path(name).resolve() for name in sys.argv[2:]}))
