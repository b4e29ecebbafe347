// The check of an offset repeats its base only if that has no effect.
//
// RUN: %compare --spellings=default --expect=tracked %s | FileCheck %s

#include "Scenarios.h"
#include <iterator>

// CHECK: 'advanced' stays managed: it is used through an offset that cannot be checked

__global__ void mark(int *values) { values[threadIdx.x] += 1; }

struct View {
  int *values;
  int *data() const { return values; }
};

struct Ring {
  View views[2];
  int turn;
  View &next() { return views[turn++ % 2]; }
};

// CHECK: memshift::derived(ring.views[1].data() + 4, ring.views[1].data())
// CHECK: memshift::derivedBy(ring.next().data() + 2, 2)
// CHECK: memshift::derivedBy(ring.views[k++].data() + 3, 3)
void objectHasAnEffect() {
  Ring ring{};
  for (View &view : ring.views)
    cudaMallocManaged(&view.values, BYTES);
  int k = 0;
  int *first = ring.views[1].data() + 4;
  int *second = ring.next().data() + 2;
  int *third = ring.views[k++].data() + 3;
  mark<<<1, 2>>>(first);
  mark<<<1, 2>>>(second);
  mark<<<1, 2>>>(third);
  cudaDeviceSynchronize();
  printf("%d %d\n", ring.turn, k);
  for (View &view : ring.views)
    show(view.values, N);
}

void referenceHasAnEffect() {
  int *advanced;
  cudaMallocManaged(&advanced, BYTES); // @refused
  int *cursors[] = {advanced, advanced, advanced};
  int k = 0;
  std::advance(cursors[k++], 2);
  mark<<<1, 2>>>(cursors[0]);
  cudaDeviceSynchronize();
  printf("%d\n", k);
  show(advanced, N);
}

int main(int argc, char **argv) {
  SCENARIO(objectHasAnEffect);
  SCENARIO(referenceHasAnEffect);
}
