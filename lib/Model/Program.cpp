//===- Program.cpp - Walks over the facts ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Model/Program.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace memshift {

/// Another file's name counts too, since a body may declare that for itself.
static bool isWithinReach(const UnreadFunction &Unread, Location Loc,
                          bool IsExternal, llvm::StringRef Name) {
  // The first word of `Grid<T>`, `~Grid` or `operator+`.
  const llvm::StringRef Word =
      Name.substr(Name.rfind(':') + 1).ltrim('~').take_while([](char C) {
        return llvm::isAlnum(C) || C == '_';
      });
  return (IsExternal && Unread.Names.contains(Word)) ||
         std::ranges::any_of(Unread.Reach,
                             [&](Span Text) { return Text.contains(Loc); });
}

bool UnreadFunction::reaches(const Variable &V) const {
  return isWithinReach(*this, V.Loc, V.IsExternal, V.Name);
}

bool UnreadFunction::reaches(const Function &F, llvm::StringRef Called) const {
  return !F.isMain() &&
         isWithinReach(*this, F.Text.begin(), F.IsExternal, Called);
}

SmallVector<const Expr *, 4> Op::pointers() const {
  SmallVector<const Expr *, 4> All;
  auto AddCall = [&](const Call &C) {
    All.push_back(C.Callee);
    append_range(All, C.Arguments);
  };
  auto AddOperands = [&](ArrayRef<Operand> Operands) {
    for (const Operand &One : Operands)
      All.push_back(One.Pointer);
  };
  std::visit(Overloaded{
                 [&](const Assign &A) { All = {A.Target, A.Value}; },
                 AddCall,
                 [&](const Launch &L) { AddCall(L.Kernel); },
                 [&](const Allocate &A) { All = {A.Target}; },
                 [&](const Transfer &T) { AddOperands(T.Operands); },
                 [&](const LibraryCall &L) { AddOperands(L.Operands); },
                 [&](const Compare &C) { All = {C.Left, C.Right}; },
                 [&](const CaptureOp &L) { All = {L.Value.Pointer}; },
                 [](const Event &) {},
                 [&](const auto &Other) { All = {Other.Pointer}; },
             },
             What);
  erase(All, nullptr);
  return All;
}

VariableId Program::memberOf(const Expr *Field) const {
  if (!Field || Field->K != Expr::Field)
    return NoId;
  const auto Found = find_if(Variables, [&](const Variable &V) {
    return V.Kind == Variable::Member && V.Name == Field->Text &&
           V.Field.RecordHash == Field->Size;
  });
  return Found == Variables.end() ? NoId
                                  : VariableId(Found - Variables.begin());
}

void forEachStmt(const Stmt &S, function_ref<void(const Stmt &)> Visit) {
  Visit(S);
  for (const Stmt &Child : S.Children)
    forEachStmt(Child, Visit);
}

void forEachOp(const Stmt &S, function_ref<void(const Op &)> Visit) {
  forEachStmt(S, [&](const Stmt &Inner) { for_each(Inner.Ops, Visit); });
}

void forEachSymbolIn(const Stmt &S, function_ref<void(SymbolId)> Visit) {
  forEachOp(S, [&](const Op &O) {
    for (const Expr *Pointer : O.pointers())
      anyPart(Pointer, [&](const Expr *Part) {
        if (Part->K == Expr::Function)
          Visit(Part->Id);
        return false;
      });
  });
}

bool anyStmt(const Stmt &S, function_ref<bool(const Stmt &)> Predicate) {
  return Predicate(S) || any_of(S.Children, [&](const Stmt &Child) {
           return anyStmt(Child, Predicate);
         });
}

bool runsAtExit(const Program &Prog, const Op &O) {
  const auto *Called = O.as<Call>();
  if (!Called || !Called->IsDestructor)
    return false;
  if (Called->Arguments.empty())
    return true;
  const Expr *Object = basesOf(Called->Arguments.back()).front();
  return Object->K == Expr::Address &&
         !Prog.Variables[Object->Id].isAutomatic();
}

void forEachSite(const Program &Prog, function_ref<void(const Site &)> Visit) {
  for (FunctionId Id = 0; Id < Prog.Functions.size(); ++Id)
    forEachStmt(Prog.Functions[Id].Body, [&](const Stmt &S) {
      for (const Op &O : S.Ops)
        Visit({Id, &S, &O});
    });
}

} // namespace memshift
