"""Runs `quell info` and `quell convert` as a user would."""

import json
import os
import resource
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
SAVED = ROOT / "tests/data/saved"
REAL = ROOT.parent / "shared/files/real"
QUELL = os.environ.get("QUELL", str(ROOT / "build/bin/quell"))


def limit_memory() -> None:
    # A sanitizer reserves far more address space than it uses.
    if "ASAN_OPTIONS" not in os.environ:
        resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))


def run(*arguments: object, status: int = 0) -> subprocess.CompletedProcess[str]:
    result = subprocess.run(
        [QUELL, *map(str, arguments)],
        capture_output=True,
        text=True,
        timeout=300,
        preexec_fn=limit_memory,
    )
    assert result.returncode == status, result.stderr
    return result


def info(path: object, *flags: object) -> dict[str, Any]:
    return json.loads(run("info", path, "--json", *flags).stdout)


def convert(source: object, target: object, *flags: object) -> str:
    """Gives the messages."""
    return run("convert", source, target, *flags).stderr


def read(path: object, *flags: object) -> np.ndarray:
    """The values as Quell sees them, without absent axes."""
    with tempfile.TemporaryDirectory() as folder:
        convert(path, f"{folder}/values.npy", *flags)
        return np.load(f"{folder}/values.npy")


def sizes(path: object, *flags: object) -> tuple[int, ...]:
    """T, C, Z, Y, X."""
    return tuple(info(path, *flags)["sizes"][axis] for axis in "tczyx")


def refusal(source: object, *flags: object, target: str = "refused.npy", status: int = 1) -> str:
    """The one sentence that a failed conversion prints. It must leave nothing behind."""
    before = sorted(Path().rglob("*"))
    message = run("convert", source, target, *flags, status=status).stderr
    assert message.startswith("quell: ") and message.endswith(".\n"), message
    assert message.count("\n") == 1, message
    assert sorted(Path().rglob("*")) == before
    return message


def noise(shape: tuple[int, ...], dtype: str = "uint16") -> np.ndarray:
    """Seeded values that use the type's whole range."""
    random = np.random.default_rng(len(shape) + sum(shape))
    if np.dtype(dtype).kind == "f":
        return random.normal(0, 100, shape).astype(dtype)
    return random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def same(actual: np.ndarray, expected: np.ndarray) -> None:
    assert actual.dtype.name == expected.dtype.name
    assert actual.shape == expected.shape
    np.testing.assert_array_equal(actual, expected)
