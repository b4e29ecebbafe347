"""Programs with a hot loop, in which no prefetch may be repeated.

Each takes one row from each table, by the digits of its seed. After its start, the
host leaves the arrays alone until the time loop has ended.
"""

from itertools import product
from string import Template

STEPS = 20
RODS = 2
# For each array: one prefetch for each of two launches, and one back to the host.
MOST_PREFETCHES = RODS * 2 * 3

# The declaration of the rods, and the head of a loop that makes `rod` each of them.
HOLDERS = [
    (
        "Rod *rods = (Rod *)malloc(job.count * sizeof(Rod));",
        "for (int r = 0; r < job.count; ++r) { Rod *rod = &job.rods[r];",
    ),
    (
        (
            "Rod *rods = new Rod[job.count];\n"
            "  for (int r = 0; r < job.count; ++r)\n"
            "    rods[r].link = r + 1 < job.count ? &rods[r + 1] : nullptr;"
        ),
        "for (Rod *rod = job.rods; rod; rod = rod->link) {",
    ),
    (
        "Rod rods[2];",
        "for (int r = job.count; r-- > 0;) { Rod *rod = job.rods + r;",
    ),
]
ALLOCATIONS = [
    (
        "cudaMallocManaged(&rod->a, rod->n * sizeof(int));"
        " cudaMallocManaged(&rod->b, rod->n * sizeof(int));"
    ),
    "reserve(&rod->a, rod->n); reserve(&rod->b, rod->n);",
]
STARTS = ["", "for (int i = 0; i < rod->n; ++i) rod->a[i] = i;"]
# What a step does with each rod.
ROUTES = ["forth(rod); back(rod);", "if (job.mode == 1) forth(rod); else back(rod);"]
# The end reads all of an array, a few elements in each of many calls, or a copy.
ENDS = [
    "show(rod->a, rod->n);",
    (
        "if (job.mode == 2) sum += total(rod, 0, rod->n);"
        " for (int i = 0; i < rod->n; i += 64) sum += total(rod, i, opaque(64));"
    ),
    "cudaMemcpy(&sum, rod->b, sizeof sum, cudaMemcpyDefault);",
]
ROWS = list(product(HOLDERS, ALLOCATIONS, STARTS, ROUTES, ENDS))

PRELUDE = """\
#include "Scenarios.h"
__global__ void blend(const int *from, int *to, int n) {
  for (int i = threadIdx.x * 512; i < n; i += blockDim.x * 512) to[i] += from[i] % 7 + 1;
}
"""

SCENARIO = Template("""\
namespace s_$seed {
struct Rod { int n; int *a, *b; Rod *link; };
struct Job { int count, mode; Rod *rods; };
void reserve(int **slot, int n) { cudaMallocManaged(slot, n * sizeof(int)); }
void forth(Rod *rod) { blend<<<1, 4>>>(rod->a, rod->b, rod->n); }
void back(Rod *rod) { blend<<<1, 4>>>(rod->b, rod->a, rod->n); }
int total(const Rod *rod, int first, int count) {
  int sum = 0;
  for (int i = 0; i < count; ++i) sum += rod->b[first + i];
  return sum;
}
void advance(Job &job) { $each $route } }
void run() {
  Job job = {opaque($rods), opaque(1), nullptr};
  $holder
  job.rods = rods;
  $each rod->n = opaque(16384); $allocation }
  $each $start }
  for (int step = 0; step < $steps; ++step, job.mode = step % 2) advance(job);
  cudaDeviceSynchronize();
  int sum = 0;
  $each $end }
  printf("%d\\n", sum);
}
}
void loop_$seed() { s_$seed::run(); }
""")


def scenario(seed: int) -> str:
    (holder, each), allocation, start, route, end = ROWS[seed]
    return SCENARIO.substitute(
        seed=seed,
        rods=RODS,
        steps=STEPS,
        holder=holder,
        each=each,
        allocation=allocation,
        start=start,
        route=route,
        end=end,
    )


def program(seeds: range) -> str:
    runs = "".join(
        f"  SCENARIO(loop_{seed}); // at most {MOST_PREFETCHES} prefetches\n"
        for seed in seeds
    )
    scenarios = "".join(map(scenario, seeds))
    return f"{PRELUDE}{scenarios}int main(int argc, char **argv) {{\n{runs}}}\n"
