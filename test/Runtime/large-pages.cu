// MEMSHIFT_CHECK with pages of 64 KiB, as many AArch64 kernels have.
//
// RUN: %sim -I %runtime_include %s -o %t
// RUN: env MEMSHIFT_CHECK=1 not --crash %t 2>&1 | FileCheck %s
// CHECK: announced accesses pass
// CHECK: memshift: the host touched byte 196608 of

#include <memshift/detail/Os.h>

namespace memshift::detail::os {
constexpr size_t LargePage = 64 << 10;

static void *mapLargePages(size_t Bytes) {
  char *Block = static_cast<char *>(mapPages(Bytes + LargePage));
  return Block + (-reinterpret_cast<uintptr_t>(Block) % LargePage);
}

static int protectLargePages(void *Start, size_t Bytes, int Rights) {
  if (reinterpret_cast<uintptr_t>(Start) % LargePage != 0)
    return -1;
  return protectMemory(Start, Bytes + (-Bytes % LargePage), Rights);
}
} // namespace memshift::detail::os

#define pageBytes() LargePage
#define mapPages mapLargePages
#define protectMemory protectLargePages

#include "Inputs/Harness.h"

int main() {
  EXPECT(allAre(computed(32, 2), 32, 2));
  const int Count = 1 << 16;
  int *Values = computed(Count, 3);
  EXPECT(allAre(Values + 2000, 100, 3));
  std::puts("announced accesses pass");
  return Values[3 * Count / 4];
}
