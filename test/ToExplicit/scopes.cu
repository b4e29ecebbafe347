// A destructor runs where its variable's scope ends, whatever declares it and
// however the scope is left.
//
// RUN: %compare --spellings=default %s -- -std=c++17

#include "Scenarios.h"

struct Step {
  int *values;
  explicit operator bool() const { return values[0] < 3; }
  ~Step() {
    bump<<<1, N>>>(values);
    cudaDeviceSynchronize();
  }
};

void inTheHeadOfAnIf() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  a[0] = 1;
  if (Step step{a}; N > 0)
    a[1] = 7;
  show(a, N);
}

void inTheTestOfALoop() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  while (Step step{a})
    a[1] += a[0];
  show(a, N);
}

void inTheHeadOfAFor() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  a[0] = 1;
  for (Step step{a}; a[1] < 2;)
    ++a[1];
  show(a, N);
}

void asABareStatement() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  a[0] = 1;
  if (N > 0)
    Step step{a};
  show(a, N);
}

void boundToAReference() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  {
    [[maybe_unused]] const Step &step = Step{a};
    a[0] = 1;
  }
  show(a, N);
}

void leftByContinue() {
  int *a;
  cudaMallocManaged(&a, BYTES);
  for (int i = 0; i < 3; ++i) {
    a[1] += a[0];
    Step step{a};
    if (i == 1)
      continue;
    a[2] += a[1];
  }
  show(a, N);
}

int main(int argc, char **argv) {
  SCENARIO(inTheHeadOfAnIf);
  SCENARIO(inTheTestOfALoop);
  SCENARIO(inTheHeadOfAFor);
  SCENARIO(asABareStatement);
  SCENARIO(boundToAReference);
  SCENARIO(leftByContinue);
}
