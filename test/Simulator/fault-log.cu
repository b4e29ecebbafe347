// Each launch that faults is logged with its place, optimised or not.
// RUN: rm -f %t.log %t.fast.log
// RUN: %sim %s -o %t && env MEMSHIFT_SIM_FAULTS=%t.log %t
// RUN: FileCheck %s --implicit-check-not=kernel -DFILE=%s < %t.log
// RUN: cd %S && %sim -O2 ./fault-log.cu -o %t.fast
// RUN: env MEMSHIFT_SIM_FAULTS=%t.fast.log %t.fast && diff %t.log %t.fast.log

// A second run appends.
// RUN: env MEMSHIFT_SIM_FAULTS=%t.fast.log %t.fast
// RUN: cat %t.log %t.log | diff - %t.fast.log

// RUN: env MEMSHIFT_SIM_FAULTS=%t.none/log not %t 2>&1 | FileCheck %s --check-prefix=BAD
// BAD: cannot write MEMSHIFT_SIM_FAULTS

constexpr int Page = 4096;
__managed__ int total;

__global__ void touch(char *pages) { pages[threadIdx.x * Page] = 1; }
__global__ void sum(char *a, char *b) { total = a[0] + a[Page] + b[Page]; }

char *fresh(size_t bytes = 4 * Page) {
  char *made;
  cudaMallocManaged(&made, bytes);
  return made;
}

char *touched() {
  char *made = fresh();
  // CHECK: "kernel": "touch{{.*}} "line": [[@LINE+1]], {{.*}} "bytes": 4096,
  touch<<<1, 1>>>(made);
  return made;
}

__attribute__((noinline)) void either(bool first, char *pages) {
  // CHECK: "kernel": "touch{{.*}} "line": [[@LINE+3]],
  // CHECK: "kernel": "touch{{.*}} "line": [[@LINE+4]],
  if (first)
    touch<<<1, 1>>>(pages);
  else
    touch<<<1, 2>>>(pages);
}

#define LAUNCH(kernel, argument) kernel<<<1, 1>>>(argument)

int main(int argc, char **) {
  char *resident = touched();
  touch<<<1, 1>>>(resident);
  either(argc == 1, fresh());
  either(argc != 1, fresh());

  char *large = fresh(), *small = fresh(Page + 10);
  // CHECK: {"kernel": "sum(char*, char*)", "file": "[[FILE]]", "line": [[@LINE+3]], "device": 0, "bytes": 8206, "allocations": [
  // CHECK-DAG: {"size": 16384, "bytes": 8192}, {"size": 4106, "bytes": 10}
  // CHECK-DAG: {"size": 4, "bytes": 4, "variable": "total"}
  sum<<<1, 1>>>(large, small);

  // A launch in the arguments of another.
  // CHECK: "kernel": "touch{{.*}} "line": 30,
  // CHECK: "kernel": "touch{{.*}} "line": [[@LINE+1]], {{.*}} "bytes": 8192,
  touch<<<1, 3>>>(touched());

  // CHECK: "kernel": "touch{{.*}} "line": [[@LINE+1]],
  LAUNCH(touch, //
         fresh());

  char *pages = fresh();
  void *arguments[] = {&pages};
  // CHECK: "kernel": "touch{{.*}} "line": [[@LINE+1]],
  cudaLaunchKernel(touch, 1, 1, arguments);

  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t ready;
  pages = fresh();
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  // CHECK: "kernel": "touch{{.*}} "line": [[@LINE+1]],
  touch<<<1, 1, 0, stream>>>(pages);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&ready, graph, 0);
  cudaGraphLaunch(ready, stream);
  return cudaDeviceSynchronize();
}
