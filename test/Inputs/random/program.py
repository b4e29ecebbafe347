"""Makes one program from rows of the tables.

A program has two buffers, `a` and `b`, which are managed or have a twin on the
device. Steps on the host and on the device take turns at them. Text is built from
the inside out: a variable stays `$name` until a function closes round it.
"""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from string import ascii_lowercase

from layout import as_statement, flatten, lay_out
from table import Draws, Facts, Row

WORD = re.compile(r"\$([a-z_]+)")
REPEATED = re.compile(r"\[\[(?!gnu::)(.*?)\]\]")
FUNCTION = re.compile(
    r"(?!template|inline|struct|class|union|namespace|#|\n)([^{]*\)) {"
)
CALL = re.compile(r"(?m)^( *)(cuda[A-Z]\w*\(.*\));$")
DECOYS = {"T *": "spare", "cudaStream_t": "(cudaStream_t)8"}


@dataclass(frozen=True)
class Variable:
    type: str
    name: str
    value: str
    """How `run` spells it."""
    place: str = "local"


def fill(text: str, **parts: str) -> str:
    return WORD.sub(lambda found: parts.get(found[1], found[0]), text)


class Program:
    """`files` has its text for each file, and `unusual` its rows that are not plain."""

    def __init__(
        self, number: int, draws: Draws, facts: Facts, switch: str = ""
    ) -> None:
        self.number = number
        self.draws = draws
        self.facts = facts
        self.serial = 0
        self.words = {
            "switch": switch,
            "allocate": "cudaMallocManaged" if "managed" in facts else "cudaMalloc",
        }
        self.variables = {"k": Variable("unsigned", "k", "7u")}
        self.declarations: list[str] = []
        self.definitions: dict[str, list[str]] = defaultdict(list)
        self.members: list[str] = []
        self.releases: list[str] = []
        self.outlives = False

        self.main = self.choose("main").file
        self.header = self.choose("declarations").file
        self.write(self.set_up(), self.steps())

    def draw(self, axis: str, facts: Facts) -> Row:
        """A row with names of its own."""
        row = self.draws.row(axis, facts)
        self.serial += 1

        def own(text: str) -> str:
            text = flatten(text).replace("@", str(self.serial))
            return fill(text, id=f"{self.number}_{self.serial}", **self.words)

        for text in row.shared:
            self.share(own(text))
        texts = ("use", "globals", "declare", "load", "free", "capacity")
        owned = {key: own(text) for key in texts if (text := getattr(row, key))}
        return replace(row, decl=[own(text) for text in row.decl], **owned)

    def share(self, declaration: str) -> None:
        if declaration not in self.declarations:
            self.declarations.append(declaration)

    def choose(self, axis: str) -> Row:
        """A row whose facts hold in the whole program."""
        row = self.draw(axis, self.facts)
        self.facts = row.within(self.facts)
        return row

    def declare(self, axis: str, row: Row, **parts: str) -> None:
        for text in row.decl:
            text = fill(text, **parts)
            function = FUNCTION.match(text)
            file = function and (row.file or self.draw(f"file.{axis}", self.facts).file)
            if function and (file or self.header):
                self.declarations.append(f"{function[1]};")
                self.definitions[file or self.main].append(text)
            else:
                self.declarations.append(text)

    def place(self, text: str, place: str) -> str:
        """Declares variables, and gives what of that belongs in `run`."""
        if place == "member":
            self.members.append(text)
        elif place == "global" and self.header:
            self.declarations += [f"extern {one};" for one in text.split(";")[:-1]]
            self.definitions[self.main].insert(0, text)
        elif place == "global":
            self.declarations.append(text)
        return text if place == "local" else ""

    def surround(self, axis: str, row: Row, body: str, **parts: str) -> str:
        """Puts the row round the body, and passes it the variables out of its reach."""
        if any(REPEATED.search(text) for text in (row.use, *row.decl)):
            reach = (
                {"constant"} if axis.startswith("launch") else {"constant", "global"}
            )
            used = {
                key: self.variables[key]
                for key in sorted({"k", *WORD.findall(body)} & self.variables.keys())
            }
            passed = {
                key: variable
                for key, variable in used.items()
                if variable.place not in reach or "inline" in row.gives.split()
            }

            def repeat(found: re.Match[str]) -> str:
                separator = " " if found[1].endswith((";", "+")) else ", "
                return separator.join(
                    fill(found[1], type=each.type, name=each.name, value=f"${key}")
                    for key, each in passed.items()
                )

            inside = {k: v.name if k in passed else v.value for k, v in used.items()}
            body = fill(body, **inside)
            self.place(REPEATED.sub(repeat, row.globals), "global")
            decl = [REPEATED.sub(repeat, text) for text in row.decl]
            row = replace(row, decl=decl, use=REPEATED.sub(repeat, row.use))
        parts |= {"body": body, "statement": as_statement(body)}
        self.declare(axis, row, **parts)
        return fill(row.use, **parts)

    def hide(self, step: str, row: Row, body: str) -> str:
        """Gives a name another meaning round the body, which uses a copy instead."""
        if row.name == "none":
            return body
        name = self.draw(f"hidden.{step}", self.facts).name
        key = "size" if name == "bytes" else name
        hidden = self.variables.get(key, Variable("int", name, ""))
        copy = f"copy_{ascii_lowercase[len(self.variables)]}"
        before = ""
        if key in WORD.findall(body):
            self.variables[copy] = Variable(hidden.type, copy, copy)
            before = f"{hidden.type} {copy} = ${key};"
            body = fill(body, **{key: f"${copy}"})
        if hidden.type == "T *":
            self.share("inline T spare[256];")
        decoy = f"{hidden.type} {name} = {DECOYS.get(hidden.type, '2')}"
        text = self.surround(f"hider.{step}", row, body, hidden=name, decoy=decoy)
        return fill(f"{{ {before} {text} }}", **{copy: copy}) if before else text

    def step(self, step: str, facts: Facts, make: Callable[[Facts], str]) -> str:
        """What `make` gives, in a route, in control flow, in a scope that hides."""
        hider = self.draw(f"hider.{step}", facts)
        flow = self.draw(f"flow.{step}", facts)
        facts = flow.within(hider.within(facts))
        route = self.draw(f"route.{step}", facts)
        facts = route.within(facts)
        self.outlives |= "outlives" in facts
        body = self.surround(f"route.{step}", route, make(facts))
        return self.hide(step, hider, self.surround(f"flow.{step}", flow, body))

    def buffers(self, step: str, side: str) -> dict[str, str]:
        """The pointers to the buffer that a step changes, and to the other."""
        prefix = "$d_" if side == "device" and "twins" in self.facts else "$"
        is_first = self.draw(f"buffer.{step}", self.facts).name == "a"
        to, other = (prefix + name for name in ("ab" if is_first else "ba"))
        choice = self.draw(f"choice.{step}", self.facts).load
        return {
            "to": fill(choice, wanted=to, unwanted=other),
            "from": fill(choice, wanted=other, unwanted=to),
        }

    def work(self, step: str, facts: Facts, cell: str, position: str) -> str:
        other = fill(cell, array="$from") if "$array" in cell else "$from[i]"
        axis = f"work.{step}"
        parts = {"cell": fill(cell, array="$to"), "other": other, "i": position}
        return self.surround(axis, self.draw(axis, facts), "", **parts)

    def host(self, step: str, facts: Facts) -> str:
        sweep = self.draw(f"sweep.{step}", facts)
        early = self.draw(f"exit.{step}", sweep.within(facts))
        body = self.work(step, facts, sweep.load or "$array[i]", "i")
        body = self.surround(f"exit.{step}", early, body)
        body = self.surround(f"sweep.{step}", sweep, body)
        if "throws" in early.gives and "caught" not in facts:
            body = f"try {{ {body} }} catch (...) {{ note(9); }}"
        return fill(body, **self.buffers(step, "host"))

    def task(self, step: str, facts: Facts, stream: str) -> str:
        task = self.draw(f"task.{step}", facts)
        pointers = self.buffers(step, "device")
        body = ""
        if "$body" in task.use:
            index = self.draw(f"index.{step}", facts)
            body = self.work(step, facts, index.load or "$array[y * $w + x]", "(x + y)")
            body = fill(self.surround(f"index.{step}", index, body), **pointers)
            shape = "$h, 64" + ", 0, $stream" * (stream != "0")
            axis = f"launch.{step}"
            body = self.surround(axis, self.draw(axis, facts), body, shape=shape)
        return fill(fill(task.use, body=body), stream=stream, **pointers)

    def tasks(self, step: str, facts: Facts) -> str:
        stream = "$stream" if "stream" in facts else "0"
        submission = self.draw(f"submission.{step}", facts)
        body = fill(
            submission.use, body=self.task(step, submission.within(facts), stream)
        )
        sequel = self.draw(f"sequel.{step}", facts)
        if sequel.use:
            second = self.task(f"{step}b", facts, sequel.load or stream)
            body += " " + fill(sequel.use, body=second, **self.buffers(step, "device"))
        return body

    def copy(self, axis: str, facts: Facts, name: str, is_upload: bool) -> str:
        pointers = [f"$d_{name}", f"${name}"]
        parts = dict(zip(("to", "from"), pointers if is_upload else pointers[::-1]))
        kind = "cudaMemcpyHostToDevice" if is_upload else "cudaMemcpyDeviceToHost"
        return self.surround(axis, self.draw(axis, facts), "", kind=kind, **parts)

    def device(self, step: str, facts: Facts) -> str:
        """A step that leaves nothing pending which the host could meet."""
        copies: list[str] = []
        if "twins" in facts:
            copies = self.draw(f"copies.{step}", facts).gives.split()

        def transfers(way: str, facts: Facts) -> str:
            axis = f"copy.{step}{way}"
            names = "ab" if way in copies else ""
            return " ".join(self.copy(axis, facts, x, way == "upload") for x in names)

        def apart(way: str) -> str:
            if "apart" not in copies or way not in copies:
                return ""
            return self.step(step + way, facts, lambda facts: transfers(way, facts))

        def wait(facts: Facts) -> str:
            return self.surround(f"wait.{step}", self.draw(f"wait.{step}", facts), "")

        def whole(facts: Facts) -> str:
            parts = [self.tasks(step, facts), "" if "pending" in facts else wait(facts)]
            if "apart" not in copies:
                parts = [
                    transfers("upload", facts),
                    *parts,
                    transfers("download", facts),
                ]
            return " ".join(filter(None, parts))

        inner = self.draw(f"waiter.{step}", facts).within(facts)
        parts = [apart("upload"), self.step(step, inner, whole)]
        parts += [wait(facts) if "pending" in inner else "", apart("download")]
        return " ".join(filter(None, parts))

    def steps(self) -> str:
        def is_present(step: str) -> bool:
            return "present" in self.draw(f"presence.{step}", self.facts).gives

        def host(step: str, facts: Facts) -> str:
            if not is_present(step):
                return ""
            return self.step(step, facts | {"host"}, lambda f: self.host(step, f))

        def middle(facts: Facts) -> str:
            return f"{self.device('2', facts)} {host('3', facts)}".strip(" ")

        parts = [host("1", self.facts), self.step("middle", self.facts, middle)]
        if is_present("4"):
            parts.append(self.device("4", self.facts))
        result = "for (int i = 0; i < $n; ++i) note($a[i] + 3 * $b[i]);"
        parts.append(self.step("5", self.facts | {"host", "last"}, lambda _: result))
        return " ".join(parts)

    def hold(self, name: str, axis: str, place: Row) -> str:
        """Allocates a block, and makes it the variable of that name."""
        holder = self.draw(f"holder.{name[-1]}", self.facts)
        allocation = self.choose(axis)
        self.declare(axis, allocation)
        self.declare(f"holder.{name[-1]}", holder)
        value = fill(holder.load or "$x", x=name)
        self.variables[name] = Variable("T *", name, value, place.place)
        self.releases.append(fill(allocation.free, pointer=value))
        slot = f"new_{name}" if holder.use else value
        parts = [self.place(fill(holder.declare, x=name), place.place)]
        parts += [f"T *{slot};" * bool(holder.use), fill(allocation.use, slot=slot)]
        return " ".join([*parts, fill(holder.use, x=name, fresh=slot)])

    def allocate(self, name: str) -> str:
        place = self.draw(f"place.{name}", self.facts)
        if place.decl:
            self.declare(f"place.{name}", place, x=name)
            self.variables[name] = Variable("T *", name, name, place.place)
            return ""
        if "managed" in self.facts:
            return self.hold(name, f"allocation.{name}", place)
        host = self.hold(name, f"twin.{name}", place)
        return f"{host} {self.hold(f'd_{name}', f'allocation.{name}', place)}"

    def set_up(self) -> str:
        self.declare("element", self.choose("element"))
        size = self.choose("size")
        self.declare("size", size)
        for name in "whn":
            value = fill(size.load or name, upper=name.upper())
            self.variables[name] = Variable("int", name, value, size.place)
        parts = [self.place(size.declare, size.place), size.use]

        length = self.choose("bytes")
        self.declare("bytes", length)
        self.variables["size"] = Variable("size_t", "bytes", "bytes")
        self.words |= {"bytes": length.load, "capacity": length.capacity or length.load}
        parts.append(length.use)

        stream = self.choose("stream")
        self.declare("stream", stream)
        if "stream" in self.facts:
            place = self.draw("place.stream", self.facts - {"managed"}).place
            self.variables["stream"] = Variable(
                "cudaStream_t", "stream", "stream", place
            )
            parts.append(self.place("cudaStream_t stream;", place))
        else:
            self.variables["stream"] = Variable(
                "cudaStream_t", "stream", "0", "constant"
            )
        return " ".join([*parts, stream.use, self.allocate("a"), self.allocate("b")])

    def first_contents(self) -> str:
        """New managed memory is zero, but that of twins is anything."""
        if "managed" in self.facts:
            return ""
        facts = self.facts | {"first"}
        uploads = (self.copy("copy.first", facts, name, True) for name in "ab")
        fills = "for (int i = 0; i < $n; ++i) { $a[i] = i; $b[i] = 2 * i + 1; }"
        return " ".join([fills, *uploads])

    def write(self, set_up: str, steps: str) -> None:
        steps = f"{self.first_contents()} {steps}"
        if "empty" in self.facts:
            steps = f"if ($n > 0) {{ {steps} }}"
        ending = [] if self.outlives else self.releases[::-1]
        if "stream" in self.facts:
            ending.append("cudaStreamDestroy($stream);")
        body = " ".join([set_up, steps, *ending])
        body = fill(body, **{key: v.value for key, v in self.variables.items()})
        run = f"void run() {{ {body} }}"
        if self.members:
            job = f"struct Job {{ {' '.join(self.members)} {run} }};"
            run = f"{job} void run() {{ Job job; job.run(); }}"

        texts = self.definitions
        home = self.header or self.main
        texts[home] = self.declarations + texts[home]
        texts[self.main].append(run)
        check = self.choose("check").use

        def checked(call: re.Match[str]) -> str:
            return f"{call[1]}{fill(check, body=call[2])};"

        self.files: dict[str, str] = {}
        for file, parts in texts.items():
            text = CALL.sub(checked, lay_out("\n".join(parts)))
            name = f"p{self.number}"
            self.files[file] = f"namespace {name} {{\n{text}}} // namespace {name}\n"
