//===- CopyDirection.cpp - A copy whose kind contradicts its pointers -----===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Lint/Context.h"
#include "Lint/Trace/Faults.h"

using namespace llvm;

namespace memshift::lint {

static std::vector<Finding> check(Context &Shared) {
  const Program &Prog = Shared.Facts.Prog;
  Faults Found(Prog, Shared.trace());
  for (const Copy &C : Shared.trace().Copies) {
    // Pinned and managed memory will do for either side.
    auto Check = [&](const Use *End, bool SaysDevice, StringRef Role) {
      if (!End || End == C.Symbol)
        return;
      const bool IsShadow = End->isIn(Memory::Device) && End->In->Predates &&
                            End->In->K == Block::Declared;
      if (IsShadow)
        Found.add(*End, "the " + Role.str() + " is the host's address of " +
                            nameOf(Prog, *End) + "; copy it as a symbol");
      else if (End->isIn(SaysDevice ? Memory::Host : Memory::Device))
        Found.add(*End, "the " + Role.str() + " must be on the " +
                            (SaysDevice ? "device" : "host") + ", but " +
                            nameOf(Prog, *End) + " is " +
                            (SaysDevice ? "host" : "device") + " memory");
    };
    if (C.Filler)
      Check(C.To, true, "destination of this fill");
    if (!C.Direction || C.Direction >= Transfer::Default)
      continue;
    const bool IsWithin = C.Direction == Transfer::DeviceToDevice;
    Check(C.To, IsWithin || C.Direction == Transfer::HostToDevice,
          "destination of this copy");
    Check(C.From, IsWithin || C.Direction == Transfer::DeviceToHost,
          "source of this copy");
    const int64_t Right =
        C.Symbol == C.To ? Transfer::HostToDevice : Transfer::DeviceToHost;
    if (C.Symbol && C.Symbol->IsSure && !IsWithin && C.Direction != Right)
      Found.add(*C.Symbol, "this copy's kind has its symbol on the host");
  }
  return Found.take();
}

extern const Rule CopyDirection{
    "copy-direction", "The kind of a copy contradicts its pointers",
    "The call fails or is undefined, and the data does not arrive. The "
    "destination comes first: swap the pointers, or change the kind.",
    check};

} // namespace memshift::lint
