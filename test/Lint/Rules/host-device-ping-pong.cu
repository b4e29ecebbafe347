// RUN: not %memshift lint --rules=host-device-ping-pong %s 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=warning:

constexpr int Count = 1 << 16;
constexpr size_t Bytes = Count * sizeof(float);

__global__ void scale(float *x) { x[blockIdx.x * 256 + threadIdx.x] *= 2; }

static float sum(const float *x) {
  float total = 0;
  for (int i = 0; i < Count; ++i)
    // CHECK: [[@LINE+1]]:14: warning: the host faults 'each' back from the device on each turn
    total += x[i];
  return total;
}

int main() {
  float *each, *probed, *seldom, *parts, *fetched, total = 0;
  cudaMallocManaged(&each, Bytes);
  cudaMallocManaged(&probed, Bytes);
  cudaMallocManaged(&seldom, Bytes);
  cudaMallocManaged(&parts, 100 * Bytes);
  cudaMallocManaged(&fetched, Bytes);
  // CHECK: [[@LINE+1]]:3: note: in this loop
  for (int step = 0; step < 100; ++step) {
    for (int i = 0; i < Count; ++i)
      parts[step * Count + i] = i;
    scale<<<256, 256>>>(parts + step * Count);
    // CHECK: [[@LINE+1]]:5: note: the device takes it again here
    scale<<<256, 256>>>(each);
    scale<<<256, 256>>>(probed);
    scale<<<256, 256>>>(seldom);
    scale<<<256, 256>>>(fetched);
    cudaMemPrefetchAsync(fetched, Bytes, {cudaMemLocationTypeHost, 0}, 0);
    cudaDeviceSynchronize();
    total += sum(each) + probed[3] + sum(fetched);
    if (step % 50 == 0)
      total += sum(seldom);
  }
  return total > 0;
}
