// A virtual call runs each method on its own object only. Were all receivers
// mixed, the control blocks of shared_ptr would make the analysis run away.
//
// RUN: %compare %s --spellings=default

#include "Scenarios.h"
#include <memory>

struct Stage {
  virtual ~Stage() = default;
  virtual int factor() const = 0;
};

struct Labelled {
  int label = 1;
};

struct Doubler : Labelled, Stage {
  int factor() const override { return 2; }
};

struct Chain : Labelled, Stage {
  std::shared_ptr<Stage> first, second;
  int factor() const override { return first->factor() * second->factor(); }
};

struct Plan {
  std::shared_ptr<Chain> chain = std::make_shared<Chain>();
  std::shared_ptr<Labelled> tag = std::make_shared<Labelled>();
};

int main() {
  const auto plan = std::make_shared<Plan>();
  plan->chain->first = std::make_shared<Doubler>();
  plan->chain->second = plan->chain->first;
  const std::shared_ptr<Stage> whole = plan->chain;

  int *values;
  cudaMallocManaged(&values, BYTES);
  for (int i = 0; i < N; ++i)
    values[i] = i * whole->factor();
  bump<<<1, N>>>(values);
  cudaDeviceSynchronize();
  show(values, N);
  cudaFree(values);
}
