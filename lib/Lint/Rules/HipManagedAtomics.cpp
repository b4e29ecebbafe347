//===- HipManagedAtomics.cpp - Atomics on fine-grained memory -------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Lint/Context.h"
#include "Lint/Wording.h"

using namespace llvm;

namespace memshift::lint {

/// hipMemAdviseSetCoarseGrain.
static constexpr int64_t SetCoarseGrain = 100;

static std::vector<Finding> check(Context &Shared) {
  Analysis &Facts = Shared.Facts;
  BufferSet Coarse;
  Facts.forEach<Hint>([&](const Site &At, const Hint &Given) {
    // Advice that is not known may be that.
    if (Given.Advised &&
        Facts.Values.constant(Given.Advised, {At}).value_or(SetCoarseGrain) ==
            SetCoarseGrain)
      Coarse |= Facts.Pointers.buffers(Given.Pointer);
  });

  std::vector<Finding> Findings;
  Facts.forEach<Access>([&](const Site &At, const Access &Touched) {
    if (!Touched.IsFloatAtomic)
      return;
    const BufferSet Fine = Facts.Pointers.buffers(Touched.Pointer) - Coarse;
    if (Fine.empty() || vendorOf(Facts, Fine.find_first()) != Vendor::Hip)
      return;
    Finding &Found = Findings.emplace_back();
    Found.Loc = Facts.Pointers.locate(At);
    Found.Message = "a floating-point atomic on " + eitherName(Facts, Fine) +
                    ", which is fine-grained, can lose updates";
    noteAllocations(Facts, Fine, Found);
  });
  return Findings;
}

extern const Rule HipManagedAtomics{
    "hip-managed-atomics",
    "A floating-point atomic works on fine-grained managed memory",
    "HIP's managed memory is fine-grained. On such memory the floating-point "
    "atomic instructions of an MI200, which unsafeAtomicAdd and "
    "-munsafe-fp-atomics use, can lose updates. Advise "
    "hipMemAdviseSetCoarseGrain, or accumulate in hipMalloc memory.",
    check};

} // namespace memshift::lint
