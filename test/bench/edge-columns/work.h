// Steps a 4096 x 4096 grid 50 times. The host updates both edge columns.

#pragma once

#include "../Bench.h"

constexpr int side = 4096 / SHRINK;
constexpr int cells = side * side;
constexpr int steps = 50;
