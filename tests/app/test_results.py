"""What a result holds, who may read it, and how it reaches the disk."""

import json
import os
import shutil
import stat
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image
from program import QUELL, attempt, noisy_volume, quell, read_json, running, under_way

STREAMED = ["--iterations", 60, "--memory", "600K"]


@pytest.fixture(autouse=True)
def volume(folder: Path) -> Iterator[None]:
    mask = os.umask(0o022)
    np.save("in.npy", noisy_volume((70, 40, 48)))
    yield
    os.umask(mask)


@pytest.fixture
def counts() -> np.ndarray:
    rates = 0.1 + 0.2 * (sum(np.indices((12, 96, 96)) // 24) % 2)
    values = np.random.default_rng(1).poisson(rates).astype(np.uint16)
    np.save("counts.npy", values)
    return values


def mode_of(path: str | Path) -> int:
    return stat.S_IMODE(os.stat(path).st_mode)


def hidden_files() -> list[Path]:
    return sorted(Path().glob(".quell-*"))


@pytest.mark.parametrize(
    "flags", ["", "--noise poisson", "--method fgp-tv --memory 1M", "--lambda auto"]
)
def test_sparse_counts_become_floats(counts: np.ndarray, flags: str) -> None:
    said = quell("denoise", "counts.npy", "out.npy", "--report", "r.json", *flags.split()).stderr
    result = np.load("out.npy")
    assert result.dtype == np.float32 and result.mean() == pytest.approx(counts.mean(), rel=0.03)
    (why,) = [text for text in read_json("r.json")["messages"] if "float32" in text]
    assert said.count(why) == 1
    quell("denoise", "counts.npy", "again.npy", "--recipe", "r.json")
    assert Path("again.npy").read_bytes() == Path("out.npy").read_bytes()


@pytest.mark.parametrize("flags", ["--dtype uint16", "--dtype same", "--rescale 0,4"])
def test_a_type_that_is_asked_for_stands(counts: np.ndarray, flags: str) -> None:
    quell("denoise", "counts.npy", "out.npy", *flags.split())
    assert np.load("out.npy").dtype == counts.dtype


def test_a_format_without_floats_is_refused_for_them(counts: np.ndarray) -> None:
    np.save("plane.npy", counts[0])
    result = attempt("denoise", "plane.npy", "out.png")
    assert result.returncode == 1 and "--dtype uint16" in result.stderr
    assert not Path("out.png").exists()


def test_an_ordinary_picture_keeps_its_type() -> None:
    Image.fromarray(noisy_volume((90, 120)).astype(np.uint8)).save("in.png")
    quell("denoise", "in.png", "out.tif")
    assert tifffile.imread("out.tif").dtype == np.uint8


@pytest.mark.parametrize("memory", ["1G", "1M"])
@pytest.mark.parametrize("name", ["out.tif", "out.nii", "out.h5", "out.mrc"])
def test_a_result_does_not_name_its_guide(name: str, memory: str) -> None:
    os.mkdir("DOE")
    shutil.copy("in.npy", "DOE/Jane.npy")
    flags = ["--method", "fgp-dtv", "--guide", "DOE/Jane.npy", "--iterations", 3]
    quell("denoise", "in.npy", name, *flags, "--memory", memory, "--report", "r.json")
    stored = Path(name).read_bytes()
    assert b"fgp-dtv" in stored and b"DOE" not in stored and b"Jane" not in stored
    assert read_json("r.json")["parameters"]["guide"] == "DOE/Jane.npy"


def test_converting_an_old_result_drops_the_name_of_its_guide() -> None:
    recipe = json.dumps({"method": "fgp-dtv", "parameters": {"guide": "DOE/Jane.npy"}})
    tifffile.imwrite(
        "old.tif", noisy_volume((20, 30)), imagej=True, metadata={"quell_recipe": recipe}
    )
    quell("convert", "old.tif", "new.nii")
    assert b"fgp-dtv" in Path("new.nii").read_bytes() and b"DOE" not in Path("new.nii").read_bytes()


@pytest.mark.parametrize(
    ("given", "expected"), [(0o600, 0o600), (0o400, 0o600), (0o640, 0o640), (0o444, 0o644)]
)
def test_results_are_as_private_as_the_input(given: int, expected: int) -> None:
    os.chmod("in.npy", given)
    Path("old.tif").touch(0o644)
    quell("denoise", "in.npy", "old.tif", "--iterations", 2, "--report", "r.json", "--overwrite")
    quell("denoise", "in.npy", "streamed.nii.gz", "--iterations", 2, "--memory", "600K")
    quell("convert", "in.npy", "slices/")
    quell("batch", "in.npy", "--out-dir", "out", "--iterations", 2, "--report", "batch.json")
    names = ["old.tif", "r.json", "streamed.nii.gz", "slices/slice_0000.tif", "out/in.npy"]
    assert {mode_of(name) for name in [*names, "batch.json"]} == {expected}


def test_and_as_a_guide_or_a_folder() -> None:
    quell("convert", "in.npy", "guide/")
    os.chmod("guide", 0o700)
    flags = ["--method", "fgp-dtv", "--guide", "guide", "--iterations", 2]
    quell("denoise", "in.npy", "out.tif", *flags)
    assert mode_of("out.tif") == 0o600


def test_so_is_unfinished_work() -> None:
    os.chmod("in.npy", 0o600)
    with under_way("denoise", "in.npy", "out.tif", *STREAMED, "--report", "r.json"):
        assert mode_of("out.tif.partial") == 0o700
        assert [mode_of(file) for file in hidden_files()] == [0o600]


def test_a_report_holds_the_warnings_of_reading_and_writing() -> None:
    noisy_volume((6, 30, 40)).tofile("scan_40x30x6_float32.raw")
    words = ["scan_40x30x6_float32.raw", "out.npy", "--spacing", "1,1,2", "--report", "r.json"]
    said = quell("denoise", *words, "--quiet").stderr.splitlines()
    assert read_json("r.json")["messages"] == said
    assert "Going by its name" in said[0] and "the spacing" in said[1]


def test_only_what_a_killed_run_left_is_removed() -> None:
    with running(QUELL, "denoise", "in.npy", "slow.tif", "--iterations", 10**9) as process:
        while not any(file.exists() and file.stat().st_size for file in hidden_files()):
            assert process.poll() is None
            time.sleep(0.01)
        left = hidden_files()
        quell("convert", "in.npy", "a.tif")
        assert hidden_files() == left
        process.kill()
    Path(".quell-notes").touch()
    quell("convert", "in.npy", "b.tif")
    assert hidden_files() == [Path(".quell-notes")]


def test_another_machines_leftover_goes_when_it_is_old() -> None:
    recent, old = (Path(f".quell-00000000-00000000-{process}-00000000") for process in (1, 2))
    recent.touch()
    old.touch()
    os.utime(old, (0, 0))
    quell("convert", "in.npy", "out.tif")
    assert hidden_files() == [recent]


@pytest.mark.parametrize("flags", [[], ["--memory", "600K"]])
def test_a_result_is_flushed_before_it_gets_its_name(flags: list[str]) -> None:
    trace = ["strace", "-f", "-y", "-s0", "-o", "calls", "-e", "trace=pwrite64,fsync,%file"]
    if not shutil.which("strace") or subprocess.run([*trace, QUELL, "--version"]).returncode != 0:
        pytest.skip("strace does not work here")
    words = ["denoise", "in.npy", "out.tif", "--iterations", "2", "--device", "cpu", *flags]
    subprocess.run([*trace, QUELL, *words], check=True, capture_output=True)
    calls = Path("calls").read_text().splitlines()
    (renaming,) = [i for i, call in enumerate(calls) if "rename" in call and 'out.tif"' in call]
    source = calls[renaming].split('"')[1]
    assert "fsync" in [call for call in calls[:renaming] if f"<{source}>" in call][-1]
    then = next(call for call in calls[renaming:] if "fsync" in call or "unlink" in call)
    assert "fsync" in then and f"<{Path.cwd()}>" in then


@pytest.mark.parametrize("memory", ["1G", "600K"])
def test_a_film_that_is_smoothed_over_time_stays_a_film(memory: str) -> None:
    metadata = {"axes": "TYX", "finterval": 0.25}
    tifffile.imwrite("film.tif", np.load("in.npy"), imagej=True, metadata=metadata)
    quell("denoise", "film.tif", "out.tif", "--time", "--iterations", 20, "--memory", memory)
    quell("denoise", "in.npy", "volume.npy", "--no-slicewise", "--iterations", 20)
    with tifffile.TiffFile("out.tif") as file:
        assert file.series[0].axes == "TYX" and file.imagej_metadata["finterval"] == 0.25
        assert np.array_equal(file.asarray(), np.load("volume.npy"))


@pytest.mark.skipif(not os.access("/dev/shm", os.W_OK), reason="there is no file system in memory")
@pytest.mark.parametrize("budget", [[], ["--memory", "200M"]])
def test_a_large_result_in_memory_is_the_one_on_disk(budget: list[str]) -> None:
    np.save("in.npy", np.random.default_rng(1).normal(size=(21, 500, 501)).astype(np.float32))
    job = ["denoise", "in.npy", "--lambda", 1, "--iterations", 1, "--device", "cpu"]
    quell(*job, "disk.npy")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as place:
        result = attempt(
            *job, *budget, f"{place}/out.npy", env=os.environ | {"OMP_NUM_THREADS": "4"}
        )
        assert result.returncode == 0, result.stderr
        assert Path(place, "out.npy").read_bytes() == Path("disk.npy").read_bytes()
