// RUN: not %memshift lint --rules=stream-race,free-while-in-use %s \
// RUN:   -- -isystem %S/Inputs 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=warning:

#include <cstdlib>
#include <mpi.h>

__global__ void produce(int *v, int first, int last) {
  const int i = first + blockIdx.x * blockDim.x + threadIdx.x;
  if (i < last)
    v[i] = i;
}
__global__ void consume(const int *v, int *to) { *to = v[threadIdx.x]; }
__global__ void count(int *v) { atomicAdd(v, 1); }

struct Streams {
  cudaStream_t one, other, apart;

  Streams() {
    cudaStreamCreate(&one);
    cudaStreamCreate(&other);
    cudaStreamCreateWithFlags(&apart, cudaStreamNonBlocking);
  }
  cudaStream_t second() const { return other; }
  ~Streams() {
    cudaStreamDestroy(one);
    cudaStreamDestroy(other);
    cudaStreamDestroy(apart);
  }
};

int *make(int n) {
  int *p;
  cudaMalloc(&p, n * sizeof(int));
  return p;
}

void twoKernels(int n) {
  Streams s;
  int *v = make(n), *to = make(1);
  cudaEvent_t done;
  cudaEventCreate(&done);
  produce<<<n, 1, 0, s.one>>>(v, 0, n);
  // CHECK: :[[@LINE+2]]:3: warning: this reads 'p' while other work may still be writing it [stream-race]
  // CHECK: :[[@LINE-2]]:3: note: nothing orders it after this work
  consume<<<1, 1, 0, s.second()>>>(v, to);
  consume<<<1, 1, 0, s.other>>>(v, to);
  cudaDeviceSynchronize();

  produce<<<n, 1, 0, s.one>>>(v, 0, n);
  cudaEventRecord(done, s.one);
  cudaStreamWaitEvent(s.other, done);
  consume<<<1, 1, 0, s.other>>>(v, to);
  cudaMemset(v, 0, n * sizeof(int));
  count<<<1, 1, 0, s.one>>>(v);
  count<<<1, 1, 0, s.other>>>(v);
}

void halves(int *host, int n) {
  Streams s;
  int *v = make(2 * n);
  produce<<<n, 1, 0, s.one>>>(v, 0, n);
  produce<<<n, 1, 0, s.other>>>(v, n, 2 * n);
  cudaMemcpyAsync(host, v, n * sizeof(int), cudaMemcpyDeviceToHost, s.one);
  cudaMemcpyAsync(host + n, v + n, n * sizeof(int), cudaMemcpyDeviceToHost,
                  s.other);
}

void defaultStream(int n) {
  Streams s;
  int *v = make(n), *host = new int[n]();
  cudaMemset(v, 0, n * sizeof(int));
  // CHECK: :[[@LINE+1]]:3: warning: this writes
  count<<<1, 1, 0, s.apart>>>(v);
  cudaDeviceSynchronize();
  cudaMemcpy(v, host, n * sizeof(int), cudaMemcpyHostToDevice);
  // CHECK: :[[@LINE+1]]:3: warning: this writes
  count<<<1, 1, 0, s.apart>>>(v);
  // CHECK: :[[@LINE+1]]:3: warning: this reads
  cudaMemcpy(host, v, sizeof(int), cudaMemcpyDeviceToHost);
}

void messages(int n) {
  Streams s;
  int *v = make(n), request;
  produce<<<n, 1, 0, s.one>>>(v, 1, n);
  MPI_Send(v, 1, 0, 0, 0, 0);
  count<<<1, 1, 0, s.one>>>(v);
  // CHECK: :[[@LINE+1]]:3: warning: this reads
  MPI_Send(v, 1, 0, 0, 0, 0);
  cudaStreamSynchronize(s.one);
  MPI_Irecv(v, n, 0, 0, 0, 0, &request);
  MPI_Wait(&request, nullptr);
  count<<<1, 1, 0, s.one>>>(v);
  cudaStreamSynchronize(s.one);
  MPI_Irecv(v, n, 0, 0, 0, 0, &request);
  // CHECK: :[[@LINE+1]]:3: warning: this writes
  count<<<1, 1, 0, s.one>>>(v);
}

void releases(int n) {
  Streams s;
  int *plain = make(n), *pooled, *host = (int *)malloc(4);
  count<<<1, 1, 0, s.apart>>>(plain);
  cudaFree(plain);
  cudaMallocAsync(&pooled, 4, s.one);
  count<<<1, 1, 0, s.one>>>(pooled);
  cudaFreeAsync(pooled, s.one);
  cudaMallocAsync(&pooled, 4, s.one);
  cudaMemcpyAsync(host, pooled, 4, cudaMemcpyDeviceToHost, s.one);
  // CHECK: :[[@LINE+1]]:3: warning: 'pooled' is freed while the device may still be using it [free-while-in-use]
  cudaFreeAsync(pooled, s.other);
  cudaDeviceSynchronize();
  cudaMemcpyAsync(host, make(1), 4, cudaMemcpyDeviceToHost, s.one);
  // CHECK: :[[@LINE+1]]:3: warning: 'host' is freed
  free(host);
}
