//===- Faults.cpp - From faulty uses to findings --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Lint/Trace/Faults.h"
#include "llvm/ADT/SmallPtrSet.h"

using namespace llvm;

namespace memshift::lint {

/// The variable or the field that Pointer is loaded from, or points into.
static StringRef holderOf(const Program &Prog, const Expr *Pointer) {
  const Expr *Base = basesOf(Pointer).front();
  if (Base->K == Expr::Load)
    for (Base = Base->base(); Base->K == Expr::Index || Base->K == Expr::Cast;)
      Base = Base->base();
  if (Base->K == Expr::Field)
    return Base->has(Expr::IsPrivate) && Base->Text.starts_with("_M_")
               ? ""
               : StringRef(Base->Text);
  return Base->K == Expr::Address ? StringRef(Prog.Variables[Base->Id].Name)
                                  : "";
}

std::string nameOf(const Program &Prog, const Use &U) {
  StringRef Name;
  if (U.In && U.In->K == Block::Declared)
    Name = Prog.Variables[U.In->object()].Name;
  else if (U.Pointer && U.Loc)
    Name = holderOf(Prog, U.Pointer);
  if (Name.empty() && U.In)
    for (const Block *Holder : reverse(U.In->Holders))
      if (Holder->K == Block::Declared && Name.empty())
        if (const Variable &V = Prog.Variables[Holder->object()];
            V.Loc && V.Kind != Variable::Parameter && !V.Declarator.empty())
          Name = V.Name;
  if (Name.empty() && U.In && U.In->Allocation)
    if (const Spelling &Text =
            U.In->Allocation->Source->as<Allocate>()->PointerText)
      Name = Prog.text(Text.Range);
  if (Name.empty() && U.Pointer && U.Loc)
    Name = holderOf(Prog, U.Pointer);
  return Name.empty() ? "the memory" : "'" + Name.str() + "'";
}

static Location placeOf(const ContextPoint &When) {
  return When.At.Operation ? When.At.Operation->Loc
                           : When.At.Statement->Text.Range.begin();
}

Location locate(const ContextPoint *When) {
  while (When->Caller && !placeOf(*When))
    When = When->Caller;
  return placeOf(*When);
}

/// Whether When is a destructor's call that the source does not spell.
static bool isImplicit(const ContextPoint &When) {
  const Op *O = When.At.Operation;
  return O && O->call() && O->call()->IsDestructor &&
         (When.At.Statement->IsCleanup || O->IsConditional);
}

/// Of the calls that lead to When, the one in the innermost function that is
/// running at Other too.
static const ContextPoint *seenFrom(const ContextPoint *When,
                                    const ContextPoint *Other) {
  SmallPtrSet<const ContextPoint *, 8> Running;
  for (; Other; Other = Other->Caller)
    Running.insert(Other->Caller);
  while (!Running.contains(When->Caller))
    When = When->Caller;
  return When;
}

Finding &Faults::add(const Use &At, std::string Message, const void *Cause) {
  Fault &New =
      All.emplace_back(Fault{At.When, At.Source ? Location() : At.Loc});
  if (Cause) {
    auto &Earlier = ByCause[Cause];
    New.IsEcho =
        any_of(Earlier, [&](const Use *U) { return U->dominates(At); });
    if (!New.IsEcho)
      Earlier.push_back(&At);
  }
  Finding &Found = New.Found;
  Found.Message = std::move(Message);
  if (At.K == Use::Kernel && At.Loc)
    Found.Notes.push_back({At.Loc, "the kernel uses it here"});
  if (At.In && At.In->Allocation && At.In->Allocation != &At)
    Found.Notes.push_back({locate(At.In->Allocation->When), "allocated here"});
  else if (At.In && At.In->K == Block::Declared)
    Found.Notes.push_back(
        {Prog.Variables[At.In->object()].Loc, "declared here"});
  return Found;
}

Finding &Faults::addCost(const Use &At, std::string Message) {
  const int64_t Bytes = At.Bytes ? constantValue(At.Bytes).value_or(0) : 0;
  if (Bytes)
    Message += " (" + std::to_string(Bytes) + " bytes)";
  Finding &Found = add(At, std::move(Message));
  Found.Bytes = Bytes;
  return Found;
}

void Faults::addAfterEnd(const Use &Later, StringRef Problem) {
  const Use &End = *Later.After;
  const bool IsReset = End.K == Use::Reset;
  const std::string Name = nameOf(Prog, Later);
  Finding &Found = add(Later, Name + ' ' + Problem.str(), &End);
  if (!isImplicit(*seenFrom(Later.When, End.When))) {
    Found.Notes.push_back({locate(End.When), IsReset
                                                 ? "the device is reset here"
                                                 : "freed here"});
    return;
  }
  const StringRef Verb = Later.K == Use::Free ? "frees" : "uses";
  const ContextPoint *Shared = Later.In->Shared;
  if (!isImplicit(*seenFrom(End.When, Later.When))) {
    All.back().When = End.When;
    Found.Message = (IsReset ? "the device is reset, and a destructor then " +
                                   Verb.str() + ' ' + Name
                             : nameOf(Prog, End) +
                                   " is freed here, and a destructor then " +
                                   Verb.str() + " it");
  } else if (Shared && !IsReset) {
    All.back().Loc = locate(seenFrom(Shared, End.When));
    Found.Message = Name + " gets a second owner here, whose destructor " +
                    Verb.str() + " it after the first has freed it";
  }
  Found.Notes.push_back(
      {locate(Later.When), "the destructor " + Verb.str() + " it here"});
}

std::vector<Finding> Faults::take() {
  std::map<Location, SmallPtrSet<const ContextPoint *, 2>> WrongIn;
  for (const Fault &F : All)
    for (const ContextPoint *When = F.When; When; When = When->Caller)
      WrongIn[placeOf(*When)].insert(When->Caller);
  std::map<Location, Finding> ByPlace;
  for (Fault &F : All) {
    if (F.IsEcho)
      continue;
    Finding &Found = F.Found;
    const ContextPoint *Blamed = F.When;
    auto IsAlwaysWrong = [&](Location Loc) {
      const auto Runs = Run.Contexts.find(Loc);
      return Loc && (Runs == Run.Contexts.end() ||
                     Runs->second <= WrongIn[Loc].size());
    };
    while (Blamed->Caller && !IsAlwaysWrong(placeOf(*Blamed)) &&
           !(isImplicit(*Blamed->Caller) && placeOf(*Blamed)))
      Blamed = Blamed->Caller;
    Found.Loc = F.Loc ? F.Loc : locate(Blamed);
    if (Blamed != F.When && !F.Loc) {
      Found.Fix = nullptr;
      Found.Notes.insert(Found.Notes.begin(), {locate(F.When), "that is here"});
    } else if (Blamed->Caller && !isImplicit(*Blamed->Caller)) {
      Found.Notes.push_back({locate(Blamed->Caller), "in this call"});
    }
    erase_if(Found.Notes,
             [&](const Note &N) { return !N.Loc || N.Loc == Found.Loc; });
    if (Found.Loc)
      ByPlace.try_emplace(Found.Loc, std::move(Found));
  }
  std::vector<Finding> Findings;
  for (Finding &Found : make_second_range(ByPlace))
    Findings.push_back(std::move(Found));
  return Findings;
}

} // namespace memshift::lint
