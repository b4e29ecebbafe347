"""Rewrites the programs of a unit at once, and holds each to what it printed before."""

import json
import os
import re
import shutil
import subprocess
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from program import Program
from unit import Unit

WRONG = "wrong result"
BROKEN = "does not build"
STOPPED = "memshift failed"
INVALID = "invalid original"
GUARDED = "guarded"
IN_OTHER = " in the other configuration"

PROGRAM = re.compile(r"(?s)namespace p(\d+) \{\n.*?\} // namespace p\1\n")
ERROR = re.compile(r"(?m)^(?:\./)?([\w.]+):(\d+):\d+: (?:fatal )?error: .*")
PLACE = re.compile(r"(\w+\.(?:cu|h)):(\d+):")
GUARD = re.compile(r"#\s*error|static_assert")
TOOL_SECONDS = 600
RUN_SECONDS = 20
# A program that stops its whole unit costs another round, so a unit is given up.
MOST_SPOILERS = 4


@dataclass(frozen=True)
class Fault:
    kind: str
    detail: str


@dataclass
class Tally:
    """What became of the buffers, and where the processor's time went."""

    outcomes: Counter[tuple[str, str]] = field(default_factory=Counter)
    seconds: dict[str, float] = field(default_factory=dict)
    unchecked: int = 0

    @contextmanager
    def timing(self, job: str) -> Iterator[None]:
        before = sum(os.times()[:4])
        yield
        self.seconds[job] = self.seconds.get(job, 0) + sum(os.times()[:4]) - before


@dataclass(frozen=True)
class Tools:
    memshift: Path
    sim: Path
    include: str
    """The flag that finds that memshift's runtime."""
    settings: dict[str, str]
    """Its environment."""


class UnitFailure(Exception):
    """A step failed, and nothing says for which program."""

    def __init__(self, kind: str, detail: str) -> None:
        self.fault = Fault(kind, detail)


def execute(
    command: list[str], folder: Path, seconds: int, settings: dict[str, str]
) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command,
            cwd=folder,
            env=os.environ | settings,
            capture_output=True,
            encoding="latin-1",
            timeout=seconds,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(command, -1, "", f"no end in {seconds} s")


def program_at(path: Path, line: int) -> int | None:
    text = path.read_text() if path.exists() else ""
    offset = sum(map(len, text.splitlines(True)[: line - 1]))
    spans = (found for found in PROGRAM.finditer(text) if found.end() > offset)
    found = next(spans, None)
    return int(found[1]) if found and found.start() <= offset else None


def remove_programs(folder: Path, numbers: set[int]) -> None:
    for path in folder.glob("*.[ch]*"):
        text = PROGRAM.sub(
            lambda x: "" if int(x[1]) in numbers else x[0], path.read_text()
        )
        for number in numbers:
            text = re.sub(rf"(?s)case {number}:.*?break;", "", text)
        path.write_text(text)


class Trial:
    def __init__(self, unit: Unit, tools: Tools, folder: Path, tally: Tally) -> None:
        self.unit = unit
        self.tools = tools
        self.folder = folder
        self.tally = tally

    def build(self, folder: Path, flags: list[str]) -> dict[int, str]:
        """Builds what it can, and gives the error of each program that it left out."""
        errors: dict[int, str] = {}
        for main in ("main", "second"):
            while (folder / f"{main}.cu").exists():
                names = (f"{main}.cu", "other.cu", "unseen.cu")
                command = [
                    str(self.tools.sim),
                    *filter(lambda x: (folder / x).exists(), names),
                ]
                command += [*flags, "-w", "-O0", self.tools.include, "-o", main]
                with self.tally.timing("building"):
                    result = execute(command, folder, TOOL_SECONDS, {})
                if result.returncode == 0:
                    break
                found = {
                    number: error[0]
                    for error in ERROR.finditer(result.stderr)
                    if (number := program_at(folder / error[1], int(error[2])))
                    is not None
                }
                if not found:
                    raise UnitFailure(BROKEN, result.stderr[:2000])
                errors |= found
                remove_programs(folder, set(found))
        return errors

    def run(self, folder: Path, program: Program) -> tuple[int, str, str]:
        command = [str(folder / Path(program.main).stem), str(program.number)]
        with self.tally.timing("running"):
            result = execute(command, folder, RUN_SECONDS, self.unit.machine)
        return result.returncode, result.stdout, result.stderr

    def rewrite(self, folder: Path) -> Counter[tuple[str, str]]:
        sources = sorted({path.name for path in folder.glob("*.cu")} - {"unseen.cu"})
        command = [str(self.tools.memshift), *self.unit.command, "-i", "-j1"]
        command += ["--format=json", *sources, "--", *self.unit.configurations[0]]
        settings = self.tools.settings
        with self.tally.timing("memshift"):
            result = execute(command, folder, TOOL_SECONDS, settings)
        (folder / "report.json").write_text(result.stdout)
        if result.returncode:
            raise UnitFailure(STOPPED, result.stderr[-2000:])
        return Counter(
            (self.unit.command[0], buffer["style"] or buffer["verdict"])
            for buffer in json.loads(result.stdout)["buffers"]
        )

    def compare(self, programs: list[Program], turn: int) -> dict[int, Fault]:
        """Checks one configuration. In the second, a program may refuse to compile."""
        flags = self.unit.configurations[turn]
        before, after = self.folder / f"before-{turn}", self.folder / f"after-{turn}"
        shutil.copytree(self.folder / "original", before)
        shutil.copytree(self.folder / "rewritten", after)
        where = IN_OTHER * turn
        guarded: set[int] = set()
        if turn:
            # A compiler gives up after a few errors, so the plain ones go first.
            found = (
                x
                for p in after.glob("*.[ch]*")
                for x in PROGRAM.finditer(p.read_text())
            )
            guarded = {int(x[1]) for x in found if "#error" in x[0]}
            remove_programs(after, guarded)
        try:
            invalid = self.build(before, flags)
        except UnitFailure as failure:
            raise UnitFailure(INVALID, failure.fault.detail) from failure
        try:
            errors = self.build(after, flags)
        except UnitFailure as failure:
            if not turn or not GUARD.search(failure.fault.detail):
                raise
            errors = {program.number: failure.fault.detail for program in programs}
        if turn:
            guarded |= {
                x
                for x, error in errors.items()
                if re.search("static assert|#\\s*error", error)
            }

        faults: dict[int, Fault] = {}
        for program in programs:
            number = program.number
            expected = (
                (1, "", invalid[number])
                if number in invalid
                else self.run(before, program)
            )
            if expected[0] or not expected[1]:
                faults[number] = Fault(INVALID + where, expected[2])
            elif number in guarded:
                faults[number] = Fault(
                    GUARDED, "it stops compiling in the other configuration"
                )
            elif number in errors:
                faults[number] = Fault(BROKEN + where, errors[number])
            elif (outcome := self.run(after, program))[:2] != expected[:2]:
                detail = outcome[2] or f"status {outcome[0]}, and other output"
                faults[number] = Fault(WRONG + where, detail)
        return faults

    def retry_unguarded(
        self, programs: list[Program], faults: dict[int, Fault]
    ) -> None:
        """A file has one #error for a condition, which went with its own program.

        Another program that relied on it must get its own when it is alone.
        """
        alone = Trial(self.unit, self.tools, self.folder / "alone", Tally())
        for program in programs:
            fault = faults.get(program.number)
            if fault and fault.kind in (WRONG + IN_OTHER, BROKEN + IN_OTHER):
                del faults[program.number]
                faults |= alone.judge([program])

    def judge_together(self, programs: list[Program]) -> dict[int, Fault]:
        shutil.rmtree(self.folder, ignore_errors=True)
        self.unit.write(programs, self.folder / "original")
        shutil.copytree(self.folder / "original", self.folder / "rewritten")
        outcomes = self.rewrite(self.folder / "rewritten")
        faults: dict[int, Fault] = {}
        for turn in range(len(self.unit.configurations)):
            faults = self.compare(programs, turn) | faults
        if len(programs) > 1 and any(x.kind == GUARDED for x in faults.values()):
            self.retry_unguarded(programs, faults)
        # Debug and release builds must both work.
        if self.unit.switch != "NDEBUG":
            guarded = [x for x, fault in faults.items() if fault.kind == GUARDED]
            outcomes[self.unit.command[0], "programs guarded"] += len(guarded)
            faults = {x: fault for x, fault in faults.items() if x not in guarded}
        self.tally.outcomes += outcomes
        return faults

    def judge(self, programs: list[Program]) -> dict[int, Fault]:
        """The fault of each program that has one, by its number."""
        faults: dict[int, Fault] = {}
        while programs and len(faults) < MOST_SPOILERS:
            try:
                return faults | self.judge_together(programs)
            except UnitFailure as failure:
                culprit = self.find_spoiler(programs, failure)
                faults[culprit.number] = failure.fault
                programs = [program for program in programs if program is not culprit]
        self.tally.unchecked += len(programs)
        return faults

    def find_spoiler(self, programs: list[Program], failure: UnitFailure) -> Program:
        """A program for whose sake the unit fails: the one named, or else by halves."""
        for place in PLACE.finditer(failure.fault.detail):
            number = program_at(self.folder / "original" / place[1], int(place[2]))
            if failure.fault.kind == STOPPED and number is not None:
                return next(x for x in programs if x.number == number)
        while half := len(programs) // 2:
            try:
                Trial(self.unit, self.tools, self.folder, Tally()).judge_together(
                    programs[:half]
                )
                programs = programs[half:]
            except UnitFailure:
                programs = programs[:half]
        return programs[0]
