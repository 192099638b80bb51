"""Times opening, converting and refusing files: /usr/bin/python3 tests/bench/files.py

It needs 3 GB of disk in --folder, and 5 GB more with --large. Each time is the best of five runs,
with the input in the page cache and the output not yet on disk, for `cp` as for Quell.
"""

import argparse
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import tifffile

QUELL = os.environ.get("QUELL", str(Path(__file__).resolve().parents[2] / "build/bin/quell"))
SAVED = Path(__file__).resolve().parents[1] / "data/saved"
RUNS = 5


def seconds(*command: object, status: int = 0) -> float:
    start = time.perf_counter()
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if result.returncode != status:
        raise SystemExit(f"{command} gave {result.returncode}: {result.stderr}")
    return time.perf_counter() - start


def show_time(label: str, *arguments: object, status: int = 0) -> None:
    best = min(seconds(QUELL, *arguments, status=status) for _ in range(RUNS))
    print(f"{label:<44}{1000 * best:6.0f} ms", flush=True)


def noise(*shape: int) -> np.ndarray:
    return np.random.default_rng(1).integers(0, 4096, shape, dtype=np.uint16)


def opening() -> None:
    show_time("start-up (--version)", "--version")
    for name in ("int16.tif", "several_datasets.h5", "rgba.png"):
        show_time(f"info on a tiny {Path(name).suffix}", "info", SAVED / name)
    Path("slices").mkdir()
    plane = noise(512, 512)
    for z in range(2000):
        tifffile.imwrite(f"slices/slice_{z}.tif", plane)
    show_time("info on 2,000 slices of 512 × 512", "info", "slices")
    shutil.rmtree("slices")

    shape = (6000, 2048, 2048)
    np.lib.format.open_memmap("sparse.npy", "w+", np.uint16, shape)
    tifffile.imwrite("sparse.tif", shape=shape, dtype=np.uint16, bigtiff=True)
    for name in ("sparse.npy", "sparse.tif"):
        show_time(f"info on a sparse 50 GB {Path(name).suffix}", "info", name)
        os.truncate(name, 25 * 10**9)
        show_time("  refusing its first half", "info", name, status=1)

    np.save("noise.npy", noise(128, 1024, 1024))
    subprocess.run([QUELL, "convert", "noise.npy", "noise.nii.gz"], check=True)
    os.truncate("noise.nii.gz", 200 * 10**6)
    show_time("refusing a .nii.gz cut off at 200 MB", "info", "noise.nii.gz", status=1)


def seconds_to_write(*command: object) -> float:
    Path("out").mkdir()
    taken = seconds(*command)
    shutil.rmtree("out")
    return taken


def converting() -> None:
    stack = noise(256, 1024, 1024)
    tifffile.imwrite("stack.tif", stack)
    print(f"\nA uint16 stack of {stack.nbytes / 1e6:.0f} MB")
    endings = (".npy", ".nii", ".h5", ".mrc", "/")
    pairs = [(".tif", ".tif"), *((".tif", to) for to in endings), *((to, ".tif") for to in endings)]
    for source, target in pairs:
        if source != ".tif":
            seconds(QUELL, "convert", "stack.tif", f"stack{source}")
        os.sync()
        # The two take turns, so that they meet the same load.
        copies, conversions = [], []
        for _ in range(RUNS):
            copies.append(seconds_to_write("cp", "--reflink=never", "stack.tif", "out/a"))
            conversions.append(
                seconds_to_write(QUELL, "convert", f"stack{source}", f"out/a{target}")
            )
        speed, share = stack.nbytes / min(conversions) / 1e9, min(copies) / min(conversions)
        print(f"{f'{source} to {target}':<44}{speed:6.2f} GB/s, {share:.2f} of cp", flush=True)
        if source != ".tif":
            seconds("rm", "-r", f"stack{source}")


def large() -> None:
    """A stack over 4 GB must become a BigTIFF that tifffile reads to its end."""
    stack = np.lib.format.open_memmap("large.npy", "w+", np.uint16, (560, 2048, 2048))
    stack[-1, -1, -1] = 12345
    stack.flush()
    subprocess.run([QUELL, "convert", "large.npy", "large.tif"], check=True)
    with tifffile.TiffFile("large.tif") as file:
        found = (file.is_bigtiff, file.series[0].shape, file.pages[-1].asarray()[-1, -1])
    if found != (True, stack.shape, 12345):
        raise SystemExit(f"The large TIFF reads as {found}.")
    print("\nA stack of 4.7 GB became a BigTIFF, and tifffile read its last sample.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", help="where to put the files; the default is the temporary one")
    parser.add_argument("--large", action="store_true", help="also write and check a BigTIFF")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
        os.chdir(folder)
        opening()
        converting()
        if arguments.large:
            large()


if __name__ == "__main__":
    main()
