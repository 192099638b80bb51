"""The settings that denoise() takes, for its docstring and its type stub."""

import textwrap
from typing import Any, NamedTuple

from quell import _engine


class Setting(NamedTuple):
    keyword: str
    type: str
    help: str


def _by_channel(kind: str) -> str:
    return f"{kind} | Sequence[{kind}]"


COMMON_SETTINGS = [
    Setting("strength", "float", "Multiplies the default or automatic lambda_."),
    Setting("epsilon", "float", "Stop when the relative change is below this; 1e-4 is good."),
    Setting(
        "max_error", "float", "Stop when the RMS distance to the minimiser is certainly this small."
    ),
    Setting("check_every", "int", "The iterations between measurements of the convergence."),
    Setting("slicewise", "bool", "Smooth each slice alone, and not along Z."),
    Setting("spacing", "Sequence[float]", "The voxel's size as (x, y) or (x, y, z): X first."),
    Setting("noise", "str", '"gaussian", "poisson" for photon counts, or "rician" for MRI.'),
    Setting("noise_sigma", _by_channel("float"), "The noise's level, in place of the estimate."),
    Setting("gain", _by_channel("float"), "For poisson: the value of one photon."),
    Setting("offset", _by_channel("float"), "For poisson: the value of no light."),
    Setting("read_noise", _by_channel("float"), "For poisson: the standard deviation in the dark."),
    Setting(
        "noise_region",
        "Sequence[int]",
        "A part that holds only noise, as (x0, x1, y0, y1) or (x0, x1, y0, y1, z0, z1).",
    ),
    Setting("despeckle", "bool", "First replace hot pixels, dead pixels and zingers."),
]


def parameters_of(method: dict[str, Any]) -> list[Setting]:
    settings = []
    for entry in method["parameters"]:
        kind = _by_channel(entry["type"])
        takes = "True or False" if entry["type"] == "bool" else entry["range"]
        takes += f" (unit: {entry['unit']})" if entry["unit"] else ""
        if entry["keyword"] == "lambda_":
            kind += ' | Literal["auto"]'
            takes += ', or "auto" to search for the best'
        text = f"{entry['help']} Takes {takes}. Default: {entry['default']}."
        settings.append(Setting(entry["keyword"], kind, text))
    return settings


def _wrapped(text: str, indent: int = 0) -> str:
    return textwrap.indent(textwrap.fill(text, 88 - indent), " " * indent)


def _section(title: str, settings: list[Setting], introduction: str = "") -> str:
    lines = [title, "-" * len(title), *filter(None, [_wrapped(introduction)])]
    for setting in settings:
        lines += [f"{setting.keyword} : {setting.type}", _wrapped(setting.help, 4)]
    return "\n".join(lines)


def reference() -> str:
    sections = [_section("Settings of every method", COMMON_SETTINGS)]
    for method in _engine.method_table():
        about = f"{method['name']}. {method['summary']} See {method['citation']}."
        sections.append(_section(f'method="{method["id"]}"', parameters_of(method), about))
    return "\n\n".join(sections)
