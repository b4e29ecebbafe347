//===- Downloads.cpp - Who reads what a copy brings to the host -----------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/ToManaged/Downloads.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace memshift {

bool readsItsDownload(const Analysis &Facts, const Stmt &S, const Op &Copy) {
  const PointsTo &Pointers = Facts.Pointers;
  const Spelling &Call = Copy.text()->Whole;
  return any_of(Copy.operands(), [&](const Operand &End) {
    if (!writes(End.How) || Pointers.spaceOf(End.Pointer) == Memory::Device)
      return false;
    // To read a variable by its name is no operation, so its mentions count. A
    // macro that makes the copy is given one of those.
    if (const Expr *Base = basesOf(End.Pointer).front();
        Base->K == Expr::Address &&
        count_if(Facts.Prog.Variables[Base->Id].Reads, [&](Location Loc) {
          return S.Text.Range.contains(Loc) &&
                 (Call.In == Spelling::MacroBody || !Call.Range.contains(Loc));
        }) > (Call.In == Spelling::MacroBody ? 1 : 0))
      return true;
    const CellSet Written = Pointers.widen(Pointers.targets(End.Pointer));
    bool IsLater = false;
    bool Reads = false;
    forEachOp(S, [&](const Op &O) {
      Reads |= IsLater && (O.as<Access>() || O.call()) &&
               any_of(O.pointers(), [&](const Expr *Pointer) {
                 return Pointers.widen(Pointers.targets(Pointer))
                     .intersects(Written);
               });
      IsLater |= &O == &Copy;
    });
    return Reads;
  });
}

} // namespace memshift
