// Twins whose contents never differ become one buffer with one name.
//
// RUN: %compare --spellings=managed,managed-bare-no-runtime,managed-system %s \
// RUN:   | FileCheck %s

#include "Scenarios.h"

#define MUST(call)                                                             \
  do {                                                                         \
    if ((call) != cudaSuccess)                                                 \
      exit(3);                                                                 \
  } while (0)

// CHECK-LABEL: == managed merging.cu
// CHECK: memshift::prefetch(values, bytes);
// CHECK: memshift::prefetchToHost(values, bytes);

// CHECK-LABEL: == managed-bare-no-runtime merging.cu
// CHECK-LABEL: void textbook() {
// CHECK-NEXT: const size_t bytes = BYTES;
// CHECK-NEXT: int *values = nullptr;
// CHECK-NEXT: MUST(cudaMallocManaged(&values, bytes));
// CHECK-NEXT: ramp(values, N);
// CHECK-NEXT: bump<<<1, N>>>(values);
// CHECK-NEXT: MUST(cudaStreamSynchronize(0));
// CHECK-NEXT: show(values, N);
// CHECK-NEXT: MUST(cudaFree(values));
// CHECK-NEXT: }
void textbook() {
  const size_t bytes = BYTES;
  int *values = (int *)malloc(bytes);
  int *d_values;
  MUST(cudaMalloc(&d_values, bytes));
  ramp(values, N);
  MUST(cudaMemcpy(d_values, values, bytes, cudaMemcpyHostToDevice));
  bump<<<1, N>>>(d_values);
  MUST(cudaMemcpy(values, d_values, bytes, cudaMemcpyDeviceToHost));
  show(values, N);
  MUST(cudaFree(d_values));
  free(values);
}

void everyAllocator() {
  int *zeros = (int *)calloc(N, sizeof(int));
  int *fresh = new int[N];
  int *cleared = new int[N]();
  int *pinned, *d_zeros, *d_fresh, *d_cleared, *d_pinned;
  cudaHostAlloc(&pinned, BYTES, cudaHostAllocDefault);
  cudaMalloc(&d_zeros, BYTES);
  cudaMalloc(&d_fresh, BYTES);
  cudaMalloc(&d_cleared, BYTES);
  cudaMalloc(&d_pinned, BYTES);
  cudaMemcpy(d_zeros, zeros, BYTES, cudaMemcpyHostToDevice);
  cudaMemcpy(d_cleared, cleared, BYTES, cudaMemcpyHostToDevice);
  twice<<<1, N>>>(d_zeros, d_fresh);
  twice<<<1, N>>>(d_cleared, d_pinned);
  cudaMemcpy(fresh, d_fresh, BYTES, cudaMemcpyDeviceToHost);
  cudaMemcpy(pinned, d_pinned, BYTES, cudaMemcpyDeviceToHost);
  cudaFree(d_zeros);
  cudaFree(d_fresh);
  cudaFree(d_cleared);
  cudaFree(d_pinned);
  show(fresh, N);
  show(pinned, N);
  free(zeros);
  delete[] fresh;
  delete[] cleared;
  cudaFreeHost(pinned);
}

// CHECK-LABEL: void deviceFirst() {
// CHECK-NEXT: int *result;
// CHECK-NEXT: cudaMallocManaged(&result, BYTES);
void deviceFirst() {
  int *d_result;
  cudaMalloc(&d_result, BYTES);
  cudaMemset(d_result, 0, BYTES);
  bump<<<1, N>>>(d_result);
  int *result = (int *)malloc(BYTES);
  cudaMemcpy(result, d_result, BYTES, cudaMemcpyDeviceToHost);
  cudaFree(d_result);
  show(result, N);
  free(result);
}

void hostGoesEarly() {
  int *seed = (int *)malloc(BYTES), *d_seed, last;
  ramp(seed, N);
  cudaMalloc(&d_seed, BYTES);
  cudaMemcpy(d_seed, seed, BYTES, cudaMemcpyHostToDevice);
  free(seed);
  bump<<<1, N>>>(d_seed);
  cudaMemcpy(&last, d_seed + N - 1, sizeof last, cudaMemcpyDeviceToHost);
  cudaFree(d_seed);
  printf("%d\n", last);
}

static void offload(int *values, int count) {
  int *d_values;
  cudaMalloc(&d_values, count * sizeof(int));
  cudaMemcpy(d_values, values, count * sizeof(int), cudaMemcpyHostToDevice);
  bump<<<1, count>>>(d_values);
  cudaMemcpy(values, d_values, count * sizeof(int), cudaMemcpyDeviceToHost);
  cudaFree(d_values);
}

void callerOwnsTheHost() {
  int *values = (int *)malloc(N * sizeof(int));
  ramp(values, N);
  offload(values, N);
  values[3] = 7;
  offload(values, N);
  show(values, N);
  free(values);
}

// CHECK-LABEL: static void step(int *host);
// CHECK-LABEL: void bothAsParameters
// CHECK: step(state);
// CHECK-LABEL: static void step(int *host) {
// CHECK-NEXT: bump<<<1, N>>>(host);
static void step(int *host, int *device, size_t bytes);

void bothAsParameters() {
  int *state = (int *)malloc(BYTES);
  int *d_state;
  cudaMalloc(&d_state, BYTES);
  ramp(state, N);
  for (int i = 0; i < 3; ++i)
    step(state, d_state, BYTES);
  show(state, N);
  cudaFree(d_state);
  free(state);
}

static void step(int *host, int *device, size_t bytes) {
  cudaMemcpy(device, host, bytes, cudaMemcpyHostToDevice);
  bump<<<1, N>>>(device);
  cudaMemcpy(host, device, bytes, cudaMemcpyDeviceToHost);
}

// CHECK-LABEL: class Field
// CHECK-NOT: d_cells
// CHECK-LABEL: void members
class Field {
public:
  explicit Field(int count) : count(count), d_cells(nullptr) {
    cells = new int[count];
    cudaMalloc(&d_cells, count * sizeof(int));
    ramp(cells, count);
  }
  ~Field() {
    cudaFree(d_cells);
    delete[] cells;
  }
  void advance() {
    cudaMemcpy(d_cells, cells, count * sizeof(int), cudaMemcpyHostToDevice);
    bump<<<1, count>>>(d_cells);
    cudaMemcpy(cells, d_cells, count * sizeof(int), cudaMemcpyDeviceToHost);
  }
  void print() const { show(cells, count); }

private:
  int count;
  int *cells;
  int *d_cells;
};

void members() {
  Field a(N), b(N);
  a.advance();
  b.advance();
  a.advance();
  a.print();
  b.print();
}

static void *xmalloc(size_t bytes) {
  void *memory = malloc(bytes);
  if (!memory)
    exit(4);
  return memory;
}

void sharedAllocator() {
  int *values = (int *)xmalloc(BYTES);
  int *expected = (int *)xmalloc(Capacity * sizeof(int));
  int *d_values;
  cudaMalloc(&d_values, BYTES);
  ramp(values, N);
  cudaMemcpy(d_values, values, BYTES, cudaMemcpyHostToDevice);
  bump<<<1, N>>>(d_values);
  ramp(expected, N);
  cudaMemcpy(values, d_values, BYTES, cudaMemcpyDeviceToHost);
  show(values, N);
  show(expected, N);
  cudaFree(d_values);
  free(values);
  free(expected);
}

// CHECK-LABEL: void testedStatus
// CHECK: status = cudaMallocManaged(&values, BYTES);
// CHECK-NEXT: if (status != cudaSuccess)
// CHECK-NOT: cudaMemcpy
// CHECK: status = cudaStreamSynchronize(0);
// CHECK-NEXT: if (status != cudaSuccess)
void testedStatus() {
  cudaError_t status;
  int *values = (int *)malloc(BYTES);
  ramp(values, N);
  int *d_values = NULL;
  status = cudaMalloc(&d_values, BYTES);
  if (status != cudaSuccess)
    exit(5);
  status = cudaMemcpy(d_values, values, BYTES, cudaMemcpyHostToDevice);
  if (status != cudaSuccess)
    exit(6);
  bump<<<1, N>>>(d_values);
  status = cudaMemcpy(values, d_values, BYTES, cudaMemcpyDeviceToHost);
  if (status != cudaSuccess)
    exit(7);
  show(values, N);
}

// The host reads its input while the kernel runs, which some devices forbid.
void overlapped() {
  int *in = (int *)malloc(BYTES), *out = (int *)malloc(BYTES), *d_in, *d_out;
  cudaMalloc(&d_in, BYTES);
  cudaMalloc(&d_out, BYTES);
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  ramp(in, N);
  cudaMemcpyAsync(d_in, in, BYTES, cudaMemcpyHostToDevice, stream);
  twice<<<1, N, 0, stream>>>(d_in, d_out);
  cudaMemcpyAsync(out, d_out, BYTES, cudaMemcpyDeviceToHost, stream);
  show(in, N);
  cudaStreamSynchronize(stream);
  show(out, N);
}

void freeWasTheWait() {
  int *values = (int *)malloc(BYTES), *d_values, *result;
  cudaMallocHost(&result, BYTES);
  cudaMalloc(&d_values, BYTES);
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  ramp(values, N);
  cudaMemcpyAsync(d_values, values, BYTES, cudaMemcpyHostToDevice, stream);
  twice<<<1, N, 0, stream>>>(d_values, result);
  cudaFree(d_values);
  show(result, N);
  free(values);
}

int main(int argc, char **argv) {
  SCENARIO(textbook);          // at most 0 copies
  SCENARIO(everyAllocator);    // at most 0 copies
  SCENARIO(deviceFirst);       // at most 0 copies
  SCENARIO(hostGoesEarly);     // at most 1 copies
  SCENARIO(callerOwnsTheHost); // at most 0 copies
  SCENARIO(bothAsParameters);  // at most 0 copies
  SCENARIO(members);           // at most 0 copies
  SCENARIO(sharedAllocator);   // at most 0 copies
  SCENARIO(testedStatus);      // at most 0 copies
  SCENARIO(freeWasTheWait);    // at most 0 copies
  SCENARIO(overlapped);        // at most 0 copies
}

// CHECK-LABEL: == managed-system merging.cu
// CHECK-LABEL: void textbook() {
// CHECK: int *values = (int *)malloc(bytes);
// CHECK-NEXT: ramp(values, N);
// CHECK: memshift::requireSystemMemory();
