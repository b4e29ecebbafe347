//===- Fiber.cpp - Stacks that take turns ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Fiber.h"

namespace memshift::sim {

#ifdef __x86_64__

// swapcontext makes a system call, which would dominate any kernel that has a
// barrier.
extern "C" void memshiftSimSwitch(void **Saved, void *Resumed);
__asm__(R"(
  .pushsection .text
  .globl memshiftSimSwitch
  .hidden memshiftSimSwitch
memshiftSimSwitch:
  pushq %rbp; pushq %rbx; pushq %r12; pushq %r13; pushq %r14; pushq %r15
  movq %rsp, (%rdi)
  movq %rsi, %rsp
  popq %r15; popq %r14; popq %r13; popq %r12; popq %rbx; popq %rbp
  ret
  .popsection
)");

void Fiber::prepare(char *Stack, std::size_t Bytes, void (*Entry)()) {
  constexpr int SavedRegisters = 6;
  // The empty slot on top is where a call would have left a return address.
  auto *Top = reinterpret_cast<void (**)()>(Stack + Bytes);
  Top[-1] = nullptr;
  Top[-2] = Entry;
  StackPointer = static_cast<void *>(Top - 2 - SavedRegisters);
}

void Fiber::switchTo(Fiber &Next) {
  memshiftSimSwitch(&StackPointer, Next.StackPointer);
}

#else

void Fiber::prepare(char *Stack, std::size_t Bytes, void (*Entry)()) {
  getcontext(&Context);
  Context.uc_stack.ss_sp = Stack;
  Context.uc_stack.ss_size = Bytes;
  makecontext(&Context, Entry, 0);
}

void Fiber::switchTo(Fiber &Next) { swapcontext(&Context, &Next.Context); }

#endif

} // namespace memshift::sim
