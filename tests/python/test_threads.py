"""A call shares the process with other threads, signals and forks."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
import quell
from support import ENDLESS, assert_obeys_ctrl_c, assert_same, noisy


def test_ctrl_c_ends_a_call_and_leaves_the_device_usable(device: str) -> None:
    image = noisy(2, 40, 50)
    expected, out = quell.denoise(image, device=device), np.zeros_like(image)
    assert_obeys_ctrl_c(lambda: quell.denoise(image, out=out, device=device, **ENDLESS), out.any)
    assert_same(quell.denoise(image, device=device), expected)


def test_threads_solve_side_by_side(device: str) -> None:
    images = [noisy(40 + seed, 50, seed=seed) for seed in range(8)]
    solve = partial(quell.denoise, device=device, threads=2)
    with ThreadPoolExecutor(4) as pool:
        for result, image in zip(pool.map(solve, images), images, strict=True):
            assert_same(result, solve(image))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_process_may_fork_after_a_call() -> None:
    image = noisy(20, 100, 100)
    solve = partial(quell.denoise, iterations=10, device="cpu", threads=2)
    expected = solve(image)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_same(pool.apply_async(solve, [image]).get(timeout=300), expected)
