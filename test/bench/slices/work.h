// Fills, transforms and sums one slice of 16 MiB in each step, out of 256 MiB.

#pragma once

#include "../Bench.h"

constexpr int slice = (1 << 22) / (SHRINK * SHRINK);
constexpr int slices = 16;
constexpr int rounds = 3;
