// Work runs as late as the rules allow, so each missing wait shows.
// RUN: %sim %s -o %t && %t | FileCheck %s --check-prefixes=CHECK,LEGACY
// RUN: %sim %s --default-stream per-thread -o %t
// RUN: %t | FileCheck %s --check-prefixes=CHECK,PER-THREAD

__global__ void set(int *to, int value) { *to = value; }
__global__ void copy(int *to, const int *from) { *to = *from; }

int main() {
  int *a, *b, *pinned, *device, value;
  cudaMallocManaged(&a, 4);
  cudaMallocManaged(&b, 4);
  cudaMallocHost(&pinned, 4);
  cudaMalloc(&device, 4);
  cudaStream_t blocking, lone;
  cudaStreamCreate(&blocking);
  cudaStreamCreateWithFlags(&lone, cudaStreamNonBlocking);

  // CHECK: before the wait 0, after it 1
  set<<<1, 1>>>(a, 1);
  printf("before the wait %d", *a);
  cudaDeviceSynchronize();
  printf(", after it %d\n", *a);

  // LEGACY: blocking 2, non-blocking 0
  // PER-THREAD: blocking 1, non-blocking 0
  set<<<1, 1, 0, blocking>>>(a, 2);
  set<<<1, 1, 0, lone>>>(b, 2);
  cudaStreamSynchronize(0);
  printf("blocking %d, non-blocking %d\n", *a, *b);
  cudaDeviceSynchronize();

  // CHECK: without an event 2
  // CHECK: with an event 4
  cudaEvent_t event;
  cudaEventCreate(&event);
  for (int ordered = 0; ordered < 2; ++ordered) {
    set<<<1, 1, 0, blocking>>>(a, 3 + ordered);
    cudaEventRecord(event, blocking);
    if (ordered)
      cudaStreamWaitEvent(lone, event);
    copy<<<1, 1, 0, lone>>>(b, a);
    cudaDeviceSynchronize();
    printf("%s an event %d\n", ordered ? "with" : "without", *b);
  }

  // CHECK: pinned source 6
  // CHECK: pageable source 5
  for (int *source : {pinned, new int}) {
    *source = 5;
    cudaMemcpyAsync(device, source, 4, cudaMemcpyHostToDevice);
    *source = 6;
    cudaMemcpy(&value, device, 4, cudaMemcpyDeviceToHost);
    printf("%s source %d\n", source == pinned ? "pinned" : "pageable", value);
  }

  // CHECK: query 600, callback 0, query 0, callback 7
  value = 0;
  cudaLaunchHostFunc(lone, [](void *to) { *(int *)to = 7; }, &value);
  int status = cudaStreamQuery(lone);
  printf("query %d, callback %d, ", status, value);
  status = cudaStreamQuery(lone);
  printf("query %d, callback %d\n", status, value);
}
