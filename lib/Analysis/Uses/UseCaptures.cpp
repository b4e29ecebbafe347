//===- UseCaptures.cpp - Uses of what a lambda has captured ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// Only its own body can name a closure's fields. Where the lambda is written, a
// field has the value of the variable that it was copied from. The same goes
// for a functor that is made as an argument, as in `forAll(n, Scale(x))`.
//
//===----------------------------------------------------------------------===//

#include "Analysis/Core/MayExecute.h"
#include "Analysis/Uses/UseAnalysis.h"
#include "llvm/ADT/STLExtras.h"
#include <map>

using namespace llvm;

namespace memshift {

/// The innermost block around S, which is in Body.
static const Stmt *scopeOf(const Stmt &S, const Stmt &Body) {
  const auto Path = pathTo(S, Body);
  return *find_if(reverse(Path),
                  [](const Stmt *Outer) { return Outer->K == Stmt::Block; });
}

/// The variable that Pointer is the address of, or of a part of. Else NoId.
static VariableId variableAt(const Expr *Pointer) {
  const Expr *Base = basesOf(Pointer).front();
  return Base->K == Expr::Address ? VariableId(Base->Id) : NoId;
}

namespace {

/// What the fields of one temporary are copies of, by their offsets.
class FieldSources {
public:
  explicit FieldSources(VariableId Object) : Object(Object) {}

  /// A null Value, or one that is no plain copy, leaves its field unknown.
  void store(const Expr *Target, const Expr *Value) {
    if (variableAt(Target) != Object)
      return;
    const Expr *Source =
        Value && Value->K == Expr::Load ? Value->base() : nullptr;
    // A record is copied pointer by pointer.
    if (Source && Target->K == Expr::Field && Target->Text.empty() &&
        Source->K == Expr::Field && Source->Value == Target->Value) {
      Target = Target->base();
      Source = Source->base();
    }
    IsKnown &= Target->K == Expr::Field && !Target->Text.empty() &&
               Target->base()->K == Expr::Address;
    const Expr *&Known =
        Sources.try_emplace(Target->Value, Source).first->second;
    if (keyOf(Known) != keyOf(Source))
      Known = nullptr;
  }

  const VariableId Object;
  std::map<int64_t, const Expr *> Sources;
  bool IsKnown = true;
};

} // namespace

/// Follows what the statement does to the temporary before the call at At.
static FieldSources findSources(UseAnalysis &Uses, const PointsTo &Pointers,
                                const Site &At, VariableId Temporary) {
  FieldSources Found(Temporary);
  for (const Op &O : At.Statement->Ops) {
    if (const auto *Stored = O.as<Assign>()) {
      Found.store(Stored->Target, O.IsConditional ? nullptr : Stored->Value);
      Found.IsKnown &= !Stored->Value || variableAt(Stored->Value) != Temporary;
    }
    if (!O.call() || &O == At.Operation || O.call()->IsDestructor ||
        !is_contained(map_range(O.call()->Arguments, variableAt), Temporary))
      continue;
    // It may only be a constructor that does no more than fill in fields.
    const ArrayRef<FunctionId> Callees = Pointers.callees(O);
    Found.IsKnown &=
        Callees.size() == 1 && !O.IsConditional && &O < At.Operation;
    if (Found.IsKnown)
      for (const Site &Inner : Pointers.sitesIn(Callees.front())) {
        Found.IsKnown &=
            Inner.Statement->IsInitializerList && !Inner.Operation->call();
        if (const auto *Stored = Inner.Operation->as<Assign>())
          Found.store(Uses.bind(Stored->Target, O, Callees.front()),
                      Stored->Value && !Inner.Operation->IsConditional
                          ? Uses.bind(Stored->Value, O, Callees.front())
                          : nullptr);
      }
  }
  return Found;
}

void UseAnalysis::findCaptures() {
  auto Note = [&](CellId Field, const Expr *Source, const ModSet &Lifetime) {
    if (!Pointers.targets(Source).empty() &&
        Mods.isInvariant(Pool.loadPointer(Pool.field(Source, Expr::AnyOffset)),
                         Lifetime))
      Captured[Field] = Source;
  };
  const MayExecute Launches(Pointers,
                            [](const Op &O) { return O.as<Launch>(); });
  for (const Site &At : Pointers.sites()) {
    if (At.Operation->as<Call>() && Launches.in(*At.Operation))
      for (const Expr *Argument : At.Operation->call()->Arguments) {
        if (Argument->K != Expr::Address ||
            !Prog.Variables[Argument->Id].Name.empty())
          continue;
        const FieldSources Functor =
            findSources(*this, Pointers, At, Argument->Id);
        for (const auto &[Offset, Source] : Functor.Sources)
          if (Functor.IsKnown && Source && variableAt(Source) != Functor.Object)
            Note(Pointers.cell(Functor.Object, Offset), Source,
                 Mods.in(*At.Statement));
      }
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
    Note(Pointers.cell(Closure->Id, Field->Value), Capture->Source, Lifetime);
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
