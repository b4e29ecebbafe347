// Arguments that are no plain parameters of a launch.
//
// RUN: %sim -std=c++11 -I %runtime_include %s -o %t
// RUN: %t | FileCheck %s
// RUN: env MEMSHIFT_CHECK=1 %t | FileCheck %s
// CHECK: passed 5

#include "Inputs/Harness.h"
#include "Inputs/Structures.h"

using namespace memshift;

constexpr int Count = 100;

namespace {
struct Triple {
  char Letters[3];
};
} // namespace

static __global__ void mixed(char Small, int *To, double Wide, Triple Odd,
                             const Node *List) {
  *To = Small + static_cast<int>(Wide) + Odd.Letters[2] + List->Next->Value;
}

static __global__ void nothing() {}

static void argumentArrays() {
  int *To = written(Count, 1);
  const int *From = written(Count, 2);
  Stream Queue = nonBlockingStream();
  OK(GPU(LaunchKernel)(reinterpret_cast<void *>(addFrom), dim3(2), dim3(32),
                       arguments(inout(To, Queue), in(From, Queue), Count), 0,
                       Queue));
  EXPECT(allAre(To, Count, 3));

  const Triple Odd = {{1, 2, 3}};
  OK(GPU(LaunchKernel)(
      reinterpret_cast<void *>(mixed), dim3(1), dim3(1),
      arguments(char(10), inout(To), 100.0, Odd, deepIn(listOf(2))), 0,
      nullptr));
  EXPECT(allAre(To, 1, 114));
  OK(GPU(LaunchKernel)(reinterpret_cast<void *>(nothing), dim3(1), dim3(1),
                       arguments(), 0, nullptr));
}

static void statementsBeforeLaunches() {
  int *Values = written(Count, 1);
  Stream Queue = nonBlockingStream();
  inout(Values, anyStream);
  add<<<1, 32, 0, Queue>>>(address(Values), Count, 1);
  EXPECT(allAre(hostWrite(Values), Count, 2));
  inout(Values, ahead(Queue));
  add<<<1, 32, 0, Queue>>>(address(Values), Count, 1);
  OK(GPU(StreamDestroy)(Queue));
  EXPECT(allAre(hostWrite(Values), Count, 3));
  inout(Values, ahead(nullptr));
  add<<<1, 32>>>(address(Values), Count, 1);
  EXPECT(allAre(Values, Count, 4));
}

namespace {
/// Stands for a library whose descriptors keep device addresses.
struct Description {
  int *First;
  const int *Second;
} Reused;
} // namespace

static int describe(Description **Result, void *First, const void *Second) {
  Reused = {static_cast<int *>(First), static_cast<const int *>(Second)};
  *Result = &Reused;
  return 0;
}

static void apply(const Description *Work, Stream Queue) {
  addFrom<<<1, 32, 0, Queue>>>(Work->First, Work->Second, Count);
}

static void descriptors() {
  int *Sum = written(Count, 1);
  int *Step = written(Count, 2);
  Description *Work = nullptr;
  describe(&Work, kept(Sum, &Work), kept(Step, &Work));
  // Written after the descriptor has its address.
  hostWrite(Step)[0] = 12;
  apply(inoutKept(Work), nonBlockingStream());
  EXPECT(hostRead(Sum)[0] == 13 && Sum[1] == 3);

  const int *Other = written(Count, 100);
  Work->Second = kept(Other, Work);
  Stream Queue = nonBlockingStream();
  apply(inoutKept(Work, Queue), Queue);
  EXPECT(hostRead(Sum)[1] == 103);
}

static void readOnlyDescriptors() {
  int *Sum = tracked(Count);
  const int *Step = written(Count, 2);
  Description *Work = nullptr;
  describe(&Work, address(Sum), kept(Step, &Work));
  inout(Sum, anyStream);
  apply(inKept(Work), nullptr);
  EXPECT(Step[0] == 2 && allAre(Sum, Count, 2));
}

/// The host's unannounced write survives only if nothing claims the buffer.
static void descriptorsForget() {
  int *Old = written(Count, 1);
  int *Freed = tracked(Count);
  Description *Work = nullptr;
  describe(&Work, kept(Old, &Work), nullptr);
  describe(&Work, kept(tracked(Count), &Work), kept(Freed, &Work));
  OK(release(Freed));
  int *Successor = written(Count, 1);
  inoutKept(Work);
  Old[0] = Successor[0] = 5;
  EXPECT(allAre(Old, 1, 5) && allAre(Successor, 1, 5));
}

int main(int Argc, char **Argv) {
  return runScenarios(Argc, Argv,
                      {SCENARIO(argumentArrays),
                       SCENARIO(statementsBeforeLaunches),
                       SCENARIO(descriptors), SCENARIO(readOnlyDescriptors),
                       SCENARIO(descriptorsForget)});
}
