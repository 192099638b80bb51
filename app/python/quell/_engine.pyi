from typing import Any

version: str

def method_table() -> list[dict[str, Any]]: ...
def run(
    input: object,
    output: object,
    axes: str,
    guide: object,
    guide_axes: str,
    method: str | None,
    recipe: str | None,
    settings: dict[str, Any],
    device: str,
    threads: int,
    memory: int,
    stream: int | None,
    report: bool,
) -> tuple[int, float, list[str], str | None]: ...
