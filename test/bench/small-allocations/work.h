// Allocates, transforms and frees 256 KiB, again and again.

#pragma once

#include "../Bench.h"

constexpr int count = (1 << 16) / SHRINK;
constexpr int rounds = 512 / SHRINK;
