// What a constructor or a container writes into new storage reaches the device,
// whichever of the user's functions supplies that storage.
//
// RUN: %compare --spellings=default %s

#include "Scenarios.h"
#include <memory>
#include <vector>

template <typename T> struct Derived : std::allocator<T> {
  template <typename U> struct rebind {
    using other = Derived<U>;
  };
  T *allocate(size_t count) {
    T *block;
    cudaMallocManaged(&block, count * sizeof(T));
    return block;
  }
  void deallocate(T *block, size_t) { cudaFree(block); }
};

void derivedAllocator() {
  std::vector<int, Derived<int>> values(N, 7);
  bump<<<1, N>>>(values.data());
  cudaDeviceSynchronize();
  values.resize(2 * N, 9);
  bump<<<1, N>>>(values.data() + N);
  cudaDeviceSynchronize();
  show(values.data(), 2 * N);
}

// Each scenario has a type of its own, so that their buffers stay apart.
template <int Scenario> struct Region {
  char *start;
  size_t used;

  void *take(size_t bytes) {
    char *block = start + used;
    used += bytes;
    return block;
  }
};

template <typename T> struct FromRegion {
  using value_type = T;
  Region<0> *region;

  T *allocate(size_t count) { return (T *)region->take(count * sizeof(T)); }
  void deallocate(T *, size_t) {}
};

void vectorInARegion() {
  Region<0> region = {};
  cudaMallocManaged(&region.start, 4 * BYTES);
  bump<<<1, N>>>((int *)region.start);
  cudaDeviceSynchronize();
  std::vector<int, FromRegion<int>> values(N, 5, {&region});
  bump<<<1, N>>>(values.data());
  cudaDeviceSynchronize();
  show(values.data(), N);
}

struct Pair {
  int first, second;
  explicit Pair(int value) : first(value), second(2 * value) {}
};

template <int Scenario>
void *operator new(size_t bytes, Region<Scenario> &region) {
  return region.take(bytes);
}

void placedInARegion() {
  Region<1> region = {};
  cudaMallocManaged(&region.start, BYTES);
  for (int turn = 1; turn < 3; ++turn) {
    Pair *pair = new (region) Pair(turn);
    bump<<<1, 2>>>(&pair->first);
    cudaDeviceSynchronize();
    printf("%d %d\n", pair->first, pair->second);
  }
}

void placedAtAnAddress() {
  void *block;
  cudaMallocManaged(&block, BYTES);
  Pair *pair = new (block) Pair(4);
  bump<<<1, 2>>>(&pair->first);
  cudaDeviceSynchronize();
  printf("%d %d\n", pair->first, pair->second);
}

int countOnTheDevice(Region<2> &region) {
  bump<<<1, 8>>>((int *)region.start);
  cudaDeviceSynchronize();
  return 6;
}

void launchBeforeTheConstructor() {
  Region<2> region = {};
  cudaMallocManaged(&region.start, BYTES); // @any
  Pair *pair = new (region) Pair(countOnTheDevice(region));
  bump<<<1, 2>>>(&pair->first);
  cudaDeviceSynchronize();
  printf("%d %d\n", pair->first, pair->second);
}

int main(int argc, char **argv) {
  SCENARIO(derivedAllocator);
  SCENARIO(vectorInARegion);
  SCENARIO(placedInARegion);
  SCENARIO(placedAtAnAddress);
  SCENARIO(launchBeforeTheConstructor);
}
