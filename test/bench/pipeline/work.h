// Fills and transforms four buffers of 128 MiB, each on its own stream.

#pragma once

#include "../Bench.h"

constexpr int lanes = 4;
constexpr int count = (1 << 25) / (SHRINK * SHRINK);
