// A name that a copy or a need repeats must mean what it did where it was.
//
// RUN: %compare %s | FileCheck %s

#include "Scenarios.h"

int limit = opaque(200);

static int sumToLimit(const int *values) {
  int sum = 0;
  for (int i = 0; i < limit; ++i)
    sum += values[i];
  return sum;
}

struct Budget {
  enum { limit = 3 };
};

struct Stage : Budget {
  int run(int *values);
};

// CHECK-LABEL: == tracked explicit.cu
// CHECK: int Stage::run(
// CHECK: hostRead(values, ::limit)
int Stage::run(int *values) {
  bump<<<1, N>>>(values);
  cudaDeviceSynchronize();
  return sumToLimit(values) + limit;
}

void enumeratorOfABase() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  printf("%d\n", Stage().run(a));
}

namespace tuning {
int limit = 2;
} // namespace tuning

void usingDeclaration() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  using tuning::limit;
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  printf("%d\n", sumToLimit(a) + limit);
}

namespace tuning {
static int nearby(int *values) {
  bump<<<1, N>>>(values);
  cudaDeviceSynchronize();
  return sumToLimit(values);
}
} // namespace tuning

void namespaceMember() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  printf("%d\n", tuning::nearby(a));
}

template <int limit> int repeat(int *values) {
  for (int turn = 0; turn < limit; ++turn)
    bump<<<1, N>>>(values);
  cudaDeviceSynchronize();
  return sumToLimit(values);
}

void templateParameter() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  printf("%d\n", repeat<2>(a));
}

void localAroundALambda() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  constexpr int limit = 1;
  auto step = [](int *values) {
    bump<<<limit, N>>>(values);
    cudaDeviceSynchronize();
    return sumToLimit(values);
  };
  printf("%d\n", step(a));
}

typedef int Cell;

void typedefInTheSize() {
  int *a;
  cudaMallocManaged(&a, N * sizeof(Cell));
  for (int turn = 0; turn < 2; ++turn) {
    typedef char Cell;
    a[opaque(turn)] = sizeof(Cell);
    bump<<<1, N>>>(a);
    cudaDeviceSynchronize();
    printf("%d\n", a[a[1] % 7 + 240]);
  }
}

#define ALL_CELLS (cells * sizeof(int))
const int cells = N;

void nameInAMacroBody() {
  int *a;
  cudaMallocManaged(&a, ALL_CELLS);
  for (int cells = 1; cells < 3; ++cells) {
    a[opaque(cells)] = 5;
    bump<<<1, N>>>(a);
    cudaDeviceSynchronize();
    printf("%d\n", a[a[1] % 7 + 240]);
  }
}

struct Extent {
  int count = opaque(220);
};
struct Window : Extent {
  int count = 2;
};

static int sumOver(const Extent *extent, const int *values) {
  int sum = 0;
  for (int i = 0; i < extent->count; ++i)
    sum += values[i];
  return sum;
}

void fieldOfADerivedClass() {
  int *a;
  Window window;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  printf("%d\n", sumOver(&window, a));
}

struct Pool {
  void free(void *) { puts("the method"); }

  void run() {
    int *a;
    cudaMallocManaged(&a, BYTES);
    ramp(a, N);
    bump<<<1, N>>>(a);
    cudaDeviceSynchronize();
    show(a, N);
    cudaFree(a);
  }
};

void methodHidesTheLibrary() { Pool().run(); }

struct Sweeper {
  int *cells;
  ~Sweeper() { show(cells, N); }
};

// The marker names a field, right after a need that named another.
struct Job {
  int *cells;
};

__global__ void work(const Job *job) { job->cells[threadIdx.x] += 1; }

void markerAfterANeed() {
  Job *job;
  cudaMallocManaged(&job, sizeof(Job));
  cudaMallocManaged(&job->cells, BYTES);
  work<<<1, N>>>(job);
  cudaDeviceSynchronize();
  Sweeper sweeper{job->cells};
}

// So does the declaration of a variable's host copy.
namespace shared {
__managed__ int cells[Capacity];
__global__ void fill() { cells[threadIdx.x] = 7; }
} // namespace shared

void mirrorAfterANeed() {
  shared::fill<<<1, N>>>();
  cudaDeviceSynchronize();
  show(shared::cells, N);
}

// A function's last edit says nothing about the next function's names.
void lastBeforeANeed() {
  int *marks;
  cudaMallocManaged(&marks, BYTES);
  bump<<<1, N>>>(marks);
  cudaDeviceSynchronize();
  show(marks, N);
  cudaFree(marks);
}

struct Reader {
  int *marks;
  ~Reader() {
    for (int i = 0; i < N; ++i)
      printf("%d", marks[i]);
  }
};

void needAfterALastEdit() {
  Reader reader{};
  cudaMallocManaged(&reader.marks, BYTES);
  bump<<<1, N>>>(reader.marks);
  cudaDeviceSynchronize();
}

#define limit 4
void macroDefinedLater() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  printf("%d\n", sumToLimit(a) + limit);
}

int main(int argc, char **argv) {
  SCENARIO(enumeratorOfABase);
  SCENARIO(usingDeclaration);
  SCENARIO(namespaceMember);
  SCENARIO(templateParameter);
  SCENARIO(localAroundALambda);
  SCENARIO(typedefInTheSize);
  SCENARIO(nameInAMacroBody);
  SCENARIO(fieldOfADerivedClass);
  SCENARIO(methodHidesTheLibrary);
  SCENARIO(markerAfterANeed);
  SCENARIO(mirrorAfterANeed);
  SCENARIO(lastBeforeANeed);
  SCENARIO(needAfterALastEdit);
  SCENARIO(macroDefinedLater);
}
