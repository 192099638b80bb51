"""Every sample file reads as its expected.json states."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from files import REAL, SAVED, info, read


def entries(folder: Path) -> list[Any]:
    if not folder.exists():
        reason = pytest.mark.skip(reason="../shared/files/real is absent")
        return [pytest.param(folder, {}, marks=reason)]
    files = json.loads((folder / "expected.json").read_text())["files"]
    return [pytest.param(folder / name, entry, id=name) for name, entry in files.items()]


def check(path: Path, expected: dict[str, Any], *flags: str) -> None:
    found = info(path, *flags)
    for key in ("sizes", "dtype", "unit"):
        assert found[key] == expected[key]
    assert found["spacing"] == pytest.approx(expected["spacing"], rel=1e-6)
    assert found["scaling"] == pytest.approx(expected.get("scaling"), rel=1e-12)
    assert found["alpha"] == expected.get("alpha", False)
    if "dataset" in expected:
        assert found["dataset"] == expected["dataset"]

    values = read(path, "--dtype", "float64", *flags)
    values = values.reshape([expected["sizes"][axis] for axis in "tczyx"])
    finite = values[np.isfinite(values)]
    close = {"rel": 1e-12, "abs": expected.get("tolerance", 0)}
    assert values.size - finite.size == expected["non_finite"]
    for key, value in {"min": finite.min(), "max": finite.max(), "mean": finite.mean()}.items():
        assert value == pytest.approx(expected[key], **close)
    for probe in expected["probes"]:
        assert values[tuple(probe["at"])] == pytest.approx(probe["value"], **close)


@pytest.mark.parametrize(("path", "expected"), entries(SAVED) + entries(REAL))
def test_file_reads_as_stated(path: Path, expected: dict[str, Any]) -> None:
    check(path, expected)
    for name, other in expected.get("alternatives", {}).items():
        if "dataset" in other:
            check(path, other, "--dataset", name)
