//===- PitchVariables.cpp - The pitch that goes with a pointer ------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/Pitch/PitchVariables.h"
#include "Analysis/Symbolic/ExprMaterializer.h"
#include "Edit/Layout.h"
#include "Transform/Common/Signatures.h"
#include "Transform/Pitch/TypeSizes.h"
#include "llvm/ADT/Twine.h"
#include "llvm/Support/Regex.h"
#include <algorithm>

using namespace llvm;

namespace memshift::pitch {

static constexpr StringLiteral GoesOn =
    "is stored here by a statement that does more before its pitch can follow";

static bool hasAssignment(StringRef Text) {
  static const Regex Operator("\\+\\+|--|(<<|>>|[^=!<>])=[^=]");
  return Operator.match(Text);
}

static bool hasCall(StringRef Text) {
  static const Regex Called("[A-Za-z0-9_] *\\(");
  return Called.match(Text);
}

/// The name of the swap that a statement begins with, if it does.
static StringRef swapIn(StringRef Text) {
  static const Regex Swap("^((std::)?swap) *\\(");
  SmallVector<StringRef, 3> Parts;
  return Swap.match(Text, &Parts) ? Parts[1] : "";
}

/// Whether S copies records by a count of bytes that would not grow with them.
static bool copiesCountedBytes(const Program &Prog, const Stmt &S) {
  static const Regex Copy("mem(cpy|move)");
  return S.Text && Copy.match(Prog.text(S.Text.Range)) &&
         any_of(S.Ops, [](const Op &O) {
           const auto *Touched = O.as<Access>();
           return Touched && Touched->Holds == Access::Objects &&
                  writes(Touched->How) && Touched->Bytes &&
                  !anyPart(Touched->Bytes, [](const Expr *Part) {
                    return Part->has(Expr::IsSize);
                  });
         });
}

/// The keyword that gives each thread its own V, if it has one.
static StringRef threadKeywordOf(const Program &Prog, const Variable &V) {
  if (!V.Declaration)
    return "";
  const Span Specifiers{V.Declaration.File, V.Declaration.Begin, V.Loc.Offset};
  SmallVector<StringRef, 2> Texts{Prog.text(Specifiers)};
  for (const Reference &Use : Prog.Names.referencesIn(Specifiers))
    if (const Entity &Named = Prog.Names.Entities[Use.Target];
        Named.K == Entity::Macro)
      Texts.push_back(macroBody(Prog, Named));
  for (const StringRef Keyword : {"thread_local", "_Thread_local", "__thread"})
    for (const StringRef Text : Texts)
      if (findWord(Text, Keyword) != StringRef::npos)
        return Keyword;
  return "";
}

/// The variable or the field through which an address is reached.
VariableId PitchVariables::holderOf(const Expr *Address) const {
  Address = Address->withoutCasts();
  if (Address->K == Expr::Index || Address->K == Expr::Load)
    return holderOf(Address->base());
  if (Address->K == Expr::Field)
    return Prog.memberOf(Address);
  return Address->K == Expr::Address &&
                 !Prog.Variables[Address->Id].Name.empty()
             ? Address->Id
             : NoId;
}

/// Whether Holder points or refers to an array's pointer, whatever its type is
/// called.
bool PitchVariables::isIndirect(VariableId Holder) const {
  ExprPool &Pool = Facts.Uses.pool();
  const Expr *Value = Pool.loadPointer(Pool.address(Holder));
  return !Facts.Pointers.buffers(Value).intersects(Pitched) &&
         Facts.Pointers
             .buffersIn(Facts.Pointers.reachable(Facts.Pointers.targets(Value)))
             .intersects(Pitched);
}

/// Whether E gives away the address of Var, and does not just load from it.
static bool takesAddress(const Expr *E, VariableId Var) {
  if (E->K == Expr::Address)
    return E->Id == Var;
  return E->loadedVariable() != Var &&
         any_of(E->Operands,
                [&](const Expr *Part) { return takesAddress(Part, Var); });
}

/// Device code can copy a prepared shadow, but can neither make one nor take it
/// for a `size_t &`.
bool PitchVariables::keepsPreparedValue(VariableId Holder) {
  const Variable &V = Prog.Variables[Holder];
  if (!V.isAutomatic() || V.Owner == NoId || V.IsArray || isIndirect(Holder))
    return false;
  const Function &F = Prog.Functions[V.Owner];
  bool Keeps = F.Runs != Function::Host;
  forEachOp(F.Body, [&](const Op &O) {
    const auto *Stored = O.as<Assign>();
    if (Stored && Stored->IsDeclaration && takesAddress(Stored->Target, Holder))
      Keeps = Keeps && Stored->Value && isPrepared(Stored->Value);
    else
      Keeps = Keeps && none_of(O.pointers(), [&](const Expr *Pointer) {
                return Pointer && takesAddress(Pointer, Holder);
              });
  });
  if (V.Kind != Variable::Parameter)
    return Keeps && V.HasInitializer;
  const size_t Index = find(F.Parameters, Holder) - F.Parameters.begin();
  return Keeps && all_of(Facts.Pointers.callers(V.Owner), [&](const Site &At) {
           return (F.Runs == Function::Kernel &&
                   Prog.Functions[At.In].Runs == Function::Host) ||
                  isPrepared(At.Operation->call()->Arguments[Index]);
         });
}

bool PitchVariables::isPrepared(VariableId Holder) {
  const Location Loc = Prog.Variables[Holder].Loc;
  const auto [Entry, IsNew] = Prepared.try_emplace(Loc, false);
  // The copies of a template share one declaration.
  if (IsNew && HasRuntime && Loc)
    Entry->second = all_of(DeclaredAt.at(Loc), [&](VariableId Copy) {
      return keepsPreparedValue(Copy);
    });
  return Entry->second;
}

bool PitchVariables::isPrepared(const Expr *Pointer) {
  return all_of(basesOf(Pointer), [&](const Expr *Base) {
    return Base->loadedVariable() != NoId && isPrepared(Base->loadedVariable());
  });
}

std::string PitchVariables::typeOf(VariableId Holder, Shadowed What,
                                   FileId File, const BufferSet &For) {
  if (const Variable &V = Prog.Variables[Holder]; V.Kind == Variable::Global) {
    const StringRef Keyword = threadKeywordOf(Prog, V);
    return Keyword.empty() ? "static size_t"
                           : "static " + Keyword.str() + " size_t";
  }
  if (!isPrepared(Holder))
    return "size_t";
  Edits.include(File, "<memshift/pitch.h>", For);
  return What == Shadowed::Pitch ? "memshift::RowPitch" : "memshift::RowWidth";
}

std::string PitchVariables::suffixOf(VariableId Holder, Shadowed What) const {
  const StringRef Name = unqualified(Prog.Variables[Holder].Name);
  const bool IsCamel =
      !Name.contains('_') && Name.lower() != Name && Name.upper() != Name;
  static constexpr StringLiteral Suffixes[][2] = {
      {"_pitch", "Pitch"}, {"_width", "Width"}, {"_row_bytes", "RowBytes"}};
  std::string Suffix = Suffixes[size_t(What)][IsCamel].str();
  // Two underscores in a row are reserved.
  if (Name.ends_with("_"))
    Suffix = Suffix.substr(1) + '_';
  while (Facts.Index.isSpelled((Name + Suffix).str()))
    Suffix += '_';
  return Suffix;
}

/// Text, which spells what is at Address or Address itself, with the shadow's
/// name.
std::string PitchVariables::ask(const Expr *Address, StringRef Text,
                                const Site &At, Shadowed What,
                                const BufferSet &For) {
  const VariableId Holder = holderOf(Address);
  const StringRef Name =
      Holder == NoId ? "" : unqualified(Prog.Variables[Holder].Name);
  size_t Last = StringRef::npos;
  for (size_t Found = Name.empty() ? Last : findWord(Text, Name);
       Found != StringRef::npos; Found = findWord(Text, Name, Found + 1))
    if (Text.take_front(Found).count('[') == Text.take_front(Found).count(']'))
      Last = Found + Name.size();
  if (Last == StringRef::npos || !Prog.Variables[Holder].Loc ||
      hasAssignment(Text)) {
    fail(For, Facts.Pointers.locate(At),
         "is reached here through a call, a container or a macro, where its "
         "pitch cannot go along");
    return "";
  }
  const auto [Entry, IsNew] = Asked.try_emplace({Holder, What});
  Entry->second.For |= For;
  if ((Entry->second.Cells |= Facts.Pointers.targets(Address)) || IsNew)
    Work.emplace_back(Holder, What);
  return (Text.take_front(Last) + suffixOf(Holder, What) +
          Text.drop_front(Last))
      .str();
}

/// C++ reads `c ? a : b`, of two variables, as one load from either. This makes
/// it a choice of two loads, with the text that Whole has for each.
const Expr *PitchVariables::asChoice(const Expr *Pointer,
                                     Spelling Whole) const {
  const Expr *Loaded = Pointer->withoutCasts();
  if (Loaded->K != Expr::Load || Loaded->base()->K != Expr::Select)
    return Pointer;
  const StringRef Text = Whole ? Prog.text(Whole.Range) : "";
  const auto [IfTrue, IfFalse] = Text.split('?').second.split(':');
  Expr Choice = *Loaded->base();
  for (auto [Operand, Arm] :
       zip(Choice.Operands, std::array{IfTrue.trim(), IfFalse.trim()})) {
    if (Operand->K != Expr::Address)
      return Pointer;
    Expr Load = *Loaded;
    Load.Operands = {Operand};
    Load.Where = {};
    if (Arm == Prog.Variables[Operand->Id].Name && !Arm.empty()) {
      const auto Begin =
          unsigned(Whole.Range.Begin + (Arm.begin() - Text.begin()));
      Load.Where.Range = {Whole.Range.File, Begin,
                          Begin + unsigned(Arm.size())};
    }
    Operand = Facts.Uses.pool().make(std::move(Load));
  }
  return Facts.Uses.pool().make(std::move(Choice));
}

std::string PitchVariables::of(const Expr *Pointer, const Site &At,
                               Shadowed What, Spelling Whole) {
  const BufferSet For = Facts.Pointers.buffersIn(Facts.Pointers.reachable(
                            Facts.Pointers.targets(Pointer))) &
                        Pitched;
  const Location Loc = Facts.Pointers.locate(At);
  Pointer = asChoice(Pointer, Whole);
  const SmallVector<const Expr *, 2> Bases = basesOf(Pointer);
  if (Bases.size() > 1) {
    // `c ? a : b` gives `c ? a_pitch : b_pitch`.
    std::string Text;
    unsigned From = Whole.Range.Begin;
    for (const Expr *Base : Bases) {
      if (!Whole || Pointer->withoutCasts()->K != Expr::Select ||
          !Whole.Range.contains(Base->Where.Range.begin()) ||
          Base->Where.Range.Begin < From || hasCall(Prog.text(Whole.Range)) ||
          hasAssignment(Prog.text(Whole.Range))) {
        fail(For, Loc, "is chosen here in a way that its pitch cannot follow");
        return "";
      }
      const std::string Shadow = of(Base, At, What);
      Text += Prog.text({Whole.Range.File, From, Base->Where.Range.Begin});
      // Types that each convert to the other have no common one.
      Text += isPrepared(Base) && !isPrepared(Pointer)
                  ? "size_t(" + Shadow + ')'
                  : Shadow;
      From = Base->Where.Range.End;
    }
    return Text + Prog.text({Whole.Range.File, From, Whole.Range.End}).str();
  }
  const Expr *Base = Bases.front();
  if (Base->K == Expr::Null || For.empty())
    return "0";
  // The shadow's text repeats the pointer's, and with it any call in that.
  auto Repeat = [&](const Spelling &Spelled) {
    const StringRef Text = Spelled ? Prog.text(Spelled.Range) : "";
    const Op *O = At.Operation;
    const bool IsPure =
        O && (O->call() ? O->call()->IsPure : O->text() && O->text()->IsPure);
    return IsPure || !hasCall(Text) ? Text : "";
  };
  // The address of a pointer, as an allocation helper takes it.
  if (Base->K == Expr::Address ||
      (Facts.Pointers.buffers(Pointer).empty() && Whole))
    return ask(Pointer, Repeat(Whole), At, What, For);
  const std::optional<std::string> Named =
      ExprMaterializer(Facts, At.In, Loc).pointer(Base);
  const bool IsSpelled = Base->Where && Base->Where.In != Spelling::MacroBody;
  return ask(Base->K == Expr::Load ? Base->base() : Base,
             Named       ? *Named
             : IsSpelled ? Repeat(Base->Where)
                         : "",
             At, What, For);
}

/// Text is the holder's own declaration, which may be of an array or a
/// reference.
std::string PitchVariables::declarationOf(VariableId Holder, Shadowed What,
                                          StringRef Text) const {
  const Variable &V = Prog.Variables[Holder];
  const StringRef Name = unqualified(V.Name);
  const size_t At = findWord(Text, Name);
  const StringRef Before = Text.take_front(At);
  const StringRef After =
      At == StringRef::npos ? "" : Text.drop_front(At + Name.size()).ltrim();
  const StringRef Declarator = Before.substr(Before.rfind(',') + 1);
  const bool IsIndirect = V.Kind == Variable::Member ? Declarator.count('*') > 1
                                                     : isIndirect(Holder);
  // A parameter's brackets may stand for the pointer itself.
  const bool HoldsSeveral =
      After.starts_with("[") && (V.Kind != Variable::Parameter || IsIndirect);
  const StringRef Bounds =
      HoldsSeveral
          ? After.take_front(After
                                 .take_until([](char C) {
                                   return C == '=' || C == ',' || C == ';';
                                 })
                                 .rfind(']') +
                             1)
          : "";
  const bool IsBracketed = HoldsSeveral && V.Kind == Variable::Parameter;
  const StringRef Indirection = Declarator.contains('&')     ? "&"
                                : IsIndirect && !IsBracketed ? "*"
                                                             : "";
  return (Indirection + Name + suffixOf(Holder, What) + Bounds).str();
}

void PitchVariables::addParameter(VariableId Holder, Shadowed What,
                                  const BufferSet &For) {
  const Variable &V = Prog.Variables[Holder];
  if (V.Owner == NoId || !canChangeSignature(Facts, V.Owner))
    return fail(For, V.Loc,
                "is passed to a function whose parameters cannot be changed "
                "everywhere");
  const Function &F = Prog.Functions[V.Owner];
  const size_t Index = find(F.Parameters, Holder) - F.Parameters.begin();
  const std::set<std::vector<Span>> &Lists =
      Prog.Symbols[F.Symbol].Declarations;
  const auto Own = find_if(Lists, [&](const std::vector<Span> &List) {
    return List[Index].contains(V.Loc);
  });
  if (Own == Lists.end())
    return fail(For, V.Loc,
                "is passed to a function whose parameters cannot be changed "
                "everywhere");
  for (const std::vector<Span> &List : Lists)
    Edits.wrap(List[Index], "",
               ", " + typeOf(Holder, What, List[Index].File, For) + ' ' +
                   declarationOf(Holder, What, Prog.text((*Own)[Index])),
               For);
  for (const Site &At : Facts.Pointers.callers(V.Owner)) {
    const Call &Made = *At.Operation->call();
    // Arguments are evaluated in no fixed order.
    if (hasAssignment(Prog.text(Made.Spelled[Index].Range)))
      return fail(For, Facts.Pointers.locate(At),
                  "is passed here by an argument that assigns, which its pitch "
                  "cannot follow");
    Edits.wrap(Made.Spelled[Index].Range, "",
               ", " + of(Made.Arguments[Index], At, What, Made.Spelled[Index]),
               For);
  }
}

/// Whether the statement goes on, after the store at At, to what may need the
/// pitch or change which one was meant. A shadow is set only at its end.
bool PitchVariables::goesOnAfter(const Site &At) const {
  const std::vector<Op> &Ops = At.Statement->Ops;
  // The stores of one swap are all placed at its call.
  const bool IsSwap = At.Statement->Text &&
                      !swapIn(Prog.text(At.Statement->Text.Range)).empty();
  return std::any_of(
      At.Operation + 1, Ops.data() + Ops.size(), [&](const Op &O) {
        if (const auto *Stored = O.as<Assign>())
          return !Stored->IsDeclaration &&
                 (!IsSwap || O.Loc != At.Operation->Loc);
        if (const auto *Touched = O.as<Access>())
          return Facts.Pointers.buffers(Touched->Pointer).intersects(Pitched);
        return O.call() ? !O.call()->IsDestructor : O.as<Transfer>() != nullptr;
      });
}

/// Whether the rest of a list of values, after the store at At, changes Value.
bool PitchVariables::changesLater(const Site &At, const Expr *Value) {
  const std::vector<Op> &Ops = At.Statement->Ops;
  return std::any_of(
      At.Operation + 1, Ops.data() + Ops.size(), [&](const Op &O) {
        const auto *Stored = O.as<Assign>();
        return (O.as<Call>() ||
                (Stored && Stored->Target->K == Expr::Address)) &&
               !Facts.Mods.isInvariant(Value, Facts.Mods.in(ArrayRef(O)));
      });
}

void PitchVariables::declare(VariableId Holder, Shadowed What,
                             const BufferSet &For) {
  const Variable &V = Prog.Variables[Holder];
  if (V.Kind == Variable::Parameter)
    return addParameter(Holder, What, For);
  const Span Anchor = V.Kind == Variable::Member ? V.Scope : V.Declaration;
  const bool IsShared =
      V.Kind != Variable::Member && !V.isAutomatic() &&
      any_of(V.Reads, [&](Location Read) { return Read.File != V.Loc.File; });
  if (!Anchor || IsShared || V.Kind == Variable::DeviceGlobal)
    return fail(For, V.Loc,
                "is held by a variable beside which no pitch can be declared");
  if (const auto Use = Prog.Names.LayoutUses.find(V.Loc);
      Use != Prog.Names.LayoutUses.end())
    return fail(For, Use->second,
                "is in a record whose size or bytes are used here, and a field "
                "for its pitch would change them");
  const StringRef File = Prog.Files[V.Loc.File].Text;
  const size_t Begin = V.Kind == Variable::Member
                           ? File.find_last_of(";{:", V.Loc.Offset) + 1
                           : Anchor.Begin;
  std::string Declarator = declarationOf(
      Holder, What, File.slice(Begin, File.find(';', V.Loc.Offset)));
  if (V.Kind != Variable::Member &&
      (Declarator.starts_with("*") || Declarator.starts_with("&")))
    return fail(For, V.Loc, "is reached through a second name for its pointer");

  // A declaration that gives the pointer gives the pitch.
  std::string Value = Declarator.ends_with("]") ? "{0}" : "0";
  for (const Site &At : Facts.Index.sitesOn(setOf(Holder)))
    if (const auto *Stored = At.Operation->as<Assign>();
        Stored && Stored->IsDeclaration && Stored->Value &&
        Stored->Target->Id == Holder && Stored->Target->K == Expr::Address &&
        !Facts.Pointers.buffers(Stored->Value).empty()) {
      if (goesOnAfter(At))
        return fail(For, V.Loc, GoesOn);
      Followed.insert({At.Operation, What});
      const size_t Equals = File.find('=', V.Loc.Offset);
      const StringRef Text = V.IsDeclaredAlone && Equals < Anchor.End
                                 ? File.slice(Equals + 1, Anchor.End - 1).trim()
                                 : "";
      const Spelling Whole{Text.empty()
                               ? Span()
                               : Span{Anchor.File,
                                      unsigned(Text.begin() - File.begin()),
                                      unsigned(Text.end() - File.begin())}};
      Value = of(Stored->Value, At, What, Whole);
    }
  // A jump may pass a declaration only if it has no value, and C's fields have
  // none.
  const bool IsPlain =
      V.Kind == Variable::Member
          ? any_of(Prog.Functions, [](const Function &F) { return F.Unit.IsC; })
          : !V.HasInitializer;
  if (!IsPlain)
    Declarator += " = " + Value;
  Declarations.emplace(
      V.Loc, Declaration{Anchor, typeOf(Holder, What, Anchor.File, For),
                         std::move(Declarator), For});
}

void PitchVariables::follow(const Site &At, const Assign &Stored,
                            Shadowed What) {
  const BufferSet For = Facts.Pointers.buffers(Stored.Value) & Pitched;
  const Stmt &S = *At.Statement;
  // A copy of a whole record takes the shadow along.
  const bool IsCopied =
      Stored.Target->K == Expr::Field && Stored.Target->Text.empty();
  if (!For.empty() && IsCopied && copiesCountedBytes(Prog, S))
    return fail(For, Facts.Pointers.locate(At),
                "is in a record that is copied here in a size that would leave "
                "out its pitch");
  if (For.empty() || IsCopied || !Followed.insert({At.Operation, What}).second)
    return;
  const Location Loc = Facts.Pointers.locate(At);
  const bool IsPlain = S.K == Stmt::Simple && S.Text && !S.IsMacro &&
                       !At.Operation->IsConditional;
  const size_t Stores = count_if(S.Ops, [&](const Op &O) {
    return O.as<Assign>() && O.as<Assign>()->Value &&
           Facts.Pointers.buffers(O.as<Assign>()->Value).intersects(Pitched);
  });
  const std::optional<std::string> Target =
      IsPlain ? ExprMaterializer(Facts, At.In,
                                 {S.Text.Range.File, S.Text.Range.End - 1})
                    .pointer(Facts.Uses.pool().loadPointer(Stored.Target))
              : std::nullopt;
  if (!Target)
    return fail(For, Loc,
                "is stored here, where its pitch cannot be stored beside it");
  const std::string Shadow = ask(Stored.Target, *Target, At, What, For);
  const StringRef Text = Prog.text(S.Text.Range);
  if (Text.contains('{') ? changesLater(At, Stored.Value) : goesOnAfter(At))
    return fail(For, Loc, GoesOn);
  if (const StringRef Swap = swapIn(Text); !Swap.empty()) {
    const std::string Other = of(Stored.Value, At, What);
    if (Shadow < Other)
      Edits.insertAfter(S, (Swap + "(" + Shadow + ", " + Other + ");").str(),
                        For);
    return;
  }
  // The other stores of a list of values are to other fields.
  if (Stores > 1 && (Stored.Target->K != Expr::Field || !Text.contains('{')))
    return fail(For, Loc,
                "is stored here along with another pointer, which its pitch "
                "cannot follow");
  const StringRef Value = Text.drop_back().split('=').second.trim();
  const StringRef File = Prog.Files[S.Text.Range.File].Text;
  const Spelling Whole{Text.contains('{') || Value.empty()
                           ? Span()
                           : Span{S.Text.Range.File,
                                  unsigned(Value.begin() - File.begin()),
                                  unsigned(Value.end() - File.begin())}};
  const std::string Store =
      Shadow + " = " + of(Stored.Value, At, What, Whole) + ';';
  // A condition may read what is stored to, as in `p = p == a ? b : a`.
  if ((Value.contains('?') || Value.contains("==") || Value.contains("!=")) &&
      !Text.contains('{'))
    Edits.insertBefore(S, Store, For);
  else
    Edits.insertAfter(S, Store, For);
}

/// Includes the operations that store to one of Cells.
static std::vector<Site> sitesOn(const Analysis &Facts, const CellSet &Cells) {
  IdSet Objects;
  for (const CellId Cell : Cells)
    if (Facts.Pointers.variableOf(Cell))
      Objects.set(Facts.Pointers.objectOf(Cell));
  return Facts.Index.sitesOn(Objects);
}

void PitchVariables::followStores(VariableId Holder, Shadowed What) {
  const CellSet Cells = Asked.at({Holder, What}).Cells;
  const bool IsField = Prog.Variables[Holder].Kind == Variable::Member;
  for (const Site &At : IsField ? Facts.Sites.vec() : sitesOn(Facts, Cells)) {
    const auto *Stored = At.Operation->as<Assign>();
    if (Stored && Stored->Value &&
        ((IsField && holderOf(Stored->Target) == Holder) ||
         Facts.Pointers.targets(Stored->Target).intersects(Cells)))
      follow(At, *Stored, What);
  }
}

void PitchVariables::finish() {
  std::set<std::pair<VariableId, Shadowed>> Declared;
  while (!Work.empty()) {
    const auto [Holder, What] = Work.front();
    Work.pop_front();
    if (Declared.insert({Holder, What}).second)
      declare(Holder, What, BufferSet(Asked.at({Holder, What}).For));
    followStores(Holder, What);
    // An allocation through another name must set this shadow too.
    const CellSet Cells = Asked.at({Holder, What}).Cells;
    for (const Site &At : sitesOn(Facts, Cells))
      if (const auto *Made = At.Operation->as<Allocate>();
          Made && Pitched.test(Made->Object) &&
          Facts.Pointers.targets(Made->Target).intersects(Cells))
        of(Facts.Uses.pool().loadPointer(Made->Target), At, What);
  }
  for (const Declaration &Added : make_second_range(Declarations))
    Edits.declareAfter(Added.After, Added.Type, Added.Declarator, Added.For);
}

} // namespace memshift::pitch
