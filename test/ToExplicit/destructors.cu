// Constructors, destructors and exceptions.
//
// RUN: %compare %s

#include "Scenarios.h"
#include <memory>

struct Report {
  const int *values;
  ~Report() { show(values, N); }
};

void readAtTheEndOfAScope() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  {
    Report report{a};
    bump<<<1, N>>>(a);
    cudaDeviceSynchronize();
  }
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  Report{a};
  Report *last = new Report{a};
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  delete last;
}

struct Finish {
  int *values;
  ~Finish() {
    bump<<<1, N>>>(values);
    cudaDeviceSynchronize();
  }
};

void launchInADestructor() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  for (int i = 0; i < 3; ++i) {
    Finish finish{a};
    a[i] += 5;
    if (i == 1)
      continue;
    a[9] += 1;
  }
  show(a, N);
}

class Array {
public:
  Array() { cudaMallocManaged(&values, BYTES); }
  Array(const Array &other) : Array() { memcpy(values, other.values, BYTES); }
  ~Array() { cudaFree(values); }
  int *data() const { return values; }

private:
  int *values;
};

void owner() {
  Array a;
  ramp(a.data(), N);
  bump<<<1, N>>>(a.data());
  cudaDeviceSynchronize();
  Array b = a;
  twice<<<1, 9>>>(a.data(), b.data());
  cudaDeviceSynchronize();
  show(b.data(), N);
}

struct Snapshot {
  int first;
  explicit Snapshot(const int *values) : first(values[0]) {}
};

void memberInitializer() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  Snapshot snapshot(a);
  printf("%d\n", snapshot.first);
}

struct Free {
  void operator()(int *values) const { cudaFree(values); }
};

void smartPointer() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @any
  std::unique_ptr<int[], Free> owner(a);
  owner[3] = 4;
  bump<<<1, N>>>(owner.get());
  cudaDeviceSynchronize();
  printf("%d\n", owner[3]);
}

void freeAsADeleter() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @any
  std::shared_ptr<int> owner(a, cudaFree);
  *owner = 4;
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  printf("%d\n", *owner);
  owner.reset();
  printf("%d\n", cudaGetLastError());
}

void failIf(bool condition) {
  if (condition)
    throw 1;
}

void handlerReadsAfterALaunch() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  ramp(a, N);
  try {
    bump<<<1, N>>>(a);
    cudaDeviceSynchronize();
    failIf(opaque(1));
    show(a, N);
  } catch (int) {
    show(a, N);
  }
}

void throwSkipsAWrite() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  try {
    for (int i = 0; i < N; ++i) {
      failIf(i == 9);
      a[i] = 0;
    }
  } catch (...) {
    a[200] = 1;
  }
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

void launchAndThrow(int *values) {
  values[0] += 3;
  bump<<<1, N>>>(values);
  cudaDeviceSynchronize();
  failIf(opaque(1));
  values[1] = 0;
}

void throwLeavesAHelper() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  for (int i = 0; i < 2; ++i)
    try {
      Report report{a};
      launchAndThrow(a);
    } catch (int) {
      a[2] += 1;
    }
  show(a, N);
}

struct Last {
  int *values = nullptr;
  ~Last() {
    if (values) {
      show(values, N);
      cudaFree(values);
    }
  }
} last;

void staticDestructor() {
  cudaMallocManaged(&last.values, BYTES);
  bump<<<1, N>>>(last.values);
  cudaDeviceSynchronize();
}

int *atExit;

void exitHandler() {
  cudaMallocManaged(&atExit, BYTES); // @tracked
  atexit([] { show(atExit, N); });
  bump<<<1, N>>>(atExit);
  cudaDeviceSynchronize();
}

int main(int argc, char **argv) {
  SCENARIO(readAtTheEndOfAScope);
  SCENARIO(launchInADestructor);
  SCENARIO(owner);
  SCENARIO(memberInitializer);
  SCENARIO(smartPointer);
  SCENARIO(freeAsADeleter);
  SCENARIO(handlerReadsAfterALaunch);
  SCENARIO(throwSkipsAWrite);
  SCENARIO(throwLeavesAHelper);
  SCENARIO(staticDestructor);
  SCENARIO(exitHandler);
}
