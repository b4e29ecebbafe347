// Captured work, whose buffers move when its graph is launched.
//
// RUN: %sim -I %runtime_include %s -o %t
// RUN: %t | FileCheck %s
// RUN: %sim -I %runtime_include --default-stream per-thread %s -o %t.own
// RUN: env MEMSHIFT_CHECK=1 %t.own | FileCheck %s
// CHECK: passed 8
//
// The input goes up once, and the sum comes down once.
// RUN: sh %S/Inputs/count-traffic.sh %t launchesInALoop 800 2

#include "Inputs/Harness.h"
#include "Inputs/Structures.h"

using namespace memshift;

using Graph = GPU(Graph_t);
using Executable = GPU(GraphExec_t);

constexpr int Count = 100;
constexpr size_t Bytes = Count * sizeof(int);

template <class Function> static Graph graphOf(Function Enqueue) {
  Stream Queue = nullptr;
  OK(GPU(StreamCreate)(&Queue));
  OK(GPU(StreamBeginCapture)(Queue, GPU(StreamCaptureModeGlobal)));
  Enqueue(Queue);
  Graph Made = nullptr;
  OK(GPU(StreamEndCapture)(Queue, &Made));
  OK(GPU(StreamDestroy)(Queue));
  return Made;
}

template <class Function> static Executable captured(Function Enqueue) {
  Graph Source = graphOf(Enqueue);
  Executable Made = nullptr;
  // NOLINTNEXTLINE(modernize-use-nullptr)
  OK(graphInstantiate(&Made, Source, NULL, NULL, 0));
  OK(GPU(GraphDestroy)(Source));
  return Made;
}

static void launchesInALoop() {
  int *Sum = tracked(Count);
  const int *Step = written(Count, 2);
  Executable Work =
      captured([=](Stream Queue) { accumulate(Sum, Step, Count, Queue); });
  EXPECT(allAre(Sum, Count, 0));
  for (int Round = 0; Round < 10; ++Round)
    OK(graphLaunch(Work, nullptr));
  EXPECT(allAre(Sum, Count, 20) && allAre(Step, Count, 2));
}

static void hostWritesBetweenLaunches() {
  int *Sum = written(Count, 1);
  int *Step = tracked(Count);
  Graph Source =
      graphOf([=](Stream Queue) { accumulate(Sum, Step, Count, Queue); });
  Executable Twins[2] = {};
  OK(graphInstantiate(&Twins[0], Source, 0));
  OK(graphInstantiateWithFlags(&Twins[1], Source, 0));
  Stream Queue = nonBlockingStream();
  for (int Round = 1; Round <= 4; ++Round) {
    hostWrite(Step)[5] = Round;
    OK(graphLaunch(Twins[Round % 2], Queue));
    EXPECT(hostRead(Sum)[5] == 1 + Round * (Round + 1) / 2);
  }
}

static void forkedStreams() {
  int *Left = written(Count, 1);
  int *Right = written(Count, 2);
  Stream Side = nonBlockingStream();
  GPU(Event_t) Marker = nullptr;
  OK(GPU(EventCreate)(&Marker));
  Executable Work = captured([=](Stream Queue) {
    OK(GPU(EventRecord)(Marker, Queue));
    OK(GPU(StreamWaitEvent)(Side, Marker, 0));
    add<<<1, 32, 0, Queue>>>(inout(Left, Queue), Count, 10);
    inout(Right, ahead(Side));
    add<<<1, 32, 0, Side>>>(address(Right), Count, 20);
    OK(GPU(EventRecord)(Marker, Side));
    OK(GPU(StreamWaitEvent)(Queue, Marker, 0));
  });
  OK(graphLaunch(Work, Side));
  EXPECT(allAre(Left, Count, 11) && allAre(Right, Count, 22));
}

static void copiesAndFills() {
  int *First = written(Count, 1);
  int *Second = written(Count, 2);
  int *Outside = pinned(Count);
  Executable Work = captured([=](Stream Queue) {
    OK(fillAsync(First, 0, Bytes / 2, Queue));
    OK(copyAsync(Second, First, Bytes, GPU(MemcpyDeviceToDevice), Queue));
    OK(copyAsync(Outside, Second, Bytes, GPU(MemcpyDeviceToHost), Queue));
  });
  EXPECT(allAre(First, Count, 1));
  hostWrite(First)[Count - 1] = 9;
  OK(graphLaunch(Work, nullptr));
  EXPECT(allAre(Second, Count / 2, 0) && hostRead(Second)[Count - 1] == 9);
  EXPECT(Outside[0] == 0 && Outside[Count - 2] == 1 && Outside[Count - 1] == 9);
}

static void structuresGrowAfterCapture() {
  Node *Head = listOf(3);
  long long *Sum = made<long long>();
  Executable Work = captured([=](Stream Queue) {
    sumList<<<1, 1, 0, Queue>>>(deepIn(Head, Queue), inout(Sum, Queue));
  });
  OK(graphLaunch(Work, nullptr));
  EXPECT(*hostRead(Sum) == 3);
  hostWrite(Head)->Next = listOf(50);
  OK(graphLaunch(Work, nullptr));
  EXPECT(*hostRead(Sum) == 1225);
}

static void copiesOfHolders() {
  Node *Head = listOf(3);
  Node *Twin = made<Node>();
  Executable Work = captured([=](Stream Queue) {
    addToList<<<1, 1, 0, Queue>>>(deepInout(Head, Queue), 3, 1);
    OK(copyAsync(Twin, Head, sizeof(Node), GPU(MemcpyDefault), Queue));
  });
  OK(graphLaunch(Work, nullptr));
  EXPECT(deviceSum(Twin) == 6 && hostRead(Twin)->Next == hostRead(Head)->Next);
}

static void hostReadsDuringCapture() {
  // Too large for a slab, whose other users may be on the legacy stream.
  int *Amount = tracked(1 << 14);
  int *Values = tracked(Count);
  Stream Earlier = nonBlockingStream();
  add<<<1, 1, 0, Earlier>>>(inout(Amount, Earlier), 1, 6);
  Executable Work = captured([=](Stream Queue) {
    add<<<1, 32, 0, Queue>>>(inout(Values, Queue), Count, *hostRead(Amount));
  });
  OK(graphLaunch(Work, nullptr));
  EXPECT(allAre(Values, Count, 6));
}

static __device__ int Launches;
static auto &HostLaunches = memshift::mirror(Launches);
static __global__ void countLaunch() { ++Launches; }

static void variables() {
  Executable Work = captured([](Stream Queue) {
    inout(&HostLaunches, Queue);
    countLaunch<<<1, 1, 0, Queue>>>();
  });
  *hostWrite(&HostLaunches) = 40;
  Stream Queue = nonBlockingStream();
  OK(graphLaunch(Work, Queue));
  OK(graphLaunch(Work, Queue));
  EXPECT(*hostRead(&HostLaunches) == 42);
}

int main(int Argc, char **Argv) {
  return runScenarios(
      Argc, Argv,
      {SCENARIO(launchesInALoop), SCENARIO(hostWritesBetweenLaunches),
       SCENARIO(forkedStreams), SCENARIO(copiesAndFills),
       SCENARIO(structuresGrowAfterCapture), SCENARIO(copiesOfHolders),
       SCENARIO(hostReadsDuringCapture), SCENARIO(variables)});
}
