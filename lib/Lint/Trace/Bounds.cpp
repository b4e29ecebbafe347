//===- Bounds.cpp - Uses that run past their block ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// An overrun needs a witness: numbers for the inputs, the thread and the turns
// of loops with which every guard holds. The search for it is greedy, and its
// result is checked, so it can miss an overrun but not make one up.
//
//===----------------------------------------------------------------------===//

#include "Lint/Trace/Bounds.h"
#include "llvm/ADT/MapVector.h"

using namespace llvm;

namespace memshift::lint {

/// Values for the symbols of a size. No usual block of threads divides the
/// first, and all divide the second.
static constexpr int64_t OddSize = 4099;
static constexpr int64_t RoundSize = 3 << 12;

namespace {

class Witness {
public:
  explicit Witness(const Use &U) : U(U) {}

  std::optional<Overrun> find();

private:
  std::optional<int64_t> valueOf(const Expr *E) const;
  bool collectGuards();
  bool raise(int64_t Variable);
  std::optional<Overrun> tryWith(int64_t Size);

  const Use &U;
  /// By the numbers of the symbols: those of the block's size, and the indices.
  SmallMapVector<int64_t, int64_t, 8> Values;
  size_t Inputs = 0;
  SmallVector<const Guard *> Guards;
  /// The program may have made sure that its sizes are round.
  bool MayBeRound = false;
};

} // namespace

static void forEachSymbol(const Expr *E,
                          function_ref<void(const Expr *)> Visit) {
  if (isSymbol(E))
    Visit(E);
  for (const Expr *Operand : E->Operands)
    forEachSymbol(Operand, Visit);
}

std::optional<int64_t> Witness::valueOf(const Expr *E) const {
  if (E->K == Expr::Literal)
    return E->Value;
  if (isSymbol(E))
    return Values.contains(E->Value) ? std::optional(Values.lookup(E->Value))
                                     : std::nullopt;
  const std::optional<int64_t> Left = valueOf(E->Operands.front());
  const std::optional<int64_t> Right = valueOf(E->Operands.back());
  return Left && Right ? compute(*E, *Left, *Right) : std::nullopt;
}

/// Fails if the kernel has a test that cannot be worked out.
bool Witness::collectGuards() {
  auto AddIndices = [&](const Expr *E) {
    forEachSymbol(E, [&](const Expr *Symbol) {
      if (originOf(Symbol) == Origin::Index && U.K != Use::Transfer)
        Values.try_emplace(Symbol->Value);
    });
  };
  AddIndices(U.Offset);
  bool IsKernels = true;
  for (const Guard *G = U.InKernel; G; G = G->Outer) {
    IsKernels &= G != U.Under;
    bool IsKnown = G->Value != nullptr;
    bool IsAboutSize = false;
    if (G->Value) {
      if (IsKernels || U.K == Use::Host)
        AddIndices(G->Value);
      forEachSymbol(G->Value, [&](const Expr *Symbol) {
        IsKnown &= Values.contains(Symbol->Value);
        IsAboutSize |= Values.contains(Symbol->Value);
      });
    }
    // A grid of unknown size is taken to cover what the kernel's tests allow.
    if (IsKnown)
      Guards.push_back(G);
    else if (IsKernels ? !G->IsOfGrid
                       : IsAboutSize && (Inputs || U.K == Use::Host))
      return false;
    MayBeRound |= !G->Value;
  }
  return true;
}

/// Gives Variable the greatest value that the guards allow, taking them to be
/// linear in it. Fails if they allow any.
bool Witness::raise(int64_t Variable) {
  std::optional<int64_t> Limit;
  for (const Guard *G : Guards) {
    Values[Variable] = 1;
    const std::optional<int64_t> Next = valueOf(G->Value);
    Values[Variable] = 0;
    const std::optional<int64_t> First = valueOf(G->Value);
    if (!First || !Next || First == Next || G->K == Guard::NotZero ||
        (G->K == Guard::NotNegative && Next > First))
      continue;
    const int64_t Own = std::max<int64_t>(*First / (*First - *Next), 0);
    Limit = std::min(Limit.value_or(Own), Own);
  }
  Values[Variable] = Limit.value_or(0);
  return Limit.has_value();
}

std::optional<Overrun> Witness::tryWith(int64_t Size) {
  for (const auto [Index, Entry] : enumerate(Values))
    Entry.second = Index < Inputs ? Size : 0;
  // The index that moves the access furthest goes first.
  SmallVector<std::pair<int64_t, int64_t>> Strides;
  const std::optional<int64_t> Start = valueOf(U.Offset);
  for (auto &[Variable, Value] : drop_begin(Values, Inputs)) {
    Value = 1;
    if (const std::optional<int64_t> Next = valueOf(U.Offset); Next > Start)
      Strides.emplace_back(*Next, Variable);
    Value = 0;
  }
  sort(Strides, std::greater());
  if (!Start || !all_of(make_second_range(Strides),
                        [&](int64_t Variable) { return raise(Variable); }))
    return std::nullopt;
  const bool Passes = all_of(Guards, [&](const Guard *G) {
    const std::optional<int64_t> Value = valueOf(G->Value);
    return Value && (G->K == Guard::NotNegative
                         ? *Value >= 0
                         : (*Value == 0) == (G->K == Guard::Zero));
  });
  const std::optional<int64_t> Offset = valueOf(U.Offset);
  const std::optional<int64_t> Bytes = valueOf(U.Bytes);
  const std::optional<int64_t> Room = valueOf(U.In->Bytes);
  if (!Passes || !Offset || Bytes <= 0 || !Room || *Room < 0 ||
      *Offset <= *Room - *Bytes)
    return std::nullopt;
  return Overrun{*Offset + *Bytes, *Room, Inputs > 0};
}

std::optional<Overrun> Witness::find() {
  forEachSymbol(U.In->Bytes, [&](const Expr *Symbol) {
    Values.try_emplace(Symbol->Value);
    MayBeRound |= originOf(Symbol) != Origin::Input;
  });
  Inputs = Values.size();
  if (!collectGuards())
    return std::nullopt;
  const std::optional<Overrun> Found = tryWith(OddSize);
  // A fixed reach, or one that is another input's, may suit the real sizes.
  if (Found && Inputs && !tryWith(MayBeRound ? RoundSize : RoundSize + OddSize))
    return std::nullopt;
  if (Found && Inputs && !tryWith((RoundSize << 7) + (MayBeRound ? 0 : 1)))
    return std::nullopt;
  return Found;
}

std::optional<Overrun> overrunOf(const Use &U) {
  if (!U.IsSure || U.After || !U.In->Bytes || !U.Bytes)
    return std::nullopt;
  return Witness(U).find();
}

bool lacksSizeof(const Block &B, const Overrun &Found, int64_t ElementSize) {
  if (!B.Allocation)
    return false;
  const Allocate &Made = *B.Allocation->Source->as<Allocate>();
  if (Made.ElementSize)
    ElementSize = Made.ElementSize;
  // In `cudaMalloc(&p, n * 4)` the size of a float is written out.
  const bool IsMultiplied =
      Made.Bytes && Made.Bytes->K == Expr::Multiply &&
      any_of(Made.Bytes->Operands, [&](const Expr *Factor) {
        return Factor->K == Expr::Literal && Factor->Value == ElementSize;
      });
  return B.Bytes->has(Expr::IsPointerSize) ||
         (!isScaled(B.Bytes) && !IsMultiplied &&
          !Made.Name.starts_with("operator") && ElementSize > 1 &&
          Found.Reach / ElementSize <= Found.Size &&
          Found.Reach / 2 >= Found.Size);
}

std::string describe(const Overrun &Found) {
  return (Found.IsExample ? "for example " : "") + std::to_string(Found.Reach) +
         " bytes into a block of " + std::to_string(Found.Size);
}

} // namespace memshift::lint
