// Fills, transforms and sums 64 MiB at a time, 12 times.

#pragma once

#include "../Bench.h"

constexpr int count = (1 << 24) / (SHRINK * SHRINK);
constexpr int rounds = 12;
