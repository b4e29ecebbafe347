"""Checks every rewrite on many random programs, in the simulator.

There are three generators. `shapes` varies how a program is put together, and
`statements` what one kind of program does. `loops` has few programs, and counts the
prefetches in their hot loops. What fails keeps its folder.
"""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import loops
import shapes
import unit
from generate import program
from judge import Tools
from shapes import Request, Result

BATCH = 25
HERE = Path(__file__).resolve().parent
# Programs with managed memory also go to prefetch, and all results go back again.
# An odd number of turns lets each meet both kinds of stream.
TURNS = [
    ("managed", "default,tracked"),
    ("explicit", "managed,pitch"),
    ("managed", "default,explicit-pitch"),
    ("explicit", "managed-bare-no-runtime,pitch-no-runtime"),
    ("managed", "no-runtime,prefetch-advise"),
    ("explicit", "managed-system,pitch"),
    ("managed", "tracked,prefetch-no-runtime"),
]


def compare(
    request: Request, folder: Path, text: str, spellings: str, result: Result
) -> subprocess.CompletedProcess[str]:
    """Gives a program to compare.py, which checks more than the output."""
    folder.mkdir(parents=True, exist_ok=True)
    # The buffers are small, so that the simulator is quick.
    (folder / ".memshift.yaml").write_text("min-bytes: 1KiB\n")
    source = folder / "random.cu"
    source.write_text(text)
    tools = request.tools
    with result.tally.timing("comparing"):
        done = subprocess.run(
            [
                *(sys.executable, "-B", HERE.parent / "compare/compare.py", source),
                *(f"--memshift={tools.memshift}", f"--sim={tools.sim}"),
                f"--runtime={Path(tools.include.removeprefix('-I')).parent}",
                *(f"--work={folder / 'work'}", "--hipcc=", "--expect=any"),
                f"--spellings={spellings}",
            ],
            env=os.environ | tools.settings,
            capture_output=True,
            encoding="latin-1",
            check=False,
        )
    if done.returncode == 0:
        shutil.rmtree(folder)
    return done


def check_loops(request: Request, seeds: range) -> Result:
    seeds = range(seeds.start, min(seeds.stop, len(loops.ROWS)), seeds.step)
    result = Result(len(seeds))
    if seeds:
        folder = request.work / f"loops-{seeds.start}"
        done = compare(request, folder, loops.program(seeds), "prefetch", result)
        if done.returncode != 0:
            result.failures.append(f"loops: {folder}\n{done.stderr}")
    return result


def check_statements(request: Request, seeds: range) -> Result:
    number = seeds.start // BATCH
    memory, spellings = TURNS[number % len(TURNS)]
    non_blocking = number % 2 == 1
    folder = request.work / f"statements-{seeds.start}"
    result = Result(len(seeds))
    text = program(memory, seeds, non_blocking)
    done = compare(request, folder, text, spellings, result)
    if done.returncode == 0:
        return result
    half = len(seeds) // 2
    for part in (seeds[:half], seeds[half:]) if half else ():
        if failures := check_statements(request, part).failures:
            result.failures = failures
            return result
    is_wrong = "gives another result" in done.stderr
    result.failures.append(
        f"statements {seeds.start}: {spellings}: "
        f"{'wrong result' if is_wrong else 'another check failed'}\n{done.stderr}"
        f"  text: generate.py {memory} {seeds.start}{' --non-blocking' * non_blocking}\n"
        f"  {request.command} --seed={seeds.start} --count={len(seeds)}"
        f" --every={seeds.step}"
    )
    return result


GENERATORS = {
    "shapes": (shapes.check, unit.SIZE),
    "statements": (check_statements, BATCH),
    "loops": (check_loops, len(loops.ROWS)),
}


def batches(seeds: range, size: int) -> list[range]:
    """Splits the seeds at each multiple of the size."""
    found = []
    while seeds:
        found.append(range(seeds.start, (seeds.start // size + 1) * size, seeds.step))
        found[-1] = found[-1][: len(seeds)]
        seeds = seeds[len(found[-1]) :]
    return found


def soak(generator: str, options: argparse.Namespace, tools: Tools) -> bool:
    """Prints the failures as they come, and then a summary."""
    check, size = GENERATORS[generator]
    words = ["scripts/soak", f"--generator={generator}", f"--build={options.build}"]
    words += [f"--memshift={options.memshift}"] * bool(options.memshift)
    request = Request(
        tools, options.work, shlex.join(words), options.keep, options.shrink
    )
    end = options.seed + options.count * options.every
    seeds = range(options.seed, end, options.every)
    done = failed = 0
    outcomes: Counter[tuple[str, str]] = Counter()
    seconds: Counter[str] = Counter()
    with ProcessPoolExecutor(options.jobs) as pool:
        for result in pool.map(partial(check, request), batches(seeds, size)):
            for failure in result.failures:
                print(failure, flush=True)
            done += result.count - result.tally.unchecked
            failed += len(result.failures)
            outcomes += result.tally.outcomes
            seconds.update(result.tally.seconds)
            print(f"{generator}: {done} of {len(seeds)}", file=sys.stderr, flush=True)
    for command in sorted({command for command, _ in outcomes}):
        counts = sorted(
            (what, n) for (of, what), n in outcomes.items() if of == command
        )
        print(f"{command}: " + ", ".join(f"{n} {what}" for what, n in counts))
    print(
        "processor time: " + ", ".join(f"{job} {s:.0f} s" for job, s in seconds.items())
    )
    print(f"{generator}: {done} programs checked, {failed} failures")
    return not failed


def parse_options() -> argparse.Namespace:
    def path(text: str) -> Path:
        return Path(text).absolute()

    def axes(text: str) -> frozenset[str]:
        return frozenset(filter(None, text.split(",")))

    parser = argparse.ArgumentParser(prog="scripts/soak", description=__doc__)
    add = parser.add_argument
    add("--generator", choices=GENERATORS, help="only this one")
    add("--count", type=int, default=2000, help="programs of each (default: 2000)")
    add("--seed", type=int, default=0, help="the first program's (default: 0)")
    add("--every", type=int, default=1, metavar="N", help="take each N-th seed")
    add("--jobs", type=int, default=os.cpu_count(), help="default: one for each core")
    add("--build", type=path, required=True, help="use this folder's tools as they are")
    add("--memshift", type=path, help="test this one, and not the build folder's")
    add("--work", type=path, help="for the programs (default: BUILD/soak)")
    add("--shrink", action="store_true", help="make the shapes that fail plainer")
    add(
        "--keep", type=axes, metavar="AXES", help="make all other axes of a shape plain"
    )
    options = parser.parse_args()
    if min(options.count, options.every, options.jobs) < 1 or options.seed < 0:
        parser.error(
            "--count, --every and --jobs must be positive, --seed not negative"
        )
    options.work = options.work or options.build / "soak"
    for tool in (
        options.memshift or options.build / "bin/memshift",
        options.build / "bin/memshift-sim",
    ):
        if not shutil.which(tool):
            parser.error(f"there is no program {tool}")
    return options


def main() -> int:
    options = parse_options()
    memshift = options.memshift or options.build / "bin/memshift"
    include = subprocess.check_output([memshift, "config", "--cflags"], text=True)
    cache = Path(os.environ.get("MEMSHIFT_CACHE", options.work / "cache")).absolute()
    sim = options.build / "bin/memshift-sim"
    # A result that memshift's own checker rejects is a planner's bug.
    settings = {"MEMSHIFT_CACHE": str(cache), "MEMSHIFT_FATAL_CHECKS": "1"}
    tools = Tools(memshift, sim, shlex.split(include)[0], settings)
    chosen = [options.generator] if options.generator else GENERATORS
    verdicts = [soak(generator, options, tools) for generator in chosen]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
