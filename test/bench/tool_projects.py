"""Writes programs of any size, for tool.py."""

from pathlib import Path

COMMON = """\
#pragma once
#include <cstdio>
#include <cstdlib>

inline void check(cudaError_t status, const char *call) {
  if (status != cudaSuccess) {
    std::fprintf(stderr, "%s: %s\\n", call, cudaGetErrorString(status));
    std::exit(1);
  }
}

#define CHECK(call) check((call), #call)
"""

# Buffers that one function owns, which become plain code.
OWNER = """\
__global__ void scale_NAME(float *to, const float *from, float factor, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    to[i] = factor * from[i];
}

double NAME(int n) {
  float *from, *to;
  CHECK(cudaMallocManaged(&from, n * sizeof(float)));
  CHECK(cudaMallocManaged(&to, n * sizeof(float)));
  for (int i = 0; i < n; ++i)
    from[i] = i % 7;
  for (int step = 0; step < 4; ++step)
    scale_NAME<<<(n + 255) / 256, 256>>>(to, from, step, n);
  CHECK(cudaDeviceSynchronize());
  double sum = 0;
  for (int i = 0; i < n; ++i)
    sum += to[i];
  CHECK(cudaFree(from));
  CHECK(cudaFree(to));
  return sum;
}

"""

# Buffers that are swapped and passed on, which become tracked code.
SWAPPER = """\
__global__ void blur_NAME(float *to, const float *from, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i > 0 && i < n - 1)
    to[i] = (from[i - 1] + from[i + 1]) / 2;
}

static void advance_NAME(float *to, const float *from, int n) {
  blur_NAME<<<(n + 255) / 256, 256>>>(to, from, n);
}

double NAME(int n) {
  float *now, *next;
  CHECK(cudaMallocManaged(&now, n * sizeof(float)));
  CHECK(cudaMallocManaged(&next, n * sizeof(float)));
  now[n / 2] = 1;
  for (int step = 0; step < 4; ++step) {
    advance_NAME(next, now, n);
    float *spare = now;
    now = next;
    next = spare;
  }
  CHECK(cudaDeviceSynchronize());
  double middle = now[n / 2];
  CHECK(cudaFree(now));
  CHECK(cudaFree(next));
  return middle;
}

"""

STAGES_PER_FILE = 8


def stage(name: str, index: int) -> str:
    return (SWAPPER if index % 4 == 3 else OWNER).replace("NAME", name)


def caller(signature: str, callees: list[str]) -> str:
    calls = "".join(f"  sum += {callee}(n);\n" for callee in callees)
    return f"{signature} {{\n  double sum = 0;\n{calls}  return sum;\n}}\n"


def write_main(folder: Path, text: str) -> None:
    """Text defines run()."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "common.h").write_text(COMMON)
    main = 'int main() { std::printf("%g\\n", run(1 << 20)); }\n'
    (folder / "main.cu").write_text(f'#include "common.h"\n\n{text}\n{main}')


def files(folder: Path, count: int) -> None:
    """Files of about 200 lines, each with 16 buffers."""
    parts = [f"part{index}" for index in range(count - 1)]
    declarations = "".join(f"double {part}(int n);\n" for part in parts)
    write_main(folder, declarations + caller("double run(int n)", parts))
    for part in parts:
        names = [f"{part}_stage{index}" for index in range(STAGES_PER_FILE)]
        (folder / f"{part}.cu").write_text(
            '#include "common.h"\n\n'
            + "".join(stage(name, index) for index, name in enumerate(names))
            + caller(f"double {part}(int n)", names)
        )


def functions(folder: Path, count: int) -> None:
    """One file, whose functions each have a kernel and two buffers."""
    names = [f"stage{index}" for index in range(count)]
    stages = "".join(stage(name, index) for index, name in enumerate(names))
    write_main(folder, stages + caller("double run(int n)", names))


def buffers(folder: Path, count: int) -> None:
    """One function, all of whose buffers are alive at once."""
    steps = (
        "float *NAME;\n  CHECK(cudaMallocManaged(&NAME, n * sizeof(float)));",
        "for (int i = 0; i < n; ++i)\n    NAME[i] = i;",
        "twice<<<(n + 255) / 256, 256>>>(NAME, n);",
        "CHECK(cudaDeviceSynchronize());\n  sum += NAME[n - 1];",
        "CHECK(cudaFree(NAME));",
    )
    body = "".join(
        f"  {step.replace('NAME', f'data{index}')}\n"
        for step in steps
        for index in range(count)
    )
    write_main(
        folder,
        "__global__ void twice(float *data, int n) {\n"
        "  int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
        "  if (i < n)\n    data[i] *= 2;\n}\n\n"
        f"double run(int n) {{\n  double sum = 0;\n{body}  return sum;\n}}\n",
    )
