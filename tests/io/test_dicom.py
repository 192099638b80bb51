"""DICOM, against pydicom and nibabel."""

import io
import zlib
from pathlib import Path

import nibabel
import numpy as np
import pytest
from dicom_files import enhanced, item, slice_of
from files import convert, info, noise, read, refusal, same, sizes
from nibabel.eulerangles import euler2mat
from PIL import Image
from pydicom import encaps, uid
from pydicom.dataset import Dataset

VALUES = noise((4, 5, 6), "int16")


def save(dataset: Dataset, name: str) -> None:
    Path(name).parent.mkdir(exist_ok=True)
    dataset.save_as(name, write_like_original=False)


def save_series(heights: list[float], stem: str = "scan/s", **elements: object) -> None:
    for z, height in enumerate(heights):
        dataset = slice_of(VALUES[z], ImagePositionPatient=[0, 0, height], **elements)
        save(dataset, f"{stem}{zlib.crc32(bytes([z]))}")


def test_slices_are_sorted_by_position_and_series_kept_apart() -> None:
    """Pitfall 30."""
    save_series([-3, -1, 1, 3])
    Path("scan/README").write_text("notes")
    same(read("scan"), VALUES)
    assert info("scan")["spacing"] == [0.5, 0.75, 2]

    other = {"SeriesInstanceUID": "1.2.4", "SeriesNumber": 7, "SeriesDescription": "lung"}
    save_series([2, 0], "scan/t", **other)
    message = refusal("scan")
    assert "1 (6 × 5 × 4, int16, CT)" in message and "7 (6 × 5 × 2, int16, CT, lung)" in message
    same(read("scan", "--dataset", 1), VALUES)
    same(read("scan", "--dataset", "1.2.4"), VALUES[1::-1])


@pytest.mark.parametrize("tilt", [0, 0.5])
def test_nifti_gets_the_patient_geometry(tilt: float) -> None:
    row, column, normal = euler2mat(0.3, 0.2, 0.1).T.round(8)
    first, step = np.array([10, -20, 30]), 2 * normal + tilt * column
    for z in range(4):
        place = {
            "ImagePositionPatient": list((first + z * step).round(6)),
            "ImageOrientationPatient": [*row, *column],
        }
        save(slice_of(VALUES[z], RescaleSlope=1, RescaleIntercept=-1024, **place), f"scan/{9 - z}")
    assert ("sheared" in convert("scan", "a.nii.gz")) == (tilt != 0)
    image = nibabel.load("a.nii.gz")
    same(image.get_fdata(), VALUES.T - 1024.0)
    patient = nibabel.affines.from_matvec(np.array([0.5 * row, 0.75 * column, step]).T, first)
    np.testing.assert_allclose(image.get_sform(), np.diag([-1, -1, 1, 1]) @ patient, atol=1e-5)
    assert image.header["qform_code"] == (tilt == 0)
    if tilt == 0:
        np.testing.assert_allclose(image.get_qform(), image.get_sform(), atol=1e-5)


def test_missing_slice_is_told() -> None:
    save_series([0, 2, 6, 8])
    assert "missing after the one at 2 mm" in convert("scan", "a.npy")


def test_repeated_positions_are_frames() -> None:
    save_series([0, 2], "scan/b", TemporalPositionIdentifier=1)
    save_series([2, 0], "scan/a", TemporalPositionIdentifier=2)
    same(read("scan"), np.array([VALUES[:2], VALUES[1::-1]]))
    save_series([0], "scan/c", TemporalPositionIdentifier=3)
    assert "missing or doubled" in refusal("scan")


def test_each_slice_with_its_own_scale() -> None:
    for z in range(4):
        save(slice_of(VALUES[z], ImagePositionPatient=[0, 0, z], RescaleSlope=z + 1), f"scan/{z}")
    same(read("scan"), VALUES * np.arange(1, 5, dtype="float32")[:, None, None])


@pytest.mark.parametrize("implicit", [False, True])
def test_enhanced_frames(implicit: bool) -> None:
    dataset = enhanced(VALUES, [6, 0, 3, 9])
    if implicit:
        dataset.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian
        dataset.is_implicit_VR = True
    save(dataset, "a.dcm")
    same(read("a.dcm"), VALUES[[1, 2, 0, 3]].astype("float32") * 2 - 5)
    assert info("a.dcm")["spacing"] == [0.125, 0.25, 3]


def test_film_runs_in_time() -> None:
    save(slice_of(VALUES, NumberOfFrames=4, FrameTime=40), "a.dcm")
    assert (sizes("a.dcm"), info("a.dcm")["frame_interval"]) == ((4, 1, 1, 5, 6), 0.04)


@pytest.mark.parametrize(
    "syntax", [uid.RLELossless, uid.DeflatedExplicitVRLittleEndian, uid.ExplicitVRBigEndian]
)
def test_transfer_syntaxes(syntax: uid.UID) -> None:
    dataset = slice_of(VALUES[0].astype("<i2" if syntax.is_little_endian else ">i2"))
    if syntax.is_compressed:
        dataset.compress(syntax, encoding_plugin="pydicom")
    dataset.file_meta.TransferSyntaxUID = syntax
    dataset.is_little_endian = syntax.is_little_endian
    save(dataset, "a.dcm")
    same(read("a.dcm"), VALUES[0])


def save_compressed(streams: list[bytes], like: np.ndarray, syntax: uid.UID) -> None:
    pixels = encaps.encapsulate(streams, fragments_per_frame=2, has_bot=False)
    dataset = slice_of(like, NumberOfFrames=len(streams), PixelData=pixels)
    dataset["PixelData"].is_undefined_length = True
    dataset.file_meta.TransferSyntaxUID = syntax
    save(dataset, "a.dcm")


@pytest.mark.parametrize(
    ("kind", "syntax"), [("JPEG", uid.JPEGBaseline8Bit), ("JPEG2000", uid.JPEG2000Lossless)]
)
def test_frames_that_gdcm_decodes_and_damaged_ones(kind: str, syntax: uid.UID) -> None:
    frames = noise((3, 32, 40), "uint8")
    streams = [io.BytesIO() for _ in frames]
    for frame, stream in zip(frames, streams, strict=True):
        Image.fromarray(frame).save(stream, kind, no_jp2=True)
    save_compressed([stream.getvalue() for stream in streams], frames, syntax)
    expected = [np.array(Image.open(stream), int) for stream in streams]
    np.testing.assert_allclose(read("a.dcm"), expected, atol=2 if kind == "JPEG" else 0)

    whole = streams[0].getvalue()
    for damaged in (whole[:40], whole[:-400] + whole[-2:], bytes(100)):
        save_compressed([damaged], frames, syntax)
        assert "damaged" in refusal("a.dcm")


@pytest.mark.parametrize(
    ("kind", "syntax"), [("JPEG", uid.JPEGBaseline8Bit), ("JPEG2000", uid.JPEG2000Lossless)]
)
@pytest.mark.parametrize("shape", [(31, 40), (33, 40), (32, 39), (32, 41), (40, 32), (32, 40, 3)])
def test_a_frame_that_contradicts_its_header(
    kind: str, syntax: uid.UID, shape: tuple[int, ...]
) -> None:
    stream = io.BytesIO()
    Image.fromarray(noise(shape, "uint8")).save(stream, kind, no_jp2=True)
    save_compressed([stream.getvalue()], noise((32, 40), "uint8"), syntax)
    assert "damaged" in refusal("a.dcm")


@pytest.mark.parametrize(("coded", "stated"), [("uint8", "uint16"), ("uint16", "uint8")])
def test_a_frame_of_another_depth_than_its_header(coded: str, stated: str) -> None:
    stream = io.BytesIO()
    Image.fromarray(noise((32, 40), coded)).save(stream, "JPEG2000", no_jp2=True)
    save_compressed([stream.getvalue()], noise((32, 40), stated), uid.JPEG2000Lossless)
    assert "damaged" in refusal("a.dcm")


def test_run_length_colour_of_sixteen_bits() -> None:
    colours = noise((3, 5, 6)) & 0xF0C3
    elements = {"SamplesPerPixel": 3, "PlanarConfiguration": 0, "PhotometricInterpretation": "RGB"}
    dataset = slice_of(colours, PixelData=colours.transpose(1, 2, 0).tobytes(), **elements)
    dataset.compress(uid.RLELossless, encoding_plugin="pydicom")
    save(dataset, "a.dcm")
    same(read("a.dcm"), colours)


def test_one_bit_frames_and_palettes() -> None:
    bits = noise((3, 5, 7), "uint8") & 1
    packed = np.packbits(bits, bitorder="little").tobytes()
    elements = {"BitsAllocated": 1, "BitsStored": 1, "NumberOfFrames": 3, "PixelData": packed}
    save(slice_of(bits, **elements), "a.dcm")
    same(read("a.dcm"), bits)

    indices, palette = noise((5, 6), "uint8"), noise((3, 256))
    dataset = slice_of(indices, PhotometricInterpretation="PALETTE COLOR")
    for c in range(3):
        dataset.add_new(0x00281101 + c, "US", [256, 0, 16])
        dataset.add_new(0x00281201 + c, "OW", palette[c].tobytes())
    save(dataset, "b.dcm")
    same(read("b.dcm"), (palette[:, indices] >> 8).astype("uint8"))


def test_no_preamble_an_icon_and_unused_bits() -> None:
    icon = item(Rows=1, Columns=1, BitsAllocated=8)
    dataset = slice_of(VALUES[0], BitsStored=12, HighBit=11, IconImageSequence=[icon])
    dataset["IconImageSequence"].is_undefined_length = True
    del dataset.file_meta
    dataset.save_as("old")
    same(read("old"), VALUES[0] << 4 >> 4)


@pytest.mark.parametrize("planar", [0, 1])
def test_colour(planar: int) -> None:
    colours = noise((3, 5, 6), "uint8")
    stored = colours if planar else colours.transpose(1, 2, 0)
    elements = {"SamplesPerPixel": 3, "PlanarConfiguration": planar, "PixelData": stored.tobytes()}
    save(slice_of(colours, PhotometricInterpretation="RGB", **elements), "a.dcm")
    same(read("a.dcm"), colours)


def test_truncated_slice_and_too_few_samples() -> None:
    save_series([0, 2])
    save(slice_of(VALUES[0]), "scan/cut")
    Path("scan/cut").write_bytes(Path("scan/cut").read_bytes()[:-9])
    assert "'scan/cut': it is truncated" in refusal("scan")
    save(slice_of(VALUES[0], Rows=60000, Columns=60000), "a.dcm")
    assert "promises 7200000000 bytes" in refusal("a.dcm")
