// Small allocations move together.
//
// RUN: %sim -O2 -I %runtime_include %s -o %t
// DEFINE: %{count} = sh %S/Inputs/count-traffic.sh %t
//
// The numbers are the most bytes and the most copies. A node takes 256 bytes,
// so 100,000 take 25,600,000.
//
// RUN: %{count} longList 51300000 60
// RUN: %{count} shuffledTree 51500000 70
// RUN: %{count} interleavedLists 102500000 70
// RUN: %{count} unchangedList 25700000 220
// RUN: %{count} flagBesideNodes 310000 220
// RUN: %t neighboursStayOnTheHost
// RUN: %t parcelsAreReused

#include "Inputs/Harness.h"
#include "Inputs/Structures.h"

#include <algorithm>
#include <cstdint>
#include <random>
#include <vector>

using namespace memshift;

constexpr int Many = 100000;

static long long sumBelow(long long Limit) { return Limit * (Limit - 1) / 2; }

static void longList() {
  Node *Head = listOf(Many);
  addToList<<<1, 1>>>(deepInout(Head), Many, 1);
  EXPECT(hostSum(Head) == sumBelow(Many + 1));
  while (Head) {
    Node *Next = Head->Next;
    OK(release(Head));
    Head = Next;
  }
}

namespace {
struct Branch {
  Branch *Children[2];
  int Depth;
  MEMSHIFT_POINTERS(Children);
};
} // namespace

static __global__ void noteDepths(Branch *Root) {
  Branch *Stack[32] = {Root};
  for (int Size = 1; Size > 0;) {
    const Branch *Parent = Stack[--Size];
    for (Branch *Child : Parent->Children) {
      if (!Child)
        continue;
      Child->Depth = Parent->Depth + 1;
      Stack[Size++] = Child;
    }
  }
}

static void shuffledTree() {
  std::vector<Branch *> Heap(Many);
  for (Branch *&Each : Heap)
    Each = made<Branch>();
  // NOLINTNEXTLINE(bugprone-random-generator-seed)
  std::shuffle(Heap.begin(), Heap.end(), std::mt19937(1));
  for (int I = 1; I < Many; ++I)
    hostWrite(Heap[(I - 1) / 2])->Children[I % 2] = Heap[I];
  noteDepths<<<1, 1>>>(deepInout(Heap[0]));
  for (int I = 0; I < Many; ++I)
    EXPECT(hostRead(Heap[I])->Depth == 31 - __builtin_clz(I + 1));
}

static void interleavedLists() {
  Node *Heads[2] = {};
  for (int I = 0; I < Many; ++I)
    Heads[I % 2] = push(Heads[I % 2], 1);
  addToList<<<1, 1>>>(deepInout(Heads[0]), Many / 2, 1);
  addToList<<<1, 1>>>(deepInout(Heads[1]), Many / 2, 2);
  EXPECT(hostSum(Heads[0]) == Many && hostSum(Heads[1]) == 3 * Many / 2);
}

static void unchangedList() {
  Node *Head = listOf(Many);
  for (int Round = 0; Round < 100; ++Round)
    EXPECT(deviceSum(Head) == sumBelow(Many));
}

static void flagBesideNodes() {
  Node *Head = listOf(1000);
  int *Flag = tracked(1);
  for (int Round = 0; Round < 100; ++Round) {
    *hostWrite(Flag) = Round;
    addToList<<<1, 1>>>(deepInout(Head), 1000, 1);
    add<<<1, 1>>>(inout(Flag), 1, 1);
    EXPECT(allAre(Flag, 1, Round + 1));
  }
}

/// A host access may be announced once, ahead of launches that do not use it.
static void neighboursStayOnTheHost() {
  Node *Head = nullptr;
  std::vector<int *> Others;
  for (int I = 0; I < 1000; ++I) {
    Head = push(Head, 0);
    Others.push_back(written(1, 0));
  }
  for (int Round = 0; Round < 3; ++Round) {
    addToList<<<1, 1>>>(deepInout(Head), 1000, 1);
    for (int *Each : Others)
      ++*Each;
    EXPECT(hostSum(Head) == 1000 * (Round + 1));
  }
  for (int *Each : Others) {
    add<<<1, 1>>>(inout(Each), 1, 1);
    EXPECT(allAre(Each, 1, 4));
  }
}

static void parcelsAreReused() {
  listOf(100);
  for (const int Count : {1, 64, 1000}) {
    int *First = computed(Count, 7);
    EXPECT(reinterpret_cast<uintptr_t>(First) % 256 == 0);
    EXPECT(reinterpret_cast<uintptr_t>(address(First)) % 256 == 0);
    EXPECT(fill(First, 0, (Count + 1) * sizeof(int)) != GPU(Success));
    EXPECT(GPU(GetLastError)() == GPU(ErrorInvalidValue));
    OK(release(First));
    int *Second = computed(Count, 1);
    EXPECT(Second == First && allAre(Second, Count, 1));
  }
}

int main(int Argc, char **Argv) {
  return runScenarios(
      Argc, Argv,
      {SCENARIO(longList), SCENARIO(shuffledTree), SCENARIO(interleavedLists),
       SCENARIO(unchangedList), SCENARIO(flagBesideNodes),
       SCENARIO(neighboursStayOnTheHost), SCENARIO(parcelsAreReused)});
}
