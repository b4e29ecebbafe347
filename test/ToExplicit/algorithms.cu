// The C++ library reads and writes buffers.
//
// RUN: %compare %s

#include "Scenarios.h"
#include <algorithm>
#include <numeric>
#include <vector>

void fillAndSum() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @plain
  std::fill(a, a + N, 3);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  printf("%d\n", std::accumulate(a, a + N, 0));
}

void readOnlyAlgorithmsUploadNothing() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  std::iota(a, a + N, 5);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  printf("%d %d\n", *std::max_element(a, a + N), (int)std::count(a, a + N, 8));
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
}

void partialFill() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  std::fill_n(a + 3, 10, 0);
  std::generate(a + 50, a + 60, [] { return 2; });
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

void reorder() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  std::sort(a, a + N, [](int x, int y) { return x > y; });
  bump<<<1, 100>>>(a);
  cudaDeviceSynchronize();
  std::reverse(a, a + 30);
  std::swap(a[0], a[200]);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

void betweenBuffers() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  int *b;
  cudaMallocManaged(&b, BYTES);
  bump<<<1, N>>>(a);
  bump<<<1, N>>>(b);
  cudaDeviceSynchronize();
  std::transform(a, a + 99, b, [](int x) { return x * x; });
  std::copy(b, b + 9, a + 20);
  std::partial_sum(a, a + 40, a);
  twice<<<1, 50>>>(a, b);
  cudaDeviceSynchronize();
  show(b, N);
}

void iteratorKeptOverALaunch() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  ramp(a, N);
  int *found = std::find(a, a + N, 31);
  const int &larger = std::max(a[1], a[2]);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  printf("%d\n", larger);
  *found += 1;
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

void vectors() {
  std::vector<int> input(N, 4);
  int *a;
  cudaMallocManaged(&a, BYTES);
  std::copy(input.begin(), input.end(), a);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  std::vector<int> output(a, a + N);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  input.assign(a, a + N);
  output.push_back(a[5]);
  show(output.data(), N + 1);
  show(input.data(), N);
}

void forEachMayWrite() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  std::for_each(a, a + N, [](int &x) { x *= 2; });
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

void predicateReadsAnotherBuffer() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  int order[] = {9, 200, 4};
  std::sort(order, order + 3, [&](int x, int y) { return a[x] > a[y]; });
  show(order, 3);
}

void vectorOfPointers() {
  std::vector<int *> all;
  for (int i = 0; i < 3; ++i) {
    int *a;
    cudaMallocManaged(&a, BYTES); // @any
    a[i] = 4;
    all.push_back(a);
  }
  for (int *a : all)
    bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  for (int *a : all)
    show(a, N);
}

void reverseIterators() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @any
  auto last = std::make_reverse_iterator(a + N);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  last[2] += 5;
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

int main(int argc, char **argv) {
  SCENARIO(fillAndSum);                      // at most 2048 bytes
  SCENARIO(readOnlyAlgorithmsUploadNothing); // at most 2048 bytes
  SCENARIO(partialFill);
  SCENARIO(reorder);
  SCENARIO(betweenBuffers);
  SCENARIO(iteratorKeptOverALaunch);
  SCENARIO(vectors);
  SCENARIO(forEachMayWrite);
  SCENARIO(predicateReadsAnotherBuffer);
  SCENARIO(vectorOfPointers);
  SCENARIO(reverseIterators);
}
