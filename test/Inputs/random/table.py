"""The tables that shapes are drawn from, and the drawing.

In a row's text, `$word` stands for a variable or for a part that another table
fills in. `@` makes a name unique in its program, and `$id` in its unit.
`$body` is what the row stands round, and `$statement` the same as one statement.
`[[...]]` is repeated for each variable that the body needs, with its `$type`, its
`$name` inside and its `$value` outside.
"""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import tomllib

Facts = frozenset[str]


@dataclass(frozen=True)
class Row:
    name: str
    needs: str = ""
    """The facts under which the row is valid; `!fact` for one that must not hold."""
    gives: str = ""
    """The facts that hold within it; `-fact` for one that no longer does."""
    use: str = ""
    """Statements."""
    decl: Sequence[str] = ()
    """Types, functions and directives, at namespace scope."""
    shared: Sequence[str] = ()
    """The same, but once for all uses of the row in a program."""
    globals: str = ""
    declare: str = ""
    """Variables, which are declared at `place`."""
    place: str = "local"
    """local, member, global, or constant for what kernels can name too."""
    load: str = ""
    """The expression that the row stands for."""
    free: str = "cudaFree($pointer);"
    capacity: str = ""
    file: str = ""

    def fits(self, facts: Facts) -> bool:
        return all(
            (need.lstrip("!") in facts) != need.startswith("!")
            for need in self.needs.split()
        )

    def within(self, facts: Facts) -> Facts:
        given = self.gives.split()
        return facts.union(given) - {fact[1:] for fact in given if fact[0] == "-"}


TABLES = {
    table: [Row(name, **keys) for name, keys in rows.items()]
    for path in sorted(Path(__file__).with_name("tables").glob("*.toml"))
    for table, rows in tomllib.loads(path.read_text()).items()
}

# How often a draw is from the whole table. Otherwise it takes the first row, which
# is the plainest: a program that is odd in every way would only be refused.
RATES = {
    **dict.fromkeys(("bytes", "copies", "index", "place", "sweep", "twin"), 0.6),
    **dict.fromkeys(("copy", "flow", "route", "task"), 0.3),
    **dict.fromkeys(("size", "submission", "wait", "work"), 0.9),
    **dict.fromkeys(("choice", "hider"), 0.2),
}
USUAL_RATE = 0.45
# Each program scales those by one of these.
BOLDNESS = (0.3, 0.6, 1.0)
# No row of these tables makes a rewrite harder.
ALWAYS_DRAWN = {
    "buffer",
    "check",
    "declarations",
    "file",
    "hidden",
    "main",
    "presence",
    "stream",
}


class Draws:
    """Each axis, such as `route.2`, has random numbers of its own.

    So making one axis plain leaves the others as they were. Unless `kept` is None,
    it names the only axes that are not plain.
    """

    def __init__(self, seed: int, traits: Facts, kept: Facts | None) -> None:
        self.seed = seed
        self.traits = traits
        self.kept = kept
        self.unusual: dict[str, str] = {}

    def row(self, axis: str, facts: Facts) -> Row:
        table = axis.partition(".")[0]
        rows = TABLES[table]
        plain = next(row for row in rows if row.fits(facts))
        if self.kept is not None and axis not in self.kept:
            return plain
        dice = random.Random(f"{self.seed} {axis}")
        rate = RATES.get(table, USUAL_RATE) * BOLDNESS[self.seed % len(BOLDNESS)]
        if dice.random() >= rate and table not in ALWAYS_DRAWN:
            return plain
        while True:
            row = dice.choice(rows)
            # Few units have any one trait, so there its rows come up more often.
            is_favoured = not self.traits.isdisjoint(row.needs.split())
            if (dice.random() < 0.4 or is_favoured) and row.fits(facts):
                break
        if row is not plain:
            self.unusual[axis] = row.name
        return row
