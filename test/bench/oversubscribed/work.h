// Sweeps 4 times over 16 buffers of 256 MiB, with room for half on the device.

#pragma once

#include "../Bench.h"

constexpr int count = (1 << 26) / (SHRINK * SHRINK);
constexpr int buffers = 16;
constexpr int rounds = 4;

inline void holdMostOfTheDevice() {
  const size_t room = sizeof(unsigned) * count * buffers / 2;
  size_t available = 0, total = 0;
  CHECK(cudaMemGetInfo(&available, &total));
  void *held = nullptr;
  CHECK(cudaMalloc(&held, available - room));
}
