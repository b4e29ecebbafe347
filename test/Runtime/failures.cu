// Each allocation and copy that the runtime makes fails in turn. The failure is
// returned or ends the program with a message, unless the runtime can do
// without the call. The results stay right, and no memory is lost.
//
// RUN: %sim -I %runtime_include %s -o %t
// RUN: %S/Inputs/fail-each.sh %t reported cudaMemcpyAsync
// RUN: %S/Inputs/fail-each.sh %t survived cudaMalloc cudaMallocAsync cudaMemsetAsync cudaHostRegister cudaEventCreateWithFlags

#include <memshift/detail/Os.h>

#include <cstdio>
#include <cstdlib>

static long HeapBlocks = 0;
static long MappedBytes = 0;

namespace memshift::detail::os {
static void *counted(void *Block, const void *Replaced = nullptr) {
  HeapBlocks += (Block != nullptr) - (Replaced != nullptr);
  return Block;
}
static size_t mapped(size_t Bytes, long Sign) {
  MappedBytes += Sign * static_cast<long>(Bytes);
  return Bytes;
}
} // namespace memshift::detail::os

// The runtime is all headers, so these see the host memory that it takes.
#define allocateHeap(Bytes) counted(std::malloc(Bytes))
#define allocateZeroed(Count, Bytes) counted(std::calloc(Count, Bytes))
#define resizeHeap(Old, Bytes) counted(std::realloc(Old, Bytes), Old)
#define freeHeap(Block) counted(nullptr, Block), std::free(Block)
#define mapPages(Bytes) mapPages(os::mapped(Bytes, 1))
#define unmapMemory(At, Bytes) unmapMemory(At, os::mapped(Bytes, -1))

#include "Inputs/Harness.h"

using namespace memshift;

static int Reported = 0;

/// Only one call fails in a run, so a second try must work.
template <class Function> static void retrying(Function Call) {
  const Status First = Call();
  EXPECT(cudaGetLastError() == First);
  if (First == cudaSuccess)
    return;
  ++Reported;
  OK(Call());
}

static int *allocated(int Count, bool IsPooled = false) {
  int *Made = nullptr;
  retrying([&] {
    const size_t Bytes = Count * sizeof(int);
    const Status Result =
        IsPooled ? allocatePooled(&Made, Bytes) : allocate(&Made, Bytes);
    EXPECT((Result == cudaSuccess) == (Made != nullptr));
    return Result;
  });
  return Made;
}

static void useBuffers(int Count, bool IsPooled, Stream Queue) {
  const size_t Bytes = Count * sizeof(int);
  int *Plain = nullptr;
  retrying([&] { return mallocHost(&Plain, Bytes); });
  for (int I = 0; I < Count; ++I)
    Plain[I] = 5;
  int *First = allocated(Count, IsPooled);
  int *Second = allocated(Count, IsPooled);
  retrying([&] { return copy(First, Plain, Bytes, cudaMemcpyDefault); });
  retrying([&] { return fillAsync(Second, 0, Bytes, Queue); });
  accumulate(Second, First, Count, Queue);
  accumulate(Second, First, Count, Queue);
  retrying([&] {
    return copyAsync(First, Second, Bytes, cudaMemcpyDefault, Queue);
  });
  OK(cudaStreamSynchronize(Queue));
  retrying([&] { return copy(Plain, First, Bytes, cudaMemcpyDefault); });
  EXPECT(Plain[0] == 10 && Plain[Count - 1] == 10);
  EXPECT(allAre(Second, Count, 10));
  OK(release(First));
  OK(release(Second));
  freeHost(Plain);
}

/// Enough of them to fill a slab.
static void useSmallBuffers() {
  int *Buffers[16];
  for (int *&Each : Buffers)
    Each = allocated(4);
  add<<<1, 4>>>(inout(Buffers[15]), 4, 3);
  EXPECT(allAre(Buffers[15], 4, 3));
  for (int *Each : Buffers)
    OK(release(Each));
}

int main() {
  Stream Queue = nonBlockingStream();
  useBuffers(100, /*IsPooled=*/true, Queue);
  useBuffers(1 << 18, /*IsPooled=*/false, nullptr);
  useSmallBuffers();
  detail::dropSpareBlocks(SIZE_MAX);
  size_t Free = 0;
  size_t Total = 0;
  OK(cudaMemGetInfo(&Free, &Total));
  std::printf("reported %d\nheld: %zu device, %zu pinned, %ld mapped, %ld "
              "blocks\n",
              Reported, Total - Free, detail::processState().PinnedBytes,
              MappedBytes, HeapBlocks);
}
