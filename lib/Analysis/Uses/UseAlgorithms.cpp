//===- UseAlgorithms.cpp - The uses of the standard algorithms ------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// An algorithm's body shows which of its iterators it reads and writes through,
// but not how far. The standard says that.
//
//===----------------------------------------------------------------------===//

#include "Analysis/Uses/StridedRange.h"
#include "Api/Algorithms.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace memshift {
namespace {

/// What the user's functions that an algorithm calls do to some buffers.
struct CallbackEffects {
  /// One may use more than the element that it is given, as `(&x)[1]` does.
  bool Strays = false;
  bool Writes = false;
};

} // namespace

static bool staysInElement(const BufferUse &U) {
  const std::optional<int64_t> First =
      U.Part ? U.Part->First.literal() : std::nullopt;
  const std::optional<int64_t> Count =
      U.Part ? U.Part->Count.literal() : std::nullopt;
  return First >= 0 && Count && *First + *Count <= int64_t(U.Root->Size);
}

static CallbackEffects effectsOfCallbacks(FunctionId Algorithm,
                                          const BufferSet &Buffers,
                                          const PointsTo &Pointers,
                                          const UseAnalysis &Callees) {
  CallbackEffects Found;
  for (const FunctionId Id : Pointers.closure(Algorithm)) {
    const Function &F = Pointers.program().Functions[Id];
    if (!F.Text)
      continue;
    Found.Strays |=
        F.Result != NoId &&
        Pointers.buffersIn(Pointers.contents(setOf(Pointers.cell(F.Result))))
            .intersects(Buffers);
    for (const BufferUse &U : Callees.ofFunction(Id))
      if (U.Buffers.intersects(Buffers)) {
        Found.Writes |= writes(U.How);
        Found.Strays |= U.Root &&
                        is_contained(F.Parameters, U.Root->loadedVariable()) &&
                        !staysInElement(U);
      }
  }
  return Found;
}

static StringRef rolesOf(const Program &Prog, const Function &F) {
  const StringRef Key = Prog.Symbols[F.Symbol].Key;
  if (Key.starts_with("c:@N@std@S@vector>"))
    return api::rolesOfVectorMethod(Prog.nameOf(F), F.Parameters.size());
  return Key.starts_with("c:@N@std@F@")
             ? api::rolesOfAlgorithm(Prog.nameOf(F), F.Parameters.size())
             : "";
}

void boundByIterators(UseList &Uses, FunctionId Id, const PointsTo &Pointers,
                      UseAnalysis &Callees) {
  const Program &Prog = Pointers.program();
  const Function &F = Prog.Functions[Id];
  const StringRef Roles = Uses.empty() ? "" : rolesOf(Prog, F);
  if (Roles.empty())
    return;
  const size_t First = Roles.find_first_of("fF");
  const size_t Last = Roles.find('l');
  // An overload may take a count, a value or a policy in those places.
  if (Last != StringRef::npos &&
      Prog.Variables[F.Parameters[First]].PointeeType !=
          Prog.Variables[F.Parameters[Last]].PointeeType)
    return;
  ExprPool &Pool = Callees.pool();
  auto ValueOf = [&](size_t Index) {
    return *Polynomial::of(Pool.loadPointer(Pool.address(F.Parameters[Index])));
  };
  auto IndexOf = [&](const BufferUse &U) -> size_t {
    return find(F.Parameters, U.Root ? U.Root->loadedVariable() : NoId) -
           F.Parameters.begin();
  };
  const auto Leading =
      find_if(Uses, [&](const BufferUse &U) { return IndexOf(U) == First; });

  for (BufferUse &U : Uses) {
    const size_t Index = IndexOf(U);
    if (U.K != BufferUse::Touch || Index >= Roles.size() ||
        StringRef("n.").contains(Roles[Index]) || U.Root->Size == 0)
      continue;
    const bool IsInFirstRange = StringRef("fFml").contains(Roles[Index]);
    // The distance in bytes is another range's only if their elements are
    // alike.
    if (Last != StringRef::npos && !IsInFirstRange &&
        (Leading == Uses.end() || Leading->Root->Size != U.Root->Size))
      continue;
    const CallbackEffects Others =
        effectsOfCallbacks(Id, U.Buffers, Pointers, Callees);
    if (Others.Strays)
      continue;
    const Range Bytes{IsInFirstRange ? ValueOf(First) - ValueOf(Index) : 0,
                      Last == StringRef::npos
                          ? ValueOf(Roles.find('n')) * int64_t(U.Root->Size)
                          : ValueOf(Last) - ValueOf(First)};
    U.Path.clear();
    setRows(U, StridedRange{.Row = Bytes,
                            .IsSure = StringRef("FO").contains(Roles[Index]) &&
                                      !Others.Writes});
  }
}

} // namespace memshift
