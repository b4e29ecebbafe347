// Allocates, transforms and frees 8 MiB, again and again.

#pragma once

#include "../Bench.h"

constexpr int count = (1 << 21) / SHRINK;
constexpr int rounds = 128 / SHRINK;
