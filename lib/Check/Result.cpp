//===- Result.cpp - A rewritten program, as the checks see it -------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Check/Result.h"

using namespace llvm;

namespace memshift::check {

const PointsTo &Result::pointers() {
  if (!Pointers)
    Pointers.emplace(Prog, IsWhole);
  return *Pointers;
}

const EditSet::Placed *Result::editThatWrote(const Op &O) const {
  const CallText *Text = O.text();
  return Made.editThatWrote(Text && Text->Callee ? Text->Callee.Range.begin()
                                                 : O.Loc);
}

bool Result::isInserted(const Op &O) const {
  const EditSet::Placed *Edit = editThatWrote(O);
  return Edit && Edit->Old.Offset == Edit->OldEnd;
}

bool Result::isInserted(const Function &F) const {
  const EditSet::Placed *Edit = Made.editThatWrote(F.Text.begin());
  return Edit && F.Text.End <= Edit->End;
}

void Result::addObject(VariableId Object, const Op &O) {
  Objects.set(Object);
  OwnersOf[Object] |= editThatWrote(O)->For;
}

void Result::addFault(Location Loc, const ObjectSet &AtFault,
                      StringRef Reason) {
  Fault Found{Made.before(Loc), Reason.str()};
  for (const VariableId Object : AtFault)
    Found.Buffers |= OwnersOf.lookup(Object);
  Faults.push_back(std::move(Found));
}

} // namespace memshift::check
