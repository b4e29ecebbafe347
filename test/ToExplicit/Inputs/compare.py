"""Runs a program before and after to-explicit, and holds the two to one result.

    %compare [options] FILE... [-- COMPILER FLAGS]

The files and Scenarios.h are copied into one scratch folder for each spelling.
The warnings and the changed files are printed without comments, for FileCheck.

A comment on the line of an allocation, such as `// @plain`, gives the verdict
on its buffers in place of --expect. Each `SCENARIO(name);` runs as a process of
its own, and `// at most 512 bytes` after it limits what that process may copy.
"""

import argparse
import difflib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SPELLINGS: dict[str, list[str]] = {
    "default": [],
    "tracked": ["--style=tracked"],
    "no-runtime": ["--no-runtime"],
}

# The outcomes that each verdict allows under each of SPELLINGS.
VERDICTS = {
    "plain": ("plain", "tracked", "plain"),
    "tracked": ("tracked", "tracked", "refused"),
    "converted": ("plain tracked", "tracked", "plain refused"),
    "refused": ("refused", "refused", "refused"),
    "unchanged": ("unchanged", "unchanged", "unchanged"),
    "any": ("plain tracked refused", "tracked refused", "plain refused"),
}

SOURCE_SUFFIXES = (".cu", ".hip", ".cpp", ".c")
MARK = re.compile(r"// @([a-z]+)\b")
SCENARIO = re.compile(
    r"^ +SCENARIO\((\w+)\);(?: +// at most (\d+) bytes)?", re.MULTILINE
)
DIRECTIVE = re.compile(rb"// [A-Z][A-Z-]+:[^\r\n]*")
WARNING = re.compile(r"warning: (.*)")
STRING_OR_COMMENT = re.compile(r'"(?:\\.|[^"\\\n])*"|(//[^\r\n]*|/\*.*?\*/)', re.DOTALL)

# Latin-1 keeps every byte as it is.
Tree = dict[str, str]
Process = subprocess.CompletedProcess[str]


class Failure(Exception):
    """A step failed, and the later steps of its spelling cannot run."""


@dataclass
class Outcome:
    output: str
    status: int
    errors: str
    counters: dict[str, int]


def read_tree(folder: Path) -> Tree:
    return {
        path.name: path.read_bytes().decode("latin-1")
        for path in sorted(folder.iterdir())
        if path.is_file()
    }


def comments_in(text: str) -> Counter[str]:
    return Counter(comment for comment in STRING_OR_COMMENT.findall(text) if comment)


def without_comments(text: str) -> str:
    text = STRING_OR_COMMENT.sub(lambda found: "" if found[1] else found[0], text)
    return "\n".join(line.rstrip() for line in text.split("\n") if line.strip())


def execute(command: list[str], folder: Path, **environment: str) -> Process:
    try:
        return subprocess.run(
            command,
            cwd=folder,
            env=os.environ | environment,
            capture_output=True,
            encoding="latin-1",
            timeout=300,
            check=False,
        )
    except subprocess.TimeoutExpired as error:
        raise Failure(f"{shlex.join(command)} hangs") from error


def succeed(command: list[str], folder: Path) -> Process:
    result = execute(command, folder)
    if result.returncode:
        raise Failure(
            f"{shlex.join(command)} exits with {result.returncode}:\n{result.stderr}"
        )
    return result


class Comparison:
    def __init__(self, options: argparse.Namespace, flags: list[str]) -> None:
        self.options = options
        self.flags = flags
        self.sources = [f.name for f in options.files if f.suffix in SOURCE_SUFFIXES]
        self.is_hip = any(name.endswith(".hip") for name in self.sources)
        self.faults: list[str] = []
        self.step = "original"

        shutil.rmtree(options.work, ignore_errors=True)
        folder = self.copy_files()
        self.original = read_tree(folder)
        self.built = [self.original]
        self.limits = {
            name: int(limit) if limit else options.max_bytes
            for text in self.original.values()
            for name, limit in SCENARIO.findall(text)
        } or {"": options.max_bytes}
        if not options.no_run:
            self.warnings = self.build_simulated(folder, "-DREFERENCE")
            self.expected = {name: self.run(folder, name) for name in self.limits}
            for name, outcome in self.expected.items():
                if outcome.status != options.status or not outcome.output:
                    raise Failure(f"the original is no reference: {name} {outcome}")

    def fault(self, message: str) -> None:
        self.faults.append(f"error: {self.step}: {message}")

    def copy_files(self) -> Path:
        folder: Path = self.options.work / self.step
        (folder / "bin").mkdir(parents=True)
        for path in [*self.options.files, Path(__file__).with_name("Scenarios.h")]:
            # A name in a FileCheck line would look taken to the rewrite.
            (folder / path.name).write_bytes(DIRECTIVE.sub(b"//", path.read_bytes()))
        return folder

    def build(self, compiler: list[str], folder: Path, program: str) -> Process:
        inputs = self.sources + [str(path) for path in self.options.unseen]
        if self.step != "no-runtime":
            inputs.append(f"-I{self.options.runtime / 'include'}")
        if any(
            name.endswith(".c") and "memshift" in text
            for name, text in read_tree(folder).items()
        ):
            inputs += map(str, sorted(self.options.runtime.glob("src/*.cpp")))
        return succeed([*compiler, *inputs, *self.flags, "-o", program], folder)

    def build_simulated(self, folder: Path, *flags: str) -> Counter[str]:
        compiler = [self.options.sim, "-Wall", "-Wextra", *flags]
        result = self.build(compiler, folder, "bin/simulated")
        return Counter(WARNING.findall(result.stderr))

    def run(self, folder: Path, scenario: str, program: str = "simulated") -> Outcome:
        stats = folder / "bin/stats.json"
        stats.unlink(missing_ok=True)
        command = [f"bin/{program}", *scenario.split()]
        result = execute(command, folder, MEMSHIFT_SIM_STATS=str(stats))
        counters = json.loads(stats.read_text()) if stats.exists() else {}
        return Outcome(result.stdout, result.returncode, result.stderr, counters)

    def rewrite(self, folder: Path, *arguments: str) -> Process:
        command = [self.options.memshift, "to-explicit", "-j1", "--format=json"]
        command += [*arguments, *SPELLINGS[self.step], *self.sources]
        return succeed([*command, "--", *self.flags], folder)

    def check_verdicts(self, buffers: list[dict[str, Any]]) -> None:
        marks = {
            (name, number): found[1]
            for name, text in self.original.items()
            for number, line in enumerate(text.split("\n"), 1)
            if (found := MARK.search(line))
        }
        if not buffers:
            self.fault("no buffer is reported")
        for name, number in marks.keys() - {(b["file"], b["line"]) for b in buffers}:
            self.fault(f"{name}:{number}: no buffer is reported here")
        for buffer in buffers:
            verdict = marks.get((buffer["file"], buffer["line"]), self.options.expect)
            allowed = VERDICTS[verdict][list(SPELLINGS).index(self.step)].split()
            outcome = buffer["style"] or buffer["verdict"]
            if outcome not in allowed:
                self.fault(
                    "{file}:{line}: '{name}' ".format(**buffer)
                    + f"is {outcome}, not {' or '.join(allowed)}: {buffer['reason']}"
                )

    def check_result(self, scenario: str, outcome: Outcome) -> bool:
        expected = self.expected[scenario]
        if (outcome.output, outcome.status) == (expected.output, expected.status):
            return True
        lines = (expected.output.splitlines(True), outcome.output.splitlines(True))
        self.fault(
            f"{scenario} gives another result, with status {outcome.status}:\n"
            + "".join(list(difflib.unified_diff(*lines))[3:23])
            + outcome.errors
        )
        return False

    def check_counters(self, scenario: str, outcome: Outcome, is_whole: bool) -> None:
        # The program may have pinned memory of its own.
        pinned = "host_pages_touched_by_kernels"
        limits = {
            pinned: self.expected[scenario].counters[pinned],
            "managed_allocations": 0 if is_whole else None,
            "bytes_copied": self.limits[scenario],
            "copies": self.options.max_copies,
        }
        for name, limit in limits.items():
            if limit is not None and outcome.counters[name] > limit:
                self.fault(f"{scenario} has {name} {outcome.counters[name]} > {limit}")

    def check_on_gpu(self, folder: Path) -> None:
        # A test that sets up the simulator asks for a machine that may not be here.
        if self.is_hip or any(name.startswith("MEMSHIFT_SIM_") for name in os.environ):
            return
        self.build(shlex.split(self.options.gpu_compiler), folder, "bin/gpu")
        for scenario in self.limits:
            self.check_result(scenario, self.run(folder, scenario, "gpu"))

    def check_program(self, folder: Path, is_whole: bool) -> None:
        for warning in self.build_simulated(folder) - self.warnings:
            self.fault(f"new warning: {warning}")
        for scenario in self.limits:
            outcome = self.run(folder, scenario)
            if self.check_result(scenario, outcome):
                self.check_counters(scenario, outcome, is_whole)
        if self.is_hip:
            self.build(shlex.split(self.options.hipcc), folder, "bin/amd")
        # With no fault, the simulator has just shown that nothing is managed.
        if self.options.gpu_compiler and is_whole and not self.faults:
            self.check_on_gpu(folder)

    def check_spelling(self, spelling: str) -> None:
        self.step = spelling
        folder = self.copy_files()
        first = self.rewrite(folder, "-i", *self.options.option)
        tree = read_tree(folder)
        print(f"== {spelling}\n{without_comments(first.stderr)}")
        for name, text in tree.items():
            if text != self.original.get(name):
                print(f"== {spelling} {name}\n{without_comments(text)}")
            for lost in comments_in(self.original.get(name, "")) - comments_in(text):
                self.fault(f"{name} lost the comment {lost}")
        buffers = json.loads(first.stdout)["buffers"]
        self.check_verdicts(buffers)
        if tree in self.built:
            return
        self.built.append(tree)

        second = self.rewrite(folder, *self.options.option)
        if diff := json.loads(second.stdout)["diff"]:
            self.fault(f"a second run changes more:\n{diff}")
        if not self.options.no_run:
            is_whole = all(buffer["verdict"] == "converted" for buffer in buffers)
            self.check_program(folder, is_whole)


def parse_options(arguments: list[str]) -> argparse.Namespace:
    def path(text: str) -> Path:
        return Path(text).absolute()

    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("files", nargs="+", type=path, help="the sources and their headers")
    add("--spellings", default="default,tracked", help=f"of {','.join(SPELLINGS)}")
    add("--expect", choices=VERDICTS, default="converted", help="the usual verdict")
    add("--max-bytes", type=int, help="the usual limit on bytes_copied")
    add("--max-copies", type=int, help="the limit on the number of copies")
    add("--status", type=int, default=0, help="the program's exit status")
    add("--option", action="append", default=[], help="an option for memshift")
    add("--unseen", action="append", default=[], type=path, help="only link this")
    add("--no-run", action="store_true", help="for what the simulator lacks")
    tools = parser.add_argument_group("given by lit").add_argument
    tools("--memshift", required=True)
    tools("--sim", required=True)
    tools("--hipcc", required=True)
    tools("--gpu-compiler")
    tools("--runtime", required=True, type=path)
    tools("--work", required=True, type=path, help="emptied first, and kept")
    return parser.parse_intermixed_args(arguments)


def main(arguments: list[str]) -> int:
    split = arguments.index("--") if "--" in arguments else len(arguments)
    options = parse_options(arguments[:split])
    try:
        comparison = Comparison(options, arguments[split + 1 :])
    except Failure as failure:
        print(f"error: {failure}", file=sys.stderr)
        return 1
    for spelling in options.spellings.split(","):
        try:
            comparison.check_spelling(spelling)
        except Failure as failure:
            comparison.fault(str(failure))
    for fault in comparison.faults:
        print(fault, file=sys.stderr)
    return 1 if comparison.faults else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
