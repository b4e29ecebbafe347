//===- Containers.cpp - What the run knows of the standard library --------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Lint/Trace/Interpreter.h"

using namespace llvm;

namespace memshift::lint {

/// The run skips how a vector grows. After `std::vector<float> v(n)` it gives
/// the elements a block of that size.
void Interpreter::sizeVector(const Call &C) {
  if (C.Callee->K != Expr::Function || C.Storage.size() != 1 ||
      C.Spelled.empty() || Prog.Symbols[C.Callee->Id].Name != "vector")
    return;
  const Expr *Elements = C.Storage.front().second.Pointer;
  const Expr *Count = C.Arguments.front();
  if (Elements->K != Expr::Load || !Pointers.objects(Count).empty())
    return;
  store(Elements->base(), {});
  if (Block *In = load(Elements).In) {
    In->Born = ++Clock;
    In->Bytes = Values.apply(Expr::Multiply, number(Count),
                             Values.literal(int64_t(Elements->Size), true));
  }
}

/// A std::shared_ptr counts its owners by atomics, which the model does not
/// follow. Gives whether F is such a count, and has been made here instead.
bool Interpreter::countOwners(const Function &F) {
  const StringRef Name = Prog.nameOf(F);
  if (F.Text || (Name != "_M_add_ref_copy" && Name != "_M_release") ||
      F.Parameters.size() != 1)
    return false;
  // The count comes after the table of virtual methods.
  const Slot *This = Now->peek(name(F.Parameters.front())).find(0);
  const Slot *Found = This && This->Holds.offset() == 0
                          ? Now->peek(*This->Holds.In).find(sizeof(void *))
                          : nullptr;
  if (!Found || !constantValue(Found->Holds.Number))
    return false;
  Slot Owners = *Found;
  const int64_t Left =
      Owners.Holds.Number->Value + (Name == "_M_release" ? -1 : 1);
  Owners.Holds.Number = Values.literal(Left);
  keep(*This->Holds.In, Owners);
  for (const Site &At : Pointers.sitesIn(Here.Function))
    if (const auto *Called = At.Operation->as<Call>();
        Left == 0 && Called &&
        StringRef(Called->Method).contains("_M_dispose")) {
      Here.At = At;
      apply(*At.Operation);
      break;
    }
  return true;
}

} // namespace memshift::lint
