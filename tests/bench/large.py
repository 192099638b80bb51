"""Streams volumes from file to file, and measures time and memory against the disk and the solver.

tests/bench/large.py FOLDER --size 512,512,100 --size 512,512,1000 --memory 256M
"""

import argparse
import json
import os
import shutil
import subprocess
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

BIN = Path(__file__).resolve().parents[2] / "build/bin"
# A prime, so that no piece or step repeats with it.
PERIOD = 37
LAMBDA = 600


def write_volume(path: Path, shape: tuple[int, int, int], dtype: str) -> None:
    depth, *plane = shape
    y, x = np.indices(plane)
    random = np.random.default_rng(1)
    planes = [
        (20000 + 4000 * ((x // 50 + y // 70 + z // 9) % 3) + random.normal(0, 1000, plane)).astype(
            dtype
        )
        for z in range(min(depth, PERIOD))
    ]
    with path.open("wb") as file:
        header = {"descr": np.dtype(dtype).str, "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
        for z in range(depth):
            file.write(planes[z % PERIOD].data)


def timed(*words: object) -> tuple[float, int]:
    """The seconds, and the peak resident bytes."""
    start = time.perf_counter()
    process = subprocess.Popen(list(map(str, words)))
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"{words} failed")
    return time.perf_counter() - start, usage.ru_maxrss * 1024


def timed_from_disk(source: Path, *words: object) -> float:
    """With nothing in the page cache at the start, and all on the disk at the end."""
    os.sync()
    with source.open("rb") as file:
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    return timed(*words)[0] + timed("sync")[0]


def measure(options: argparse.Namespace, shape: tuple[int, int, int]) -> dict[str, object]:
    source, result, other, report = (
        options.folder / name for name in ("in.npy", "out.npy", "other.npy", "report.json")
    )
    write_volume(source, shape, options.dtype)
    flags = ["--method", options.method, "--lambda", LAMBDA, "--iterations", options.iterations]
    flags += ["--device", options.device, "--overwrite"]
    denoise, budget = [options.bin / "quell", "denoise", source], ["--memory", options.memory]
    work = int(np.prod(shape)) * options.iterations

    copy = ["dd", f"if={source}", f"of={other}", "bs=16M", "status=none"]
    copying_from_disk = timed_from_disk(source, *copy)
    other.unlink()
    streaming_from_disk = timed_from_disk(source, *denoise, other, *flags, *budget)
    other.unlink()
    copying, _ = timed(*copy)
    other.unlink()
    streaming, resident = timed(*denoise, result, *flags, *budget, "--report", report)
    parts = json.loads(report.read_text())["seconds"]

    # The last planes in memory: beyond the method's reach, the crop shows only in the rounding.
    depth = min(shape[0], options.reference_planes)
    timed(*denoise, other, *flags, "--crop", f":,:,{shape[0] - depth}:", "--report", report)
    kept = depth if depth == shape[0] else max(depth - 2 * options.iterations, 1)
    ends = [np.load(path, mmap_mode="r")[-kept:].astype(np.float32) for path in (result, other)]
    in_memory = json.loads(report.read_text())["seconds"]["solve"] * shape[0] / depth
    other.unlink()

    figures = {
        "size": "x".join(map(str, reversed(shape))),
        "seconds": streaming,
        "of which": parts,
        "billion voxel-iterations a second": work / streaming / 1e9,
        "seconds at the rate in memory": in_memory,
        "seconds to copy the file": copying,
        "seconds from disk to disk": streaming_from_disk,
        "seconds to copy from disk to disk": copying_from_disk,
        "peak resident MB": resident / 1e6,
        "largest difference from memory": float(np.abs(ends[0] - ends[1]).max()),
    }
    if options.ranks:
        mpi = [*options.mpirun.split(), "-n", options.ranks, options.bin / "quell-mpi"]
        figures["seconds with ranks"], _ = timed(*mpi, "denoise", source, other, *flags, *budget)
        figures["ranks give the same file"] = subprocess.call(["cmp", result, other]) == 0
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="made, and removed afterwards")
    parser.add_argument("--size", action="append", required=True, help="x,y,z")
    parser.add_argument("--memory", required=True)
    parser.add_argument("--dtype", default="float32")
    parser.add_argument("--method", default="fgp-tv")
    parser.add_argument("--iterations", type=int, default=100)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--reference-planes", type=int, default=256)
    parser.add_argument("--ranks", type=int)
    parser.add_argument("--mpirun", default="mpirun")
    parser.add_argument("--bin", type=Path, default=BIN)
    options = parser.parse_args()
    for size in options.size:
        x, y, z = map(int, size.split(","))
        options.folder.mkdir()
        try:
            # A program inherits its parent's peak memory, which the last size would have raised.
            with ProcessPoolExecutor(1) as fresh:
                figures = fresh.submit(measure, options, (z, y, x)).result()
            print(json.dumps(figures, indent=2), flush=True)
        finally:
            shutil.rmtree(options.folder)


if __name__ == "__main__":
    main()
