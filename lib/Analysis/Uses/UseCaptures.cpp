//===- UseCaptures.cpp - Uses of what a lambda has captured ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// Only its own body can name a closure's fields. Where the lambda is written, a
// field has the value of the variable that it was copied from.
//
//===----------------------------------------------------------------------===//

#include "Analysis/Uses/UseAnalysis.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace memshift {

/// The innermost block around S, which is in Body.
static const Stmt *scopeOf(const Stmt &S, const Stmt &Body) {
  const auto Path = pathTo(S, Body);
  return *find_if(reverse(Path),
                  [](const Stmt *Outer) { return Outer->K == Stmt::Block; });
}

void UseAnalysis::findCaptures() {
  for (const Site &At : Pointers.sites()) {
    const auto *Capture = At.Operation->as<CaptureOp>();
    if (!Capture || !Capture->Source)
      continue;
    const Expr *Field = Capture->Value.Pointer;
    const Expr *Closure = Field->base();
    if (Closure->K != Expr::Address ||
        !Prog.Variables[Closure->Id].isAutomatic())
      continue;
    // A temporary is gone when its statement ends.
    const ModSet Lifetime =
        Prog.Variables[Closure->Id].Name.empty()
            ? Mods.in(*At.Statement)
            : Mods.from(*At.Statement,
                        *scopeOf(*At.Statement, Prog.Functions[At.In].Body));
    const Expr *Bytes =
        Pool.loadPointer(Pool.field(Capture->Source, Expr::AnyOffset));
    if (!Pointers.targets(Capture->Source).empty() &&
        Mods.isInvariant(Bytes, Lifetime))
      Captured[Pointers.cell(Closure->Id, Field->Value)] = Capture->Source;
  }
}

const Expr *UseAnalysis::asCaptured(const Expr *Pointer) {
  auto SourceOf = [&](const Expr *Part) {
    return Part->K == Expr::Field && Part->base()->K == Expr::Address
               ? Captured.lookup(Pointers.cell(Part->base()->Id, Part->Value))
               : nullptr;
  };
  // What was captured may be a closure too.
  while (!Captured.empty() && anyPart(Pointer, SourceOf))
    Pointer = Pool.rewrite(Pointer, SourceOf);
  return Pointer;
}

} // namespace memshift
