// Fills and sums 8 M elements 12 times, through a class's operator[].

#pragma once

#include "../Bench.h"

constexpr int count = (1 << 23) / (SHRINK * SHRINK);
constexpr int rounds = 12;
