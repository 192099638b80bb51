"""PyTorch and CuPy, through DLPack."""

import contextlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pytest
import quell
from quell import ccpi
from support import (
    ENDLESS,
    METHODS,
    assert_obeys_ctrl_c,
    assert_same,
    assert_same_but_for_rounding,
    axes_for,
    faint_counts,
    guide_for,
    noisy,
    unrelated_pictures,
)

Array: TypeAlias = Any

GIVEN = {"lambda_": 3, "iterations": 20}
BUSY_CYCLES = 200_000_000
SPIN = """extern "C" __global__ void spin(long long cycles) {
    for (const long long start = clock64(); clock64() - start < cycles;) {}
}"""


@dataclass
class Library:
    device: str
    send: Callable[[np.ndarray], Array]
    fetch: Callable[[Array], np.ndarray]
    # Makes a new stream the current one, and gives a function that keeps the current one busy.
    new_stream: Callable[[], contextlib.AbstractContextManager[object]] | None = None
    delay: Callable[[], object] | None = None

    def by_numpy(self, image: np.ndarray, **settings: object) -> np.ndarray:
        return quell.denoise(image, device=self.device, **settings)


def library_named(name: str, request: pytest.FixtureRequest) -> Library:
    if name != "torch-cpu":
        request.getfixturevalue("gpu")
    if name == "cupy":
        cupy = pytest.importorskip("cupy")
        spin = cupy.RawKernel(SPIN, "spin")
        return Library(
            "gpu:0",
            cupy.array,
            cupy.asnumpy,
            lambda: cupy.cuda.Stream(non_blocking=True),
            lambda: spin((1,), (1,), (np.int64(BUSY_CYCLES),)),
        )
    torch = pytest.importorskip("torch")
    if name == "torch-cpu":
        return Library("auto", lambda image: torch.from_numpy(image.copy()), torch.Tensor.numpy)
    if not torch.cuda.is_available():
        pytest.skip("This PyTorch has no CUDA.")
    return Library(
        "gpu:0",
        lambda image: torch.from_numpy(image).to("cuda:0"),
        lambda tensor: tensor.cpu().numpy(),
        lambda: torch.cuda.stream(torch.cuda.Stream()),
        lambda: torch.cuda._sleep(BUSY_CYCLES),
    )


@pytest.fixture(params=["torch-cpu", "torch-gpu", "cupy"])
def library(request: pytest.FixtureRequest) -> Library:
    return library_named(request.param, request)


@pytest.fixture(params=["torch-gpu", "cupy"])
def on_gpu(request: pytest.FixtureRequest) -> Library:
    return library_named(request.param, request)


@pytest.fixture(params=["torch-cpu", "torch-gpu"])
def pytorch(request: pytest.FixtureRequest) -> Library:
    return library_named(request.param, request)


@pytest.fixture(params=["default stream", "own stream"])
def stream(request: pytest.FixtureRequest, on_gpu: Library) -> Iterator[None]:
    with on_gpu.new_stream() if request.param == "own stream" else contextlib.nullcontext():
        yield


@pytest.mark.parametrize("method", METHODS)
def test_defaults_give_the_bits_of_numpy(library: Library, method: str) -> None:
    image, guide = noisy(5, 21, 37), guide_for(method, 5, 21, 37)
    array = library.send(image)
    axes = axes_for(method)
    result = quell.denoise(
        array, method, axes=axes, guide=None if guide is None else library.send(guide)
    )
    assert type(result) is type(array) and result.device == array.device
    assert_same(
        library.fetch(result), library.by_numpy(image, method=method, axes=axes, guide=guide)
    )
    assert_same(library.fetch(array), image)


@pytest.mark.parametrize("method", ["fgp-tv", "bm3d"])
def test_photons_are_followed_where_a_large_array_lies(on_gpu: Library, method: str) -> None:
    light = np.repeat([2.0, 30.0, 9.0], 100)
    image = np.random.default_rng(1).poisson(light, (20, 200, 300)).astype(np.float32)
    result = on_gpu.fetch(quell.denoise(on_gpu.send(image), method))
    assert_same(result, on_gpu.by_numpy(image, method=method))
    assert np.std(result - light) < np.std(image - light) / 3


@pytest.mark.parametrize(
    "settings",
    [
        {"lambda_": "auto"},
        {"noise": "poisson", "gain": 1},
        {"despeckle": True},
        {"noise_region": (2, 20, 3, 30)},
        {"slicewise": True, "epsilon": 1e-3},
        {"axes": "XCY"},
        {"axes": "TYX", "time": True},
        {"dtype": "uint8"},
    ],
    ids=str,
)
def test_settings(library: Library, settings: dict[str, Any]) -> None:
    image = noisy(40, 5, 48) if settings.get("axes") == "XCY" else noisy(5, 40, 48)
    result = quell.denoise(library.send(image), **settings)
    assert_same(library.fetch(result), library.by_numpy(image, **settings))


@pytest.mark.parametrize("shape", [(1000,), (257, 300), (300, 90, 4), (200, 1, 20, 30)], ids=str)
def test_given_parameters(library: Library, shape: tuple[int, ...]) -> None:
    image = noisy(*shape)
    array = library.send(image)
    expected, expected_report = library.by_numpy(image, report=True, **GIVEN)
    assert_same_but_for_rounding(library.fetch(quell.denoise(array, **GIVEN)), expected)
    result, report = quell.denoise(array, report=True, **GIVEN)
    assert_same(library.fetch(result), expected)
    for key in ("device", "noise_sigma", "tolerance", "parameters"):
        assert report[key] == expected_report[key]


def test_more_than_one_slab(on_gpu: Library) -> None:
    image = np.tile(noisy(5, 512, 512), (14, 1, 1))
    result = quell.denoise(on_gpu.send(image), iterations=4)
    assert np.array_equal(on_gpu.fetch(result), on_gpu.by_numpy(image, iterations=4))


def test_a_memory_limit_changes_no_bit(on_gpu: Library) -> None:
    image = noisy(400, 64, 64)
    result = quell.denoise(on_gpu.send(image), iterations=4, memory="24M")
    assert_same(on_gpu.fetch(result), on_gpu.by_numpy(image, iterations=4))


@pytest.mark.parametrize("dtype", ["u1", "i2", "u2", "i4", "i8", "f2", "f8"])
def test_types(library: Library, dtype: str) -> None:
    image = noisy(20, 30).astype(dtype)
    assert_same(library.fetch(quell.denoise(library.send(image))), library.by_numpy(image))
    result = quell.denoise(library.send(image), dtype="f4", **GIVEN)
    assert_same_but_for_rounding(
        library.fetch(result), library.by_numpy(image, dtype="f4", **GIVEN)
    )


def test_faint_counts_are_not_rounded_away(library: Library) -> None:
    counts = faint_counts("i2")
    with pytest.warns(RuntimeWarning, match="float32"):
        result = library.fetch(quell.denoise(library.send(counts)))
    assert_same(result, library.by_numpy(counts, dtype="f4"))


@pytest.mark.parametrize("side", [96, 400])
def test_unrelated_planes_are_not_mixed(library: Library, side: int) -> None:
    stack = unrelated_pictures(8, side)
    with pytest.warns(RuntimeWarning, match="smoothed alone"):
        result = library.fetch(quell.denoise(library.send(stack), **GIVEN))
    assert_same_but_for_rounding(result, library.by_numpy(stack, slicewise=True, **GIVEN))


def test_strides_of_the_input_and_of_out(library: Library) -> None:
    image = noisy(42, 60)
    frame = library.send(np.zeros((30, 80), np.float32))
    out = frame[:, ::2]
    assert quell.denoise(library.send(image)[2:, 1::2].T, out=out) is out
    assert_same(library.fetch(frame)[:, ::2], library.by_numpy(image[2:, 1::2].T))
    assert not library.fetch(frame)[:, 1::2].any()


@pytest.mark.parametrize("shift", [0, 1])
def test_out_may_overlap_the_input(library: Library, shift: int) -> None:
    image = noisy(4, 21, 31)
    array = library.send(image)
    result = quell.denoise(array[1:3], axes="CYX", out=array[1 + shift : 3 + shift])
    assert_same(library.fetch(result), library.by_numpy(image[1:3], axes="CYX"))


@pytest.mark.parametrize("where", [np.s_[1, 50, 50], np.s_[:, :70]], ids=["one", "most"])
def test_nan(library: Library, where: object) -> None:
    image = noisy(3, 100, 100)
    image[where] = np.nan
    with pytest.warns(RuntimeWarning, match="NaN"):
        expected = library.by_numpy(image, **GIVEN)
    with pytest.warns(RuntimeWarning, match=f"^{np.isnan(image).sum()} value"):
        result = library.fetch(quell.denoise(library.send(image), **GIVEN))
    assert_same(result, expected)
    assert np.array_equal(np.isnan(result), np.isnan(image))


def test_nothing_to_do(library: Library) -> None:
    image = noisy(20, 30)
    with pytest.warns(RuntimeWarning, match="nothing was smoothed"):
        assert_same(library.fetch(quell.denoise(library.send(image), lambda_=0)), image)
    assert quell.denoise(library.send(image)[:0]).shape == (0, 30)


def test_faults(library: Library) -> None:
    image = noisy(20, 30)
    with pytest.raises(TypeError, match="same library"):
        quell.denoise(library.send(image), out=image)
    with pytest.raises(TypeError, match="same library"):
        quell.denoise(library.send(image), "fgp-dtv", guide=image)
    with pytest.raises(TypeError, match="real numbers"):
        quell.denoise(library.send(image.astype(np.complex64)))


def test_an_array_on_a_gpu_is_not_moved(on_gpu: Library) -> None:
    with pytest.raises(ValueError, match="is on gpu:0"):
        quell.denoise(on_gpu.send(noisy(20, 30)), device="cpu")


def test_ccpi(library: Library) -> None:
    image, info = noisy(20, 30), np.zeros(2)
    result = ccpi.FGP_TV(library.send(image), 3, 20, 0, 0, 0, infovector=info)
    assert_same_but_for_rounding(library.fetch(result), library.by_numpy(image, **GIVEN))
    assert info[0] == 20


@pytest.mark.parametrize("settings", [GIVEN, {}], ids=["given", "defaults"])
def test_pending_work_is_waited_for(
    on_gpu: Library, stream: None, settings: dict[str, Any]
) -> None:
    image = noisy(100, 120)
    ready, late = on_gpu.send(image), on_gpu.send(np.zeros_like(image))
    expected = on_gpu.fetch(quell.denoise(ready, **settings))
    # Loading a kernel for its first use would itself wait for the GPU.
    late[...] = ready * 0
    on_gpu.delay()
    late[...] = ready
    assert_same(on_gpu.fetch(quell.denoise(late, **settings) * 2), expected * 2)


def test_pending_readers_of_out_are_waited_for(on_gpu: Library, stream: None) -> None:
    image = noisy(100, 120)
    array, out = on_gpu.send(image), on_gpu.send(image)
    quell.denoise(array * 2, **GIVEN)
    on_gpu.delay()
    doubled = out * 2
    quell.denoise(array, out=out, **GIVEN)
    assert_same(on_gpu.fetch(doubled), image * 2)


def test_threads_solve_side_by_side(library: Library) -> None:
    def solve(seed: int) -> np.ndarray:
        return library.fetch(quell.denoise(library.send(noisy(40 + seed, 50, seed=seed)), **GIVEN))

    with ThreadPoolExecutor(4) as pool:
        for seed, result in enumerate(pool.map(solve, range(16))):
            assert_same(result, solve(seed))


def test_ctrl_c(library: Library) -> None:
    image = noisy(2, 40, 50)
    array, out = library.send(image), library.send(np.zeros_like(image))
    assert_obeys_ctrl_c(
        lambda: quell.denoise(array, out=out, **ENDLESS), lambda: library.fetch(out).any()
    )
    assert_same(library.fetch(quell.denoise(array)), library.by_numpy(image))


def test_bfloat16(pytorch: Library) -> None:
    tensor = pytorch.send(noisy(20, 30)).bfloat16()
    result = quell.denoise(tensor)
    assert result.dtype == tensor.dtype
    assert result.equal(quell.denoise(tensor.float()).bfloat16())


def test_a_gradient_is_never_dropped_in_silence(pytorch: Library) -> None:
    torch = pytest.importorskip("torch")
    tensor = pytorch.send(noisy(20, 30)).requires_grad_()
    with pytest.raises(ValueError, match="detach"):
        quell.denoise(tensor)
    with torch.no_grad():
        assert quell.denoise(tensor).equal(quell.denoise(tensor.detach()))
