"""Checks a unit of shapes, and says how to repeat each failure."""

import shutil
from dataclasses import dataclass, field
from pathlib import Path

from judge import Tally, Tools, Trial
from shrink import Suspect, shrink
from table import Facts
from unit import Unit

# A program that fails is tried again alone, which costs as much as twenty others.
MOST_TRIED_ALONE = 3


@dataclass
class Result:
    count: int
    failures: list[str] = field(default_factory=list)
    tally: Tally = field(default_factory=Tally)


@dataclass(frozen=True)
class Request:
    tools: Tools
    work: Path
    command: str
    """The start of the command that repeats a run."""
    kept: Facts | None
    shrinks: bool


def check(request: Request, seeds: range) -> Result:
    unit = Unit(seeds.start)
    result = Result(len(seeds))
    folder = request.work / f"shapes-{seeds.start}"
    with result.tally.timing("generating"):
        programs = {seed: unit.program(seed, request.kept, seed) for seed in seeds}
    faults = Trial(unit, request.tools, folder, result.tally).judge(
        [*programs.values()]
    )
    if not faults:
        shutil.rmtree(folder)

    suspects = [
        Suspect(seed, fault.kind, frozenset(programs[seed].draws.unusual))
        for seed, fault in sorted(faults.items())
    ]
    if request.shrinks and suspects:
        shrink(
            Trial(unit, request.tools, request.work / f"shrink-{seeds.start}", Tally()),
            suspects,
        )
    for position, suspect in enumerate(suspects):
        seed = suspect.seed
        kept = suspect.kept if request.shrinks else request.kept
        program = unit.program(seed, kept, seed)
        arguments = f"--seed={seed} --count=1"
        arguments += "" if kept is None else f" --keep={','.join(sorted(kept))}"
        files = folder
        together = f"--seed={seeds.start} --count={len(seeds)} --every={seeds.step}"
        if request.shrinks or (len(seeds) > 1 and position < MOST_TRIED_ALONE):
            alone = request.work / f"shape-{seed}"
            if Trial(unit, request.tools, alone, Tally()).judge([program]):
                files = alone
            else:
                arguments = f"{together}  # alone, it passes"
        elif len(seeds) > 1:
            arguments += f"  # not yet tried; with its neighbours: {together}"
        rows = " ".join(f"{axis}={row}" for axis, row in program.draws.unusual.items())
        detail = faults[seed].detail.strip().replace("\n", "\n  ")
        result.failures.append(
            f"shape {seed}: {' '.join(unit.command)}: {suspect.kind}\n  {detail}\n"
            f"  rows: {rows}\n  files: {files}\n  {request.command} {arguments}"
        )
    return result
