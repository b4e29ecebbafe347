// RUN: %memshift explain %s | FileCheck %s
// RUN: %memshift explain --format=json %s | FileCheck %s --check-prefix=JSON

#include <stdio.h>

__global__ void add(int *to, const int *from) {
  to[blockIdx.x * 256 + threadIdx.x] += from[threadIdx.x];
}

static void fill(int *values, int count) {
  for (int i = 0; i < count; ++i)
    values[i] = i;
}

static void step(int *to, const int *from) {
  add<<<1024, 256>>>(to, from);
  cudaDeviceSynchronize();
}

void keep(int *values);

int main(int argc, char **) {
  constexpr int Count = 1 << 18;
  int *sums, *terms, *fresh, *kept;

  // Only the first of a helper's calls finds the pages on the host.
  // CHECK:      managed.cu:[[#@LINE+19]]: 'sums': managed memory, size Count * sizeof(int) = 1 MiB
  // CHECK-NEXT: read by     add (device), main (host)
  // CHECK-NEXT: written by  fill (host), add (device)
  // CHECK-NEXT: host   allocate   cudaMallocManaged
  // CHECK-NEXT: host   write      fill
  // CHECK-NEXT: :16 device read-write add; crosses to the device
  // CHECK-NEXT: :16 device read-write add, in a loop{{$}}
  // CHECK-NEXT: host   read       main; a few pages cross to the host
  // CHECK-NEXT: host   read       main; crosses to the host
  // CHECK-NEXT: host   free       cudaFree
  // CHECK-NEXT: to-explicit converted (
  // CHECK-NEXT: prefetch    converted
  // CHECK-NEXT: to-managed  unchanged: it is managed already
  // CHECK-NEXT: pitch       unchanged: it is managed;
  // JSON:       "version": 1
  // JSON:       "name": "sums"
  // JSON:       "line": [[#@LINE+3]]
  // JSON:       "verdict": "converted"
  // JSON:       "bytes": 1048576
  cudaMallocManaged(&sums, Count * sizeof(int));

  // CHECK:      'terms': managed memory, size argc * 4096
  // CHECK-NEXT: read by     add (device)
  // CHECK-NEXT: written by  fill (host){{$}}
  // CHECK:      device prefetch cudaMemPrefetchAsync; crosses to the device
  // CHECK-NEXT: device read     add{{$}}
  // JSON:       "name": "terms"
  // JSON:       "size": "argc * 4096"
  // JSON-NEXT:  "bytes": null
  // JSON-NEXT:  "escape": null
  // JSON:       "action": "prefetch"
  // JSON-NEXT:  "by": "cudaMemPrefetchAsync"
  // JSON-NEXT:  "crosses": "to-device"
  // JSON-NEXT:  "in_loop": false
  cudaMallocManaged(&terms, argc * 4096);

  // What the host has never touched does not cross.
  // CHECK:      'fresh': managed memory, size 1 KiB{{$}}
  // CHECK-NOT:  crosses
  // CHECK:      prefetch unchanged: the device uses less of it than --min-bytes
  cudaMallocManaged(&fresh, 1024);

  // CHECK:      'kept':
  // CHECK:      escapes {{.*}} it {{.*}}'keep'
  // CHECK:      to-explicit refused: it {{.*}}'keep'
  // JSON:       "name": "kept"
  // JSON:       "verdict": "refused"
  // JSON:       "escape": {
  // JSON:       "rewrites": {
  // JSON-NEXT:  "to-explicit": {
  // JSON-NEXT:  "verdict": "refused"
  cudaMallocManaged(&kept, 1024);
  keep(kept);

  fill(sums, Count);
  fill(terms, argc * 1024);
  cudaMemPrefetchAsync(terms, argc * 4096, 0);
  step(sums, terms);
  for (int turn = 0; turn < 3; ++turn)
    step(sums, fresh);
  printf("%d\n", sums[0]);
  for (int i = 0; i < Count; ++i)
    printf("%d\n", sums[i]);
  cudaFree(sums);
}
