//===- InactiveBranches.cpp - Buffers that inactive #if branches use ------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/Configurations/InactiveBranches.h"
#include "Edit/Layout.h"
#include "Transform/Configurations/CallEffects.h"
#include "Transform/Configurations/Doubts.h"
#include "Transform/Configurations/Mentions.h"
#include "Transform/Configurations/Mixtures.h"
#include "Transform/Configurations/NameIndex.h"
#include "Transform/Configurations/References.h"
#include "Transform/Configurations/Syntax.h"
#include "Transform/Configurations/Templates.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include <algorithm>

using namespace llvm;

namespace memshift {
namespace {

/// Finds the buffers whose rewrite a Variant could make wrong.
class Judge {
public:
  Judge(Analysis &Facts, const Outlines &Sources)
      : Facts(Facts), Names(Facts, Sources), Generic(Facts, Sources, Names),
        Calls(Facts, Names, Generic), Open(Facts, Sources, Names, Calls),
        Bound(Facts, Sources) {}

  void add(const Variant &V, HiddenUse &To) {
    To.Buffers |= affectedBy(V);
    To.Doubted |= Open.about(V) | Bound.boundBy(V);
    To.CallsUnknownLibrary |= Open.callsUnknownLibrary(V);
  }

private:
  BufferSet affectedBy(const Variant &V);

  // Each of these gives the buffers that Code, at the place of V, affects in
  // one way.
  BufferSet named(const Variant &V, TokenRange Code) const;
  BufferSet assigned(const Variant &V, TokenRange Code);
  BufferSet called(const Variant &V, TokenRange Code) {
    return Calls.affectedBy(Code, V.Where.begin());
  }
  BufferSet jumpedOver(const Variant &V, TokenRange Code);

  BufferSet atFileScope(const Variant &V);
  BufferSet inDeviceMacro(const Variant &V) const;
  BufferSet lacked(const Variant &V);
  BufferSet inExpression(const Variant &V);
  BufferSet governedBy(const Variant &V);
  BufferSet selectedBy(const Variant &V) const;
  BufferSet imported(const Variant &V) const;
  BufferSet returned(const Variant &V) const;
  bool hasStandIn(const Variant &V, FunctionId Id) const;
  BufferSet usedAround(const Variant &V,
                       function_ref<bool(const Stmt &)> IsWanted);
  bool isOptional(const Variant &V) const;
  bool isValue(const Variant &V, TokenRange Code) const;
  bool mayWrite(TokenRange Code) const;

  const BufferSet &all() const { return Facts.Pointers.buffers(); }

  Analysis &Facts;
  const NameIndex Names;
  const Templates Generic;
  CallEffects Calls;
  Doubts Open;
  const References Bound;
  /// Those around the Variant that is being judged.
  std::vector<FunctionId> Around;
};

} // namespace

/// Whether Code is whole statements, once the text after V has closed it.
static bool isStatements(const Variant &V, TokenRange Code) {
  const bool IsClosed =
      !V.Macro.empty() && !V.After.empty() && V.After[0] == ";";
  return isBalanced(Code) &&
         (Code.empty() ||
          (Code[0] != "else" &&
           (IsClosed || Code.back() == ";" || Code.back() == "}")));
}

/// What the innermost such statement around V uses, or else its function, and
/// what rests on the values that it assigns.
BufferSet Judge::usedAround(const Variant &V,
                            function_ref<bool(const Stmt &)> IsWanted) {
  BufferSet Found;
  for (const FunctionId Id : Around) {
    if (Facts.Prog.Functions[Id].Text !=
        Facts.Prog.Functions[Around.back()].Text)
      continue;
    const Stmt *Inner = nullptr;
    forEachStmt(Facts.Prog.Functions[Id].Body, [&](const Stmt &S) {
      if (IsWanted(S) && S.Text.Range.contains(V.Where.begin()))
        Inner = &S;
    });
    Found |= Inner ? allBuffersOf(Facts.Uses.all(*Inner)) : Names.usedBy(Id);
    Found |= Names.restingOnChangesIn(Inner ? *Inner
                                            : Facts.Prog.Functions[Id].Body);
  }
  return Found;
}

BufferSet Judge::named(const Variant &V, TokenRange Code) const {
  const StringRef Written = Facts.Prog.text(V.Where);
  BufferSet Found;
  for (const StringRef Word : Code) {
    // The model takes unseen device code to write through all of its
    // function's variables that it spells out.
    const bool IsAssumed = V.Macro.empty() && Written.begin() <= Word.begin() &&
                           Word.begin() < Written.end();
    Found |= Names.reach(Word, V.Where.begin(), !IsAssumed);
    if (!Around.empty())
      Found |= Names.reachOfObject(Word, V.Where.begin());
  }
  return Found;
}

BufferSet Judge::assigned(const Variant &V, TokenRange Code) {
  const Location Loc = V.Where.begin();
  const BitVector Changed = findChangedNames(Names, Loc, Code);
  BufferSet Found;
  // Where the scopes end that are open, and those of the names in them.
  SmallVector<size_t> Scopes;
  StringMap<size_t> Own;
  bool IsConstant = false;
  for (const auto [At, Word] : enumerate(Code)) {
    IsConstant =
        Word != ";" && (IsConstant || Word == "const" || Word == "constexpr");
    while (!Scopes.empty() && Scopes.back() <= At)
      Scopes.pop_back();
    if (Word == "{")
      Scopes.push_back(closerOf(Code, At));
    else if (Word == "(" && At > 0 && (Code[At - 1] == "for" || Around.empty()))
      Scopes.push_back(endOfStatement(Code, At));
    if (!isIdentifier(Word) || At < Own.lookup(Word))
      continue;
    const bool IsDeclared = At > 0 && isOperand(Code[At - 1]);
    if (IsDeclared && !Scopes.empty()) {
      Own[Word] = Scopes.back();
      continue;
    }
    // What leads to a buffer is judged by that alone.
    const bool IsElement = At + 1 < Code.size() && Code[At + 1] == "[" &&
                           !Names.reach(Word, Loc).empty();
    // A field that holds no pointer is judged by its own name.
    const bool IsRecord =
        At + 2 < Code.size() && is_contained({".", "->"}, Code[At + 1]) &&
        !isCalled(Code, At + 2) && !Names.isVariable(Code[At + 2], Loc);
    // Rewrites keep the name of a constant that builds declare differently, and
    // do not trust its value. A local that only one declares may hide another.
    const bool IsSetting = IsConstant && IsDeclared &&
                           Facts.Prog.isConfigurable(Word) &&
                           (Around.empty() || is_contained(V.Ours, Word));
    if (Changed[At] && !IsElement && !IsRecord &&
        (!IsSetting || Names.steers(Word, Loc)))
      Found |= Names.restingOn(Word, Loc);
  }
  return Found;
}

BufferSet Judge::jumpedOver(const Variant &V, TokenRange Code) {
  const Function &In = Facts.Prog.Functions[Around.back()];
  BufferSet Found;
  const bool BothReturn = V.Before.empty() && Code == TokenRange(V.Theirs) &&
                          !V.Ours.empty() && V.Ours[0] == "return";
  // Where the loop or the switch ends that Code has opened for itself.
  size_t OwnEnd = 0;
  for (const auto [At, Word] : enumerate(Code)) {
    if (is_contained({"for", "while", "do", "switch"}, Word) && At >= OwnEnd) {
      const size_t Body = Word == "do" ? At + 1 : closerOf(Code, At + 1) + 1;
      OwnEnd =
          Body < Code.size() && Code[Body] == "{" ? closerOf(Code, Body) : 0;
    } else if (is_contained({"break", "continue", "case", "default"}, Word) &&
               At >= OwnEnd) {
      Found |= usedAround(V, [&](const Stmt &S) {
        return S.isLoop() || (S.K == Stmt::Switch && Word != "continue");
      });
    } else if (Word == "goto" || Word == Variant::Unread ||
               (Word == "return" && !In.isMain() && !BothReturn)) {
      Found |= Names.usedBy(Around.back());
      Found |= Word == "goto" ? Names.restingOnChangesIn(In.Body)
                              : Names.restingOnCall(Around.back());
      if (Word != Variant::Unread && Names.mayWait(Around.back()))
        Found |= restingOnWaits(Facts);
    } else if (Word == "exit" || (Word == "return" && In.isMain())) {
      Found |= Names.touchedAtExit() & Names.usedBy(Around.back());
    } else if (Word == "throw" && Facts.Pointers.mayBeCaught(Around.back())) {
      return all();
    }
  }
  return Found;
}

/// An `if`, a loop or a bracket that one build alone has.
BufferSet Judge::governedBy(const Variant &V) {
  if (!isBalanced(V.Theirs) || !isBalanced(V.Ours) || V.After.empty() ||
      V.After.back() != ";")
    return Names.usedBy(Around);
  BufferSet Found = named({.Where = V.Where, .Macro = "if"}, V.After) |
                    assigned(V, V.After) | called(V, V.After) |
                    jumpedOver(V, V.After);
  return Calls.mayWait(V.After) || is_contained(V.After, "<<<")
             ? Found | Names.usedBy(Around) | restingOnWaits(Facts)
             : Found;
}

/// Whether Code could be a constant, a type or the name of a library function.
bool Judge::isValue(const Variant &V, TokenRange Code) const {
  return none_of(Code, [&](StringRef Word) {
    return isAssignment(Word) || is_contained({";", "{", "<<<"}, Word) ||
           Names.isVariable(Word, V.Where.begin()) ||
           !Names.functions(Word).empty() ||
           (isGpuName(Word) && !Word.ends_with("_t"));
  });
}

bool Judge::mayWrite(TokenRange Code) const {
  return any_of(Code, [&](StringRef Word) {
    return isAssignment(Word) || Word == "<<<" || Word.starts_with("atomic") ||
           Word.starts_with("__st") || Word.starts_with("mem") ||
           Word.contains("asm") || isGpuName(Word) ||
           !Names.functions(Word).empty();
  });
}

/// A switch may decide which code a template has, and so may the name of a
/// class. A size does too, but hardly which pointers that code uses.
BufferSet Judge::selectedBy(const Variant &V) const {
  BufferSet Found;
  for (const StringRef Word : V.Ours)
    if ((Around.empty() || !V.Macro.empty()) && !V.Theirs.empty() &&
        !is_contained(V.Theirs, Word))
      Found |= Names.usedBy(Names.methods(Word));
  if (!isSwitch(V.Ours) && !isSwitch(V.Theirs))
    return Found;
  auto AddTemplates = [&](ArrayRef<FunctionId> Functions) {
    for (const FunctionId Id : Functions)
      if (Facts.Prog.Functions[Id].IsTemplate)
        Found |= Names.usedBy(Id);
  };
  if (is_contained(V.Before, "if") && is_contained(V.Before, "constexpr"))
    AddTemplates(Around);
  for (const auto [At, Word] : enumerate(V.Before))
    if (Word == "<" && At > 0) {
      AddTemplates(Names.functions(V.Before[At - 1]));
      AddTemplates(Names.methods(V.Before[At - 1]));
    }
  return Found;
}

/// The other build's `using` or alias finds its functions in another namespace.
BufferSet Judge::imported(const Variant &V) const {
  BufferSet Found;
  // As in `using namespace IMPL;` or `IMPL::run()`.
  const bool IsScope =
      !V.Macro.empty() && (is_contained(V.Before, "namespace") ||
                           (!V.After.empty() && V.After[0] == "::"));
  if (!IsScope && !is_contained(V.Theirs, "using") &&
      !is_contained(V.Theirs, "namespace"))
    return Found;
  for (const auto [At, Word] : enumerate(V.Ours)) {
    const bool IsSource =
        At > 0 &&
        (V.Ours[At - 1] == "using" ||
         (At > 1 && V.Ours[At - 2] == "using" &&
          V.Ours[At - 1] == "namespace") ||
         (At > 2 && V.Ours[At - 3] == "namespace" && V.Ours[At - 1] == "="));
    if ((IsSource || IsScope) && !is_contained(V.Theirs, Word))
      for (const auto [Id, F] : enumerate(Facts.Prog.Functions))
        if (F.Text && Facts.Prog.Symbols[F.Symbol].Key.find(
                          ("@N@" + Word + "@").str()) != std::string::npos)
          Found |= Names.usedBy(FunctionId(Id));
  }
  return Found;
}

/// The model has the number that a function returns in place of its call.
BufferSet Judge::returned(const Variant &V) const {
  BufferSet Found;
  if (Around.empty() || V.Ours.size() < 3 || V.Ours[0] != "return" ||
      V.Ours[1].starts_with("\"") || any_of(seq(V.Ours.size()), [&](size_t At) {
        return At > 0 && isIdentifier(V.Ours[At]) && V.Ours[At] != "sizeof" &&
               (isCalled(V.Ours, At) || V.Ours[At - 1] == "::");
      }))
    return Found;
  const Function &In = Facts.Prog.Functions[Around.back()];
  const StringRef Name = unqualified(Facts.Prog.nameOf(In));
  for (const auto [Id, F] : enumerate(Facts.Prog.Functions))
    if (Facts.Prog.Tracks == TrackedMemory::Explicit &&
        In.Runs != Function::Device && F.Text &&
        findWord(Facts.Prog.text(F.Text), Name) != StringRef::npos &&
        !In.isMain())
      Found |= Names.usedBy(FunctionId(Id));
  return Found;
}

/// The statement around V, as the other build has it.
static Tokens theirStatement(const Variant &V) {
  Tokens Whole;
  append_range(Whole, concat<const StringRef>(V.Before, V.Theirs, V.After));
  return Whole;
}

/// V is a part of a statement.
BufferSet Judge::inExpression(const Variant &V) {
  const Location Loc = V.Where.begin();
  const Variant Spelled{.Where = V.Where, .Macro = "("};
  if (isStreamOfLaunch(V.Before) ||
      (!V.Macro.empty() && Names.steers(V.Macro, Loc)))
    return all();
  // As in `i < n PART`, where only another build gives the macro any text.
  if (!V.Macro.empty() && V.Ours.empty() && !V.Before.empty() &&
      !V.After.empty() && is_contained({";", ")", "]", ","}, V.After[0]) &&
      Names.isVariable(V.Before.back(), Loc))
    return Names.usedBy(Around);
  const bool AddsArgument =
      V.Macro.empty() &&
      (V.Theirs.empty() || V.Ours.empty() || is_contained(V.Theirs, ",") ||
       is_contained(V.Ours, ","));
  const bool IsCallee = !V.Theirs.empty() && isIdentifier(V.Theirs.back()) &&
                        !V.After.empty() && V.After[0] == "(";
  // The model keeps the name of a macro, but a number under an #if has none.
  const bool ChangesNumber =
      V.Macro.empty() && !IsCallee &&
      !(holdsNoInteger(V.Theirs) && holdsNoInteger(V.Ours));
  if (isValue(V, V.Theirs) && isValue(V, V.Ours) && !AddsArgument &&
      !ChangesNumber) {
    // Another library function may do something else with a pointer.
    BufferSet Passed;
    if (IsCallee)
      for (const size_t At :
           seq<size_t>(1, std::min(closerOf(V.After, 0), V.After.size() - 1)))
        if (V.After[At + 1] != "[" || V.After[At - 1] == "&")
          Passed |= named(Spelled, V.After[At]);
    return Passed;
  }
  const Tokens Whole = theirStatement(V);
  BufferSet Found = assigned(V, Whole);
  const bool IsEnclosed =
      !isBalanced(V.Before) || is_contained(V.Before, "<<<");
  const bool IsOperator =
      !V.Theirs.empty() &&
      (isAssignment(V.Theirs[0]) || !Names.functions(V.Theirs[0]).empty() ||
       isGpuName(V.Theirs[0]) ||
       (V.Ours.size() == 1 && !Names.functions(V.Ours[0]).empty()));
  if (IsEnclosed || IsOperator)
    Found |= named(Spelled, V.Before) | named(Spelled, V.After);
  if (IsEnclosed &&
      (is_contained(V.Before, "for") || is_contained(V.Before, "while")))
    Found |= usedAround(V, std::mem_fn(&Stmt::isLoop));
  if (ChangesNumber)
    Found |= called(V, Whole);
  // Only the rewrites of explicit memory follow which way a test goes.
  if (ChangesNumber && IsEnclosed && is_contained(V.Before, "if") &&
      Facts.Prog.Tracks == TrackedMemory::Explicit)
    Found |= usedAround(
        V, [](const Stmt &S) { return S.K == Stmt::If && !mayLeave(S); });
  return Found;
}

/// Whether the model already has a path without this build's statements.
bool Judge::isOptional(const Variant &V) const {
  if (!V.Before.empty())
    return false;
  if (V.Macro.empty())
    return true;
  // That path lacks all of the macro, and theirs may keep a part.
  if (is_contained(V.Theirs, Variant::Argument) ||
      is_contained(V.Theirs, "<<<"))
    return false;
  return anyStmt(Facts.Prog.Functions[Around.back()].Body, [&](const Stmt &S) {
    return S.K == Stmt::PPConditional && !S.Children.empty() &&
           all_of(S.Children,
                  [&](const Stmt &Child) {
                    return !Child.Text ||
                           V.Where.contains(Child.Text.Range.begin());
                  }) &&
           anyStmt(S, [&](const Stmt &Inner) {
             return V.Where.contains(Inner.Text.Range.begin()) ||
                    any_of(Inner.Ops, [&](const Op &O) {
                      return V.Where.contains(O.Loc);
                    });
           });
  });
}

/// What rests on this build's code, which the other lacks.
BufferSet Judge::lacked(const Variant &V) {
  BufferSet Found = assigned(V, V.Ours);
  if (mayWrite(V.Ours))
    Found |= named(V, V.Ours);
  if (is_contained(V.Ours, "break") || is_contained(V.Ours, "continue"))
    Found |= jumpedOver(V, V.Ours);
  if (Calls.mayWait(V.Ours) && !waits(V.Theirs))
    Found |= restingOnWaits(Facts);
  return Found;
}

/// For managed memory, all that counts of a kernel is which buffers it reads
/// and which it writes.
BufferSet Judge::inDeviceMacro(const Variant &V) const {
  const BufferSet Theirs = named(V, V.Theirs);
  const bool IsOperator =
      !V.Theirs.empty() &&
      (isAssignment(V.Theirs[0]) || !Names.functions(V.Theirs.back()).empty());
  if (IsOperator)
    return Theirs | named(V, V.Before) | named(V, V.After);
  if (is_contained(V.Theirs, Variant::Unread))
    return Names.usedBy(Around);
  return mayWrite(V.Theirs) || V.Macro.empty() ? Theirs
                                               : Theirs - named(V, V.Ours);
}

/// Whether an overload or a base's method may take the calls of a function in
/// V, in a build that lacks it.
bool Judge::hasStandIn(const Variant &V, FunctionId Id) const {
  const Program &Prog = Facts.Prog;
  const StringRef Name = unqualified(Prog.nameOf(Prog.Functions[Id]));
  auto IsOutside = [&](Location Loc) { return Loc && !V.Where.contains(Loc); };
  // A class that is missing, or whose methods are, gives no program.
  const auto At = find(V.Ours, Name);
  if (At == V.Ours.end() || (At != V.Ours.begin() && At[-1] == "::") ||
      is_contained(V.Ours, "struct") || is_contained(V.Ours, "class"))
    return false;
  return (any_of(Generic.definitionsOf(Name), IsOutside) ||
          any_of(Names.functions(Name),
                 [&](FunctionId Other) {
                   return IsOutside(Prog.Functions[Other].Text.begin());
                 })) &&
         any_of(Prog.Functions, [&](const Function &Caller) {
           return IsOutside(Caller.Text.begin()) &&
                  callsInEachBuild(Facts.Pointers, Caller.Body, Id);
         });
}

BufferSet Judge::atFileScope(const Variant &V) {
  BufferSet Found = named(V, V.Theirs) | assigned(V, V.Theirs);
  // An #if may hold only the value of a global or of a field.
  if (V.Macro.empty() && is_contained(V.Before, "="))
    Found |= assigned(V, theirStatement(V));
  if (!V.Macro.empty() && Names.steers(V.Macro, V.Where.begin()))
    return all();
  // No code has to name these methods for them to run.
  if (any_of(V.Theirs, [](StringRef Word) {
        return is_contained({"~", "operator", "override", "virtual"}, Word);
      }))
    for (const StringRef Word : V.Theirs)
      Found |= Names.heldInMember(Word);
  // An alias or a pointer may lead to a wait in this build alone.
  for (const auto [At, Word] : enumerate(V.Ours))
    if (!V.Theirs.empty() && !is_contained(V.Theirs, Word) &&
        !isCalled(V.Ours, At))
      for (const FunctionId Id :
           concat<const FunctionId>(Names.functions(Word), Names.methods(Word)))
        if (Names.mayWait(Id))
          Found |= restingOnWaits(Facts);
  // The other build may have its own body for each function that is here.
  // Without a specialization, it has the template's.
  const Tokens Specializes{"template", "<", ">"};
  const bool ReplacesAll =
      V.Theirs == Tokens{Variant::Header}
          ? V.Ours.empty()
          : !std::ranges::search(V.Ours, Specializes).empty();
  for (const FunctionId Id : Facts.Index.functionsIn(V.Where.File)) {
    const Function &F = Facts.Prog.Functions[Id];
    if (!V.Where.contains(F.Text.begin()) ||
        (!ReplacesAll && !hasStandIn(V, Id) &&
         !is_contained(V.Theirs, unqualified(Facts.Prog.nameOf(F)))))
      continue;
    Found |= Names.usedBy(Id);
    if (!waits(V.Theirs) && Names.mayWait(Id))
      Found |= restingOnWaits(Facts);
  }
  return Found;
}

BufferSet Judge::affectedBy(const Variant &V) {
  if (V.Theirs == Tokens{Variant::Setting})
    return Generic.selectedBy(V);
  if (std::ranges::equal(V.Theirs, V.Ours, meanTheSame))
    return V.Macro.empty() ? named(V, V.Theirs) : BufferSet();
  // Any variable of such a type may be another name for an element.
  if (!V.Theirs.empty() && !V.Ours.empty() &&
      countReferenceTypes(V.Theirs) != countReferenceTypes(V.Ours))
    return all();
  Around = V.Theirs == Tokens{Variant::Header}
               ? std::vector<FunctionId>()
               : Names.functionsAt(V.Where.begin());
  BufferSet Found = selectedBy(V) | imported(V) | returned(V);
  // The other build may be the only one to instantiate a template.
  for (const Templates::Unread *Body : Generic.unreadBy(V.Theirs)) {
    const Variant Inside{.Where = Body->Where};
    Found |= named(Inside, Body->Code) | assigned(Inside, Body->Code) |
             called(Inside, Body->Code);
  }
  if (V.Macro.empty() && Generic.endsInSelector(V.Before))
    Found |= Generic.selectable();
  if (Around.empty())
    return Found | called(V, V.Theirs) | atFileScope(V);
  if (is_contained(V.Theirs, Variant::Offload))
    Found |= Names.usedBy(Around);
  const Function::Target Runs = Facts.Prog.Functions[Around.back()].Runs;
  if (Facts.Prog.Tracks == TrackedMemory::Managed &&
      (Runs == Function::Device || Runs == Function::Kernel))
    return Found | inDeviceMacro(V);

  Found |= named(V, V.Theirs) | assigned(V, V.Theirs) | called(V, V.Theirs) |
           jumpedOver(V, V.Theirs);
  // Under a bare `if`, the statement after a branch that is empty moves up.
  const bool TakesNext = !V.Before.empty() &&
                         V.Theirs.empty() != V.Ours.empty() &&
                         (V.After.empty() || V.After[0] != ";");
  if (startsStatement(V.Before) && isStatements(V, V.Theirs) &&
      isStatements(V, V.Ours)) {
    if (TakesNext)
      Found |= governedBy(V);
    return isOptional(V) ? Found : Found | lacked(V);
  }
  auto Governs = [](TokenRange Code) {
    return !isBalanced(Code) || any_of(Code, isControl) ||
           any_of(Code, [](StringRef Word) {
             return Word.starts_with("\"omp ") || Word.starts_with("\"acc ");
           });
  };
  if (Governs(V.Theirs) || Governs(V.Ours))
    return Found | lacked(V) | governedBy(V);
  return Found | lacked(V) | inExpression(V);
}

std::vector<HiddenUse> findHiddenUses(Analysis &Facts,
                                      const Outlines &Sources) {
  // Most programs have no variant, and the index is not cheap.
  std::optional<Judge> Judged;
  std::map<std::pair<Location, StringRef>, HiddenUse> ByBranch;
  forEachVariant(Facts.Prog, Sources, [&](const Variant &V) {
    if (!Judged)
      Judged.emplace(Facts, Sources);
    Judged->add(V, ByBranch
                       .try_emplace({V.Build.Start, V.Build.Definition},
                                    HiddenUse{V.Build, {}, V.Build.MustBuild})
                       .first->second);
  });
  std::vector<HiddenUse> Found;
  append_range(Found, make_second_range(ByBranch));
  addMixtures(Facts, Sources, Found);
  return Found;
}

} // namespace memshift
