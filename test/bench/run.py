#!/usr/bin/env python3
"""Times rewritten programs beside their explicit twins. See docs/evaluation.md."""

import argparse
import json
import os
import shlex
import shutil
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent

TWINS = ("malloc", "pinned")
STYLES = ("auto", "tracked")
# Each has buffers of 64 MiB and up, and copies for longer than its kernels run.
TRANSFER_BOUND = ("image-filter", "pipeline", "vector-add")
# These time their steady state, against a twin that an expert has tuned.
SHAPES = ("accessor", "batches", "chunks", "edge-columns", "meshes", "slices")


@dataclass
class Sample:
    output: str
    milliseconds: float
    peak_kib: int


def run(*command: object, **settings: str) -> subprocess.CompletedProcess[str]:
    words = [str(word) for word in command]
    environment = {**os.environ, **settings}
    result = subprocess.run(
        words, env=environment, capture_output=True, text=True, check=False
    )
    if result.returncode != 0:
        sys.exit(f"{shlex.join(words)} failed:\n{result.stdout}{result.stderr}")
    return result


def convert(options: argparse.Namespace) -> None:
    for name in options.programs:
        for style in STYLES:
            tree = options.work / name / style
            shutil.rmtree(tree, ignore_errors=True)
            tree.parent.mkdir(parents=True, exist_ok=True)
            # With --strict, no program that still has managed memory goes on.
            flags = ("--strict", f"--style={style}", "-o", tree)
            run(options.memshift, "to-explicit", *flags, HERE / name / "managed.cu")


def executable(options: argparse.Namespace, name: str, variant: str) -> Path:
    return Path(options.work, f"{name}.{variant}")


def build(options: argparse.Namespace) -> None:
    jobs: list[tuple[object, ...]] = []
    for name in options.programs:
        twin = HERE / name / "explicit.cu"
        jobs.append((twin, "-o", executable(options, name, "malloc")))
        jobs.append((twin, "-DPINNED", "-o", executable(options, name, "pinned")))
        for style in STYLES:
            source = options.work / name / style / name / "managed.cu"
            jobs.append((source, "-o", executable(options, name, style)))
    jobs.append((HERE / "overhead.cu", "-o", options.work / "overhead"))
    compiler = (*shlex.split(options.compiler), "-O3", f"-I{ROOT / 'runtime/include'}")
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda job: run(*compiler, *job), jobs))


def sample(program: Path, **settings: str) -> Sample:
    # Otherwise the first launch of each kernel loads it, inside the timed part.
    result = run(program, CUDA_MODULE_LOADING="EAGER", **settings)
    milliseconds, _, peak_kib, _ = result.stderr.split()[-4:]
    return Sample(result.stdout, float(milliseconds), int(peak_kib))


def require_agreement(name: str, samples: list[Sample]) -> None:
    outputs = {each.output for each in samples}
    if len(outputs) != 1:
        sys.exit(f"{name}: the results differ: {sorted(outputs)}")


def print_row(*cells: object) -> None:
    print("|", " | ".join(str(cell) for cell in cells), "|", flush=True)


def measure(options: argparse.Namespace) -> None:
    print_row("Program", *TWINS, *STYLES, "Gain on malloc", "Gain on pinned", "Memory")
    print("|---|" + "--:|" * 7)
    gains: dict[str, dict[str, float]] = {twin: {} for twin in TWINS}
    for name in options.programs:
        samples: dict[str, list[Sample]] = {each: [] for each in TWINS + STYLES}
        # In turns, so that a drift of the machine favours none.
        for _ in range(options.runs):
            for variant, taken in samples.items():
                taken.append(sample(executable(options, name, variant)))
        require_agreement(name, [each for taken in samples.values() for each in taken])
        times = {
            variant: statistics.median(each.milliseconds for each in taken)
            for variant, taken in samples.items()
        }
        peaks = {
            variant: max(each.peak_kib for each in taken)
            for variant, taken in samples.items()
        }
        for twin in TWINS:
            gains[twin][name] = times[twin] / max(times[style] for style in STYLES)
        print_row(
            name,
            *(f"{time:.1f}" for time in times.values()),
            *(f"{gains[twin][name]:.2f}" for twin in TWINS),
            f"{max(peaks[style] for style in STYLES) / peaks['malloc']:.2f}",
        )
    if set(TRANSFER_BOUND) <= set(options.programs):
        print()
        for twin in TWINS:
            mean = statistics.geometric_mean(gains[twin][n] for n in TRANSFER_BOUND)
            print(f"Bound by transfers: {mean:.2f} times the {twin} twin")
    if set(SHAPES) <= set(options.programs):
        mean = statistics.geometric_mean(1 / gains["pinned"][n] for n in SHAPES)
        print(f"Steady state: {mean:.2f} times as long as the pinned twin")
    print(f"\n{run(options.work / 'overhead').stdout}", end="")


def count(options: argparse.Namespace) -> None:
    """Compares results and bytes, for programs that the simulator has built."""
    print_row("Program", "Twin's bytes", *STYLES)
    print("|---|--:|--:|--:|")
    stats = options.work / "stats.json"
    for name in options.programs:
        samples = []
        moved = {}
        for variant in TWINS + STYLES:
            program = executable(options, name, variant)
            samples.append(sample(program, MEMSHIFT_SIM_STATS=str(stats)))
            moved[variant] = json.loads(stats.read_text())["bytes_copied"]
        require_agreement(name, samples)
        ratios = [moved[style] / moved["malloc"] for style in STYLES]
        print_row(name, moved["malloc"], *(f"{ratio:.3f}" for ratio in ratios))
        if max(ratios) > 1.05:
            sys.exit(f"{name}: moves over 1.05 times the twin's bytes")


def main() -> None:
    steps = {step.__name__: step for step in (convert, build, measure, count)}
    names = sorted(path.parent.name for path in HERE.glob("*/managed.cu"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", default=names, help="default: all")
    parser.add_argument(
        "--steps",
        default="convert,build,measure",
        help=f"some of {','.join(steps)} (default: %(default)s)",
    )
    parser.add_argument("--memshift", default=ROOT / "build/bin/memshift")
    parser.add_argument("--compiler", default="nvcc -arch=native")
    parser.add_argument("--work", type=Path, default=ROOT / "build/bench")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    options.work = options.work.resolve()
    for name in set(options.programs) - set(names):
        parser.error(f"no program is called '{name}'")
    for step in set(options.steps.split(",")) - set(steps):
        parser.error(f"no step is called '{step}'")
    for step in options.steps.split(","):
        steps[step](options)


if __name__ == "__main__":
    main()
