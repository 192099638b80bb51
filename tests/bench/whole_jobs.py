"""Times whole runs of the command line, from file to file, as docs/performance.md gives them.

whole_jobs.py QUELL [volume|uneven|small|batch|streamed ...] [--folder /dev/shm]
"""

import argparse
import json
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import tifffile

TV = ["--method", "fgp-tv"]


def planes(count: int, side: int) -> np.ndarray:
    """Squares under white noise, as uint16. Each plane's noise is cut from a larger field."""
    random = np.random.default_rng(1)
    y, x = np.mgrid[:side, :side].astype(np.float32)
    scene = 2000 + 500 * np.sign(np.sin(x / 23) * np.sin(y / 31))
    noise = random.normal(0, 100, (side + 4096, side + 4096)).astype(np.float32)
    corners = random.integers(0, 4096, (count, 2))
    return np.stack([(scene + noise[v : v + side, u : u + side]).astype("u2") for v, u in corners])


def seconds(command: list[object], made: Path, repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        subprocess.run([str(word) for word in command], check=True, capture_output=True)
        times.append(time.perf_counter() - start)
        shutil.rmtree(made) if made.is_dir() else made.unlink()
    return statistics.median(times)


def time_one_file(quell: Path, folder: Path, image: np.ndarray, repeats: int) -> None:
    source, target = folder / "in.tif", folder / "out.tif"
    tifffile.imwrite(source, image, imagej=True, metadata={"axes": "ZYX"[-image.ndim :]})
    denoise: list[object] = [quell, "denoise", source, target]
    for name, command in [
        ("cp", ["cp", source, target]),
        ("fgp-tv", [*denoise, *TV]),
        ("no flags", denoise),
    ]:
        print(f"{image.shape} {name}: {seconds(list(command), target, repeats):.3f} s", flush=True)


def volume(quell: Path, folder: Path) -> None:
    time_one_file(quell, folder, planes(512, 1024), 3)


def uneven(quell: Path, folder: Path) -> None:
    """As `volume`, with noise that must be followed: by place, then by brightness."""
    image = planes(512, 1024)
    scene = np.where(image[:32].mean(0) > 2000, 2500, 1500).astype(np.float32)
    for name, factor in [
        ("By place", np.linspace(0.5, 1.5, 1024, dtype=np.float32)),
        ("As photons", np.sqrt((scene - 1200) / 800)),
    ]:
        print(name)
        noisy = np.stack([(scene + (plane - scene) * factor).astype("u2") for plane in image])
        time_one_file(quell, folder, noisy, 3)


def small(quell: Path, folder: Path) -> None:
    time_one_file(quell, folder, planes(1, 512)[0], 9)


def batch(quell: Path, folder: Path) -> None:
    """Give it a --folder on a disk, since each result is flushed."""
    source, target = folder / "in", folder / "out"
    source.mkdir()
    for number, image in enumerate(planes(1000, 512)):
        tifffile.imwrite(source / f"{number:04}.tif", image)
    each: list[object] = [quell, "batch", source, "--each", "--out-dir", target]
    for name, command in [
        ("cp and sync", ["sh", "-c", 'cp -r "$0" "$1" && sync "$1"/*', source, target]),
        ("fgp-tv", [*each, *TV]),
        ("no flags", each),
    ]:
        print(f"1,000 files, {name}: {seconds(list(command), target, 1):.2f} s", flush=True)


def streamed(quell: Path, folder: Path) -> None:
    source, target, report = folder / "in.npy", folder / "out.npy", folder / "report.json"
    stack = np.lib.format.open_memmap(source, "w+", np.uint16, (4100, 1024, 1024))
    stack.reshape(41, 100, 1024, 1024)[:] = planes(100, 1024)
    del stack
    taken = seconds([quell, "denoise", source, target, *TV, "--report", report], target, 1)
    print(f"Streamed: {taken:.2f} s, of which", json.loads(report.read_text())["seconds"])


JOBS: dict[str, Callable[[Path, Path], None]] = {
    job.__name__: job for job in (volume, uneven, small, batch, streamed)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("quell", type=Path)
    parser.add_argument("jobs", nargs="*", default=list(JOBS))
    parser.add_argument("--folder", default="/dev/shm")
    given = parser.parse_args()
    for name in given.jobs:
        with tempfile.TemporaryDirectory(dir=given.folder) as place:
            JOBS[name](given.quell, Path(place))
