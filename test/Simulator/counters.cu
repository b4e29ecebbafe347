// What is counted, down to calls from a static destructor.
// RUN: %sim %s -o %t && env MEMSHIFT_SIM_STATS=%t.json %t
// RUN: FileCheck %s < %t.json

// CHECK:      "bytes_copied": 124,
// CHECK-NEXT: "copies": 3,
// CHECK-NEXT: "pages_faulted_to_device": 6,
// CHECK-NEXT: "pages_faulted_to_host": 2,
// CHECK-NEXT: "prefetches": 2,
// CHECK-NEXT: "bytes_prefetched": 16384,
// CHECK-NEXT: "managed_allocations": 2,
// CHECK-NEXT: "host_pages_touched_by_kernels": 0

constexpr int Page = 4096;
__managed__ int launches = 40;
char *device, host[100];

struct Last {
  ~Last() { cudaMemcpy(host, device, 4, cudaMemcpyDeviceToHost); }
} last;

__global__ void touch(char *pages) {
  pages[threadIdx.x * Page] = 1;
  if (!threadIdx.x)
    ++launches;
}

int main() {
  char *managed;
  cudaMallocManaged(&managed, 8 * Page);
  cudaMalloc(&device, 100);
  cudaMemcpy(device, host, 100, cudaMemcpyHostToDevice);
  cudaMemcpy2D(host, 10, managed, 50, 10, 2, cudaMemcpyDeviceToHost);
  // None of these crosses the link.
  cudaMemcpy(managed, device, 100, cudaMemcpyDeviceToDevice);
  cudaMemcpy(host, host + 50, 50, cudaMemcpyHostToHost);
  cudaMemset(device, 0, 100);

  // Five pages of the buffer fault, and the variable's one.
  cudaMemPrefetchAsync(managed, 3 * Page, 0);
  touch<<<1, 8>>>(managed);
  touch<<<1, 8>>>(managed);
  cudaMemPrefetchAsync(managed, Page, cudaCpuDeviceId);
  cudaDeviceSynchronize();
  return managed[0] + managed[Page] + launches != 44;
}
