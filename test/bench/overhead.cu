// What the runtime's calls cost when there is nothing to move.

#include "Bench.h"

#include <memshift/runtime.h>

#include <algorithm>

struct Node {
  Node *next;
  MEMSHIFT_POINTERS(next);
};

static const void *volatile sink;

/// Prints the median of nine runs.
template <class Function>
static void measure(const char *name, int calls, Function call) {
  double runs[9];
  for (double &run : runs) {
    const double start = nowMs();
    for (int i = 0; i < calls; ++i)
      call(i);
    run = (nowMs() - start) * 1e6 / calls;
  }
  std::sort(runs, runs + 9);
  printf("| %s | %.1f |\n", name, runs[4]);
}

int main() {
  const int many = 1000000 / (SHRINK * SHRINK);
  // The others only fill the registry.
  int *buffers[1000];
  for (int *&each : buffers)
    CHECK(memshift::allocate(&each, 1 << 16));
  cudaStream_t stream;
  CHECK(cudaStreamCreate(&stream));
  Node *head = nullptr;
  for (int i = 0; i < many / 10; ++i) {
    Node *added;
    CHECK(memshift::allocate(&added, sizeof(Node)));
    memshift::hostWrite(added)->next = head;
    head = added;
  }

  puts("| Call | ns |\n|---|--:|");
  measure("`inout(p)`, 8 buffers in turn", many,
          [&](int i) { sink = memshift::inout(buffers[i % 8]); });
  measure("`inout(p)`, 64 buffers in turn", many,
          [&](int i) { sink = memshift::inout(buffers[i % 64]); });
  measure("`inout(p, stream)`, 8 buffers in turn", many,
          [&](int i) { sink = memshift::inout(buffers[i % 8], stream); });
  measure("`deepIn(list)`, 100,000 nodes", many / 100,
          [&](int) { sink = memshift::deepIn(head); });
  measure("`hostRead(p, i, 1)`", many,
          [&](int i) { sink = memshift::hostRead(buffers[999], i % 4096, 1); });
  return 0;
}
