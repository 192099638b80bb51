"""Measures Quell and its peers in one run, on the same data.

    python3 tests/bench/peers.py cpu|gpu OUT.json [--bench build/bin/quell-bench]

The CPU's peer is scikit-image. The GPU's are ToMoBAR (which needs CuPy) and the FGP-TV below under
torch.compile. A peer that is not installed is left out, with a message.
"""

import argparse
import functools
import json
import statistics
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

LAMBDA = 0.05
SHAPES = {"cpu": [(2048, 2048), (192, 192, 192)], "gpu": [(4096, 4096), (512, 512, 512)]}
MOST_ITERATIONS = 512

Array = Any
Row = dict[str, Any]


@dataclass
class Peer:
    name: str
    method: str
    to_device: Callable[[np.ndarray], Array]
    # Returns once the work is done.
    solve: Callable[[Array, int], Array]
    peak_bytes: Callable[[Callable[[], object]], int]
    timed_iterations: int


def scikit_image() -> Iterator[Peer]:
    from skimage.restoration import denoise_tv_chambolle

    def solve(image: Array, iterations: int) -> Array:
        return denoise_tv_chambolle(image, weight=LAMBDA, eps=0, max_num_iter=iterations)

    def peak_bytes(work: Callable[[], object]) -> int:
        tracemalloc.start()
        work()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    yield Peer("scikit-image", "fgp-tv", np.asarray, solve, peak_bytes, 8)


def tomobar() -> Iterator[Peer]:
    import cupy
    from tomobar.regularisersCuPy import PD_TV_cupy, ROF_TV_cupy

    def solve(function: Callable[..., Array], half: bool, image: Array, iterations: int) -> Array:
        result = function(image, LAMBDA, iterations, half_precision=half)
        cupy.cuda.Device().synchronize()
        return result.reshape(image.shape)

    def peak_bytes(work: Callable[[], object]) -> int:
        pool = cupy.get_default_memory_pool()
        pool.free_all_blocks()
        before = pool.total_bytes()
        work()
        return pool.total_bytes() - before

    for method, function in ("pd-tv", PD_TV_cupy), ("rof-tv", ROF_TV_cupy):
        for name, half in ("ToMoBAR", False), ("ToMoBAR, half precision", True):
            run = functools.partial(solve, function, half)
            yield Peer(name, method, cupy.asarray, run, peak_bytes, 100)


def compiled_torch() -> Iterator[Peer]:
    import torch
    from torch.nn.functional import pad

    def padded(part: Array, axis: int, before: int, after: int) -> Array:
        return pad(part, [0, 0] * (part.ndim - 1 - axis) + [before, after])

    def image_of(f: Array, dual: list[Array]) -> Array:
        for axis, p in enumerate(dual):
            f = f + p - padded(p.narrow(axis, 0, p.shape[axis] - 1), axis, 1, 0)
        return f

    @torch.compile(dynamic=False)
    def step(f: Array, p: list[Array], r: list[Array], momentum: Array) -> tuple[Array, Array]:
        u = image_of(f, r)
        q = [r[a] + padded(u.diff(dim=a), a, 0, 1) / (4 * f.ndim) for a in range(f.ndim)]
        shrink = (LAMBDA * torch.rsqrt(sum(each * each for each in q))).clamp(max=1)
        new = [each * shrink for each in q]
        return new, [a + momentum * (a - b) for a, b in zip(new, p, strict=True)]

    def solve(f: Array, iterations: int) -> Array:
        t = [1.0]
        for _ in range(iterations):
            t.append((1 + (1 + 4 * t[-1] ** 2) ** 0.5) / 2)
        momenta = torch.tensor([(t[k] - 1) / t[k + 1] for k in range(iterations)], device="cuda")
        p, r = ([torch.zeros_like(f) for _ in range(f.ndim)] for _ in range(2))
        for momentum in momenta:
            p, r = step(f, p, r, momentum.clone())
        result = image_of(f, p)
        torch.cuda.synchronize()
        return result

    def peak_bytes(work: Callable[[], object]) -> int:
        torch.cuda.reset_peak_memory_stats()
        before = torch.cuda.memory_allocated()
        work()
        return torch.cuda.max_memory_allocated() - before

    def to_device(values: np.ndarray) -> Array:
        return torch.from_numpy(values).cuda()

    yield Peer("torch.compile", "fgp-tv", to_device, solve, peak_bytes, 100)


def median_seconds(work: Callable[[], object]) -> float:
    def seconds() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return statistics.median(seconds() for _ in range(3))


def figures_of(peer: Peer, image: Array, minimiser: Array) -> Iterator[tuple[str, str, float, str]]:
    """Each is its suite, what it is, the figure and its unit, as in quell-bench."""
    voxels = int(np.prod(image.shape))
    # ToMoBAR before 2026.3 returns a 2D image almost untouched, which would pass for great speed.
    if float((peer.solve(image, 2) == image).sum()) > voxels / 2:
        print(f"{peer.name} is left out on {image.shape}: it changes nothing", file=sys.stderr)
        return
    seconds = median_seconds(lambda: peer.solve(image, peer.timed_iterations))
    rate = 1e-9 * voxels * peer.timed_iterations / seconds
    yield "rates", "iterating", rate, "G voxel-iterations/s"
    # Quell's figure holds the input too.
    taken = peer.peak_bytes(lambda: peer.solve(image, 3)) / voxels + 4
    yield "memory", "memory taken", taken, "bytes/voxel"

    iterations = 16
    while iterations <= MOST_ITERATIONS:
        start = time.perf_counter()
        result = peer.solve(image, iterations)
        seconds = time.perf_counter() - start
        distance = float(((result - minimiser) ** 2).mean()) ** 0.5
        if distance <= 1e-3:
            yield "convergence", f"to 1e-3, in {iterations} iterations", 1e3 * seconds, "ms"
            return
        iterations += max(4, iterations // 16 * 4)
    yield "convergence", f"distance left after {MOST_ITERATIONS} iterations or so", distance, "RMS"


def measure_peers(device: str, folder: Path) -> Iterator[Row]:
    for family in [scikit_image] if device == "cpu" else [tomobar, compiled_torch]:
        try:
            peers = list(family())
        except ImportError as error:
            print(f"{family.__name__} is left out: {error}", file=sys.stderr)
            continue
        for shape in SHAPES[device]:
            image, minimiser = (
                peers[0].to_device(np.fromfile(path, np.float32).reshape(shape))
                for path in (
                    folder / f"{name}-{len(shape)}d.f32" for name in ("input", "minimiser")
                )
            )
            sizes = dict(zip("xyz", (*shape[::-1], 1), strict=False))
            for peer in peers:
                for suite, what, figure, unit in figures_of(peer, image, minimiser):
                    print(f"{peer.name}, {peer.method}, {shape}, {what}: {figure:.4g} {unit}")
                    row = {"peer": peer.name, "method": peer.method, "sizes": sizes, "suite": suite}
                    yield row | {"what": what, "figure": figure, "unit": unit}


def measure_quell(options: argparse.Namespace, folder: Path) -> Iterator[Row]:
    results = folder / "quell.json"
    for flags in (
        ["--suite", "rates,memory"],
        ["--suite", "convergence", "--method", "fgp-tv,pd-tv", "--keep", folder],
    ):
        subprocess.run(
            [options.bench, "--device", options.device, "--json", results, *flags], check=True
        )
        yield from json.loads(results.read_text())["results"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", choices=SHAPES)
    parser.add_argument("output", type=Path)
    parser.add_argument("--bench", default="build/bin/quell-bench")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        rows = [*measure_quell(options, Path(folder)), *measure_peers(options.device, Path(folder))]
    options.output.write_text(json.dumps({"format": 1, "results": rows}, indent=1))


if __name__ == "__main__":
    main()
