//===- Signatures.cpp - Parameters that come and go -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/Common/Signatures.h"
#include "Transform/Common/Removal.h"
#include "Transform/Configurations/OtherCode.h"

using namespace llvm;

namespace memshift {

bool canChangeSignature(const Analysis &Facts, FunctionId Id) {
  const Program &Prog = Facts.Prog;
  const Function &F = Prog.Functions[Id];
  const Symbol &Named = Prog.Symbols[F.Symbol];
  if (!F.Text || F.isMain() || !Named.Method.empty() || Named.IsAddressTaken ||
      Named.Declarations.empty() || Facts.Pointers.outsideCallOf(Id) ||
      Prog.text(F.Text).contains("__PRETTY_FUNCTION__") ||
      any_of(Prog.InactiveBranches, [&](const InactiveBranch &Branch) {
        return Branch.mentions(Named.Name);
      }))
    return false;
  const size_t Count = Named.Declarations.begin()->size();
  return all_of(Named.Declarations,
                [](const std::vector<Span> &Parameters) {
                  return !is_contained(Parameters, Span());
                }) &&
         all_of(Facts.Pointers.callers(Id), [&](const Site &At) {
           const std::vector<Spelling> &Arguments =
               At.Operation->call()->Spelled;
           return Arguments.size() == Count &&
                  all_of(Arguments, [&](const Spelling &Argument) {
                    return Argument && Argument.In == Arguments.front().In;
                  });
         });
}

bool mayCollideWithOverload(const Program &Prog, FunctionId Id, int Change) {
  const Function &F = Prog.Functions[Id];
  const size_t Count =
      Prog.Symbols[F.Symbol].Declarations.begin()->size() + Change;
  const auto Found = Prog.Names.OverloadArities.lower_bound(F.Text.begin());
  return Found != Prog.Names.OverloadArities.end() &&
         F.Text.contains(Found->first) &&
         (Count >= 64 || (Found->second >> Count & 1) != 0);
}

static void removeItems(ArrayRef<Span> Items, ArrayRef<unsigned> Indices,
                        const BufferSet &For, EditSet &Edits) {
  bool IsLeading = true;
  for (const auto [Index, Item] : enumerate(Items)) {
    if (!is_contained(Indices, Index)) {
      IsLeading = false;
      continue;
    }
    const Span Gone{Item.File, IsLeading ? Item.Begin : Items[Index - 1].End,
                    IsLeading && Index + 1 < Items.size()
                        ? Items[Index + 1].Begin
                        : Item.End};
    Edits.replace(Gone, "", For);
    Edits.noteDropped(Gone, For);
  }
}

void removeParameters(const Analysis &Facts, FunctionId F,
                      ArrayRef<unsigned> Indices, const BufferSet &For,
                      EditSet &Edits) {
  const Program &Prog = Facts.Prog;
  auto IsNamed = [&](unsigned Index) {
    return isNamedByOtherBuild(
        Prog, Prog.Variables[Prog.Functions[F].Parameters[Index]]);
  };
  if (mayCollideWithOverload(Prog, F, -int(Indices.size())) ||
      any_of(Indices, IsNamed))
    return;
  for (const std::vector<Span> &Parameters :
       Prog.Symbols[Prog.Functions[F].Symbol].Declarations)
    removeItems(Parameters, Indices, For, Edits);
  for (const Site &At : Facts.Pointers.callers(F))
    removeItems(
        to_vector(map_range(At.Operation->call()->Spelled,
                            [](const Spelling &Text) { return Text.Range; })),
        Indices, For, Edits);
}

} // namespace memshift
