"""Makes DICOM data sets with pydicom."""

from collections.abc import Sequence

import numpy as np
from pydicom.dataset import Dataset, FileMetaDataset
from pydicom.uid import CTImageStorage, ExplicitVRLittleEndian, generate_uid


def item(**elements: object) -> Dataset:
    result = Dataset()
    result.update(elements)
    return result


def slice_of(pixels: np.ndarray, **elements: object) -> Dataset:
    """An axial slice. The last two axes of `pixels` are rows and columns."""
    result = item(
        SOPClassUID=CTImageStorage,
        SOPInstanceUID=generate_uid(),
        Modality="CT",
        SeriesInstanceUID="1.2.3",
        SeriesNumber=1,
        InstanceNumber=1,
        ImagePositionPatient=[0, 0, 0],
        ImageOrientationPatient=[1, 0, 0, 0, 1, 0],
        PixelSpacing=[0.75, 0.5],
        SliceThickness=9,
        SamplesPerPixel=1,
        PhotometricInterpretation="MONOCHROME2",
        Rows=pixels.shape[-2],
        Columns=pixels.shape[-1],
        BitsAllocated=8 * pixels.itemsize,
        BitsStored=8 * pixels.itemsize,
        HighBit=8 * pixels.itemsize - 1,
        PixelRepresentation=int(pixels.dtype.kind == "i"),
        PixelData=pixels.tobytes(),
    )
    result.update(elements)
    result.file_meta = FileMetaDataset()
    result.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    result.is_little_endian = True
    result.is_implicit_VR = False
    return result


def enhanced(frames: np.ndarray, heights: Sequence[float]) -> Dataset:
    """A multi-frame image with its geometry in functional groups."""
    result = slice_of(frames, NumberOfFrames=len(frames))
    for keyword in ("ImagePositionPatient", "ImageOrientationPatient", "PixelSpacing"):
        delattr(result, keyword)
    result.SharedFunctionalGroupsSequence = [
        item(
            PixelMeasuresSequence=[item(PixelSpacing=[0.25, 0.125])],
            PlaneOrientationSequence=[item(ImageOrientationPatient=[1, 0, 0, 0, 1, 0])],
            PixelValueTransformationSequence=[item(RescaleSlope=2, RescaleIntercept=-5)],
        )
    ]
    result.PerFrameFunctionalGroupsSequence = [
        item(PlanePositionSequence=[item(ImagePositionPatient=[0, 0, height])])
        for height in heights
    ]
    return result
