// A sanitizer that scripts/sanitize asks for does see a simulated program.
//
// REQUIRES: address || thread
// RUN: %sim -I %runtime_include %s -o %t
// RUN: %if address %{ not %t overrun 2>&1 | grep heap-buffer-overflow %}
// RUN: %if undefined %{ not %t overflow 2>&1 | grep 'integer overflow' %}
// RUN: %if thread %{ not %t race 2>&1 | grep 'data race' %}

#include "Inputs/Harness.h"

#include <climits>
#include <thread>

static void overrun() { written(1, 0)[192] = 1; }

static void overflow() { ++*written(1, INT_MAX); }

static void race() {
  int *Shared = written(1, 0);
  std::thread Other([=] { ++*Shared; });
  ++*Shared;
  Other.join();
}

int main(int Argc, char **Argv) {
  return runScenarios(Argc, Argv,
                      {SCENARIO(overrun), SCENARIO(overflow), SCENARIO(race)});
}
