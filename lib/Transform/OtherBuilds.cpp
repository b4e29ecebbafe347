//===- OtherBuilds.cpp - Buffers that inactive #if branches use -----------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/OtherBuilds.h"
#include "Edit/Layout.h"
#include "Transform/Selection.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringMap.h"

using namespace llvm;

namespace memshift {
namespace {

/// The names that lead to buffers.
class NameIndex {
public:
  explicit NameIndex(const Analysis &Facts);

  /// What the identifiers for which IsNamed holds can reach from Loc.
  BufferSet reach(Location Loc, function_ref<bool(StringRef)> IsNamed) const {
    BufferSet Found;
    for (const Entry &E : Entries)
      if ((!E.Scope || E.Scope.contains(Loc)) &&
          (!E.IsDefinition || !functionAt(Loc)) && IsNamed(E.Name))
        Found |= E.Buffers;
    return Found;
  }

  const Function *functionAt(Location Loc) const {
    const auto Found = find_if(Prog.Functions, [&](const Function &F) {
      return F.Text.contains(Loc);
    });
    return Found == Prog.Functions.end() ? nullptr : &*Found;
  }

private:
  struct Entry {
    std::string Name;
    BufferSet Buffers;
    /// Unset for a name that is visible anywhere.
    Span Scope;
    /// The name counts only where it may be defined again, outside functions.
    bool IsDefinition = false;
  };

  void add(StringRef Name, const BufferSet &Buffers, Span Scope = {},
           bool IsDefinition = false) {
    if (!Name.empty() && !Buffers.empty())
      Entries.push_back(
          {unqualified(Name).str(), Buffers, Scope, IsDefinition});
  }

  const Program &Prog;
  std::vector<Entry> Entries;
};

} // namespace

NameIndex::NameIndex(const Analysis &Facts) : Prog(Facts.Prog) {
  const PointsTo &Pointers = Facts.Pointers;
  auto HeldBy = [&](VariableId Var) {
    return Pointers.buffersIn(Pointers.reachable(setOf(Pointers.cell(Var))));
  };
  for (const auto [Id, V] : enumerate(Prog.Variables))
    if (V.Loc && (V.Scope || !V.isAutomatic()))
      add(V.Name, HeldBy(Id), V.Owner == NoId ? Span() : V.Scope);

  for (const auto [Id, F] : enumerate(Prog.Functions)) {
    if (!F.Text)
      continue;
    BufferSet Passed;
    for (const VariableId Parameter : F.Parameters)
      Passed |= HeldBy(Parameter);
    add(Prog.nameOf(F), Passed, {}, /*IsDefinition=*/true);
    const BufferSet Own = buffersOf(Facts.Uses.ofFunction(Id), Use::Allocate);
    // A function that finds a buffer by itself, through a global or `this`.
    for (const Use &U : Facts.Uses.ofFunction(Id))
      if (!U.Root || !is_contained(F.Parameters, U.Root->loadedVariable()))
        add(Prog.nameOf(F), U.Buffers - Own);
  }

  // A method names its members alone.
  StringMap<BufferSet> Members;
  for (const Site &At : Facts.Sites)
    if (const auto Operands = At.Operation->pointers();
        Prog.Functions[At.In].Text)
      for (const Expr *Operand : Operands)
        anyPart(Operand, [&](const Expr *Part) {
          if (Part->K == Expr::Field && !Part->Text.empty())
            Members[Part->Text] |=
                Pointers.buffersIn(Pointers.contents(Pointers.targets(Part)));
          return false;
        });
  for (const Function &F : Prog.Functions)
    if (F.Text && !F.Parameters.empty() &&
        Prog.Variables[F.Parameters.back()].Name == "this")
      for (const auto &[Member, Buffers] : Members)
        add(Member, Buffers & HeldBy(F.Parameters.back()), F.Text);
}

/// The buffers that go to a macro of Branch at places where this build's
/// definition ignores them, as with a macro for debugging.
static BufferSet throughMacros(const Analysis &Facts, const NameIndex &Names,
                               const InactiveBranch &Branch) {
  BufferSet Found;
  for (const std::string &Macro : Branch.Macros)
    for (const Function &F : Facts.Prog.Functions) {
      const StringRef Body = F.isEditable() ? Facts.Prog.text(F.Text) : "";
      for (size_t At = findWord(Body, Macro); At != StringRef::npos;
           At = findWord(Body, Macro, At + 1)) {
        const StringRef Rest = Body.substr(At + Macro.size());
        const StringRef Arguments = Rest.ltrim().starts_with("(")
                                        ? Rest.take_front(Rest.find(';'))
                                        : "";
        const Span Call{
            F.Text.File, unsigned(F.Text.Begin + At),
            unsigned(F.Text.Begin + At + Macro.size() + Arguments.size())};
        const bool IsSeen = anyStmt(F.Body, [&](const Stmt &S) {
          return any_of(S.Ops,
                        [&](const Op &O) { return Call.contains(O.Loc); });
        });
        Found |= Names.reach(Call.begin(), [&](StringRef Name) {
          return !IsSeen && (Branch.mentions(Name) ||
                             findWord(Arguments, Name) != StringRef::npos);
        });
      }
    }
  return Found;
}

std::vector<HiddenUse> findHiddenUses(const Analysis &Facts) {
  if (Facts.Prog.InactiveBranches.empty())
    return {};
  const NameIndex Names(Facts);
  std::vector<HiddenUse> Found;
  for (const InactiveBranch &Branch : Facts.Prog.InactiveBranches) {
    // The model takes unseen device code to write all that it names.
    if (const Function *In = Names.functionAt(Branch.Loc);
        In && In->Runs != Function::Host)
      continue;
    const BufferSet Buffers = Names.reach(Branch.Loc, [&](StringRef Name) {
      return Branch.mentions(Name);
    }) | throughMacros(Facts, Names, Branch);
    if (!Buffers.empty())
      Found.push_back({&Branch, Buffers});
  }
  return Found;
}

void stopOtherBuild(const Analysis &Facts, const HiddenUse &Use,
                    const BufferSet &Converted, EditSet &Edits) {
  const std::string Stop = "#error \"memshift converted " +
                           quotedNames(Facts, Converted) +
                           " and did not see this code\"";
  if (!Converted.empty())
    Edits.insertLines(
        Use.Branch->Text.begin(),
        Use.Branch->IsAssertion ? "#ifndef NDEBUG\n" + Stop + "\n#endif" : Stop,
        Converted);
}

Diagnostic warningAbout(const Analysis &Facts, const HiddenUse &Use,
                        const BufferSet &Converted) {
  return {Use.Branch->Loc, "inactive-branch",
          "this code uses " + quotedNames(Facts, Converted) +
              " but is not compiled with these flags, so it gets an #error"};
}

} // namespace memshift
