// What the runtime does beside a capture leaves that capture whole, and still
// waits for the work that it must.
//
// RUN: %sim -I %runtime_include %s -o %t -lpthread
// RUN: %t | FileCheck %s
// RUN: %if gpu %{ %gpucc -I %runtime_include %s -o %t.gpu && %t.gpu | FileCheck %s %}
// CHECK: passed 6

#include "Inputs/Harness.h"

#include <thread>

using namespace memshift;

/// Large enough to be pinned.
constexpr int Large = 1 << 19;

namespace {
/// A capture that lasts until the end of the scope, and must end well.
struct Recording {
  Recording(unsigned Flags, cudaStreamCaptureMode Mode) {
    OK(cudaStreamCreateWithFlags(&Queue, Flags));
    OK(streamBeginCapture(Queue, Mode));
  }
  ~Recording() {
    cudaGraph_t Made = nullptr;
    cudaGraphExec_t Runnable = nullptr;
    OK(cudaStreamEndCapture(Queue, &Made));
    OK(graphInstantiate(&Runnable, Made));
  }

  Stream Queue = nullptr;
};
} // namespace

static void transfersOnOtherStream() {
  int *Values = written(Large, 1);
  int *Copied = tracked(Large);
  Stream Beside = nonBlockingStream();
  const Recording Open(cudaStreamNonBlocking, cudaStreamCaptureModeGlobal);
  add<<<2, 32, 0, Beside>>>(inout(Values, Beside), Large, 2);
  OK(fillAsync(Copied, 1, sizeof(int), Beside));
  OK(copyAsync(Copied, Values, 8 * sizeof(int), cudaMemcpyDefault, Beside));
  EXPECT(allAre(Values, Large, 3) && allAre(Copied, 8, 3));
}

static void legacyWorkBeforeBlockingCapture() {
  int *Read = computed(8, 4);
  int *Refreshed = written(8, 1);
  accumulate(tracked(8), Refreshed, 8);
  Stream Beside = nonBlockingStream();
  const Recording Open(cudaStreamDefault, cudaStreamCaptureModeGlobal);
  EXPECT(allAre(Read, 8, 4));
  hostWrite(Refreshed)[0] = 7;
  add<<<1, 1, 0, Beside>>>(inout(Refreshed, Beside), 1, 1);
  EXPECT(allAre(Refreshed, 1, 8));
}

static void unreadErrorStays() {
  int *Read = computed(8, 4);
  EXPECT(cudaMalloc(nullptr, 1) == cudaErrorInvalidValue);
  const Recording Open(cudaStreamDefault, cudaStreamCaptureModeGlobal);
  EXPECT(allAre(Read, 8, 4));
  EXPECT(cudaGetLastError() == cudaErrorInvalidValue);
}

static void waitForWholeDevice() {
  int *Read = tracked(8);
  add<<<1, 8, 0, nonBlockingStream()>>>(inout(Read, anyStream), 8, 5);
  const Recording Open(cudaStreamNonBlocking, cudaStreamCaptureModeGlobal);
  EXPECT(allAre(Read, 8, 5));
}

static void plainBlockInOtherThread() {
  const Recording Open(cudaStreamNonBlocking, cudaStreamCaptureModeThreadLocal);
  std::thread([] {
    int *Block = nullptr;
    OK(mallocHost(&Block, Large * sizeof(int)));
    freeHost(Block);
  }).join();
}

static void wholeLifeInOtherThread() {
  const Recording Open(cudaStreamDefault, cudaStreamCaptureModeThreadLocal);
  std::thread([] {
    int *Pooled = nullptr;
    OK(allocatePooled(&Pooled, 8 * sizeof(int)));
    int *Values = written(Large, 1);
    Stream Own = nonBlockingStream();
    add<<<2, 32, 0, Own>>>(inout(Values, Own), Large, 1);
    EXPECT(allAre(Values, Large, 2));
    OK(release(Values));
    OK(release(Pooled));
  }).join();
}

int main(int Argc, char **Argv) {
  return runScenarios(Argc, Argv,
                      {SCENARIO(transfersOnOtherStream),
                       SCENARIO(legacyWorkBeforeBlockingCapture),
                       SCENARIO(unreadErrorStays), SCENARIO(waitForWholeDevice),
                       SCENARIO(plainBlockInOtherThread),
                       SCENARIO(wholeLifeInOtherThread)});
}
