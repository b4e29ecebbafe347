// The text of a size, a declaration or a statement may hide part of what it
// does.
//
// RUN: %compare --spellings=managed %s

#include "Scenarios.h"

#define LENGTH last + 1

void sizeHidesASum() {
  int last = opaque(Capacity - 1);
  int *values = new int[LENGTH], *d_values;
  cudaMalloc(&d_values, (LENGTH) * sizeof(int)); // @merged
  ramp(values, N);
  cudaMemcpy(d_values, values, (LENGTH) * sizeof(int), cudaMemcpyHostToDevice);
  /* A comment that opens twice
  /* goes as a whole. */
  cudaMemcpy(d_values, values, (LENGTH) * sizeof(int), cudaMemcpyHostToDevice);

  bump<<<1, N>>>(d_values);
  /* Back. */
  cudaMemcpy(values, d_values, (LENGTH) * sizeof(int), cudaMemcpyDeviceToHost);
  show(values, N);
  cudaFree(d_values);
  delete[] values;
}

void declarationHasAnEffect() {
  int *d_values = (puts("declared"), nullptr), *values = (int *)malloc(BYTES);
  cudaMalloc(&d_values, BYTES); // @merged
  ramp(values, N);
  cudaMemcpy(d_values, values, BYTES, cudaMemcpyHostToDevice);
  bump<<<1, N>>>(d_values);
  cudaMemcpy(values, d_values, BYTES, cudaMemcpyDeviceToHost);
  show(values, N);
}

void countIsABitField() {
  struct {
    unsigned count : 7;
  } part;
  int *values = (int *)malloc(BYTES), *d_values;
  cudaMalloc(&d_values, BYTES); // @separate
  ramp(values, N);
  cudaMemcpy(d_values, values, BYTES, cudaMemcpyHostToDevice);
  bump<<<1, N>>>(d_values);
  part.count = N;
  cudaMemcpy(values, d_values, part.count * sizeof(int),
             cudaMemcpyDeviceToHost);
  show(values, N);
}

void destructorReturns() {
  struct Member {
    int *values;
    ~Member() { bump<<<1, N>>>(values); }
  };
  struct Owner {
    Member member;
    ~Owner() {
      if (opaque(1))
        return;
      puts("late");
    }
  };
  int *values = (int *)malloc(BYTES), *d_values;
  cudaMalloc(&d_values, BYTES); // @separate
  ramp(values, N);
  cudaMemcpy(d_values, values, BYTES, cudaMemcpyHostToDevice);
  {
    Owner owner{{d_values}};
  }
  cudaDeviceSynchronize();
  show(values, N);
}

static int *keys, *d_keys;
static int compare(const void *, const void *) {
  show(keys, N);
  bump<<<1, N>>>(d_keys);
  cudaDeviceSynchronize();
  return 0;
}

void comparatorRunsAgain() {
  int order[4] = {};
  keys = (int *)malloc(BYTES);
  cudaMalloc(&d_keys, BYTES); // @separate
  ramp(keys, N);
  cudaMemcpy(d_keys, keys, BYTES, cudaMemcpyHostToDevice);
  qsort(order, 4, sizeof *order, compare);
}

int main(int argc, char **argv) {
  SCENARIO(sizeHidesASum);
  SCENARIO(declarationHasAnEffect);
  SCENARIO(countIsABitField);
  SCENARIO(destructorReturns);
  SCENARIO(comparatorRunsAgain);
}
