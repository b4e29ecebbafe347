//===- Variants.cpp - Code that other builds have instead -----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/Configurations/Variants.h"
#include "Edit/Layout.h"
#include "Transform/Configurations/MacroExpander.h"
#include "Transform/Configurations/Syntax.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/StringSaver.h"
#include <algorithm>
#include <deque>
#include <iterator>

using namespace llvm;

namespace memshift {
namespace {

using Macro = Outline::Macro;

/// A file as this build reads it.
struct FileView {
  const Outline &Parts;
  std::vector<bool> IsActive;
  /// Of the active branches, in order.
  Tokens Code;

  /// The index in Code of the first token from Offset on.
  size_t indexAt(unsigned Offset) const {
    return std::ranges::lower_bound(Code, Parts.Text.data() + Offset, {},
                                    &StringRef::data) -
           Code.begin();
  }
};

class Finder {
public:
  Finder(const Program &Prog, const Outlines &Sources,
         function_ref<void(const Variant &)> Visit);
  void run();

private:
  void read(FileId File);
  bool mustBuild(const FileView &View, unsigned Index) const;
  void visitBranch(FileId File, unsigned Index);
  void visitFlag(StringRef Definition, bool IsAmbiguous);
  void readHeaders(StringRef From, TokenRange Names, Outline::Branch &Into,
                   StringSet<> &Seen);
  std::vector<FileId> includedBy(const Outline::Branch &B) const;
  bool hidesFunction(const FileView &View, const Macro &Defined) const;
  MacroTable definitionsOf(const FileView &View,
                           const Outline::Branch &B) const;
  void visitSettings(const OtherBuild &Build, TokenRange Names);
  void visitCalls(const OtherBuild &Build, const MacroTable &Own);
  void visitCall(Variant V, size_t Index, const MacroTable &Own);
  void visitSwitches(const OtherBuild &Build, TokenRange Code);
  void report(Variant V, size_t Begin, size_t End);

  const Program &Prog;
  const Outlines &Sources;
  function_ref<void(const Variant &)> Visit;
  BumpPtrAllocator Arena;
  StringSaver Strings{Arena};
  std::vector<FileView> Views;
  /// The text of -D flags, and of headers that only other builds include.
  std::deque<std::string> Texts;
  std::deque<Outline> Flags;
  MacroTable Active;
  MacroTable Inactive;
  /// What a further flag makes of the hooks that the visited branch calls.
  MacroTable Hooks;
  /// The active definitions that a later one has replaced.
  MacroTable Replaced;
  /// For each name, the active macros that are defined in terms of it.
  StringMap<Tokens> Dependents;
  /// Likewise the constants and the names of types.
  StringMap<Tokens> Constants;
  StringMap<Tokens> Declarations;
  /// Where this build's code has each name, as indices into Code.
  StringMap<std::vector<std::pair<FileId, size_t>>> Calls;
  /// The macros by which the builds that must go on working differ.
  StringSet<> Protected{"NDEBUG", "__CUDA_ARCH__"};
};

} // namespace

static const Macro *anyMeaning(bool IsFunctionLike) {
  static const Macro AnyValue{.Body = {"0x0"}};
  static const Macro AnyCode{
      "", true, {"__VA_ARGS__"}, true, {"__VA_ARGS__", "++"}};
  return IsFunctionLike ? &AnyCode : &AnyValue;
}

Finder::Finder(const Program &Prog, const Outlines &Sources,
               function_ref<void(const Variant &)> Visit)
    : Prog(Prog), Sources(Sources), Visit(Visit) {
  for (FileId File = 0; File < Prog.Files.size(); ++File)
    read(File);
  for (const auto [File, View] : enumerate(Views))
    for (const auto [Index, Word] : enumerate(View.Code))
      if (isIdentifier(Word))
        Calls[Word].emplace_back(File, Index);

  for (const StringRef Definition : Prog.Configurable)
    if (const auto [Name, Value] = Definition.split('='); Name != Definition)
      for (const Macro &Defined :
           Flags
               .emplace_back(
                   Texts.emplace_back(("#define " + Name + " " + Value).str()))
               .Branches[Outline::Whole]
               .Macros)
        Active.try_emplace(Defined.Name, &Defined);

  for (const StringRef Name : {"__clang__", "__GNUC__"})
    if (Prog.isConfigurable(Name))
      Protected.insert(Name);
  // The program chooses for itself, and no flag makes a release build of it.
  if (Active.contains("NDEBUG"))
    Protected.erase("NDEBUG");
  // As with `#ifdef NDEBUG`, `#define CHECKS 0`.
  for (const FileView &View : Views)
    for (const auto [Index, B] : enumerate(View.Parts.Branches))
      if (Index != Outline::Whole && mustBuild(View, Index))
        for (const Outline::Branch &Sibling : View.Parts.Branches)
          for (const Macro &Defined : Sibling.Macros)
            if (Sibling.First == B.First)
              Protected.insert(Defined.Name);
}

void Finder::read(FileId File) {
  FileView &View = Views.emplace_back(Sources.Files[File]);
  for (const auto [Index, B] : enumerate(View.Parts.Branches)) {
    View.IsActive.push_back(Sources.isActive(File, Index));
    if (View.IsActive.back())
      append_range(View.Code, B.Code);
    for (const Macro &Defined : B.Macros) {
      if (View.IsActive.back()) {
        if (const Macro *Earlier =
                std::exchange(Active[Defined.Name], &Defined))
          Replaced[Defined.Name] = Earlier;
        for (const StringRef Word : Defined.Body)
          Dependents[Word].push_back(Defined.Name);
      } else if (!B.IsDead) {
        Inactive[Defined.Name] = &Defined;
      }
    }
  }
  std::ranges::sort(View.Code, {}, &StringRef::data);
  for (const auto &[Name, Declaration] : constantsIn(View.Code)) {
    Declarations[Name] = Declaration;
    for (const StringRef Word : Declaration)
      if (isIdentifier(Word))
        Constants[Word].push_back(Name);
  }
}

/// Whether a change in the Protected macros alone may lead to the branch.
bool Finder::mustBuild(const FileView &View, unsigned Index) const {
  const std::vector<Outline::Branch> &Branches = View.Parts.Branches;
  const Outline::Branch &B = Branches[Index];
  if (View.IsActive[Index] ||
      (!View.IsActive[B.Parent] && !mustBuild(View, B.Parent)))
    return false;
  auto IsProtected = [&](StringRef Word) { return Protected.contains(Word); };
  const TokenRange Condition = TokenRange(B.Condition).drop_front();
  if (any_of(Condition, IsProtected))
    return !is_contained(Condition, "&&") ||
           all_of(Condition, [&](StringRef Word) {
             return !isIdentifier(Word) || Word == "defined" ||
                    IsProtected(Word);
           });
  return Condition.empty() && any_of(seq(B.First, Index), [&](unsigned Other) {
           return Branches[Other].First == B.First &&
                  (View.IsActive[Other] || !View.IsActive[B.Parent]) &&
                  any_of(Branches[Other].Condition, IsProtected);
         });
}

/// Ours is the file's Code from Begin to End.
void Finder::report(Variant V, size_t Begin, size_t End) {
  const TokenRange Code = Views[V.Where.File].Code;
  auto Parts = [](StringRef Word) {
    return Word == ";" || Word == "{" || Word == "}";
  };
  size_t First = Begin;
  // The semicolons of a `for` part no statements.
  for (int Depth = 0; First > 0; --First) {
    Depth += (Code[First - 1] == ")") - (Code[First - 1] == "(");
    if (Parts(Code[First - 1]) && Depth <= 0)
      break;
  }
  for (size_t At = First, Seen = 0; At > 1 && Seen < 2 && Code[At - 1] == ";";
       ++Seen) {
    do
      --At;
    while (At > 0 && !Parts(Code[At - 1]));
    const auto For = size_t(std::find(&Code[At], Code.begin() + First, "for") -
                            Code.begin());
    if (For < First && closerOf(Code, For + 1) >= Begin)
      First = For;
  }
  V.Before = Code.slice(First, Begin - First);
  // A label comes before a statement, and is no part of one.
  if (!V.Before.empty() && V.Before.back() == ":" &&
      !is_contained(V.Before, "?") && !is_contained(V.Before, "for"))
    V.Before = {};
  V.After = Code.drop_front(End);
  V.After = V.After.take_front(V.After.take_until(Parts).size() + 1);
  Visit(V);
}

/// Whether Code is sure to evaluate Marker, and does not use it as a pointer.
static bool evaluates(TokenRange Code, StringRef Marker) {
  const size_t First = find(Code, Marker) - Code.begin();
  for (const auto [At, Word] : enumerate(Code)) {
    if (At < First && (Word == "?" || Word == "&&" || Word == "||" ||
                       (is_contained({"if", "for", "while"}, Word) &&
                        (Word != "if" || closerOf(Code, At + 1) < First))))
      return false;
    const TokenRange Rest = Code.drop_front(At + 1).drop_while(
        [](StringRef Next) { return Next == ")"; });
    if (Word == Marker && !Rest.empty() &&
        is_contained({"[", "->", "+"}, Rest[0]))
      return false;
  }
  return First < Code.size();
}

void Finder::visitCall(Variant V, size_t Index, const MacroTable &Own) {
  const FileView &View = Views[V.Where.File];
  const TokenRange Code = View.Code;
  V.Macro = Code[Index];
  const bool HasArguments =
      Index + 1 < Code.size() && Code[Index + 1] == "(" &&
      any_of(ArrayRef{Own.lookup(V.Macro), Active.lookup(V.Macro)},
             [](const Macro *Defined) {
               return Defined && Defined->IsFunctionLike;
             });
  const size_t Last = HasArguments ? closerOf(Code, Index + 1) : Index;
  if (Last == Code.size())
    return;
  V.Where.Begin = View.Parts.offsetOf(V.Macro);
  V.Where.End = View.Parts.offsetOf(Code[Last]) + Code[Last].size();

  Tokens Call(Code.begin() + Index, Code.begin() + Last + 1);
  auto Expand = [&](TokenRange Text) {
    V.Theirs =
        Expander({&Own, &Hooks, &Active, &Inactive}, Strings).expand(Text);
    V.Ours = Expander({&Active}, Strings).expand(Text);
  };
  const std::vector<TokenRange> Arguments =
      HasArguments ? splitArguments(Code.slice(Index + 2, Last - (Index + 2)))
                   : std::vector<TokenRange>();
  constexpr StringLiteral Marker = "$$";
  for (const TokenRange Given : reverse(Arguments)) {
    const bool IsElement =
        !Given.empty() && Given.back() == "]" && Given[0] != "&";
    if (!IsElement && !isCall(Given))
      continue;
    Tokens Trial = Call;
    const auto Begin = Trial.begin() + (Given.begin() - &Code[Index]);
    const auto Kept =
        Trial.erase(Begin + 1, Begin + ptrdiff_t(Given.size())) - 1;
    *Kept = Marker;
    Expand(Trial);
    const bool MayChange = IsElement && (any_of(V.Theirs, isAssignment) ||
                                         is_contained(V.Theirs, "&"));
    if (!MayChange && evaluates(V.Theirs, Marker) &&
        evaluates(V.Ours, Marker)) {
      *Kept = Variant::Argument;
      Call = std::move(Trial);
    }
  }
  Expand(Call);
  if (V.Theirs == V.Ours)
    return;
  if (isSwitch(V.Ours) && Index >= 4) {
    Tokens Declaration(&Code[Index - 4], &Code[Index]);
    append_values(Declaration, V.Ours[0], ";");
    visitSwitches(V.Build, Declaration);
  }
  report(std::move(V), Index, Last + 1);
}

/// Visits the uses of each constant that is declared as `const bool Name =
/// true;` or the like.
void Finder::visitSwitches(const OtherBuild &Build, TokenRange Code) {
  for (TokenRange Rest = Code; Rest.size() >= 6; Rest.consume_front()) {
    if (!Rest[0].starts_with("const") || Rest[3] != "=" || !isSwitch(Rest[4]) ||
        Rest[5] != ";")
      continue;
    for (const auto [File, View] : enumerate(Views))
      for (const auto [Index, Word] : enumerate(View.Code))
        if (Word == Rest[2]) {
          const unsigned Begin = View.Parts.offsetOf(Word);
          report({Build,
                  {FileId(File), Begin, unsigned(Begin + Word.size())},
                  Word,
                  {"1"},
                  {"0"}},
                 Index, Index + 1);
        }
  }
}

/// Visits the uses of Names, and of all that is defined in terms of them.
void Finder::visitSettings(const OtherBuild &Build, TokenRange Names) {
  SetVector<StringRef> Changed(Names.begin(), Names.end());
  for (size_t Next = 0; Next < Changed.size(); ++Next) {
    const StringRef Name = Changed[Next];
    Changed.insert_range(Dependents.lookup(Name));
    Changed.insert_range(Constants.lookup(Name));
    for (const auto &[File, Index] : Calls.lookup(Name)) {
      const StringRef Word = Views[File].Code[Index];
      const unsigned Begin = Views[File].Parts.offsetOf(Word);
      const Macro *Defined = Active.lookup(Word);
      report({Build,
              {File, Begin, unsigned(Begin + Word.size())},
              Word,
              {Variant::Setting},
              Defined ? Defined->Body : Declarations.lookup(Name)},
             Index, Index + 1);
    }
  }
}

void Finder::visitCalls(const OtherBuild &Build, const MacroTable &Own) {
  SetVector<StringRef> Changed(Own.keys().begin(), Own.keys().end());
  for (size_t Next = 0; Next < Changed.size(); ++Next)
    Changed.insert_range(Dependents.lookup(Changed[Next]));
  for (const StringRef Name : Changed)
    for (const auto &[File, Index] : Calls.lookup(Name))
      visitCall({Build, {File}}, Index, Own);
  Tokens Differing;
  for (const auto &[Name, Theirs] : Own)
    if (const Macro *Ours = Active.lookup(Name);
        Ours && (!Theirs || Theirs->Body != Ours->Body))
      Differing.push_back(Name);
  visitSettings(Build, Differing);
}

/// Adds the headers' tokens and macros, of all their branches.
void Finder::readHeaders(StringRef From, TokenRange Names,
                         Outline::Branch &Into, StringSet<> &Seen) {
  for (const StringRef Name : Names) {
    if (!Seen.insert(sys::path::filename(Name)).second)
      continue;
    const std::string Path = findHeader(Prog, Name, From);
    const auto Read = MemoryBuffer::getFile(Path);
    if (!Read) {
      Into.Code.push_back(Variant::Unread);
      continue;
    }
    const Outline Header =
        outlineOf(Prog, Texts.emplace_back((*Read)->getBuffer()));
    for (const Outline::Branch &Part : Header.Branches)
      if (!Part.IsDead) {
        append_range(Into.Code, Part.Code);
        append_range(Into.Macros, Part.Macros);
        readHeaders(Path, Part.Includes, Into, Seen);
      }
  }
}

std::vector<FileId> Finder::includedBy(const Outline::Branch &B) const {
  std::vector<FileId> Found;
  for (const StringRef Name : B.Includes)
    for (const auto [Id, File] : enumerate(Prog.Files))
      if (sys::path::filename(Name) == sys::path::filename(File.Path))
        Found.emplace_back(Id);
  return Found;
}

/// Whether the macro's calls mean something without it.
bool Finder::hidesFunction(const FileView &View, const Macro &Defined) const {
  static const Regex Library(
      "^((cuda|hip)[A-Z].*|[mc]alloc|free|mem(cpy|set))$");
  return Library.match(Defined.Name) ||
         is_contained(TokenRange(View.Code).take_front(
                          View.indexAt(View.Parts.offsetOf(Defined.Name))),
                      Defined.Name) ||
         any_of(Prog.Symbols, [&](const Symbol &Function) {
           return unqualified(Function.Name) == Defined.Name;
         });
}

/// Whether the macro drops its arguments, so that a flag or a header can only
/// define it to do more with them. A reserved name is the compiler's.
static bool isHook(const Macro &Default) {
  return !Default.Name.starts_with("_") &&
         none_of(Default.Parameters, [&](StringRef Parameter) {
           return is_contained(Default.Body, Parameter);
         });
}

/// The macros that the branch defines, or leaves to the command line or to a
/// header that was not read.
MacroTable Finder::definitionsOf(const FileView &View,
                                 const Outline::Branch &B) const {
  MacroTable Own;
  for (const StringRef Name : B.Undefined)
    if (Active.contains(Name) && !Replaced.contains(Name))
      Own[Name] = nullptr;
  for (const auto [Other, Sibling] : enumerate(View.Parts.Branches)) {
    if (Sibling.First != B.First || !View.IsActive[Other])
      continue;
    for (const Macro &Defined : Sibling.Macros)
      if (const Macro *Earlier = Replaced.lookup(Defined.Name);
          Earlier && is_contained(Sibling.Undefined, Defined.Name))
        Own[Defined.Name] = Earlier;
      else if (&Defined != Sibling.fallback() && hidesFunction(View, Defined))
        Own[Defined.Name] = nullptr;
    if (const Macro *Default = Sibling.fallback();
        Default && B.IsImplicit &&
        !View.Parts.isIncludeGuard(Sibling, Sources.Mentioned) &&
        (!Default->IsFunctionLike ||
         (isHook(*Default) && !Inactive.contains(Default->Name))))
      Own[Default->Name] = anyMeaning(Default->IsFunctionLike);
    for (const FileId Header : includedBy(Sibling))
      for (const Outline::Branch &Part : Views[Header].Parts.Branches)
        for (const Macro &Defined : Part.Macros)
          if (!B.Includes.empty())
            Own[Defined.Name] = anyMeaning(Defined.IsFunctionLike);
          else if (hidesFunction(Views[Header], Defined))
            Own[Defined.Name] = nullptr;
  }
  // A header may choose among several definitions by #ifs of its own.
  StringSet<> Seen;
  for (const Macro &Defined : B.Macros)
    Own[Defined.Name] = Seen.insert(Defined.Name).second || B.Includes.empty()
                            ? &Defined
                            : anyMeaning(Defined.IsFunctionLike);
  return Own;
}

/// Whether Condition asks if __CUDA_ARCH__ is defined, and compares nothing.
static bool testsSide(TokenRange Condition) {
  return is_contained(Condition, "__CUDA_ARCH__") &&
         all_of(Condition, [](StringRef Word) {
           return isIdentifier(Word) ||
                  is_contained({"(", ")", "!", "&&", "||"}, Word);
         });
}

void Finder::visitBranch(FileId File, unsigned Index) {
  const FileView &View = Views[File];
  Outline::Branch B = View.Parts.Branches[Index];
  const Outline::Branch &First = View.Parts.Branches[B.First];
  auto IsTaken = [&](unsigned Other) {
    return View.Parts.Branches[Other].First == B.First && View.IsActive[Other];
  };
  if (B.IsImplicit && (View.Parts.isIncludeGuard(First, Sources.Mentioned) ||
                       none_of(seq(B.First, Index), IsTaken)))
    return;
  // The host's pass or the device's has read this empty #else.
  if (B.IsImplicit && First.End == B.Directive && testsSide(First.Condition) &&
      Prog.SkippedBySome.contains({File, First.Directive}) &&
      !Prog.SkippedBySome.contains(
          {File, View.Parts.Branches[First.Parent].Directive}))
    return;
  Variant V{
      {{File, B.IsImplicit ? First.Directive : B.Directive},
       {File, B.IsImplicit ? unsigned(View.Parts.Text.rfind('\n', B.Begin) + 1)
                           : B.Begin},
       B.IsImplicit ? OtherBuild::Implicit : OtherBuild::Written,
       mustBuild(View, Index),
       "",
       Index},
      {File, First.Directive, B.Endif}};
  StringSet<> Seen;
  for (const SourceFile &Known : Prog.Files)
    Seen.insert(sys::path::filename(Known.Path));
  readHeaders(Prog.Files[File].Path, B.Includes, B, Seen);
  const MacroTable Own = definitionsOf(View, B);
  Hooks.clear();
  Tokens Words = B.Code;
  for (const Macro &Defined : B.Macros)
    append_range(Words, Defined.Body);
  for (const StringRef Word : Words)
    if (const Macro *Ours = Active.lookup(Word); Ours && Ours->IsFunctionLike &&
                                                 isHook(*Ours) &&
                                                 Inactive.contains(Word))
      Hooks[Word] = Inactive.at(Word);
  visitCalls(V.Build, Own);
  visitSwitches(V.Build, B.Code);

  const size_t Begin = View.indexAt(V.Where.Begin);
  const size_t End = View.indexAt(V.Where.End);
  V.Theirs =
      Expander({&Own, &Hooks, &Active, &Inactive}, Strings).expand(B.Code);
  V.Ours = Expander({&Active}, Strings)
               .expand(TokenRange(View.Code).slice(Begin, End - Begin));
  Tokens Declared;
  for (const auto &[Name, Declaration] :
       constantsIn(TokenRange(View.Code).slice(Begin, End - Begin)))
    if (any_of(constantsIn(B.Code), [&](const auto &Other) {
          return Other.first == Name && Other.second != Declaration;
        }))
      Declared.push_back(Name);
  // An enumerator more or less changes the values of those after it.
  const TokenRange List = TokenRange(View.Code).drop_front(End).take_until(
      [](StringRef Word) { return Word == ";"; });
  if (!List.empty() && List.back() == "}" && !is_contained(List, "{"))
    copy_if(List, std::back_inserter(Declared), isIdentifier);
  visitSettings(V.Build, Declared);
  // It changes all of the runtime's calls, and none of the user's text.
  for (const Macro &Defined : B.Macros)
    if (Defined.Name.ends_with("_API_PER_THREAD_DEFAULT_STREAM"))
      V.Theirs.push_back(Defined.Name);
  if (offloads(B.Directives))
    V.Theirs.push_back(Variant::Offload);
  // Another header may define the same functions as the one that was read.
  for (const auto [Other, Sibling] : enumerate(View.Parts.Branches))
    if (IsTaken(Other))
      for (const FileId Header : includedBy(Sibling))
        Visit({V.Build,
               {Header, 0, unsigned(Prog.Files[Header].Text.size())},
               "",
               {Variant::Header},
               B.Includes.empty() ? Views[Header].Code : Tokens()});
  if (!V.Theirs.empty() || !V.Ours.empty())
    report(std::move(V), Begin, End);
}

/// IsAmbiguous says that the units have different values for the macro.
void Finder::visitFlag(StringRef Definition, bool IsAmbiguous) {
  static const Regex Testable("^(-?[0-9][0-9a-fA-FxXuUlL]*|true|false)$");
  const auto [Head, Value] = Definition.split('=');
  const StringRef Name = Head.split('(').first;
  const Macro *Given = Active.lookup(Name);
  if (!Given || Prog.Macros.contains(Name) ||
      (Given->IsFunctionLike && !isHook(*Given)))
    return;
  // The test goes in the first file that names the macro.
  for (const auto [File, View] : enumerate(Views)) {
    Tokens Uses = View.Code;
    for (const Outline::Branch &B : View.Parts.Branches)
      for (const Macro &Defined : B.Macros)
        append_range(Uses, Defined.Body);
    const auto Use = find(Uses, Name);
    if (Use == Uses.end())
      continue;
    visitCalls({{FileId(File), View.Parts.offsetOf(*Use)},
                Sources.topOf(File),
                OtherBuild::Flag,
                IsAmbiguous || Given->IsFunctionLike || !Testable.match(Value),
                Definition},
               {{Name, anyMeaning(Given->IsFunctionLike)}});
    return;
  }
}

void Finder::run() {
  for (const StringRef Definition : Prog.Configurable)
    if (const size_t Equals = Definition.find('='); Equals != StringRef::npos)
      visitFlag(Definition,
                count_if(Prog.Configurable, [&](StringRef Other) {
                  return Other.starts_with(Definition.take_front(Equals + 1));
                }) > 1);
  for (const auto [File, View] : enumerate(Views))
    for (const auto [Index, B] : enumerate(View.Parts.Branches))
      if (!View.IsActive[Index] && !B.IsDead)
        visitBranch(File, Index);
  for (const InactiveBranch &Branch : Prog.InactiveBranches)
    if (Branch.IsAssertion) {
      Variant V{{Branch.Loc, Branch.Text.begin(), OtherBuild::Assertion},
                {Branch.Loc.File, Branch.Loc.Offset, Branch.Text.End},
                "assert",
                {Branch.Identifiers.begin(), Branch.Identifiers.end()}};
      V.Theirs.emplace_back(";");
      Visit(V);
    }
}

void forEachVariant(const Program &Prog, const Outlines &Sources,
                    function_ref<void(const Variant &)> Visit) {
  Finder(Prog, Sources, Visit).run();
}

} // namespace memshift
