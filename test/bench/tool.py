#!/usr/bin/env python3
"""Times memshift itself, beside Clang and nvcc. See docs/evaluation.md."""

import argparse
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import tool_projects

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent

SAMPLES = (
    ROOT / "docs/examples/heat.cu",
    *sorted(HERE.glob("*/managed.cu")),
    HERE / "containers.cu",
    HERE / "thrust.cu",
)
COMMANDS = ("lint", "to-explicit")

Command = Sequence[object]


@dataclass
class Cost:
    wall: float
    # User and system time, which other load on the machine disturbs less.
    cpu: float
    peak_mib: float


def measure(command: Command, folder: Path) -> Cost:
    words = [str(word) for word in command]
    environment = {**os.environ, "MEMSHIFT_CACHE": ""}
    with tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        process = subprocess.Popen(
            words, cwd=folder, env=environment, stdout=subprocess.DEVNULL, stderr=log
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        # For lint, 1 means findings.
        if process.returncode not in (0, int("lint" in words)):
            log.seek(0)
            sys.exit(f"{shlex.join(words)} failed:\n{log.read().decode()[-4000:]}")
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def compare(commands: Sequence[Command], folder: Path, runs: int) -> list[Cost]:
    """Medians. The commands take turns, so that a drift favours none."""
    rounds = [[measure(each, folder) for each in commands] for _ in range(runs)]
    return [
        Cost(
            statistics.median(cost.wall for cost in costs),
            statistics.median(cost.cpu for cost in costs),
            max(cost.peak_mib for cost in costs),
        )
        for costs in zip(*rounds, strict=True)
    ]


def print_row(*cells: object) -> None:
    print("|", " | ".join(str(cell) for cell in cells), "|", flush=True)


def print_heading(*cells: str) -> None:
    print()
    print_row(*cells)
    print("|---|" + "--:|" * (len(cells) - 1))


def ratio(cost: Cost, base: Cost, digits: int = 2) -> str:
    """Of the CPU times, and in brackets of the wall times."""
    return f"{cost.cpu / base.cpu:.{digits}f} ({cost.wall / base.wall:.{digits}f})"


def clang(options: argparse.Namespace) -> Command:
    return (
        *(options.clang, "-fsyntax-only", "--cuda-host-only", "-nocudalib", "-w"),
        f"--cuda-path={options.toolkit}",
        f"-isystem{options.toolkit / 'include/cccl'}",
        f"-idirafter{ROOT / 'test/sim/support/fallback'}",
    )


def nvcc(options: argparse.Namespace) -> Command:
    return (options.toolkit / "bin/nvcc", "-c", "-o", options.work / "sample.o")


def memshift(options: argparse.Namespace, *arguments: object) -> Command:
    return (options.memshift, *arguments, "--", f"--cuda-path={options.toolkit}")


def single(options: argparse.Namespace) -> None:
    print_heading(
        "File", "`nvcc -c`", "Clang", "Cold", "Warm", "Cold / Clang", "Warm / cold"
    )
    for source in SAMPLES:
        cached = memshift(options, "lint", f"--cache={options.work / 'cache'}", source)
        measure(cached, ROOT)
        commands = (
            (*clang(options), source),
            memshift(options, "lint", source),
            cached,
        )
        parsed, cold, warm = compare(commands, ROOT, options.runs)
        compiled = measure((*nvcc(options), source), ROOT)
        print_row(
            source.parent.name if source.stem == "managed" else source.stem,
            *(f"{each.cpu * 1000:.0f}" for each in (compiled, parsed, cold, warm)),
            ratio(cold, parsed),
            ratio(warm, cold, 3),
        )


def project(options: argparse.Namespace) -> None:
    small, large = options.work / "small", options.work / "large"
    tool_projects.files(small, options.files // 10)
    tool_projects.files(large, options.files)
    lines = sum(len(path.read_text().splitlines()) for path in large.iterdir())
    title = f"{options.files:,} files, {lines:,} lines"
    print_heading(title, "Wall", "CPU", "MiB", "Over a tenth of the files")

    def report(name: str, cost: Cost, growth: str = "") -> None:
        times = (f"{cost.wall:.2f}", f"{cost.cpu:.2f}")
        print_row(name, *times, f"{cost.peak_mib:.0f}", growth)

    commands = [(*each, "part0.cu") for each in (nvcc(options), clang(options))]
    compiled, parsed = compare(commands, large, options.runs)
    report("`nvcc -c`, one of the files", compiled)
    report("Clang, one of the files", parsed)
    for command in COMMANDS:
        cached = memshift(options, command, f"--cache=.cache-{command}", ".")
        for state in ("empty", "warm"):
            before, after = measure(cached, small), measure(cached, large)
            report(f"`{command}`, {state} cache", after, ratio(after, before, 1))


def scaling(options: argparse.Namespace) -> None:
    print_heading("Grows", "From", "Command", "Before", "After", "Ratio", "MiB")
    on_managed = (*COMMANDS, "prefetch")
    for generate, count, names in (
        (tool_projects.functions, options.functions // 10, on_managed),
        (tool_projects.twins, options.functions // 10, ("to-managed", "pitch")),
        (tool_projects.buffers, options.buffers // 10, on_managed),
        (tool_projects.calls, options.calls // 10, on_managed),
    ):
        kind = generate.__name__
        folders = [options.work / f"{kind}-{size}" for size in (count, 10 * count)]
        generate(folders[0], count)
        generate(folders[1], 10 * count)
        for command in names:
            commands = [memshift(options, command, folder) for folder in folders]
            small, large = compare(commands, options.work, options.runs)
            print_row(
                kind.capitalize(),
                count,
                f"`{command}`",
                *(f"{cost.cpu:.2f}" for cost in (small, large)),
                ratio(large, small, 1),
                f"{large.peak_mib:.0f}",
            )


def main() -> None:
    steps = {step.__name__: step for step in (single, project, scaling)}
    on_path = shutil.which("nvcc")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "steps", nargs="*", default=list(steps), help=f"some of {', '.join(steps)}"
    )
    parser.add_argument("--memshift", type=Path, default=ROOT / "build/bin/memshift")
    parser.add_argument("--clang", default="clang++-22")
    parser.add_argument(
        "--toolkit",
        type=Path,
        default=Path(on_path).resolve().parent.parent if on_path else None,
        help="default: that of nvcc on PATH",
    )
    parser.add_argument("--runs", type=int, default=3)
    for kind in ("files", "functions", "buffers", "calls"):
        parser.add_argument(
            f"--{kind}",
            type=int,
            default=1000,
            help="in the largest program (default: %(default)s)",
        )
    options = parser.parse_args()
    for step in set(options.steps) - set(steps):
        parser.error(f"no step is called '{step}'")
    if not options.toolkit or not (options.toolkit / "bin/nvcc").exists():
        parser.error("nvcc is missing; name its toolkit with --toolkit")
    sizes = (options.files, options.functions, options.buffers, options.calls)
    if min(sizes) < 10 or options.runs < 1:
        parser.error("sizes start at 10, and --runs at 1")
    options.memshift = options.memshift.resolve()
    options.toolkit = options.toolkit.resolve()
    with tempfile.TemporaryDirectory() as work:
        options.work = Path(work)
        for step in options.steps:
            steps[step](options)


if __name__ == "__main__":
    main()
