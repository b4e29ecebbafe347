//===- HostMemoryInKernel.cpp - The device follows a host pointer ---------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Api/Api.h"
#include "Lint/Context.h"
#include "Lint/Trace/Faults.h"

using namespace llvm;

namespace memshift::lint {

/// A program that asks whether the device can use pageable memory means to.
static bool asksForPageableAccess(const Program &Prog) {
  return any_of(Prog.Pools, [](const std::unique_ptr<ExprPool> &Pool) {
    return any_of(Pool->nodes(), [](const Expr &E) {
      return StringRef(E.Text).contains("ageableMemoryAccess");
    });
  });
}

static std::vector<Finding> check(Context &Shared) {
  const Program &Prog = Shared.Facts.Prog;
  const bool MayUsePageable = asksForPageableAccess(Prog);
  Faults Found(Prog, Shared.trace());
  for (const Use &U : Shared.trace().Uses) {
    const auto *Library = U.K == Use::Library && U.How != Mode::None
                              ? U.Source->as<LibraryCall>()
                              : nullptr;
    if (U.K != Use::Kernel &&
        (!Library || api::libraryOf(Library->Name).empty()))
      continue;
    const std::string User = Library ? Library->Name : "this kernel";
    if (U.IsToShadow && U.IsSure)
      Found.add(U,
                User + " gets the host's address of " + nameOf(Prog, U) +
                    "; ask the runtime for the symbol's address",
                U.When);
    else if (U.isIn(Memory::Host) && !MayUsePageable)
      Found.add(U,
                User + " uses " + nameOf(Prog, U) +
                    ", which is pageable host memory",
                U.When);
  }
  for (const Copy &C : Shared.trace().Copies)
    if (C.Symbol && C.Symbol->In && C.Symbol->In->K == Block::Declared &&
        C.Symbol->isIn(Memory::Host))
      Found.add(*C.Symbol, "the symbol of this copy is not a variable of the "
                           "device's; name that variable, with no '&'");
  return Found.take();
}

extern const Rule HostMemoryInKernel{
    "host-memory-in-kernel", "A kernel uses pageable host memory",
    "On most systems the kernel fails with an illegal address, which a later "
    "call reports. Give it device, pinned or managed memory, and for a struct "
    "also replace the pointers inside.",
    check};

} // namespace memshift::lint
