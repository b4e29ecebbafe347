// Host copies of device variables.
//
// RUN: %sim -I %runtime_include %s -o %t
// RUN: %t | FileCheck %s
// RUN: env MEMSHIFT_SIM_DEVICES=2 MEMSHIFT_CHECK=1 %t | FileCheck %s
// CHECK: passed 8

#include "Inputs/Harness.h"
#include "Inputs/Structures.h"

using namespace memshift;

static __device__ int Limit = 900;
static __device__ int Table[2000] = {1, 2, 3};
static __device__ volatile int Flag;
static __device__ Node Root = {nullptr, 7};
static __device__ int *Borrowed;

static auto &HostLimit = memshift::mirror(Limit);
static auto &HostTable = memshift::mirror(Table);
static auto &HostFlag = memshift::mirror(Flag);
static auto &HostRoot = memshift::mirror(Root);
static auto &HostBorrowed = memshift::mirror(Borrowed);

static_assert(sizeof(HostTable) == sizeof(Table), "the type is kept");

static __global__ void raiseLimit() { Limit += Table[2]; }
static __global__ void setFlag() { Flag = 1; }
static __global__ void useBorrowed() { *Borrowed += Root.Next->Value; }

static void initialContents() {
  EXPECT(*hostRead(&HostLimit) == 900);
  EXPECT(hostRead(HostTable, 1, 1)[1] == 2 && hostRead(&HostRoot)->Value == 7);
}

static void oneForEachVariable() {
  EXPECT(&memshift::mirror(Limit) == &HostLimit);
  EXPECT(release(&HostLimit) != GPU(Success));
  EXPECT(GPU(GetLastError)() != GPU(Success));
}

static void anyOrNamedStream() {
  Stream Queue = nonBlockingStream();
  *hostWrite(&HostLimit) = 10;
  hostOverwrite(HostTable, 2, 1)[2] = 5;
  inout(&HostLimit, anyStream);
  in(&HostTable, anyStream);
  raiseLimit<<<1, 1, 0, Queue>>>();
  EXPECT(*hostRead(&HostLimit) == 15);

  hostWrite(HostTable)[2] = 100;
  inout(&HostLimit, Queue);
  in(&HostTable, Queue);
  raiseLimit<<<1, 1, 0, Queue>>>();
  EXPECT(*hostRead(&HostLimit) == 115 && HostTable[0] == 1);
}

static void defaultStream() {
  inout(&HostFlag);
  setFlag<<<1, 1>>>();
  EXPECT(*hostRead(&HostFlag) == 1);
}

static void asArguments() {
  OK(fill(HostTable, 0, sizeof(HostTable)));
  add<<<1, 32>>>(inout(HostTable + 1000), 1000, 4);
  EXPECT(allAre(HostTable, 1000, 0) && allAre(HostTable + 1000, 1000, 4));
}

static void holdingPointers() {
  *hostWrite(&HostBorrowed) = written(1, 30);
  hostWrite(&HostRoot)->Next = push(nullptr, 12);
  deepInout(&HostBorrowed, anyStream);
  deepIn(&HostRoot, anyStream);
  useBorrowed<<<1, 1>>>();
  EXPECT(allAre(*hostRead(&HostBorrowed), 1, 42));
}

static void sharedByDevices() {
  *hostWrite(&HostLimit) = 0;
  hostWrite(HostTable)[2] = 1;
  for (int Round = 0; Round < 4; ++Round) {
    OK(GPU(SetDevice)(Round % deviceCount()));
    inout(&HostLimit);
    in(&HostTable);
    raiseLimit<<<1, 1>>>();
  }
  OK(GPU(SetDevice)(0));
  EXPECT(*hostRead(&HostLimit) == 4);
}

static void resetRestartsThem() {
  *hostWrite(&HostLimit) = 1;
  OK(deviceReset());
  EXPECT(*hostRead(&HostLimit) == 900);
}

int main(int Argc, char **Argv) {
  return runScenarios(Argc, Argv,
                      {SCENARIO(initialContents), SCENARIO(resetRestartsThem),
                       SCENARIO(oneForEachVariable), SCENARIO(anyOrNamedStream),
                       SCENARIO(defaultStream), SCENARIO(asArguments),
                       SCENARIO(holdingPointers), SCENARIO(sharedByDevices)});
}
