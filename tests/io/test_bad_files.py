"""Bad input and output: one sentence that names the file, and nothing left behind."""

import os
import resource
import subprocess
from pathlib import Path

import numpy as np
import pytest
from dicom_files import slice_of
from files import QUELL, SAVED, convert, noise, read, refusal, same
from PIL import Image

WHOLE = ["big_endian.npy", "imagej_one_ifd.tif", "tiled.tif", "physical_sizes.ome.tif"]
WHOLE += ["scaled.nii", "anisotropic.nii.gz", "mode2.mrc", "nexus_default.nxs"]
WHOLE += ["rgb16.png", "exif_rotated.jpg", "a.bmp", "a.webp", "a.dcm", "a.tif"]


@pytest.mark.parametrize("name", WHOLE)
def test_truncated_anywhere(name: str) -> None:
    for picture in ("a.bmp", "a.webp"):
        Image.fromarray(noise((20, 30, 3), "uint8")).save(picture)
    slice_of(noise((20, 30))).save_as("a.dcm", write_like_original=False)
    convert(SAVED / "bigtiff.tif", "a.tif")
    content = (Path(name) if Path(name).exists() else SAVED / name).read_bytes()
    for length in [*range(0, len(content), len(content) // 12), len(content) - 1]:
        Path("cut").write_bytes(content[:length])
        message = refusal("cut")
        assert "'cut'" in message
        assert length < 400 or "truncated" in message, length


def test_missing_empty_unknown_and_no_file() -> None:
    assert "'gone.tif': no such file" in refusal("gone.tif")
    Path("empty.tif").touch()
    assert "'empty.tif': it is empty" in refusal("empty.tif")
    Path("page.tif").write_text("<html>Please sign in</html>")
    assert "'page.tif': it is in no format" in refusal("page.tif")
    os.mkfifo("pipe.tif")
    assert "'pipe.tif': it is not a plain file" in refusal("pipe.tif")


def test_sizes_past_the_limits() -> None:
    for shape, cause in {(99999, 99999, 999): "truncated", (2**40, 2**40): "limit"}.items():
        with open("a.npy", "wb") as file:
            header = {"descr": "<f4", "fortran_order": False, "shape": shape}
            np.lib.format.write_array_header_1_0(file, header)
        assert cause in refusal("a.npy")


def test_unwritable_outputs() -> None:
    source = SAVED / "int16.tif"
    assert "folder does not exist" in refusal(source, target="nowhere/a.tif")
    assert "must end in" in refusal(source, target="a.docx", status=2)
    Path("a.tif").mkdir()
    assert "not a plain file" in refusal(source, "--overwrite", target="a.tif")
    Path("b.tif").write_text("precious")
    assert "--overwrite" in refusal(source, target="b.tif")
    assert Path("b.tif").read_text() == "precious"


@pytest.mark.parametrize("target", ["b.tif", "b.h5", "b.nii.gz", "b.mrc", "b.png", "b.raw", "b/"])
def test_write_that_fails_midway_leaves_nothing(target: str) -> None:
    np.save("a.npy", noise((300, 300)))
    result = subprocess.run(
        [QUELL, "convert", "a.npy", target],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50000, 50000)),
    )
    assert result.returncode == 1
    assert result.stderr == f"quell: Cannot write '{target}': file too large.\n"
    assert os.listdir() == ["a.npy"]


@pytest.mark.parametrize("name", ["a.tif", "a.h5", "a.nii.gz"])
def test_file_can_replace_itself(name: str) -> None:
    convert(SAVED / "bigtiff.tif", name)
    convert(name, name, "--dtype", "int32", "--overwrite")
    same(read(name), read(SAVED / "bigtiff.tif").astype("int32"))
