"""Prints a random, valid and deterministic CUDA program.

Each seed gives one scenario, in a namespace of its own, whose output lines start
with that seed. Given a seed as its argument, the program runs that one alone.
"""

import argparse

import statements
import twins
from scenario import Scenario

GRAMMARS = {
    "managed": [statements.FLAT] * 4 + [statements.GRID],
    "explicit": [twins.FLAT, twins.GRID] * 2
    + [twins.pinned(twins.FLAT), twins.pinned(twins.GRID)],
}

PRELUDE = """\
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda_runtime.h>
#include <numeric>
#define CHECK(call) do { if ((call) != cudaSuccess) abort(); } while (0)
#define EACH(i, n) for (int i = threadIdx.x; i < (n); i += blockDim.x)
#define CELLS for (int y = 0; y < h; ++y) EACH(x, w)
#define TWICE(x) do { x; x; } while (0)
typedef unsigned T;
static T sum;
static cudaStream_t stream, side;
static void note(T v) { sum = (sum ^ sum >> 15) * 2654435761u + v; }
"""


def program(
    memory: str, seeds: range, non_blocking: bool, omitted: frozenset[int] = frozenset()
) -> str:
    """Runs each scenario several times, so that its branches go both ways."""
    scenarios = [Scenario(seed, GRAMMARS[memory], omitted).text for seed in seeds]
    flag = "cudaStreamNonBlocking" if non_blocking else "cudaStreamDefault"
    runs = "".join(
        f"    if (argc < 2 || atoi(argv[1]) == {seed}) {{\n"
        f"      sum = turn * 2654435761u;\n      s_{seed}::run();\n"
        f'      printf("{seed} %u\\n", sum);\n    }}\n'
        for seed in seeds
    )
    return (
        f"{PRELUDE}{''.join(scenarios)}"
        "int main(int argc, char **argv) {\n"
        f"  cudaStreamCreateWithFlags(&stream, {flag});\n"
        f"  cudaStreamCreateWithFlags(&side, {flag});\n"
        f"  for (T turn = 1; turn <= 12; ++turn) {{\n{runs}  }}\n}}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description="Prints a random CUDA program.")
    parser.add_argument("memory", choices=GRAMMARS)
    parser.add_argument("seed", type=int, help="of the first scenario")
    parser.add_argument("--count", type=int, default=1, help="how many scenarios")
    parser.add_argument("--non-blocking", action="store_true", help="the streams' kind")
    parser.add_argument(
        "--omit", type=int, nargs="*", default=[], help="statements to leave out"
    )
    options = parser.parse_args()
    seeds = range(options.seed, options.seed + options.count)
    print(program(options.memory, seeds, options.non_blocking, frozenset(options.omit)))


if __name__ == "__main__":
    main()
