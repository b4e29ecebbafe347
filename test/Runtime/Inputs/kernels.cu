// The device side of the programs of several files.

#include "Harness.h"

extern "C" __attribute__((visibility("default"))) void
addOnDevice(int *To, const int *From, int Count) {
  accumulate(To, From, Count);
}
