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

# Twins with rows, for the commands that start from explicit memory.
TWINS = """\
__global__ void shift_NAME(float *grid, int w, int h) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y;
  if (x < w && y < h)
    grid[y * w + x] += y;
}

double NAME(int n) {
  size_t bytes = sizeof(float) * n * n;
  float *host = (float *)malloc(bytes);
  float *device;
  CHECK(cudaMalloc(&device, bytes));
  for (int i = 0; i < n * n; ++i)
    host[i] = i % 7;
  CHECK(cudaMemcpy(device, host, bytes, cudaMemcpyHostToDevice));
  shift_NAME<<<dim3((n + 255) / 256, n), 256>>>(device, n, n);
  CHECK(cudaMemcpy(host, device, bytes, cudaMemcpyDeviceToHost));
  double corner = host[n];
  CHECK(cudaFree(device));
  free(host);
  return corner;
}

"""

TWICE = """\
__global__ void twice(float *data, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    data[i] *= 2;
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


def twins(folder: Path, count: int) -> None:
    """As functions(), with explicit memory."""
    names = [f"stage{index}" for index in range(count)]
    stages = "".join(TWINS.replace("NAME", name) for name in names)
    write_main(folder, stages + caller("double run(int n)", names))


def calls(folder: Path, count: int) -> None:
    """A chain of calls, each of which works on the buffer and passes it on."""
    levels = "".join(
        f"double level{index}(float *data, int n) {{\n"
        "  twice<<<(n + 255) / 256, 256>>>(data, n);\n"
        "  CHECK(cudaDeviceSynchronize());\n"
        "  double first = data[0];\n"
        f"  return first + level{index - 1}(data, n);\n}}\n\n"
        for index in range(1, count + 1)
    )
    write_main(
        folder,
        f"{TWICE}double level0(float *, int) {{ return 0; }}\n\n{levels}"
        "double run(int n) {\n  float *data;\n"
        "  CHECK(cudaMallocManaged(&data, n * sizeof(float)));\n"
        "  for (int i = 0; i < n; ++i)\n    data[i] = i;\n"
        f"  double sum = level{count}(data, n);\n"
        "  CHECK(cudaFree(data));\n  return sum;\n}\n",
    )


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
        f"{TWICE}double run(int n) {{\n  double sum = 0;\n{body}  return sum;\n}}\n",
    )
