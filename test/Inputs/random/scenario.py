"""Draws one scenario from the tables of a grammar."""

import random
import re
from dataclasses import dataclass, replace

from statements import (
    CONDITIONS,
    FUNCTIONS,
    HOST,
    INDICES,
    NULLS,
    RANGES,
    VALUES,
    Grammar,
)

# For each stream: the call that copies on it, its last argument, and the wait after it.
COPY_WORDS = {
    "0": {"c": "cudaMemcpy", "z": "", "w": ""},
    "stream": {
        "c": "cudaMemcpyAsync",
        "z": ", stream",
        "w": "cudaStreamSynchronize(stream);",
    },
}


@dataclass(frozen=True)
class Scope:
    """What a statement may name and do."""

    buffers: tuple[str, ...]
    size: str
    views: tuple[tuple[str, str], ...] = ()
    counter: str = "k"
    depth: int = 0
    leave: str = "return"
    in_loop: bool = False
    may_swap: bool = True
    may_free: bool = True


class Scenario:
    def __init__(
        self, seed: int, grammars: list[Grammar], omitted: frozenset[int]
    ) -> None:
        self.seed, self.omitted = seed, omitted
        self.random = random.Random(seed)
        self.grammar = self.random.choice(grammars)
        self.is_hard = self.random.random() < 0.4
        self.storage = self.random.choice(
            ["local", "local", "global"] + ["member"] * self.is_hard
        )
        self.sizing = self.random.choice(["literal", "macro", "const int", "int"])
        self.stream = self.random.choice(["0", "0", "stream"])
        self.width, self.height = f"w_{seed}", f"h_{seed}"
        self.may_resize = self.sizing == "int" and not self.grammar.is_grid
        self.names = self.statements = 0
        self.helpers: dict[str, str] = {}
        self.subsets: dict[int, list[str]] = {}
        self.text = self.build()

    def pick(self, rows: list[str]) -> str:
        """Draws from a few of the rows, so that the same ones meet each other."""
        if id(rows) not in self.subsets:
            known = [row.lstrip("!") for row in rows if self.is_hard or row[0] != "!"]
            self.subsets[id(rows)] = self.random.choices(known, k=3 + len(known) // 6)
        return self.random.choice(self.subsets[id(rows)])

    def fresh(self, prefix: str) -> str:
        self.names += 1
        return f"{prefix}{self.names}"

    def expand(self, row: str, scope: Scope, **given: str) -> str:
        a, b = self.random.sample(scope.buffers, 2)
        if given.get("a") == b:
            b = a
        p, m = self.random.choice([(a, scope.size), *scope.views])
        names = {"a": a, "b": b, "p": p, "m": m, "n": scope.size, "s": self.stream}
        names |= {"i": self.fresh("i"), "t": scope.counter}
        names |= {"x": self.width, "y": self.height, **COPY_WORDS[self.stream]}
        names |= {"k": str(self.random.randrange(24)), **given}
        return re.sub(
            r"\$(\w)",
            lambda it: (
                names[it[1]] if it[1] in names else self.draw(it[1], scope, names)
            ),
            row,
        )

    def draw(self, letter: str, scope: Scope, names: dict[str, str]) -> str:
        choose = self.random.choice
        inner = replace(scope, depth=scope.depth + 1)
        pinned = replace(inner, may_free=False)
        closure = replace(pinned, leave="return", in_loop=False)
        match letter:
            case "I" | "V" | "C" | "D":
                rows = {"I": INDICES, "V": VALUES, "C": CONDITIONS}
                chosen = rows.get(letter, self.grammar.device)
                return self.expand(self.pick(chosen), scope)
            case "R":
                return self.expand(self.pick(RANGES), scope, **names)
            case "K":
                return str(self.random.randrange(24))
            case "G":
                return "<<<1, 2>>>" if self.stream == "0" else "<<<1, 2, 0, stream>>>"
            case "W":
                own = f"cudaStreamSynchronize({self.stream})"
                return choose(["cudaDeviceSynchronize()", own])
            case "J":
                return choose(["break", "continue", scope.leave])
            case "X":
                return choose([scope.leave] + ["break", "continue"] * scope.in_loop * 2)
            case "S":
                host = self.optional(self.expand(self.pick(HOST), inner)) or ";"
                return choose([host, f"{{ {self.block(inner)} }}"])
            case "L":
                return self.block(replace(inner, counter=names["i"], in_loop=True))
            case "A" | "O":
                length = names["m"] if letter == "A" else f"({names['m']} - 8)"
                views = ((names["i"], length),) * 2
                return self.block(replace(pinned, views=scope.views + views))
            case "F" | "H":
                return self.helper(letter, inner)
            case "Z":
                frozen = replace(closure, may_swap=False)
                return f"int k = sum % 24; {self.block(frozen)}"
        return self.block({"B": inner, "P": pinned, "Y": closure}[letter])

    def helper(self, letter: str, scope: Scope) -> str:
        """A function of two buffers (F), or the call of one on the globals (H)."""
        if letter == "H" and (self.storage == "local" or not scope.may_free):
            arguments = ", ".join(self.pointers(("$a", "$b")))
            return self.expand(f"$F({arguments}, $n)", scope)
        known = [name for name in self.helpers if name[0] == letter]
        if known and self.random.random() < 0.6:
            return self.random.choice(known) + "()" * (letter == "H")
        name = self.fresh(letter)
        if letter == "H":
            body = self.block(Scope(scope.buffers, scope.size, depth=scope.depth))
            self.helpers[name] = f"void {name}() {{ int k = sum % 24; {body} }}"
            return f"{name}()"
        own = Scope(
            ("p", "q"), "n", depth=scope.depth, leave="return 1", may_free=False
        )
        sides = [self.random.choice([HOST, self.grammar.work])] * self.random.randrange(
            2
        )
        body = f"int k = sum % 24; {self.block(own, sides)} return sum;"
        parameters = ", ".join(f"T *{p}" for p in self.pointers(own.buffers))
        self.helpers[name] = f"T {name}({parameters}, int n) {{ {body} }}"
        return name

    def pointers(self, buffers: tuple[str, ...]) -> list[str]:
        return [name + suffix for name in buffers for suffix in self.grammar.suffixes]

    def optional(self, text: str) -> str:
        """Numbers a statement that the program is valid without."""
        self.statements += 1
        return "" if self.statements in self.omitted else text

    def each(self, rows: list[str], scope: Scope, buffers: tuple[str, ...]) -> str:
        return " ".join(self.expand(self.pick(rows), scope, a=a) for a in buffers)

    def statement(self, scope: Scope, sides: list[list[str]]) -> str:
        grammar, roll = self.grammar, self.random.random()
        if roll < 0.05 and scope.may_free:
            resizes = self.may_resize and roll < 0.02
            chosen = scope.buffers if resizes else (self.random.choice(scope.buffers),)
            resize = f"{scope.size} = 64 + sum % 4000;" * resizes
            free = self.each(grammar.frees, scope, chosen)
            return f"{free} {resize} {self.each(grammar.allocations, scope, chosen)}"
        if roll < 0.08 and self.may_resize and scope.may_swap:
            return self.expand("if ($n > 80) $n -= 9;", scope)
        if roll < 0.13 and self.is_hard and scope.may_swap:
            return self.expand(self.pick(grammar.swaps), scope)
        nested = [grammar.control] * max(0, 6 - 2 * scope.depth)
        flat = [HOST] * 5 + [grammar.work] * 4 + [grammar.copies]
        rows = self.random.choice(sides or flat + nested)
        wait = " cudaDeviceSynchronize();" * (rows is grammar.copies)
        return self.expand(self.pick(rows) + wait, scope)

    def block(self, scope: Scope, sides: list[list[str]] | None = None) -> str:
        count = self.random.randint(*((1, 3) if scope.depth else (3, 7)))
        parts = [
            self.optional(self.statement(scope, sides or [])) for _ in range(count)
        ]
        return " ".join(filter(None, parts)) or ";"

    def dimensions(self) -> list[str]:
        """Rows are long enough to be worth a pitch."""
        width, height = (
            self.random.choice([60, 101, 128, 250]),
            self.random.randint(3, 6),
        )
        forms = {"macro": "#define {} {}", "int": "int {} = {};"}
        form = forms.get(self.sizing, "const int {} = {};")
        return [form.format(self.width, width), form.format(self.height, height)]

    def build(self) -> str:
        grammar = self.grammar
        count = self.random.choice([64, 1500, 2048, 5000])
        tag = f"_{self.seed}" * (self.storage != "local")
        sizes = {"literal": str(count), "macro": f"N_{self.seed}"}
        size = sizes.get(self.sizing, f"n{tag}")
        names = tuple(name + tag for name in "abc"[: self.random.randint(2, 3)])
        pointers = " ".join(f"T *{p}{self.pick(NULLS)}" for p in self.pointers(names))
        if self.storage == "member":
            pointers = f"struct {{ {pointers} }} m{tag};"
            names = tuple(f"m{tag}.{name}" for name in names)
        variables = f"{self.sizing} {size} = {count}; " * (self.sizing not in sizes)
        lines = [f"#define {size} {count}"] * (self.sizing == "macro")
        if grammar.is_grid:
            size, variables = f"({self.width} * {self.height})", ""
            lines = self.dimensions()
        variables += pointers
        scope = Scope(names, size)
        body = [variables * (self.storage == "local"), "int k = sum % 24;"]
        body += [self.each(grammar.allocations, scope, names)]
        body += [
            self.optional(self.each(grammar.starts, scope, (name,))) for name in names
        ]
        body.append(self.block(scope))
        body += [
            self.optional(self.each(grammar.checks, scope, (name,))) for name in names
        ]
        body.append(self.each(grammar.frees, scope, names))
        code = " ".join(["void run() {", *body, "}"])
        # A helper that nothing calls would have all its neighbours' buffers tracked.
        for name, text in reversed(self.helpers.items()):
            if re.search(rf"\b{name}\b", code):
                code = f"{text} {code}"
        used: list[str] = []
        for row in reversed(FUNCTIONS):
            name = re.findall(r"\w+(?=\(| \{)", row)[0]
            if re.search(rf"\b{name}\b", " ".join([code, *used])):
                used.insert(0, row)
        lines += [variables] * (self.storage != "local")
        lines += [f"namespace s_{self.seed} {{", *used, lay_out(code), "}\n"]
        return "\n".join(lines)


def lay_out(code: str) -> str:
    """Puts each statement on a line of its own."""
    lines, line, depth, parentheses = [], "", 0, 0
    for word in code.split():
        line += f" {word}" if line else "  " * (depth - (word[0] == "}")) + word
        parentheses += word.count("(") - word.count(")")
        depth += word.count("{") - word.count("}")
        if word[-1] in ";{}" and not parentheses:
            lines.append(line)
            line = ""
    return "\n".join(lines)
