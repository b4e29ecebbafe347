// Arguments whose text does not have the type that the kernel takes.
//
// RUN: %compare --spellings=default %s | FileCheck %s

#include "Scenarios.h"
#include <utility>

struct View {
  int *data;
};
struct ConstView {
  ConstView(const View &view) : data(view.data) {}
  const int *data;
};

__global__ void copy(ConstView from, View to) {
  to.data[threadIdx.x] = from.data[threadIdx.x] + 1;
}

// CHECK: copy<<<1, N>>>(memshift::deepIn(ConstView(from)), memshift::deepInout(View{to}));
void convertedAtTheLaunch() {
  View from;
  int *to;
  cudaMallocManaged(&from.data, BYTES);
  cudaMallocManaged(&to, BYTES);
  ramp(from.data, N);
  copy<<<1, N>>>(from, {to});
  cudaDeviceSynchronize();
  show(to, N);
}

template <typename Kernel, typename... Arguments>
void launch(Kernel kernel, Arguments &&...arguments) {
  kernel<<<1, N>>>(std::forward<Arguments>(arguments)...);
  cudaDeviceSynchronize();
}

__global__ void addTo(int *to, const int *from, int more) {
  to[threadIdx.x] += from[threadIdx.x] + more;
}

void forwarded() {
  int *a, *b;
  cudaMallocManaged(&a, BYTES);
  cudaMallocManaged(&b, BYTES);
  for (int round = 0; round < 2; ++round) {
    ramp(b, N);
    b[0] = round;
    launch(addTo, a, b, 7);
    show(a, N);
    show(b, N);
  }
}

void arrayIsCaptured() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @refused
  void *arguments[] = {&a};
  auto run = [=]() mutable {
    cudaLaunchKernel((void *)bump, 1, N, arguments, 0, nullptr);
  };
  run();
  cudaDeviceSynchronize();
  show(a, N);
}

int main(int argc, char **argv) {
  SCENARIO(convertedAtTheLaunch);
  SCENARIO(forwarded);
  SCENARIO(arrayIsCaptured);
}
