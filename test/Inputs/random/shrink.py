"""Makes failing programs as plain as they can be, and still fail."""

import operator
from dataclasses import dataclass
from itertools import accumulate

from judge import Trial
from table import Facts
from unit import SIZE


@dataclass
class Suspect:
    seed: int
    kind: str
    kept: Facts
    """The axes that are not plain."""


def still_failing(
    trial: Trial, candidates: list[tuple[Suspect, Facts]]
) -> set[tuple[int, Facts]]:
    """Tries variants of programs side by side, under numbers of their own."""
    failing = set()
    for start in range(0, len(candidates), SIZE // 2):
        batch = candidates[start : start + SIZE // 2]
        faults = trial.judge(
            [trial.unit.program(x.seed, kept, i) for i, (x, kept) in enumerate(batch)]
        )
        for number, fault in faults.items():
            suspect, kept = batch[number]
            if fault.kind == suspect.kind:
                failing.add((suspect.seed, kept))
    return failing


def shrink(trial: Trial, suspects: list[Suspect]) -> None:
    """Finds the axes that can each be plain, and then how many can be so at once."""
    while suspects:
        failing = still_failing(
            trial, [(x, x.kept - {axis}) for x in suspects for axis in sorted(x.kept)]
        )
        chains: dict[int, list[Facts]] = {}
        for x in suspects:
            idle = [{a} for a in sorted(x.kept) if (x.seed, x.kept - {a}) in failing]
            chains[x.seed] = list(accumulate(idle, operator.sub, initial=x.kept))[1:]
        suspects = [x for x in suspects if chains[x.seed]]
        # Usually all can, which spares trying the rest.
        failing |= still_failing(trial, [(x, chains[x.seed][-1]) for x in suspects])
        failing |= still_failing(
            trial,
            [
                (x, kept)
                for x in suspects
                if (x.seed, chains[x.seed][-1]) not in failing
                for kept in chains[x.seed][1:-1]
            ],
        )
        for x in suspects:
            x.kept = [kept for kept in chains[x.seed] if (x.seed, kept) in failing][-1]
