// Many pairs of twins come from one function, in two fields of a record.
//
// RUN: %compare --spellings=managed %s | FileCheck %s

#include "Scenarios.h"
#include <utility>
#include <vector>

// CHECK-LABEL: == managed records.cu
struct Port {
  size_t bytes;
  int *staged;
  int *resident;
};

// CHECK-LABEL: static Port opened(
// CHECK-NOT: cudaMemcpy
// CHECK-LABEL: struct Swapped
static Port opened(int count) {
  Port port;
  port.staged = (int *)malloc(count * sizeof(int));
  cudaMalloc(&port.resident, count * sizeof(int)); // @merged
  port.bytes = count * sizeof(int);
  return port;
}

void vectorOfRecords() {
  std::vector<Port> ports;
  ports.push_back(opened(N));
  ports.push_back(opened(2 * N));
  for (int turn = 0; turn < 2; ++turn) {
    ramp(ports[0].staged, N);
    ports[0].staged[0] = turn;
    cudaMemcpy(ports[0].resident, ports[0].staged, ports[0].bytes,
               cudaMemcpyHostToDevice);
    twice<<<1, N>>>(ports[0].resident, ports[1].resident);
    cudaMemcpy(ports[1].staged, ports[1].resident, ports[1].bytes,
               cudaMemcpyDeviceToHost);
    show(ports[1].staged, N);
  }
  for (const Port &port : ports) {
    free(port.staged);
    cudaFree(port.resident);
  }
}

void arrayOfRecords() {
  struct {
    int *in, *d_in;
  } slots[3];
  for (auto &slot : slots) {
    cudaMalloc(&slot.d_in, Capacity * sizeof(int)); // @merged
    cudaMallocHost(&slot.in, Capacity * sizeof(int));
  }
  for (int turn = 0; turn < 5; ++turn) {
    const auto &slot = slots[turn % 3];
    ramp(slot.in, N);
    cudaMemcpy(slot.d_in, slot.in, Capacity * sizeof(int),
               cudaMemcpyHostToDevice);
    bump<<<1, N>>>(slot.d_in);
    cudaMemcpy(slot.in, slot.d_in, Capacity * sizeof(int),
               cudaMemcpyDeviceToHost);
    show(slot.in, N);
  }
}

struct Swapped {
  int *host, *device;
  int count;
  explicit Swapped(int wanted) : count(wanted) {
    cudaMallocHost(&host, count * sizeof(int));
    cudaMalloc(&device, count * sizeof(int)); // @separate
  }
  void send() {
    cudaMemcpy(device, host, count * sizeof(int), cudaMemcpyHostToDevice);
  }
  void fetch() {
    cudaMemcpy(host, device, count * sizeof(int), cudaMemcpyDeviceToHost);
  }
};

void fieldsPart() {
  std::vector<Swapped> all;
  for (int i = 0; i < 2; ++i)
    all.emplace_back(N);
  Swapped &a = all[0], &b = all[1];
  std::swap(a.device, b.device);
  ramp(a.host, N);
  a.send();
  bump<<<1, N>>>(a.device);
  a.fetch();
  show(a.host, N);
}

struct Shrunk {
  int *host, *device;
  int count;
  explicit Shrunk(int wanted) : count(wanted) {
    cudaMallocHost(&host, count * sizeof(int));
    cudaMalloc(&device, count * sizeof(int)); // @separate
  }
  void send() {
    cudaMemcpy(device, host, count * sizeof(int), cudaMemcpyHostToDevice);
  }
  void fetch() {
    cudaMemcpy(host, device, count * sizeof(int), cudaMemcpyDeviceToHost);
  }
};

void sizeChanges() {
  std::vector<Shrunk> all;
  for (int i = 0; i < 2; ++i)
    all.emplace_back(N);
  Shrunk &a = all[0], &b = all[1];
  ramp(a.host, N);
  a.send();
  a.count /= 2;
  bump<<<1, N>>>(a.device);
  a.fetch();
  show(a.host, N);
}

struct Lagging {
  int *host, *device;
  int count;
  explicit Lagging(int wanted) : count(wanted) {
    cudaMallocHost(&host, count * sizeof(int));
    cudaMalloc(&device, count * sizeof(int)); // @separate
  }
  void send() {
    cudaMemcpy(device, host, count * sizeof(int), cudaMemcpyHostToDevice);
  }
  void fetch() {
    cudaMemcpy(host, device, count * sizeof(int), cudaMemcpyDeviceToHost);
  }
};

void otherIsFetched() {
  std::vector<Lagging> all;
  for (int i = 0; i < 2; ++i)
    all.emplace_back(N);
  Lagging &a = all[0], &b = all[1];
  ramp(a.host, N);
  ramp(b.host, N);
  a.send();
  b.send();
  bump<<<1, N>>>(a.device);
  b.fetch();
  show(a.host, N);
}

struct Steady {
  int *host, *device;
  int count;
  explicit Steady(int wanted) : count(wanted) {
    cudaMallocHost(&host, count * sizeof(int));
    cudaMalloc(&device, count * sizeof(int)); // @merged
  }
  void send() {
    cudaMemcpy(device, host, count * sizeof(int), cudaMemcpyHostToDevice);
  }
  void fetch() {
    cudaMemcpy(host, device, count * sizeof(int), cudaMemcpyDeviceToHost);
  }
};

void methods() {
  std::vector<Steady> all;
  for (int i = 0; i < 2; ++i)
    all.emplace_back(N);
  Steady &a = all[0], &b = all[1];
  ramp(a.host, N);
  a.send();
  twice<<<1, N>>>(a.device, b.device);
  b.fetch();
  show(b.host, N);
}

struct Crossed {
  int *host, *device;
  int count;
  explicit Crossed(int wanted) : count(wanted) {
    cudaMallocHost(&host, count * sizeof(int));
    cudaMalloc(&device, count * sizeof(int)); // @separate
  }
  void send() {
    cudaMemcpy(device, host, count * sizeof(int), cudaMemcpyHostToDevice);
  }
  void fetch() {
    cudaMemcpy(host, device, count * sizeof(int), cudaMemcpyDeviceToHost);
  }
};

void acrossRecords() {
  std::vector<Crossed> all;
  for (int i = 0; i < 2; ++i)
    all.emplace_back(N);
  Crossed &a = all[0], &b = all[1];
  ramp(a.host, N);
  a.send();
  cudaMemcpy(b.device, a.host, BYTES, cudaMemcpyHostToDevice);
  bump<<<1, N>>>(b.device);
  b.fetch();
  show(a.host, N);
  show(b.host, N);
}

struct Replaced {
  int *host, *device;
  int count;
  explicit Replaced(int wanted) : count(wanted) {
    cudaMallocHost(&host, count * sizeof(int));
    cudaMalloc(&device, count * sizeof(int)); // @separate
  }
  void send() {
    cudaMemcpy(device, host, count * sizeof(int), cudaMemcpyHostToDevice);
  }
  void fetch() {
    cudaMemcpy(host, device, count * sizeof(int), cudaMemcpyDeviceToHost);
  }
};

void recordIsReplaced() {
  std::vector<Replaced> all;
  for (int i = 0; i < 2; ++i)
    all.emplace_back(N);
  Replaced &a = all[0], &b = all[1];
  ramp(a.host, N);
  ramp(b.host, N);
  a.send();
  b.send();
  bump<<<1, N>>>(a.device);
  std::swap(a, b);
  a.fetch();
  show(b.host, N);
}

int main(int argc, char **argv) {
  SCENARIO(vectorOfRecords);
  SCENARIO(arrayOfRecords);
  SCENARIO(fieldsPart);
  SCENARIO(sizeChanges);
  SCENARIO(otherIsFetched);
  SCENARIO(methods);
  SCENARIO(acrossRecords);
  SCENARIO(recordIsReplaced);
}
