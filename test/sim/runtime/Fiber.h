//===- Fiber.h - Stacks that take turns -------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_SIM_RUNTIME_FIBER_H
#define MEMSHIFT_SIM_RUNTIME_FIBER_H

#include <cstddef>

#ifndef __x86_64__
#include <ucontext.h>
#endif

namespace memshift::sim {

/// A place to resume. One made by default stands for the caller's own stack.
class Fiber {
public:
  /// \p Entry must not return.
  void prepare(char *Stack, std::size_t Bytes, void (*Entry)());
  void switchTo(Fiber &Next);

private:
#ifdef __x86_64__
  void *StackPointer = nullptr;
#else
  ucontext_t Context{};
#endif
};

} // namespace memshift::sim

#endif // MEMSHIFT_SIM_RUNTIME_FIBER_H
