"""What the checks of all rewrites share: a program, its builds and its runs."""

import argparse
import difflib
import json
import os
import re
import shlex
import shutil
import subprocess
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SOURCE_SUFFIXES = (".cu", ".hip", ".cpp", ".c")
MARK = re.compile(r"// @([a-z]+)\b")
SCENARIO = re.compile(r"^ +SCENARIO\((\w+)\);(.*)", re.MULTILINE)
LIMIT = re.compile(r"(\d+) ([a-z ]*[a-z])")
DIRECTIVE = re.compile(rb"// [A-Z][A-Z-]+:[^\r\n]*")
LIBRARY_HEADER = re.compile(r"^#include <([a-z_]+)>", re.MULTILINE)
OTHER_DIRECTIVE = re.compile(r"^#(?!include|pragma once)", re.MULTILINE)
WARNING = re.compile(r"warning: (.*)")
STRING_OR_COMMENT = re.compile(r'"(?:\\.|[^"\\\n])*"|(//[^\r\n]*|/\*.*?\*/)', re.DOTALL)

# Latin-1 keeps every byte as it is.
Tree = dict[str, str]
Report = dict[str, Any]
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


def library_headers(tree: Tree) -> list[str]:
    """The C++ headers that files include before they could define a macro."""
    starts = (OTHER_DIRECTIVE.split(text)[0] for text in tree.values())
    return sorted({name for text in starts for name in LIBRARY_HEADER.findall(text)})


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


class Trial:
    def __init__(self, options: argparse.Namespace, flags: list[str]) -> None:
        self.options = options
        self.flags = flags
        self.sources = [f.name for f in options.files if f.suffix in SOURCE_SUFFIXES]
        self.is_hip = any(name.endswith(".hip") for name in self.sources)
        self.faults: list[str] = []
        self.step = "original"

        shutil.rmtree(options.work, ignore_errors=True)
        self.home = folder = self.copy_files()
        self.original = read_tree(folder)
        self.built = [self.original]
        self.limits = {
            name: {unit: int(count) for count, unit in LIMIT.findall(comment)}
            for text in self.original.values()
            for name, comment in SCENARIO.findall(text)
        } or {"": {}}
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

    def turn_back(self, folder: Path) -> Path:
        """Starts the second half of a round trip, in a copy of the folder."""
        self.step += "-and-back"
        return Path(shutil.copytree(folder, folder.with_name(self.step)))

    def build(self, compiler: list[str], folder: Path, program: str) -> Process:
        inputs = self.sources + [str(path) for path in self.options.unseen]
        if not self.step.endswith("no-runtime"):
            inputs.append(f"-I{self.options.runtime / 'include'}")
        if any(
            name.endswith(".c") and "memshift" in text
            for name, text in read_tree(folder).items()
        ):
            inputs += map(str, sorted(self.options.runtime.glob("src/*.cpp")))
        return succeed([*compiler, *inputs, *self.flags, "-o", program], folder)

    def build_simulated(self, folder: Path, *flags: str) -> Counter[str]:
        headers = ",".join(library_headers(self.original))
        compiler = [self.options.sim, "-Wall", "-Wextra", *flags]
        compiler.append(f"--precompile={headers}")
        result = self.build(compiler, folder, "bin/simulated")
        return Counter(WARNING.findall(result.stderr))

    def run(
        self, folder: Path, scenario: str, program: str = "simulated", **settings: str
    ) -> Outcome:
        stats = folder / "bin/stats.json"
        stats.unlink(missing_ok=True)
        command = [f"bin/{program}", *scenario.split()]
        result = execute(command, folder, MEMSHIFT_SIM_STATS=str(stats), **settings)
        counters = json.loads(stats.read_text()) if stats.exists() else {}
        return Outcome(result.stdout, result.returncode, result.stderr, counters)

    def memshift(self, folder: Path, command: str, *arguments: str) -> Process:
        words = [self.options.memshift, command, "-j1", "--format=json", *arguments]
        result = execute([*words, *self.sources, "--", *self.flags], folder)
        if result.returncode > (command == "lint") or result.returncode < 0:
            raise Failure(f"{command} exits with {result.returncode}:\n{result.stderr}")
        return result

    def rewrite(
        self,
        folder: Path,
        *command: str,
        quiet: bool = False,
        drops_comments: bool = False,
    ) -> list[Report]:
        """Edits the folder, shows the result, and gives the reports on buffers."""
        before = read_tree(folder)
        result = self.memshift(folder, *command, "-i")
        shown = [f"== {self.step}\n{without_comments(result.stderr)}"]
        for name, text in read_tree(folder).items():
            if text != before.get(name):
                shown.append(f"== {self.step} {name}\n{without_comments(text)}")
            for lost in comments_in(before.get(name, "")) - comments_in(text):
                if not drops_comments:
                    self.fault(f"{name} lost the comment {lost}")
        if not quiet:
            print("\n".join(shown))
        buffers: list[Report] = json.loads(result.stdout)["buffers"]
        return buffers

    def is_new(self, folder: Path) -> bool:
        """Whether no earlier step has had this text."""
        tree = read_tree(folder)
        self.built.append(tree)
        return self.built.count(tree) == 1

    def check_settled(self, folder: Path, *command: str) -> None:
        if diff := json.loads(self.memshift(folder, *command).stdout)["diff"]:
            self.fault(f"a second run changes more:\n{diff}")

    def build_checked(self, folder: Path, *flags: str) -> None:
        for warning in self.build_simulated(folder, *flags) - self.warnings:
            self.fault(f"new warning: {warning}")

    def marks(self) -> dict[tuple[str, int], str]:
        return {
            (name, number): found[1]
            for name, text in self.original.items()
            for number, line in enumerate(text.split("\n"), 1)
            if (found := MARK.search(line))
        }

    def check_result(
        self, scenario: str, outcome: Outcome, expected: Outcome | None = None
    ) -> bool:
        expected = expected or self.expected[scenario]
        if (outcome.output, outcome.status) == (expected.output, expected.status):
            return True
        lines = (expected.output.splitlines(True), outcome.output.splitlines(True))
        self.fault(
            f"{scenario} gives another result, with status {outcome.status}:\n"
            + "".join(list(difflib.unified_diff(*lines))[3:23])
            + outcome.errors
        )
        return False

    def check_limits(
        self, scenario: str, outcome: Outcome, limits: dict[str, int | None]
    ) -> None:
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
