// Allocations, launches and accesses in macros.
//
// RUN: %compare %s

#include "Scenarios.h"
#include <assert.h>

#define AT(row, column) a[(row) * 16 + (column)]
#define LARGER(x, y) ((x) > (y) ? (x) : (y))
#define EACH(i) for (int i = 0; i < N; ++i)

void accesses() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @plain
  EACH(i) a[i] = i;
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  AT(2, 3) = LARGER(a[1], AT(4, 4));
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  assert(a[0] == 2);
  show(a, N);
}

#define TRACE(value) printf("%s = %d\n", #value, value)

void argumentIsStringified() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @any
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  TRACE(a[3]);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  int i = 0;
  while (i++ < 2 && TRACE(a[i])) {
    bump<<<1, N>>>(a);
    cudaDeviceSynchronize();
  }
}

#define ALLOCATE(pointer, count)                                               \
  cudaMallocManaged(&pointer, (count) * sizeof *pointer)
#define RELEASE(pointer)                                                       \
  do {                                                                         \
    cudaFree(pointer);                                                         \
    pointer = nullptr;                                                         \
  } while (0)

void allocationAndRelease() {
  int *a, *b;
  ALLOCATE(a, N);
  ALLOCATE(b, N);
  ramp(a, N);
  twice<<<1, N>>>(a, b);
  cudaDeviceSynchronize();
  show(b, N);
  RELEASE(a);
  RELEASE(b);
  printf("%d\n", cudaGetLastError());
}

#define gpuAllocate cudaMallocManaged
#define GPU(name) cuda##name

void renamedCalls() {
  int *a, *b;
  gpuAllocate(&a, BYTES);
  GPU(MallocManaged)(&b, BYTES); // @any
  ramp(a, N);
  twice<<<1, N>>>(a, b);
  cudaDeviceSynchronize();
  show(b, N);
  GPU(Free)(b);
  printf("%d\n", cudaGetLastError());
}

#define LAUNCH(kernel, ...) kernel<<<1, N>>>(__VA_ARGS__)

void launchTakesArguments() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  int *b;
  cudaMallocManaged(&b, BYTES);
  ramp(a, N);
  LAUNCH(bump, a);
  LAUNCH(twice, a, b);
  cudaDeviceSynchronize();
  show(b, N);
}

#define BUMP_A() bump<<<1, N>>>(a)

void launchNamesTheBuffer() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @any
  ramp(a, N);
  BUMP_A();
  cudaDeviceSynchronize();
  a[0] = 0;
  BUMP_A();
  cudaDeviceSynchronize();
  show(a, N);
}

#define BOTH_SIDES(pointer)                                                    \
  do {                                                                         \
    pointer[0] += 1;                                                           \
    bump<<<1, N>>>(pointer);                                                   \
    cudaDeviceSynchronize();                                                   \
    printf("%d\n", pointer[0]);                                                \
  } while (0)

void oneArgumentOnBothSides() {
  int *a;
  cudaMallocManaged(&a, BYTES); // @any
  BOTH_SIDES(a);
  BOTH_SIDES(a);
}

#define TIMED(statement)                                                       \
  puts("start");                                                               \
  statement;                                                                   \
  cudaDeviceSynchronize()

void severalStatements() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  ramp(a, N);
  TIMED((bump<<<1, N>>>(a)));
  TIMED(show(a, N));
  if (opaque(0))
    TIMED(a[0] = 0);
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  show(a, N);
}

#define AGAIN(statement)                                                       \
  for (int round = 0; round < 3; ++round) {                                    \
    statement;                                                                 \
  }

void statementsAsAnArgument() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  AGAIN(a[round] += 2; (bump<<<1, N>>>(a)); cudaDeviceSynchronize()) show(a, N);
}

void sizeMacroIsRedefined() {
  int *a;
#define COUNT 256
  cudaMallocManaged(&a, COUNT * sizeof(int));
  ramp(a, COUNT);
#undef COUNT
#define COUNT 16
  bump<<<1, N>>>(a);
  cudaDeviceSynchronize();
  printf("%d\n", COUNT);
  show(a, N);
}

void sizeIsShadowed() {
  const int count = opaque(N);
  int *a;
  cudaMallocManaged(&a, count * sizeof(int));
  ramp(a, count);
  for (int count = 1; count < 3; ++count) {
    bump<<<1, N>>>(a);
    cudaDeviceSynchronize();
    for (int i = 0; i < N; ++i)
      a[i] += count;
  }
  show(a, N);
}

#define EACH_ARRAY(APPLY) APPLY(left) APPLY(right)
#define MAKE_ARRAY(name)                                                       \
  cudaMallocManaged(&pair.name, BYTES);                                        \
  ramp(pair.name, N);
#define BUMP_ARRAY(name) bump<<<1, N>>>(pair.name);
#define SHOW_ARRAY(name) show(pair.name, N);

void fieldIsAnArgument() {
  struct {
    int *left, *right;
  } pair;
  EACH_ARRAY(MAKE_ARRAY) // @tracked
  EACH_ARRAY(BUMP_ARRAY)
  cudaDeviceSynchronize();
  EACH_ARRAY(SHOW_ARRAY)
}

int main(int argc, char **argv) {
  SCENARIO(fieldIsAnArgument);
  SCENARIO(accesses);
  SCENARIO(argumentIsStringified);
  SCENARIO(allocationAndRelease);
  SCENARIO(renamedCalls);
  SCENARIO(launchTakesArguments);
  SCENARIO(launchNamesTheBuffer);
  SCENARIO(oneArgumentOnBothSides);
  SCENARIO(severalStatements);
  SCENARIO(statementsAsAnArgument);
  SCENARIO(sizeMacroIsRedefined);
  SCENARIO(sizeIsShadowed);
}
