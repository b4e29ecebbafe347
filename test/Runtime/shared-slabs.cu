// Threads whose nodes lie side by side do not disturb each other.
//
// RUN: %sim -I %runtime_include %s -o %t
// RUN: %t | FileCheck %s
// RUN: env MEMSHIFT_SIM_DEVICES=2 %t | FileCheck %s
// CHECK: all sums agree

#include "Inputs/Harness.h"
#include "Inputs/Structures.h"

#include <thread>
#include <vector>

using namespace memshift;

constexpr int Threads = 4;
constexpr int Length = 40;
constexpr int Rounds = 150;

static void work(Node *Head, int Index) {
  OK(GPU(SetDevice)(Index % deviceCount()));
  Stream Queue = nonBlockingStream();
  for (int Round = 1; Round <= Rounds; ++Round) {
    if (Round % 2) {
      addToList<<<1, 1, 0, Queue>>>(deepInout(Head, Queue), Length, 1);
    } else {
      deepInout(Head, ahead(Queue));
      std::this_thread::yield();
      addToList<<<1, 1, 0, Queue>>>(address(Head), Length, 1);
    }
    for (Node *Each = Head; Each; Each = Each->Next)
      ++hostWrite(Each)->Value;
    EXPECT(hostSum(Head) == 2LL * Length * Round);
    Node *Old = Head;
    Head = push(Old->Next, Old->Value);
    OK(release(Old));
  }
}

int main() {
  Node *Heads[Threads] = {};
  for (int I = 0; I < Threads * Length; ++I)
    Heads[I % Threads] = push(Heads[I % Threads], 0);
  std::vector<std::thread> Running(Threads);
  for (int I = 0; I < Threads; ++I)
    Running[I] = std::thread(work, Heads[I], I);
  for (std::thread &Each : Running)
    Each.join();
  std::puts("all sums agree");
}
