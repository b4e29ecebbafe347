// A launch moves only the elements that its kernel is proved to stay within.
//
// RUN: env MEMSHIFT_SIM_DEVICES=2 %compare --spellings=tracked %s > %t.txt
// RUN: FileCheck %s < %t.txt

#include "Scenarios.h"

#define THREAD (blockIdx.x * blockDim.x + threadIdx.x)

int *fresh() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  ramp(a, N);
  return a;
}

void finish(const int *a) {
  cudaDeviceSynchronize();
  show(a, N);
}

__global__ void guarded(int *p, int n) {
  int i = THREAD;
  if (i < n)
    p[i] += i + 1;
}

__global__ void between(int *p, int lo, int hi) {
  int i = lo + THREAD;
  if (i >= hi)
    return;
  p[i] *= 3;
}

__global__ void unguarded(int *p, size_t first) { p[first + THREAD] -= 2; }

__global__ void strided(int *p, int n) {
  for (int i = THREAD; i < n; i += blockDim.x * gridDim.x)
    p[i] ^= i;
}

__device__ void raise(int *p, int i) { p[i] += 7; }
__global__ void calling(int *p, int n) {
  if (int i = THREAD; i < n)
    raise(p, i);
}

__global__ void rows(int *p, int width) {
  p += blockIdx.x * width;
  for (int x = width - 1; x >= 0; --x)
    p[x] += x;
}

// Each launch moves the same 32 elements, or fewer.
void proved() {
  int *a = fresh();
  const int at = opaque(64), n = opaque(32);
  // CHECK: guarded<<<(n + 7) / 8, 8>>>(memshift::inout(a, at, n) + at, n);
  guarded<<<(n + 7) / 8, 8>>>(a + at, n);
  between<<<5, 8>>>(a, at, at + n);
  // The launch ends the part, and the test only the buffer.
  between<<<4, 8>>>(a, at, N);
  // CHECK: unguarded<<<4, 8>>>(memshift::inout(a, at, 32), at);
  unguarded<<<4, 8>>>(a, at);
  strided<<<2, 4>>>(&a[at], n);
  calling<<<5, 8>>>(a + at, n);
  rows<<<4, 1>>>(a + at, n / 4);
  finish(a);
}

void wholeAsBefore() {
  int *a = fresh();
  // CHECK: guarded<<<1, N>>>(memshift::inout(a), N);
  guarded<<<1, N>>>(a, N);
  finish(a);
}

__global__ void smooth(const int *from, int *to, int lo, int hi, int n) {
  int i = lo + THREAD;
  if (i < hi)
    to[i] = (i > 0 ? from[i - 1] : 0) + (i + 1 < n ? from[i + 1] : 0);
}

void halos() {
  int *a = fresh(), *b = fresh();
  const int half = N / 2;
  for (int step = 0; step < 6; ++step) {
    for (int device = 0; device < 2; ++device) {
      cudaSetDevice(device);
      smooth<<<1, half>>>(a, b, device * half, (device + 1) * half, N);
    }
    int *newer = b;
    b = a;
    a = newer;
    for (int device = 0; device < 2; ++device) {
      cudaSetDevice(device);
      cudaDeviceSynchronize();
    }
  }
  show(a, N);
}

void chunksReadInTurn() {
  int *a = fresh();
  const int chunk = opaque(64);
  cudaStream_t streams[4];
  for (int c = 0; c < 4; ++c) {
    cudaStreamCreate(&streams[c]);
    guarded<<<1, 64, 0, streams[c]>>>(a + c * chunk, chunk);
  }
  for (int c = 0; c < 4; ++c) {
    // CHECK:      cudaStreamSynchronize(streams[c]);
    // CHECK-NEXT: memshift::hostRead(a, {{.*}}, chunk);
    cudaStreamSynchronize(streams[c]);
    show(a + c * chunk, chunk);
  }
}

// Each of these goes where its tests, read as mathematics, say that it cannot.

__global__ void wrapsPastItsEnd(int *p, unsigned lo, unsigned hi) {
  unsigned i = lo + THREAD;
  if (i < hi)
    p[i - lo] += 5;
}

__global__ void wrapsBelowZero(int *p, unsigned lo) {
  unsigned i = threadIdx.x - 4;
  if (i >= lo)
    p[(int)i] += 5;
}

__global__ void negativeLimit(int *p, int n) {
  if (threadIdx.x < n)
    p[threadIdx.x] += 5;
}

__global__ void hugeLimit(int *p, size_t n) {
  if (threadIdx.x < n)
    p[threadIdx.x] += 5, p[threadIdx.x + 4] += 1;
}

__global__ void scaled(int *p, int factor, int n) {
  int i = threadIdx.x * factor;
  if (i < n)
    p[i] += 5;
}

__global__ void narrowed(int *p, int first) {
  unsigned char i = first + threadIdx.x;
  p[i - 64] += 5;
}

__global__ void widened(int *p, int n) {
  if ((long)threadIdx.x < (long)(unsigned)n)
    p[threadIdx.x + 8] += 5, p[0] = 1;
}

void integers() {
  const int at = opaque(128);
  int *a = fresh();
  const unsigned lo = opaque(-4), hi = opaque(-1), two = opaque(2);
  wrapsPastItsEnd<<<1, 16>>>(a + at, lo, hi);
  finish(a);
  a = fresh();
  wrapsBelowZero<<<1, 8>>>(a + at, two);
  finish(a);
  a = fresh();
  const int back = opaque(-3);
  negativeLimit<<<1, 8>>>(a + at, back);
  finish(a);
  a = fresh();
  const size_t all = opaque(-1);
  hugeLimit<<<1, 4>>>(a + at, all);
  finish(a);
  a = fresh();
  scaled<<<1, 8>>>(a + at, back, 8);
  finish(a);
  a = fresh();
  narrowed<<<1, 16>>>(a + at / 2, at + 120);
  finish(a);
  a = fresh();
  widened<<<1, 1>>>(a + at, back);
  finish(a);
}

__device__ void advance(int &i) { i += 40; }
__global__ void changedByCallee(int *p, int n) {
  int i = threadIdx.x;
  if (i < n) {
    advance(i);
    p[i] += 5;
  }
}

__global__ void changedByTest(int *p, int n) {
  int i = threadIdx.x;
  if (i < n && (i += 40))
    p[i] += 5;
}

__global__ void changedLimit(int *p, int n) {
  for (int i = 0; i < n; ++i) {
    p[i] += 5;
    n += i == 0 ? 40 : 0;
  }
}

__global__ void steppedEarly(int *p, int n) {
  int i = 0;
  while (i < n) {
    i += 20;
    p[i] += 5;
  }
}

__global__ void steppingBack(int *p, int n, int step) {
  for (int i = 0, turns = 0; i < n && turns < 5; i += step, ++turns)
    p[i] += 5;
}

__global__ void afterTheLoop(int *p, int n) {
  int i = 0;
  do
    i += 9;
  while (i < n);
  p[i] += 5;
}

__global__ void fallingThrough(int *p, int n) {
  int i = 30;
  switch (n) {
  case 1:
    if (i >= n)
      return;
    i = 0;
  default:
    p[i] += 5;
  }
}

__global__ void jumpingIn(int *p, int n) {
  int i = 30;
  if (n > 1)
    goto inside;
  if (i < n) {
  inside:
    p[i] += 5;
  }
}

__global__ void eitherPointer(int *p, int n) {
  int *q = p;
  if (n > 1)
    q = p + 30;
  p[0] += 1;
  *q += 5;
}

#define TRY(launch)                                                            \
  {                                                                            \
    int *a = fresh();                                                          \
    launch;                                                                    \
    finish(a);                                                                 \
  }

void flow() {
  const int at = opaque(128), n = opaque(4), back = opaque(-7);
  TRY((changedByCallee<<<1, 8>>>(a + at, n)))
  TRY((changedByTest<<<1, 8>>>(a + at, n)))
  TRY((changedLimit<<<1, 1>>>(a + at, n)))
  TRY((steppedEarly<<<1, 1>>>(a + at, n)))
  TRY((steppingBack<<<1, 1>>>(a + at, n, back)))
  TRY((afterTheLoop<<<1, 1>>>(a + at, n)))
  TRY((fallingThrough<<<1, 1>>>(a + at, n)))
  TRY((jumpingIn<<<1, 1>>>(a + at, n)))
  TRY((eitherPointer<<<1, 1>>>(a + at, n)))
}

__global__ void twoPlaces(int *p, int n) {
  for (int i = 0; i < n; ++i)
    p[i] += 5, p[i + 32] += 1;
}

#define LESSER(a, b) a < b ? a : b

void countFromAMacro() {
  int *a = fresh();
  const int at = opaque(128), n = opaque(8);
  twoPlaces<<<1, 1>>>(a + at, LESSER(n, N - at));
  finish(a);
}

template <int Reach> __global__ void reaching(int *p) { p[Reach] += 5; }
template <int Reach> void reach(int *a, int at) {
  reaching<Reach><<<1, 1>>>(a + at);
}

void instantiations() {
  int *a = fresh();
  reach<1>(a, opaque(8));
  reach<90>(a, opaque(8));
  finish(a);
}

template <bool Writes> __global__ void visit(int *p, int *sum) {
  if constexpr (Writes)
    p[threadIdx.x] += 1;
  else
    atomicAdd(sum, p[threadIdx.x]);
}

template <bool Writes> void visitAll(int *a, int *sum) {
  // CHECK: (!Writes ? memshift::in(a) : memshift::inout(a))
  visit<Writes><<<1, N>>>(a, sum);
  cudaDeviceSynchronize();
}

void instantiationThatOnlyReads() {
  int *a = fresh(), *sum;
  cudaMallocManaged(&sum, sizeof *sum);
  visitAll<true>(a, sum);
  for (int turn = 0; turn < 8; ++turn) {
    visitAll<false>(a, sum);
    show(a, N);
  }
  show(sum, 1);
}

int main(int argc, char **argv) {
  SCENARIO(proved); // at most 256 bytes
  SCENARIO(wholeAsBefore);
  SCENARIO(halos);            // at most 3080 bytes
  SCENARIO(chunksReadInTurn); // at most 2048 bytes
  SCENARIO(integers);
  SCENARIO(flow);
  SCENARIO(countFromAMacro);
  SCENARIO(instantiations);
  SCENARIO(instantiationThatOnlyReads); // at most 2060 bytes
}
