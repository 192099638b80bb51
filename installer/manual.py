"""Writes a program's manual page and Bash completion from its --help.

Usage: manual.py PROGRAM VERSION FOLDER
"""

import gzip
import re
import subprocess
import sys
from dataclasses import dataclass
from datetime import date
from pathlib import Path

# CLI11 starts every description in this column, with as little as one space before it.
CLI11_COLUMN = 30
COMMANDS = "Subcommands"
PROGRAMS = ("quell", "quell-gui", "quell-mpi", "quell-bench")


@dataclass
class Entry:
    term: str
    text: str

    def flags(self) -> list[str]:
        return re.findall(r"(?:^|,| )(--[\w-]+)", self.term)

    def choices(self) -> list[str]:
        """The words that its value may be, as in `a|b`, `{a,b}` or `a, b; the default is a`."""
        listed = re.search(r"\S+\|\S+|(?<={).*(?=})", self.term) or re.match(
            r"[\w-]+(, [\w-]+)+(?=;)", self.text
        )
        words = re.split(r"[|,] ?", listed[0]) if listed else []
        return [word for word in words if re.fullmatch(r"[a-z0-9-]+", word)]


@dataclass
class Help:
    summary: str
    usage: str
    groups: dict[str, list[Entry]]

    def entries(self) -> list[Entry]:
        return [entry for group in self.groups.values() for entry in group]

    def flags(self) -> list[str]:
        return [flag for entry in self.entries() for flag in entry.flags()]


def split_entry(line: str) -> Entry:
    if gap := re.search(r"(?<=\S)  +", line[: CLI11_COLUMN + 1]):
        return Entry(line[: gap.start()].strip(), line[gap.end() :])
    if re.match(r" [A-Z(]", line[CLI11_COLUMN - 1 :]) and " " in line[CLI11_COLUMN:]:
        return Entry(line[:CLI11_COLUMN].strip(), line[CLI11_COLUMN:])
    return Entry(line.strip(), "")


def read_help(program: Path, *command: str) -> Help:
    printed = subprocess.check_output([program, *command, "--help"], encoding="utf-8")
    opening, _, rest = printed.replace(str(program), program.name).partition("\n\n")
    summary, usage = sorted(opening.splitlines(), key=lambda line: line.startswith("Usage: "))
    groups: dict[str, list[Entry]] = {}
    for line in filter(str.strip, rest.splitlines()):
        if not line.startswith(" "):
            group = groups.setdefault(line.removesuffix(":"), [])
        elif line.startswith("   "):
            group[-1].text = f"{group[-1].text} {line.strip()}".strip()
        else:
            group.append(split_entry(line))
    return Help(summary, usage.removeprefix("Usage: "), groups)


def roff(text: str) -> str:
    plain = text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")
    return r"\&" + re.sub(r"[^\x00-\x7f]", lambda sign: rf"\[u{ord(sign[0]):04X}]", plain)


def roff_groups(help_: Help) -> list[str]:
    lines = []
    for heading, entries in help_.groups.items():
        lines += [".SS", roff(heading)]
        for entry in entries:
            term = roff(entry.term.removesuffix(" REQUIRED"))
            lines += [".TP", rf"\fB{term}\fR", roff(entry.text)]
    return lines


def manual_page(name: str, version: str, top: Help, commands: dict[str, Help]) -> str:
    lines = [f'.TH {name.upper()} 1 {date.today()} "Quell {version}"', ".nh", ".ad l"]
    lines += [".SH NAME", rf"{name} \- {top.summary.removesuffix('.')}", ".SH SYNOPSIS"]
    for help_ in commands.values() or [top]:
        lines += [roff(help_.usage), ".br"]
    lines += [".SH DESCRIPTION", roff(top.summary), *roff_groups(top)]
    for command, help_ in commands.items():
        lines += [f".SH {command.upper()}", roff(help_.summary), *roff_groups(help_)]
    others = ", ".join(f"{other}(1)" for other in PROGRAMS if other != name)
    lines += [".SH SEE ALSO", roff(f"{others}, and the manual in share/doc/quell/docs.")]
    return "\n".join(lines) + "\n"


def completion(name: str, top: Help, commands: dict[str, Help]) -> str:
    """Each case is matched against `first argument,previous word,present word`."""
    cases = [(f"*,{name},*", [*commands, *top.flags()])] if commands else []
    for command, help_ in (commands or {"*": top}).items():
        for entry in help_.entries():
            if entry.choices():
                cases += [(f"{command},{flag},*", entry.choices()) for flag in entry.flags()]
        cases.append((f"{command},*,-*", help_.flags()))
    function = "_" + name.replace("-", "_")
    lines = [f"{function}() {{", "  local words=", "  case ${COMP_WORDS[1]},${3##*/},$2 in"]
    lines += [f"    {pattern}) words='{' '.join(words)}' ;;" for pattern, words in cases]
    lines += ["  esac", '  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")', "}"]
    return "\n".join([*lines, f"complete -o default -F {function} {name}", ""])


def main(program: Path, version: str, folder: Path) -> None:
    top = read_help(program)
    commands = {each.term: read_help(program, each.term) for each in top.groups.get(COMMANDS, [])}
    page = manual_page(program.name, version, top, commands)
    folder.mkdir(exist_ok=True)
    (folder / f"{program.name}.1.gz").write_bytes(gzip.compress(page.encode(), mtime=0))
    (folder / program.name).write_text(completion(program.name, top, commands))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]))
