#pragma once
#include "../src/factor.h"
#include <cuda_runtime.h>

void scale(int *values);

inline int *makeValues() {
  int *values;
  cudaMallocManaged(&values, COUNT * sizeof(int));
  return values;
}
