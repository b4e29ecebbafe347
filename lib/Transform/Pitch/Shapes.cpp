//===- Shapes.cpp - The widths of arrays ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/Pitch/Shapes.h"
#include "Analysis/Dataflow/CallContexts.h"
#include "Analysis/Symbolic/ExprMaterializer.h"
#include "Edit/Layout.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace memshift::pitch {

static constexpr size_t MaxFactors = 6;
static constexpr unsigned MaxDepth = 8;
/// So few elements are a pixel, not a row.
static constexpr int64_t MaxChannels = 4;

/// The same for products that differ only in their order and their blanks.
static std::multiset<std::string> factorsIn(std::string Text) {
  erase(Text, ' ');
  const auto Factors = split(Text, '*');
  std::multiset<std::string> Found;
  for (const StringRef Factor : Factors)
    Found.emplace(Factor);
  return Found;
}

/// ValueNumbering tells calls apart by the addresses of its own copies of them.
ContextPoint Shapes::adopt(const ContextPoint &When) {
  return {When.At, When.Caller ? Values.keep(adopt(*When.Caller)) : nullptr};
}

Shapes::Shapes(Analysis &Facts)
    : Facts(Facts), Values(Facts.Prog, Facts.Pointers, Facts.Mods,
                           /*ModelsWrapping=*/false),
      Builds(Facts), Steps(Facts, Values),
      Named(Facts.Prog, Facts.Pointers, Facts.Mods, /*KeepsNames=*/true) {
  MayExecute Uses(Facts.Pointers, [&](const Op &O) {
    return !O.as<Call>() &&
           !buffersOtherThan(Facts.Uses.of(O), BufferUse::Touch).empty();
  });
  auto Skip = [&](const Site &At) {
    Failures.push_back(
        {buffersOtherThan(Facts.Uses.of(*At.Operation), BufferUse::Touch),
         {Facts.Pointers.locate(At),
          "is used in a call that cannot be followed"}});
  };
  DenseSet<const Op *> Visited;
  forEachContext(
      Facts, Uses,
      [&](const ContextPoint &Found) {
        const ContextPoint When = adopt(Found);
        const Op &O = *When.At.Operation;
        Visited.insert(&O);
        if (const auto *Made = O.as<Allocate>())
          Allocated[Made->Object].push_back(When);
        else if (O.as<Launch>())
          Steps.addLaunch(When);
        else if (!O.as<Free>())
          HostUses.push_back(When);
      },
      Skip);
  // A copy or a launch that the walk has missed would stay flat.
  for (const Site &At : Facts.Sites)
    if (At.Operation->stream() && !Visited.contains(At.Operation) &&
        Uses.isIn(*At.Operation))
      Skip(At);
  append_range(Failures, Steps.Failures);
  for (const BufferId Buffer : make_first_range(Allocated))
    if (Facts.Prog.Variables[Buffer].Space == Memory::Device)
      infer(Buffer);
}

/// The last assignment above, which the caller checks by its value.
const Expr *Shapes::definitionOf(VariableId Var,
                                 const ContextPoint &When) const {
  const auto &Direct =
      Facts.Mods.in(Facts.Prog.Functions[When.At.In].Body).Direct;
  const auto Found = Direct.find(Var);
  const Expr *Last = nullptr;
  for (const Op *O :
       Found == Direct.end() ? ArrayRef<const Op *>() : ArrayRef(Found->second))
    if (O->as<Assign>() && O->as<Assign>()->Value &&
        O->Loc <= When.At.Operation->Loc)
      Last = O->as<Assign>()->Value;
  return Last;
}

static const Expr *withoutConversions(const Expr *E) {
  return E->K == Expr::Opaque && E->Operands.size() == 1
             ? withoutConversions(E->base())
             : E;
}

void Shapes::factorsOf(const Expr *E, const ContextPoint &When,
                       std::vector<const Expr *> &Into) {
  E = withoutConversions(E);
  if (E->K == Expr::Multiply) {
    for (const Expr *Operand : E->Operands)
      factorsOf(Operand, When, Into);
    return;
  }
  const Expr *Defined =
      E->K == Expr::Named ? E->base() : definitionOf(E->loadedVariable(), When);
  const std::optional<Polynomial> Own = Polynomial::of(E);
  const std::optional<Polynomial> Theirs =
      Defined ? Polynomial::of(Defined) : std::nullopt;
  auto IsProduct = [](const Expr *Some) {
    return withoutConversions(Some)->K == Expr::Multiply;
  };
  const bool Opens = Own && Theirs &&
                     (IsProduct(Defined) || (Defined->K == Expr::Named &&
                                             IsProduct(Defined->base()))) &&
                     !Theirs->anyFactor([&](const Expr *Factor) {
                       return keyOf(Factor) == keyOf(E);
                     });
  if (Opens && Into.size() < MaxFactors &&
      Values.of(*Own, When) == Values.of(*Theirs, When))
    return factorsOf(Defined, When, Into);
  Into.push_back(E);
}

std::vector<std::pair<Polynomial, Polynomial>>
Shapes::factorings(const Expr *Bytes, int64_t Element,
                   const ContextPoint &When) {
  std::vector<const Expr *> Factors;
  factorsOf(Bytes, When, Factors);
  std::vector<Polynomial> Parts;
  int64_t Literal = 1;
  for (const Expr *Factor : Factors) {
    const std::optional<Polynomial> Part = Polynomial::of(Factor);
    // The size of another type would be written out as a number.
    if (!Part || (Factor->has(Expr::IsSize) && Factor->Value != Element))
      return {};
    if (Factor->K != Expr::Literal)
      Parts.push_back(*Part);
    else if (MulOverflow(Literal, Factor->Value, Literal) != 0)
      return {};
  }
  if (Literal % Element != 0 || Parts.size() > MaxFactors)
    return {};
  // A number may be the width, the height, or the channels of a pixel.
  const int64_t Number = Literal / Element;
  std::vector<int64_t> Divisors{1};
  if (Number > 1)
    Divisors.push_back(Number);
  for (int64_t Divisor = 2; Parts.empty() && Divisor * Divisor <= Number;
       ++Divisor)
    if (Number % Divisor == 0)
      Divisors.insert(Divisors.end(), {Divisor, Number / Divisor});
  std::vector<std::pair<Polynomial, Polynomial>> Found;
  for (const int64_t Divisor : Divisors)
    for (unsigned Mask = 0; Mask < 1U << Parts.size(); ++Mask) {
      auto &[Width, Height] = Found.emplace_back(Divisor, Number / Divisor);
      for (const auto [Index, Part] : enumerate(Parts))
        (Mask >> Index & 1 ? Width : Height) =
            (Mask >> Index & 1 ? Width : Height) * Part;
    }
  return Found;
}

/// Whether Factor may differ from thread to thread, or from turn to turn.
bool Shapes::varies(const Expr *Factor, const ContextPoint &When) {
  return anyPart(Values.of(Factor, When), [&](const Expr *Part) {
    if (Part->K == Expr::Thread)
      return Coordinate::decode(Part->Value).K <= Coordinate::BlockIndex;
    const VariableId Var =
        Part->K == Expr::Load ? basesOf(Part->base()).front()->Id : NoId;
    const FunctionId Owner =
        Var == NoId ? NoId : Facts.Prog.Variables[Var].Owner;
    return Part->K == Expr::Load &&
           (!Facts.Pointers.buffers(Part->base()).empty() ||
            (Owner != NoId &&
             Facts.Prog.Functions[Owner].Runs != Function::Host));
  });
}

/// P, with the variables written out whose definitions are wanted.
std::optional<Polynomial>
Shapes::opened(const Polynomial &P, const ContextPoint &When,
               function_ref<bool(const Polynomial &)> IsWanted,
               unsigned Depth) {
  Polynomial Sum;
  for (const auto &[Keys, Coefficient] : P.terms()) {
    Polynomial Term = Coefficient;
    for (const ExprKey Key : Keys) {
      const Expr *Factor = Key.Node;
      const bool IsCast = withoutConversions(Factor) != Factor;
      const Expr *Defined = IsCast
                                ? withoutConversions(Factor)
                                : definitionOf(Factor->loadedVariable(), When);
      std::optional<Polynomial> Inner =
          Defined && Depth < MaxDepth && varies(Factor, When)
              ? Polynomial::of(Defined)
              : std::nullopt;
      if (Inner &&
          Steps.valueOf(*Inner, When) == Steps.valueOf(P.product({Key}), When))
        Inner = opened(*Inner, When, IsWanted, Depth + 1);
      else
        Inner.reset();
      Term = Term * (Inner && (IsCast || IsWanted(*Inner)) ? *Inner
                                                           : P.product({Key}));
    }
    Sum = Sum + Term;
  }
  return Sum;
}

/// What the subscript multiplies something that varies by.
std::vector<Polynomial> Shapes::stridesOf(const Subscript &Step) {
  std::optional<Polynomial> Index = Polynomial::of(Step.Node->Operands[1]);
  std::vector<Polynomial> Found;
  auto Add = [&](const Polynomial &Stride) {
    if (Stride != 1 && Stride != 0 && !is_contained(Found, Stride) &&
        !Stride.anyFactor(
            [&](const Expr *Factor) { return varies(Factor, Step.When); }))
      Found.push_back(Stride);
  };
  // A counter multiplies its step by the turns, and may start at a row.
  for (const Stmt *Loop : Steps.loopsAround(Step.When.At))
    for (const Counter &Count : Steps.countersOf(*Loop))
      if (Index && Index->split(keyOf(Count.Load)).first == 1)
        Index = *Index + Count.First + Count.Step * *Polynomial::of(Count.Load);
  // A variable may hold a whole index, or be a row that blockDim is a part of.
  for (const bool Opens : {false, true}) {
    if (Index && Opens)
      Index =
          opened(*Index, Step.When, [](const Polynomial &) { return true; });
    if (Index)
      Index->anyFactor([&](const Expr *Factor) {
        if (!varies(Factor, Step.When)) {
          const Polynomial Rows = Index->split(keyOf(Factor)).first;
          if (Factor->K != Expr::Thread && !Rows.literal())
            Add(*Polynomial::of(Factor));
          return false;
        }
        const Polynomial Stride = Index->split(keyOf(Factor)).first;
        Add(Stride);
        for (const auto &[Keys, Coefficient] : Stride.terms())
          for (const ExprKey Key : Keys)
            Add(Stride.product({Key}) * std::abs(Coefficient));
        return false;
      });
  }
  return Found;
}

Polynomial rowsOf(const Polynomial &P, const Polynomial &Stride) {
  const auto [Lead, Times] = std::ranges::max(
      Stride.terms(), {}, [](const auto &Term) { return Term.first.size(); });
  Polynomial Rows;
  for (const auto &[Keys, Coefficient] : P.terms())
    if (Coefficient % Times == 0 && std::ranges::includes(Keys, Lead)) {
      Polynomial::Product Rest;
      std::ranges::set_difference(Keys, Lead, std::back_inserter(Rest));
      Rows = Rows + P.product(Rest) * (Coefficient / Times);
    }
  return Rows;
}

/// Moves the rows that loop counters hold from the column to the row. Those are
/// the rows of a counter's first value, and those that it has stepped since, if
/// another counter shows how many. So in `for (k = 0, i = x; ...; ++k, i +=
/// w)`, `i` is row k and column x.
Split Shapes::withoutCounters(Split Way, const ContextPoint &When) {
  for (const Stmt *Loop : Steps.loopsAround(When.At)) {
    std::vector<Counter> Counters = Steps.countersOf(*Loop);
    erase_if(Counters, [&](const Counter &Count) {
      return !Steps.isSteady(Count.First, *Loop) ||
             !Steps.isSteady(Count.Step, *Loop);
    });
    for (const Counter &Count : Counters) {
      const Polynomial Own = *Polynomial::of(Count.Load);
      if (Way.Column.split(keyOf(Count.Load)).first != 1)
        continue;
      const auto Stepped = Steps.valueOf(Count.Step, When);
      const auto Pace = find_if(Counters, [&](const Counter &Other) {
        return Stepped &&
               Stepped == Steps.valueOf(Other.Step * Way.Width, When);
      });
      const Polynomial First = withRows(Count.First, Way.Width, When);
      const Polynomial Rows = rowsOf(First, Way.Width);
      Way.Row = Way.Row + Rows;
      Way.Column = Way.Column - Rows * Way.Width;
      if (Pace == Counters.end())
        continue;
      Way.Row = Way.Row + *Polynomial::of(Pace->Load) - Pace->First;
      Way.Column = Way.Column - Own + First;
    }
  }
  return Way;
}

/// P, with the variables written out that hold multiples of Stride.
Polynomial Shapes::withRows(const Polynomial &P, const Polynomial &Stride,
                            const ContextPoint &When) {
  return *opened(P, When, [&](const Polynomial &Inner) {
    return !rowsOf(Inner, Stride).literal();
  });
}

std::vector<Split> Shapes::splits(const Subscript &Step,
                                  const Polynomial &Width) {
  std::vector<Split> Found;
  std::vector<Polynomial> Strides = stridesOf(Step);
  // From a pointer into one row, `p[w]` steps to the next.
  if (const auto Index = Polynomial::of(Step.Node->Operands[1]);
      Index && Step.Previous)
    Index->anyFactor([&](const Expr *Factor) {
      if (!varies(Factor, Step.When) &&
          !is_contained(Strides, *Polynomial::of(Factor)))
        Strides.push_back(*Polynomial::of(Factor));
      return false;
    });
  for (const Polynomial &Stride : Strides) {
    if (Steps.valueOf(Stride, Step.When) != Width ||
        isEqualByChance(Stride, Step))
      continue;
    const Polynomial Index =
        withRows(*Polynomial::of(Step.Node->Operands[1]), Stride, Step.When);
    const Polynomial Row = rowsOf(Index, Stride);
    const Split Way =
        withoutCounters({Row, Index - Row * Stride, Stride}, Step.When);
    const size_t At = isNamedAlike(Stride, Step.When, Step.Buffers.find_first())
                          ? 0
                          : Found.size();
    for (const int64_t Shift : {1, -1, 0})
      Found.insert(Found.begin() + ptrdiff_t(At),
                   {Way.Row + Shift, Way.Column - Stride * Shift, Stride});
  }
  return Found;
}

bool Shapes::isNamedAlike(const Polynomial &P, const ContextPoint &When,
                          BufferId Buffer) {
  const auto Found = Of.find(Buffer);
  return Found != Of.end() && Found->second.Width &&
         Named.of(P, When) ==
             Named.of(*Found->second.Width, Allocated.at(Buffer).front());
}

/// Whether Stride and the width are different macros, of which another build
/// could change one.
bool Shapes::isEqualByChance(const Polynomial &Stride, const Subscript &Step) {
  auto MacrosOf = [](const std::optional<Polynomial> &P) {
    std::set<std::string> Found;
    auto Add = [&](auto &Self, const Expr *E) -> void {
      if (E->K == Expr::Named && E->Id == NoId && E->base()->K == Expr::Literal)
        Found.insert(E->Text);
      for (const Expr *Operand : E->Operands)
        Self(Self, Operand);
    };
    if (P)
      P->anyFactor([&](const Expr *Factor) {
        Add(Add, Factor);
        return false;
      });
    return Found;
  };
  const std::set<std::string> Own = MacrosOf(Named.of(Stride, Step.When));
  return !Own.empty() && any_of(membersOf(Step.Buffers), [&](BufferId Buffer) {
    const std::set<std::string> Theirs =
        MacrosOf(Named.of(*Of.at(Buffer).Width, Allocated.at(Buffer).front()));
    return !Theirs.empty() && Theirs != Own;
  });
}

std::optional<Polynomial> Shapes::widthOf(const BufferSet &Buffers,
                                          const Expr *Origin) const {
  const ContextPoint *Exact = Origin ? Values.allocationOf(Origin) : nullptr;
  std::optional<Polynomial> Found;
  for (const BufferId Buffer : Buffers) {
    const std::optional<Polynomial> Spelled =
        Of.contains(Buffer) ? Of.at(Buffer).Width : std::nullopt;
    if (!Spelled)
      return std::nullopt;
    for (const ContextPoint &When :
         Exact ? ArrayRef(*Exact) : ArrayRef(Allocated.at(Buffer))) {
      const std::optional<Polynomial> Value = Values.of(*Spelled, When);
      // A block from an earlier turn of a loop may have had another value.
      if (!Value || (Found && Found != Value) ||
          (!Exact && Value->anyFactor([&](const Expr *Factor) {
            return Values.isOfOneTurn(Factor);
          })))
        return std::nullopt;
      Found = Value;
    }
  }
  return Found;
}

std::optional<int64_t> Shapes::rowBytesInThisBuild(BufferId Buffer) const {
  const Shape &Array = Of.at(Buffer);
  std::optional<int64_t> Found;
  for (const ContextPoint &When : Allocated.at(Buffer)) {
    const std::optional<Polynomial> Bytes =
        Array.Width ? Facts.Values.of(*Array.Width * Array.Element, When)
                    : std::nullopt;
    if (!Bytes || !Bytes->literal() || (Found && Found != Bytes->literal()))
      return std::nullopt;
    Found = Bytes->literal();
  }
  return Found;
}

bool Shapes::stepsWholeRows(const Subscript &Step, BufferId Buffer) const {
  const std::optional<Polynomial> Width = widthOf(setOf(Buffer), Step.Origin);
  return Step.Node->has(Expr::IsArray) && !Step.Previous && Width &&
         rowBytesInThisBuild(Buffer) == Step.Node->Value &&
         Builds.variesAlike(*Width, Step.Node->base()->loadedVariable());
}

/// The text of `// memshift: width=TEXT`, on the allocation's line or the one
/// above.
static std::string statedWidth(const Program &Prog, Location Loc) {
  const StringRef File = Prog.Files[Loc.File].Text;
  const Layout Text(File);
  size_t Line = Text.lineStart(Loc.Offset);
  // to-explicit puts the device's allocation below the host's.
  if (const size_t Above = Text.lineStart(Line - (Line > 0));
      File.slice(Above, Line).contains("mallocHost"))
    Line = Above;
  SmallVector<StringRef, 2> Parts;
  if (!Regex("memshift: *width *=([^\r\n]*)")
           .match(
               File.slice(Text.aboveComments(Line), Text.lineEnd(Loc.Offset)),
               &Parts))
    return "";
  return Parts[1].split("*/").first.trim().str();
}

/// A volume is also stepped by its width times another named factor.
void Shapes::findSlices(Shape &Array, ArrayRef<const Subscript *> Own,
                        const ContextPoint &When) {
  const Expr *Bytes = When.At.Operation->as<Allocate>()->Bytes;
  for (const auto &[Area, Depth] : factorings(Bytes, Array.Element, When)) {
    const Polynomial Rows = rowsOf(Area, *Array.Width);
    const std::optional<Polynomial> Value = Values.of(Area, When);
    auto StepsSlices = [&](const Subscript *Step) {
      return any_of(stridesOf(*Step), [&](const Polynomial &Stride) {
        return Steps.valueOf(Stride, Step->When) == Value;
      });
    };
    if (Value && !Rows.literal() && !Depth.literal() &&
        Rows * Depth == Array.Height && any_of(Own, StepsSlices))
      Array.Slices = {Rows, Depth};
  }
}

/// The elements of a `void *` or a `char *` are those that all its subscripts
/// step by, if every build has that type.
void Shapes::findElement(BufferId Buffer, Shape &Array,
                         ArrayRef<const Subscript *> Own) const {
  const Expr &First = *Own.front()->Node;
  FunctionSet Users;
  for (const Subscript *Step : Own) {
    if (Step->Node->Value != First.Value || Step->Node->has(Expr::IsArray))
      return;
    Users.set(Step->When.At.In);
  }
  if (First.Value == Array.Element || Builds.affectsElements(Buffer, Users))
    return;
  Array.Element = First.Value;
  const VariableId Var = First.base()->loadedVariable();
  StringRef Type = Var == NoId ? StringRef()
                               : StringRef(Facts.Prog.Variables[Var].Declarator)
                                     .split('*')
                                     .first.trim();
  Type.consume_front("const ");
  Array.ElementText = Type.empty()
                          ? "sizeof(char[" + std::to_string(First.Value) + "])"
                          : ("sizeof(" + Type + ")").str();
}

void Shapes::infer(BufferId Buffer) {
  const ContextPoint &When = Allocated.at(Buffer).front();
  const Allocate &Made = *When.At.Operation->as<Allocate>();
  const Location Loc = Facts.Prog.Variables[Buffer].Loc;
  if (Made.Name != "gpuMalloc") {
    Flat[Buffer] = {Loc, StringRef(Made.Name).ends_with("Async")
                             ? "comes from a pool, which has no pitched form"
                             : "is pitched already"};
    return;
  }
  std::vector<const Subscript *> Own;
  for (const Subscript &Step : Steps.All)
    if (Step.Buffers.test(Buffer))
      Own.push_back(&Step);
  Shape Best{.Element = Made.ElementSize,
             .Stated = statedWidth(Facts.Prog, Loc)};
  if (Best.Element <= 1 && Made.Dimensions == 0 && !Own.empty())
    findElement(Buffer, Best, Own);
  if (Best.Element == 0 || Own.empty()) {
    Flat[Buffer] = {Loc, Own.empty() ? "is not indexed by any kernel"
                                     : "has elements of no known size"};
    Shapeless.set(Buffer);
    return;
  }
  if (Regex("^(0+|-.*)$|[0-9]\\.|\\.[0-9]").match(Best.Stated)) {
    Flat[Buffer] = {Loc, "has a stated width that is no positive whole number"};
    return;
  }

  // By the subscripts that agree, those that agree by name, a simple width, and
  // one that counts a pixel's channels.
  using Merit = std::tuple<size_t, size_t, int, int64_t>;
  Merit BestScore{};
  for (const auto &[Width, Height] :
       factorings(Made.Bytes, Best.Element, When)) {
    const bool IsStated =
        !Best.Stated.empty() &&
        factorsIn(ExprMaterializer(Facts, When.At.In, Loc)
                      .integer(Width)
                      .value_or("")) == factorsIn(Best.Stated);
    if (!IsStated &&
        (!Best.Stated.empty() ||
         Width.literal().value_or(MaxChannels + 1) <= MaxChannels ||
         Height == 1))
      continue;
    Of[Buffer] = {Best.Element, Width, Height};
    const auto &[Names, Channels] = Width.terms().back();
    Merit Score{IsStated, 0, -int(Names.size()),
                !Names.empty() && Channels <= MaxChannels ? Channels : 0};
    for (const Subscript *Step : Own) {
      const std::optional<Polynomial> Value =
          widthOf(setOf(Buffer), Step->Origin);
      std::vector<Polynomial> Strides = stridesOf(*Step);
      if (Step->Node->has(Expr::IsArray)) {
        Strides.clear();
        if (rowBytesInThisBuild(Buffer) == Step->Node->Value)
          Strides.emplace_back(Step->Node->Value / Best.Element);
      }
      erase_if(Strides, [&](const Polynomial &Stride) {
        return !Value || (!Step->Node->has(Expr::IsArray) &&
                          Steps.valueOf(Stride, Step->When) != Value);
      });
      std::get<0>(Score) += !Strides.empty();
      std::get<1>(Score) += any_of(Strides, [&](const Polynomial &Stride) {
        return isNamedAlike(Stride, Step->When, Buffer);
      });
    }
    if (std::get<0>(Score) > 0 && Score > BestScore) {
      BestScore = Score;
      Best.Width = Width;
      Best.Height = Height;
    }
  }
  Of.erase(Buffer);
  if (Best.Width)
    findSlices(Best, Own, When);
  if (Best.Width || !Best.Stated.empty()) {
    Of[Buffer] = Best;
    return;
  }
  Shapeless.set(Buffer);
  Flat[Buffer] = {Loc, "has no factor in its size that a kernel is known to "
                       "step rows by; '// memshift: width=W' can state one"};
}

} // namespace memshift::pitch
