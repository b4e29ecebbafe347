"""Prints a program of random 2D kernels. The seed is the only argument."""

import random
import sys

ELEMENTS = ["char", "short", "int", "long long", "Triple"]
INDICES = ["{y} * w + {x}", "{x} + w * {y}", "w * {y} + ({x})", "{y} * w - (-{x})"]


def scenario(number: int, draw: random.Random) -> str:
    element = draw.choice(ELEMENTS)
    width, height = draw.randint(1, 300), draw.randint(3, 9)
    across, down = draw.randint(-2, 2), draw.randint(-1, 1)
    source = draw.choice(INDICES).format(y=f"(y + {down})", x=f"(x + {across})")
    # The second test lets a column leave its row, as long as it is in the array.
    guard = draw.choice(
        [
            f"x + {across} >= 0 && x + {across} < w && y + {down} >= 0 && y + {down} < h",
            f"{source} >= 0 && {source} < w * h",
        ]
    )
    return f"""
__global__ void shift{number}(const {element} *from, {element} *to, int w, int h) {{
  const int x = X, y = Y;
  if (x >= w || y >= h)
    return;
  if ({guard})
    to[{draw.choice(INDICES).format(y="y", x="x")}] = from[{source}];
}}

void case{number}() {{
  const int w = opaque({width}), h = opaque({height});
  const size_t bytes = w * h * sizeof({element});
  std::vector<int> host = ramp(bytes);
  {element} *from, *to;
  cudaMalloc(&from, bytes);
  cudaMalloc(&to, bytes);
  cudaMemcpy(from, host.data(), bytes, cudaMemcpyHostToDevice);
  cudaMemset(to, 1, bytes);
  shift{number}<<<TILES(w, h), TILE>>>(from, to, w, h);
  cudaMemcpy(host.data(), to, bytes, cudaMemcpyDeviceToHost);
  show(host);
}}"""


def main(seed: int, count: int = 40) -> None:
    draw = random.Random(seed)
    print('#include "Grid.h"\nstruct Triple { int a, b, c; };')
    for number in range(count):
        print(scenario(number, draw))
    print("int main() {", *(f"  case{n}();" for n in range(count)), "}", sep="\n")


if __name__ == "__main__":
    main(int(sys.argv[1]))
