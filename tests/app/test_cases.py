"""The reference cases of every method, through the command line."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from program import ROOT, quell, rms

CASES = [
    pytest.param(listing.parent, case, id=case["name"])
    for listing in sorted((ROOT / "tests/data/cases").glob("*/cases.json"))
    for case in json.loads(listing.read_text())
]


def test_no_case_is_missing() -> None:
    assert len(CASES) == 33


@pytest.mark.parametrize(("data", "case"), CASES)
def test_case(data: Path, case: dict[str, Any], device: str) -> None:
    flags = ["--method", case["method"], "--iterations", case["iterations"], "--device", device]
    for flag, value in case["args"].items():
        flags += [f"--{flag}"] if value is True else [f"--{flag}", value]
    if case.get("guide"):
        flags += ["--guide", data / case["guide"]]
    if case.get("channels"):
        flags += ["--axes", "CYX"]
    quell("denoise", data / case["input"], "out.npy", *flags)
    result, expected = np.load("out.npy"), np.load(data / case["expected"])
    assert result.shape == expected.shape
    assert rms(result - expected) <= case["rms_tolerance"]
