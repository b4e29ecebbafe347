//===- Bindings.cpp - Each name means what it should ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Check/Bindings.h"
#include "Model/FunctionMap.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace memshift::check {
namespace {

using Meanings = SmallVector<const Entity *, 2>;

class BindingChecker {
public:
  BindingChecker(const Change &Made, const Intentions &Meant);

  std::optional<Fault> check(const Reference &Use) const;

private:
  std::optional<Fault> checkKept(const Reference &Use, const Entity &Now) const;
  std::optional<Fault> checkWritten(const Reference &Use, const Entity &Now,
                                    const EditSet::Placed &Edit) const;
  bool isUnambiguous(const Entity &Now, Location At) const;
  bool isSameDeclaration(const Entity &Was, const Entity &Now) const;
  bool isAmong(const Entity &Now, const Meanings &Old) const;
  /// What Name means in Text of the original, in each place and instantiation.
  Meanings usedIn(Span Text, StringRef Name, bool OnlyUnqualified = true) const;
  Meanings meantIn(Span Text, StringRef Name) const;
  Span statementsAround(const EditSet::Placed &Edit) const;
  Span functionAround(Location At) const;
  bool annotates(const EditSet::Placed &Edit, const Entity &Now) const;

  const Change &Made;
  const Intentions &Meant;
  const Bindings &Original;
  const FunctionMap Functions{Made.Before};
  /// Of the original's statements.
  std::set<Location> Starts;
  std::set<Location> Ends;
};

} // namespace

BindingChecker::BindingChecker(const Change &Made, const Intentions &Meant)
    : Made(Made), Meant(Meant), Original(Made.Before.Names) {
  for (const Function &F : Made.Before.Functions)
    forEachStmt(F.Body, [&](const Stmt &S) {
      if (S.Text) {
        Starts.insert(S.Text.Range.begin());
        Ends.insert(S.Text.Range.end());
      }
    });
}

/// The statement that Edit is in, or the two of its function that it is
/// between.
Span BindingChecker::statementsAround(const EditSet::Placed &Edit) const {
  Span Around{Edit.Old.File, Edit.Old.Offset, Edit.OldEnd};
  if (const auto Next = Starts.lower_bound(Edit.Old);
      Next != Starts.begin() && std::prev(Next)->File == Around.File)
    Around.Begin = std::prev(Next)->Offset;
  if (const auto Next = Ends.upper_bound(Around.end());
      Next != Ends.end() && Next->File == Around.File)
    Around.End = Next->Offset;
  if (const Span Body = functionAround(Edit.Old)) {
    Around.Begin = std::max(Around.Begin, Body.Begin);
    Around.End = std::min(Around.End, Body.End);
  }
  return Around;
}

Meanings BindingChecker::usedIn(Span Text, StringRef Name,
                                bool OnlyUnqualified) const {
  Meanings Found;
  for (const Reference &Use : Original.referencesIn(Text))
    if (const Entity &Target = Original.Entities[Use.Target];
        Target.Name == Name && (Use.IsUnqualified || !OnlyUnqualified))
      Found.push_back(&Target);
  return Found;
}

Meanings BindingChecker::meantIn(Span Text, StringRef Name) const {
  Meanings Found;
  for (auto Entry = Meant.lower_bound({Text.begin(), nullptr});
       Entry != Meant.end() && Entry->first <= Text.end(); ++Entry)
    if (Entry->second->Name == Name)
      Found.push_back(Entry->second);
  return Found;
}

bool BindingChecker::isSameDeclaration(const Entity &Was,
                                       const Entity &Now) const {
  if (Was.K != Now.K || bool(Was.Loc) != bool(Now.Loc))
    return false;
  if (!Was.Loc)
    return Was.QualifiedName == Now.QualifiedName;
  // A declaration may be written anew, or pass its name on to another. In a
  // lambda, a reference to its copy may stand for a variable from outside.
  if (const EditSet::Placed *Declarer = Made.editThatWrote(Now.Loc))
    return Made.editThatReplaced(Was.Loc) ||
           (Was.Loc < Declarer->Old &&
            StringRef(Made.After.Files[Now.Loc.File].Text)
                .substr(Now.Loc.Offset)
                .starts_with(Was.Name + " = memshift::captured("));
  return Made.before(Now.Loc) == Was.Loc;
}

/// A planner means a name, so any of its overloads and instances will do.
bool BindingChecker::isAmong(const Entity &Now, const Meanings &Old) const {
  return any_of(Old, [&](const Entity *Was) {
    return isSameDeclaration(*Was, Now) ||
           (!Now.QualifiedName.empty() &&
            Was->QualifiedName == Now.QualifiedName);
  });
}

std::optional<Fault> BindingChecker::checkKept(const Reference &Use,
                                               const Entity &Now) const {
  const Location At = Made.before(Use.Loc);
  const Meanings Old = usedIn({At.File, At.Offset, At.Offset + 1}, Now.Name,
                              /*OnlyUnqualified=*/false);
  // An edit may add an implied conversion at a place that had no name.
  if (Old.empty() ? Now.K != Entity::Macro
                  : any_of(Old, [&](const Entity *Was) {
                      return isSameDeclaration(*Was, Now) &&
                             Was->QualifiedName == Now.QualifiedName &&
                             Was->Signature == Now.Signature;
                    }))
    return std::nullopt;
  const bool IsCall = Now.K == Entity::Function;
  return Fault{.Loc = At,
               .Reason = "would need an edit after which '" + Now.Name +
                         (IsCall ? "' is another overload or instantiation here"
                                 : "' means something else here"),
               .IsPlannerBug = Now.K == Entity::Value};
}

/// The text of the function that holds At, if one does.
Span BindingChecker::functionAround(Location At) const {
  const auto Around = Functions.at(At);
  return Around.empty() ? Span() : Made.Before.Functions[Around.front()].Text;
}

/// Whether Edit adds a declaration that is about Now: a method that lists its
/// class's fields, or a variable that follows the one which it mirrors.
bool BindingChecker::annotates(const EditSet::Placed &Edit,
                               const Entity &Now) const {
  const Span Place{Edit.Old.File, Edit.Old.Offset, Edit.OldEnd};
  if (functionAround(Edit.Old) || !meantIn(Place, Now.Name).empty())
    return false;
  const Location Declared = Made.before(Now.Loc);
  return Now.K == Entity::Field ||
         (Now.K == Entity::Value && Declared.File == Place.File &&
          none_of(Original.entitiesNamed(Now.Name), [&](const Entity &Other) {
            return Declared < Other.Loc && Other.Loc < Edit.Old;
          }));
}

/// Whether nobody could have meant anything but Now by its name at At.
bool BindingChecker::isUnambiguous(const Entity &Now, Location At) const {
  const Span Body = functionAround(At);
  Meanings Candidates = usedIn(Body, Now.Name);
  if (Candidates.empty())
    for (const Entity &Other : Original.entitiesNamed(Now.Name))
      if (!Other.QualifiedName.empty() || Body.contains(Other.Loc))
        Candidates.push_back(&Other);
  return all_of(Candidates,
                [&](const Entity *Other) { return isAmong(Now, {Other}); });
}

std::optional<Fault>
BindingChecker::checkWritten(const Reference &Use, const Entity &Now,
                             const EditSet::Placed &Edit) const {
  const bool IsInUsersMacro = !Made.editThatWrote(Use.Spelled);
  const EditSet::Placed *Declarer = Made.editThatWrote(Now.Loc);
  // A written macro call may declare a name that captures one of its arguments.
  const bool IsOwnLocal =
      Declarer == &Edit &&
      (IsInUsersMacro || StringRef(Made.After.Files[Now.Loc.File].Text)
                             .substr(Now.Loc.Offset)
                             .starts_with(Now.Name));
  // `memshift::` finds the namespace, even where a variable has its name.
  const bool IsNamespace = Now.K == Entity::Type && !Now.Loc;
  if (!Use.IsUnqualified || IsOwnLocal || IsNamespace || annotates(Edit, Now))
    return std::nullopt;

  const Span Around = statementsAround(Edit);
  const Meanings Stated = meantIn(Around, Now.Name);
  if (isAmong(Now, Stated) ||
      isAmong(Now,
              usedIn({Edit.Old.File, Edit.Old.Offset, Edit.OldEnd}, Now.Name)))
    return std::nullopt;
  Fault Hidden{.Loc = Edit.Old,
               .Reason = "would need the name '" + Now.Name +
                         "' here, where that means something else",
               .IsPlannerBug = !Stated.empty() && !Declarer};
  if (!Stated.empty() || (Declarer == &Edit && !IsInUsersMacro))
    return Hidden;

  // Nothing is stated for the libraries' names, or for text that is copied from
  // the statement beside the edit. A global name hides nothing.
  if (Declarer || IsInUsersMacro || Now.K == Entity::Macro ||
      Now.QualifiedName == Now.Name || !Now.Loc)
    return std::nullopt;
  const bool HidesLibrary = Now.HasLibraryName && (Now.K == Entity::Function ||
                                                   Now.K == Entity::Type);
  if (!HidesLibrary &&
      (isAmong(Now, usedIn(Around, Now.Name)) || isUnambiguous(Now, Edit.Old)))
    return std::nullopt;
  return Hidden;
}

std::optional<Fault> BindingChecker::check(const Reference &Use) const {
  const Entity &Now = Made.After.Names.Entities[Use.Target];
  if (!Made.before(Use.Loc))
    return std::nullopt;
  if (const EditSet::Placed *Edit = Made.editThatWrote(Use.Loc))
    return checkWritten(Use, Now, *Edit);
  const EditSet::Placed *InMacro = Made.editThatWrote(Use.Spelled);
  if (!InMacro)
    return checkKept(Use, Now);

  // An edit in a macro's body must not change what a name means at any call.
  const Location Call = Made.before(Use.Loc);
  const Meanings Old =
      usedIn({Call.File, Call.Offset, Call.Offset + 1}, Now.Name);
  if (!Use.IsUnqualified || Old.empty() || isAmong(Now, Old))
    return std::nullopt;
  return Fault{.Loc = InMacro->Old,
               .Reason = "would need the name '" + Now.Name +
                         "' in this macro, where that means something else"};
}

std::vector<Fault> checkBindings(const Change &Made, const Intentions &Meant) {
  const BindingChecker Checker(Made, Meant);
  std::vector<Fault> Faults;
  for (const Reference &Use : Made.After.Names.References)
    if (std::optional<Fault> Found = Checker.check(Use))
      Faults.push_back(std::move(*Found));
  return Faults;
}

} // namespace memshift::check
