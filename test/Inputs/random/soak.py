"""Checks every rewrite on many random programs, in the simulator.

Seeds go to compare.py in batches, which take turns at the kinds of memory, the
kinds of stream and the rewrites' options. A batch that fails keeps its folder.
"""

import argparse
import os
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

from generate import program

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


def check(seeds: range, tools: Path, work: Path) -> str:
    """Gives "passed", or the kind of failure."""
    number = seeds.start // BATCH
    memory, spellings = TURNS[number % len(TURNS)]
    non_blocking = number % 2 == 1
    folder = work / str(seeds.start)
    folder.mkdir(parents=True, exist_ok=True)
    # The buffers are small, so that the simulator is quick.
    (folder / ".memshift.yaml").write_text("min-bytes: 1KiB\n")
    source = folder / "random.cu"
    source.write_text(program(memory, seeds, non_blocking))
    result = subprocess.run(
        [
            *(sys.executable, "-B", HERE.parent / "compare/compare.py", source),
            *(f"--memshift={tools / 'memshift'}", f"--sim={tools / 'memshift-sim'}"),
            *(f"--runtime={HERE.parents[2] / 'runtime'}", f"--work={folder / 'work'}"),
            *("--hipcc=", "--expect=any", f"--spellings={spellings}"),
        ],
        env={"MEMSHIFT_CACHE": str(work / "cache")} | os.environ,
        capture_output=True,
        encoding="latin-1",
        check=False,
    )
    arguments = f"{memory} {seeds.start} --count={len(seeds)}"
    arguments += " --non-blocking" * non_blocking
    outcome = "passed"
    if result.returncode:
        is_wrong = "gives another result" in result.stderr
        outcome = "gave a wrong result" if is_wrong else "failed another check"
    print(f"generate.py {arguments}: {spellings}: {outcome}", flush=True)
    if result.returncode:
        print(f"{result.stderr}The files are in {folder}", flush=True)
    else:
        shutil.rmtree(folder)
    return outcome


def main() -> int:
    def path(text: str) -> Path:
        return Path(text).absolute()

    parser = argparse.ArgumentParser(prog="scripts/soak", description=__doc__)
    add = parser.add_argument
    add("--count", type=int, default=2000, help="how many programs (default: 2000)")
    add("--seed", type=int, default=0, help="the first program's (default: 0)")
    add("--tools", type=path, required=True, help=argparse.SUPPRESS)
    add("--work", type=path, required=True, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.count < 1 or options.seed < 0:
        parser.error("--count must be positive, and --seed not negative")
    end = options.seed + options.count
    done = 0
    outcomes: Counter[str] = Counter()
    try:
        for first in range(options.seed, end, BATCH):
            seeds = range(first, min(first + BATCH, end))
            outcomes[check(seeds, options.tools, options.work)] += 1
            done += len(seeds)
    except KeyboardInterrupt:
        print("stopped")
    counts = ", ".join(f"{count} {outcome}" for outcome, count in outcomes.items())
    print(f"{done} programs checked. Of their batches, {counts or 'none ended'}")
    return 0 if done == options.count and set(outcomes) == {"passed"} else 1


if __name__ == "__main__":
    sys.exit(main())
