// Captured work runs at each launch of its graph, and a capture bars some
// calls.
// RUN: %sim %s -o %t && env MEMSHIFT_SIM_STATS=%t.json %t | FileCheck %s
// RUN: FileCheck %s --check-prefix=COUNTED < %t.json

// COUNTED: "copies": 4

__global__ void twice(int *value) { *value *= 2; }

int main() {
  int *host, *device, *spare;
  cudaMallocHost(&host, 4);
  cudaMalloc(&device, 4);
  cudaStream_t origin, side;
  cudaStreamCreate(&origin);
  cudaStreamCreate(&side);
  cudaEvent_t event;
  cudaEventCreate(&event);
  cudaGraph_t graph;
  cudaGraphExec_t executable;

  cudaStreamBeginCapture(origin, cudaStreamCaptureModeGlobal);
  cudaMemcpyAsync(device, host, 4, cudaMemcpyHostToDevice, origin);
  cudaEventRecord(event, origin);
  cudaStreamWaitEvent(side, event);
  twice<<<1, 1, 0, side>>>(device);
  cudaEventRecord(event, side);
  cudaStreamWaitEvent(origin, event);
  cudaMemcpyAsync(host, device, 4, cudaMemcpyDeviceToHost, origin);
  cudaStreamCaptureStatus state;
  cudaStreamIsCapturing(side, &state);
  // CHECK: side stream 1, legacy stream 906
  printf("side stream %d, ", state);
  printf("legacy stream %d\n", cudaStreamIsCapturing(0, &state));
  cudaStreamEndCapture(origin, &graph);
  cudaGraphInstantiate(&executable, graph);
  cudaGraphDestroy(graph);

  // CHECK: before the wait 3, after it 12
  *host = 3;
  cudaGraphLaunch(executable, origin);
  cudaGraphLaunch(executable, origin);
  printf("before the wait %d", *host);
  cudaStreamSynchronize(origin);
  printf(", after it %d\n", *host);

  // CHECK: cudaErrorStreamCaptureUnsupported
  // CHECK: cudaErrorStreamCaptureInvalidated
  cudaStreamBeginCapture(origin, cudaStreamCaptureModeGlobal);
  puts(cudaGetErrorName(cudaMalloc(&spare, 4)));
  puts(cudaGetErrorName(cudaStreamEndCapture(origin, &graph)));
}
