// A hint is a call to CUDA and an item in a stream, so it cannot go everywhere.
//
// RUN: %compare --spellings=prefetch,prefetch-no-runtime %s %S/Inputs/Large.h \
// RUN:   | FileCheck %s

#include "Large.h"
#include <errno.h>
#include <vector>

// CHECK-LABEL: == prefetch
// CHECK-DAG: 'input' is not prefetched: it is used on a stream that cannot be named
// CHECK-DAG: 'partly' is not prefetched for this use
// CHECK-LABEL: == prefetch hazards.cu

static int *shared;

// CHECK-LABEL: void printShared
// CHECK-NOT: prefetch
// CHECK-LABEL: void callbacks
static void printShared() { show(shared, Count); }

static void CUDART_CB onStream(cudaStream_t, cudaError_t, void *) {
  printShared();
}

// It could call CUDA, but as a callback it does not.
static void process(void *useDevice) {
  if (useDevice)
    bump<<<1, 32>>>(shared, 1);
  else
    show(shared, Count);
}

void callbacks() {
  cudaMallocManaged(&shared, Bytes);
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  bump<<<1, 32, 0, stream>>>(shared, Count);
  cudaStreamAddCallback(stream, onStream, nullptr, 0);
  cudaLaunchHostFunc(stream, process, nullptr);
  cudaLaunchHostFunc(stream, [](void *) { show(shared, Count); }, nullptr);
  cudaStreamSynchronize(stream);
}

// It gives up in the end, so that a deadlock shows as a result.
__global__ void expectSignal(const volatile int *signal, int *seen) {
  for (int turn = 0; turn < 1000000; ++turn)
    if (*signal)
      break;
  *seen = *signal;
}

__global__ void announce(int *signal) { *signal = 1; }

struct Signalling {
  cudaStream_t first, second;
  int *signal;

  Signalling() {
    cudaStreamCreate(&first);
    cudaStreamCreate(&second);
    cudaMalloc(&signal, 2 * sizeof(int));
    cudaMemset(signal, 0, 2 * sizeof(int));
    expectSignal<<<1, 1, 0, first>>>(signal, signal + 1);
  }
  void report() const {
    int seen = 0;
    cudaMemcpy(&seen, signal + 1, sizeof seen, cudaMemcpyDeviceToHost);
    printf("%d\n", seen);
  }
};

static cudaStream_t logged(cudaStream_t stream) {
  puts("a launch");
  return stream;
}

// The default stream would hold `announce` back until `expectSignal` has ended.
// CHECK-LABEL: void unnamedStream
// CHECK-NOT: prefetch{{.*}}(input
// CHECK: report()
void unnamedStream() {
  int *input, *partly;
  cudaMallocManaged(&input, Bytes);  // @refused
  cudaMallocManaged(&partly, Bytes); // @partly
  const Signalling pair;
  twice<<<1, 32, 0, logged(pair.second)>>>(input, partly, Count);
  announce<<<1, 1, 0, pair.second>>>(pair.signal);
  pair.report();
  show(partly, Count);
}

// CHECK-LABEL: void barrierInLoop
// CHECK: announce<<<
// CHECK-NEXT: memshift::prefetchOnce(x, Bytes);
void barrierInLoop() {
  int *x;
  cudaMallocManaged(&x, Bytes);
  const Signalling pair;
  for (int step = 0; step < 2; ++step) {
    announce<<<1, 1, 0, pair.second>>>(pair.signal);
    bump<<<1, 32>>>(x, Count);
  }
  pair.report();
}

void noStreamToName() {
  int *x;
  cudaMallocManaged(&x, Bytes);
  const std::vector<cudaStream_t> streams(opaque(0));
  const int count = int(streams.size());
  for (int step = 0; step < count; ++step)
    bump<<<1, 32, 0, streams.front()>>>(x, Count);
  puts("done");
}

static long sumRow(int **rows, long row, int count) {
  long sum = 0;
  for (int i = 0; i < count; ++i)
    sum += rows[row][i];
  return sum;
}

void rowThatIsNeverRead() {
  int *rows[1];
  cudaMallocManaged(&rows[0], Bytes);
  bump<<<1, 32>>>(rows[0], Count);
  cudaDeviceSynchronize();
  printf("%ld\n", sumRow(rows, 1L << 40, opaque(0)));
}

void besideCapture() {
  int *x, *y;
  cudaMallocManaged(&x, Bytes);
  cudaMalloc(&y, Bytes);
  bump<<<1, 32>>>(x, Count);
  cudaDeviceSynchronize();
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  bump<<<1, 32, 0, stream>>>(y, Count);
  errno = EDOM;
  show(x, Count);
  const bool isKept = errno == EDOM;
  cudaGraph_t graph;
  printf("%d %d\n", isKept, int(cudaStreamEndCapture(stream, &graph)));
}

// The first call's buffer is never used by the device.
static void reserve(int **place) { cudaMallocManaged(place, Bytes); } // @any

// CHECK-LABEL: void onlyOneOfAHelpersBuffers
// CHECK-NOT: prefetch{{.*}}spare
// CHECK: memshift::prefetch{{(All)?}}(used
void onlyOneOfAHelpersBuffers() {
  int *spare, *used;
  reserve(&spare);
  reserve(&used);
  bump<<<1, 32>>>(used, Count);
  cudaDeviceSynchronize();
  printf("%d\n", used[3] + spare[3]);
}

// CHECK-LABEL: void launchInLambda
// CHECK: = 1;
// CHECK-NEXT: memshift::prefetch{{(All)?}}(x
void launchInLambda() {
  int *x;
  cudaMallocManaged(&x, Bytes);
  [=] {
    for (int i = 0; i < Count; ++i)
      x[i] = 1;
    bump<<<1, 32>>>(x, Count);
  }();
  cudaDeviceSynchronize();
  printf("%d\n", x[5]);
}

struct Level {
  int *cells;
};
struct Solver {
  Level *coarse;
};

static void smooth(Solver &solver) {
  for (int turn = 0; turn < 3; ++turn)
    if (solver.coarse)
      bump<<<1, 32>>>(solver.coarse->cells, Count);
  cudaDeviceSynchronize();
}

// No assignment shows that the field is null at first.
void fieldStartsAsZeros() {
  Solver solver = Solver();
  Level level;
  cudaMallocManaged(&level.cells, Bytes);
  smooth(solver);
  solver.coarse = &level;
  smooth(solver);
  printf("%d\n", level.cells[5]);
}

int main(int argc, char **argv) {
  SCENARIO(callbacks);
  SCENARIO(unnamedStream);
  SCENARIO(barrierInLoop);
  SCENARIO(noStreamToName);
  SCENARIO(rowThatIsNeverRead);
  SCENARIO(besideCapture);
  SCENARIO(onlyOneOfAHelpersBuffers);
  SCENARIO(launchInLambda);
  SCENARIO(fieldStartsAsZeros);
}
