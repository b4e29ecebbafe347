//===- RedundantCopy.cpp - A transfer that changes nothing ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Lint/Context.h"
#include "Lint/Trace/Faults.h"

using namespace llvm;

namespace memshift::lint {

static bool isSameRange(const Use &A, const Use &B) {
  return A.In == B.In && areEqual(A.Offset, B.Offset) &&
         areEqual(A.Bytes, B.Bytes);
}

/// Whether nothing may write the block of End between the two copies. The turn
/// that stands for a loop's later ones also comes before itself.
static bool staysUnchanged(const Trace &Run, const Use &End,
                           const Copy &Earlier, const Copy &Later) {
  return !End.In->isExposed() &&
         none_of(Run.usesOf(*End.In), [&](const Use *U) {
           return writes(U->How) && U->Index > Earlier.To->Index &&
                  (U->Index < Later.To->Index ||
                   (!Later.To->IsSure && U != Later.To &&
                    Later.To->dominates(*U)));
         });
}

static std::vector<Finding> check(Context &Shared) {
  const Program &Prog = Shared.Facts.Prog;
  const Trace &Run = Shared.trace();
  // For each call, the first pair. It counts if all its later runs repeat too.
  std::map<const ContextPoint *, std::pair<const Copy *, const Copy *>> Repeats;
  DenseSet<const ContextPoint *> Needed;
  DenseMap<const Block *, const Copy *> Last;
  SmallVector<const ContextPoint *> Order;
  for (const Copy &C : Run.Copies) {
    if (!C.From || !C.To->In || !C.From->In || C.Symbol)
      continue;
    const Copy *Earlier = std::exchange(Last[C.To->In], &C);
    Last[C.From->In] = &C;
    const ContextPoint *When = C.To->When;
    const bool IsRepeat = Earlier && Earlier->To->dominates(*C.To) &&
                          ((isSameRange(*Earlier->To, *C.To) &&
                            isSameRange(*Earlier->From, *C.From)) ||
                           (isSameRange(*Earlier->To, *C.From) &&
                            isSameRange(*Earlier->From, *C.To))) &&
                          staysUnchanged(Run, *C.To, *Earlier, C) &&
                          staysUnchanged(Run, *C.From, *Earlier, C);
    const auto [Known, IsFirst] = Repeats.try_emplace(When);
    if (IsFirst)
      Order.push_back(When);
    else if (!IsRepeat)
      Needed.insert(When);
    if (IsRepeat && C.To->IsSure && !Known->second.first)
      Known->second = {Earlier, &C};
  }
  Faults Found(Prog, Run);
  for (const ContextPoint *When : Order) {
    const auto [Earlier, Later] = Repeats.at(When);
    if (!Later || Needed.contains(When))
      continue;
    Finding &New = Found.addCost(
        *Later->To,
        nameOf(Prog, *Later->To) + " already holds what this copies" +
            (Earlier->To->When == When ? " on each turn of a loop" : ""));
    New.Notes.push_back({locate(Earlier->To->When), "since this copy"});
  }
  return Found.take();
}

extern const Rule RedundantCopy{
    "redundant-copy", "A copy changes nothing",
    "Neither block has changed since a copy made them equal. Remove this one, "
    "or "
    "move it out of its loop. If the program relies on its wait, keep a wait.",
    check, /*IsOnByDefault=*/false};

} // namespace memshift::lint
