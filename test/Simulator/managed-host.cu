// The host's ways to reach managed memory: system calls, and polling.
// RUN: %sim %s -o %t && %t %t.data | FileCheck %s
// RUN: env MEMSHIFT_SIM_CONCURRENT_MANAGED=0 not %t %t.data 2>&1 \
// RUN:   | FileCheck %s --check-prefix=EXCLUSIVE

// CHECK: fwrite 65536, read 65536, fread 65536, stream 65536, last 1
// CHECK: prefetch 0
// CHECK: polled 2
// EXCLUSIVE: last 1
// EXCLUSIVE: prefetch 101
// EXCLUSIVE: the host touched managed memory at {{.*}} before waiting

#include <fcntl.h>
#include <fstream>
#include <unistd.h>

constexpr int Bytes = 65536;

__global__ void fill(char *data, char value) { memset(data, value, Bytes); }

char *onDevice(char *data, char value) {
  fill<<<1, 1>>>(data, value);
  cudaDeviceSynchronize();
  return data;
}

int main(int, char **argv) {
  char *data;
  cudaMallocManaged(&data, Bytes);
  FILE *file = fopen(argv[1], "w+");
  printf("fwrite %zu, ", fwrite(onDevice(data, 1), 1, Bytes, file));
  rewind(file);
  printf("read %zd, ", read(open(argv[1], O_RDONLY), onDevice(data, 0), Bytes));
  printf("fread %zu, ", fread(onDevice(data, 0), 1, Bytes, file));
  std::ifstream stream(argv[1]);
  printf("stream %td, ", stream.read(onDevice(data, 0), Bytes).gcount());
  printf("last %d\n", data[Bytes - 1]);
  printf("prefetch %d\n", cudaMemPrefetchAsync(data, Bytes, 0));

  fill<<<1, 1>>>(data, 2);
  while (*(volatile char *)data != 2)
    usleep(1000);
  printf("polled %d\n", *data);
}
