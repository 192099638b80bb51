"""Denoising of images and volumes, on the CPU or an NVIDIA GPU. See denoise()."""

import inspect
import json
import os
from collections.abc import Mapping
from typing import Any

from quell import _arguments, _call, _engine, _reference, ccpi
from quell._libraries import Array

__all__ = ["ccpi", "denoise"]
__version__ = _engine.version


def denoise(
    array: Array,
    method: str | None = None,
    *,
    guide: Array = None,
    axes: str | None = None,
    out: Array = None,
    dtype: object = None,
    device: str = "auto",
    threads: int | None = None,
    memory: int | str | None = None,
    recipe: Mapping[str, Any] | str | os.PathLike[str] | None = None,
    report: bool = False,
    **settings: object,
) -> Array:
    """Denoise a NumPy, CuPy or PyTorch array, and return one of the same kind and shape.

    Values keep their units. NaN and infinity take no part, and are put back in the
    result. A setting that is left out takes its default from the noise σ, which Quell
    estimates. A method's parameters take one value, or a list with one for each channel.

    Parameters
    ----------
    array
        Real numbers of any type, with any strides. An array on a GPU is solved there.
    method
        One of those below. The default is the recipe's, or else "fgp-tv".
    guide
        For a guided method: a cleaner image on the same grid. It may lack C and T.
    axes
        Names the array's axes from T, C, Z, Y and X, such as "YXC" for a photograph.
        The default is YX, ZYX or TZYX. Frames (T) and channels (C) are not mixed.
    out
        Receives the result, in its own type. It may be the array itself.
    dtype
        The result's type; the default is the array's. Integers are rounded and clipped.
    device
        "auto", "cpu", "gpu" or "gpu:N". "auto" takes a GPU if there is one.
    threads
        For the CPU; the default is one for each core.
    memory
        The most that the solver may take, in bytes or such as "512M".
    recipe
        A recipe or report to start from, as a dict or the path of a JSON file.
    report
        Return (result, report), where the report is a dict like the command line's.

    Raises
    ------
    TypeError, ValueError
        For a wrong argument.
    MemoryError, FloatingPointError, RuntimeError
        For want of memory, a run that diverges, and a GPU that is absent or fails.
    """
    outcome = _call.call(
        array,
        _arguments.text_of("method", method),
        settings,
        guide=guide,
        axes=_arguments.text_of("axes", axes),
        out=out,
        dtype=dtype,
        device=device,
        threads=_arguments.threads_of(threads),
        memory=_arguments.bytes_of(memory),
        recipe=_arguments.json_of(recipe),
        report=bool(report),
    )
    if outcome.report is None:
        return outcome.result
    return outcome.result, json.loads(outcome.report)


denoise.__doc__ = f"{inspect.getdoc(denoise)}\n\n{_reference.reference()}\n"
