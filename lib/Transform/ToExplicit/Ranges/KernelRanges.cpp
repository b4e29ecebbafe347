//===- KernelRanges.cpp - The elements that a launch can touch ------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Transform/ToExplicit/Ranges/KernelRanges.h"
#include "Transform/ToExplicit/Ranges/KernelAccesses.h"
#include "Transform/ToExplicit/Ranges/OtherBuilds.h"
#include "Transform/ToExplicit/Ranges/RangeText.h"
#include "llvm/ADT/STLExtras.h"
#include <algorithm>

using namespace llvm;

namespace memshift::to_explicit {

static constexpr int64_t PageBytes = 4096;
static constexpr int64_t LargeBytes = 1 << 20;

namespace {

/// How much of its buffers a range seems to be.
enum class Share : uint8_t {
  Whole,
  Unknown,
  Part,
  /// A part that others follow, as a chunk does.
  Chunk,
  /// A small part of a large buffer.
  Sliver,
};

/// Finds the ranges of one launch.
class RangeFinder {
public:
  RangeFinder(Analysis &Facts, const Site &At)
      : Facts(Facts), At(At), L(*At.Operation->as<Launch>()), Limits(Facts, At),
        Values(Facts, At,
               Facts.Prog.Functions[At.In].IsTemplate ||
                   !hasOneBuild(Facts.Prog)),
        Host{.Known = Bounds(Limits)},
        Accesses(findKernelAccesses(Facts, At, Values, Host)) {}

  /// The text is empty if there is no proof.
  std::pair<std::string, Share> rangeOf(unsigned Argument);
  bool onlyReads(unsigned Argument) const {
    return !Accesses.empty() && !Accesses[Argument].empty() &&
           none_of(Accesses[Argument], std::mem_fn(&KernelAccess::MayWrite));
  }

private:
  bool restate(Polynomial &P, Conditions &If, RangeText &Text);
  std::vector<Provided> limitsOf(const KernelAccess &Touched, int64_t Size,
                                 bool IsEnd, RangeText &Text);
  std::vector<Provided> commonLimits(ArrayRef<KernelAccess> All, int64_t Size,
                                     bool IsEnd, RangeText &Text);
  SmallVector<const Provided *, 2> chooseCounts(ArrayRef<Provided> Counts,
                                                const Polynomial &First);
  Share shareOf(unsigned Argument, const Range &Bytes);

  Analysis &Facts;
  const Site At;
  const Launch &L;
  Intervals Limits;
  Evaluator Values;
  Frame Host;
  const std::vector<std::vector<KernelAccess>> Accesses;
};

} // namespace

/// Puts the launch's sizes in place of blockDim and gridDim. Fails unless the
/// result can be spelled.
bool RangeFinder::restate(Polynomial &P, Conditions &If, RangeText &Text) {
  Polynomial Sum;
  for (const auto &[Factors, Coefficient] : P.terms()) {
    Polynomial Product = Coefficient;
    for (const ExprKey Factor : Factors) {
      Number Value{{*Polynomial::of(Factor.Node)}};
      if (Factor.Node->K == Expr::Thread) {
        const auto [K, Axis] = Coordinate::decode(Factor.Node->Value);
        Value = Values.exact(
            (K == Coordinate::BlockSize ? L.Block : L.Grid)[Axis], Host);
      }
      addConditions(Value.If, If);
      Product = Product * Value.P;
    }
    Sum = Sum + Product;
  }
  P = std::move(Sum);
  return !hasSymbols(P) && Text.canSpell(P);
}

/// In elements, where the access has surely ended, or else the negative of
/// where it has not yet begun. So a lesser limit is the better one for both.
std::vector<Provided> RangeFinder::limitsOf(const KernelAccess &Touched,
                                            int64_t Size, bool IsEnd,
                                            RangeText &Text) {
  const Provided &Offset = Touched.Place.Offset;
  std::vector<Provided> Found;
  for (Provided &Limit : Touched.Known.above(IsEnd ? Offset.P + Touched.Bytes.P
                                                   : Offset.P * -1)) {
    addConditions(Offset.If, Limit.If);
    addConditions(Touched.Bytes.If, Limit.If);
    Conditions Restated;
    bool IsSpelled = restate(Limit.P, Restated, Text);
    for (Polynomial &Condition : Limit.If)
      IsSpelled = IsSpelled && restate(Condition, Restated, Text);
    addConditions(Limit.If, Restated);
    if (const auto Elements = Range{0, Limit.P}.inElements(Size);
        Elements && IsSpelled)
      Found.push_back({Elements->Count, std::move(Restated)});
  }
  return Found;
}

/// Adds to Common what makes it hold for an access that has the Own limits. It
/// must be a few strides from one of those, as `(y + 1) * w` is from `y * w`.
static bool cover(const KernelAccess &Touched, ArrayRef<Provided> Own,
                  Provided &Common) {
  auto Named = [&](const Provided &Limit) {
    const Polynomial Margin = Common.P - Limit.P;
    return Margin - Margin.literalPart();
  };
  const Provided *Nearest =
      std::ranges::min_element(Own, {}, [&](const Provided &Each) {
        return Named(Each).terms().size();
      });
  if (Nearest == Own.end())
    return false;
  const Polynomial Margin = Common.P - Nearest->P;
  const bool IsNear =
      Named(*Nearest).terms().size() <= 1 ||
      !Margin.anyFactor([&](const Expr *Factor) {
        return Touched.Place.Offset.P.split(keyOf(Factor)).first == 0;
      });
  addConditions(Nearest->If, Common.If);
  return IsNear && seemsNotNegative(Margin) &&
         Touched.Known.require(Margin, Common.If);
}

/// Those limits of one access that hold for all.
std::vector<Provided> RangeFinder::commonLimits(ArrayRef<KernelAccess> All,
                                                int64_t Size, bool IsEnd,
                                                RangeText &Text) {
  std::vector<std::vector<Provided>> ByAccess;
  Conditions Candidates;
  for (const KernelAccess &Touched : All)
    for (const Provided &Limit :
         ByAccess.emplace_back(limitsOf(Touched, Size, IsEnd, Text)))
      addConditions({Limit.P}, Candidates);
  std::vector<Provided> Found;
  for (const Polynomial &Candidate : Candidates) {
    Provided Common{Candidate};
    auto IsCovered = [&](const auto &Entry) {
      const auto &[Touched, Own] = Entry;
      return cover(Touched, Own, Common);
    };
    Conditions Restated;
    if (all_of(zip(All, ByAccess), IsCovered) &&
        all_of(Common.If,
               [&](Polynomial &P) { return restate(P, Restated, Text); })) {
      addConditions(Restated, Common.If);
      Found.push_back(std::move(Common));
    }
  }
  return Found;
}

/// Any would be right. In `i = offset + thread`, the test `i < n` may be about
/// all the chunks, so a count that does not depend on the offset joins it.
SmallVector<const Provided *, 2>
RangeFinder::chooseCounts(ArrayRef<Provided> Counts, const Polynomial &First) {
  const Provided *Best = Counts.begin();
  for (const Provided &Other : Counts)
    if (Limits.of(Best->P - Other.P).Low > 0)
      Best = &Other;
  auto IsLength = [&](const Provided &Count) {
    return none_of(Count.P.terms(), [&](const Polynomial::Term &Each) {
      return !Each.first.empty() && Each.second < 0 &&
             First.coefficientOf(Each.first) != 0;
    });
  };
  const Provided *Length = find_if(Counts, IsLength);
  if (IsLength(*Best) || Length == Counts.end() ||
      Limits.of(Length->P - Best->P).Low >= 0)
    return {Best};
  return {Best, Length};
}

/// An estimate, which only chooses between a range and the whole buffer.
Share RangeFinder::shareOf(unsigned Argument, const Range &Bytes) {
  const Expr *Pointer = L.Kernel.Arguments[Argument];
  auto ValueOf = [&](const Polynomial &P) {
    return Facts.Values.of(P, {At}).value_or(P);
  };
  const Polynomial First = ValueOf(Bytes.First);
  const Polynomial Count = ValueOf(Bytes.Count);
  // `part` may come from `part = all + at`.
  if (!Facts.Values.isAtStart(basesOf(Pointer).front()))
    return Share::Chunk;
  // A stencil's range starts a row in, at `width + 1`.
  const bool IsShifted =
      displacementOf(Pointer).Offset.value_or(0).degree() != 0 ||
      First.degree() >= Count.degree();
  if (First.constant()
          ? First.constant() >=
                std::max(Count.constant().value_or(0) / 4, PageBytes)
          : IsShifted)
    return Share::Chunk;

  std::optional<int64_t> Spare;
  std::optional<int64_t> Size;
  const BufferSet Buffers = Facts.Pointers.buffers(Pointer);
  if (const auto Made = Facts.Allocations.find(*Buffers.begin());
      Made != Facts.Allocations.end() && Buffers == setOf(Made->first))
    if (const Expr *Given = Made->second.Operation->as<Allocate>()->Bytes)
      if (const auto All =
              Polynomial::of(Facts.Values.of(Given, {Made->second}))) {
        Spare = (*All - Count).constant();
        Size = All->constant();
      }
  if (Spare && *Spare <= 0)
    return Share::Whole;
  if (Spare && Size >= LargeBytes && *Spare >= *Size / 4 * 3)
    return Share::Sliver;
  const bool IsPart = (Spare && Size && *Spare >= *Size / 4) ||
                      Count.anyFactor([&](const Expr *Factor) {
                        return Factor->Stamped == Stamp::Turn;
                      });
  return IsPart ? Share::Part : Share::Unknown;
}

std::pair<std::string, Share> RangeFinder::rangeOf(unsigned Argument) {
  if (Accesses.empty() || Accesses[Argument].empty())
    return {};
  const auto Bases = basesOf(L.Kernel.Arguments[Argument]);
  const Expr *Base = Bases.front();
  const auto Size = int64_t(Base->Size);
  // Another build may give the elements another size.
  const bool IsReinterpreted =
      (!hasOneBuild(Facts.Prog) || Facts.Prog.Functions[At.In].IsTemplate) &&
      any_of(Accesses[Argument], [&](const KernelAccess &Touched) {
        return Touched.Place.IsCast ||
               Touched.Bytes.P.literal().value_or(Size + 1) > Size;
      });
  if (Base->K != Expr::Load || Base->has(Expr::IsReference) ||
      Base->has(Expr::IsConverted) || !Base->Where ||
      Base->Where.In == Spelling::MacroBody || IsReinterpreted)
    return {};

  RangeText Text(Facts, At.In, Base->Where.Range.end(), Limits);
  const auto Starts = commonLimits(Accesses[Argument], Size, false, Text);
  auto Ends = commonLimits(Accesses[Argument], Size, true, Text);
  if (Starts.empty() || Ends.empty())
    return {};
  // `i >= lo` tells more than `i >= 0`.
  const Provided &Start =
      *std::ranges::max_element(Starts, {}, [](const Provided &Each) {
        return std::pair(Each.P.degree(), -Each.P.literalPart());
      });
  const Polynomial First = Start.P * -1;
  for (Provided &End : Ends)
    End.P = End.P - First;
  Conditions If = Start.If;
  Conditions Counts;
  for (const Provided *Count : chooseCounts(Ends, First)) {
    addConditions(Count->If, If);
    Counts.push_back(Count->P);
  }
  return {Text.range(First, Counts, If),
          shareOf(Argument, {First * Size, Counts.front() * Size})};
}

KernelRanges findKernelRanges(Analysis &Facts) {
  KernelRanges Found;
  BufferSet Split;
  Facts.forEach<Launch>([&](const Site &At, const Launch &L) {
    const Function &F = Facts.Prog.Functions[At.In];
    if (!F.isEditable() || F.Unit.IsC || L.IsFunctor)
      return;
    std::optional<RangeFinder> Finder;
    for (const auto [Index, Given] : enumerate(L.Operands)) {
      const BufferSet Buffers = Facts.Pointers.buffers(Given.Pointer);
      if (Buffers.empty() || (Facts.areSmall(Buffers) && !Facts.SwitchesDevice))
        continue;
      if (!Finder)
        Finder.emplace(Facts, At);
      if (Finder->onlyReads(Index))
        Found.OnlyRead.insert(&Given);
      auto [Text, Extent] = Finder->rangeOf(Index);
      if (Extent == Share::Whole)
        continue;
      Found.Texts[&Given] = std::move(Text);
      if (Extent != Share::Unknown)
        Split |= Buffers;
      if (Extent == Share::Sliver ||
          (Extent == Share::Chunk && !L.On.IsDefault))
        Found.Gainful.emplace_back(At, Buffers);
    }
  });
  for (const Operand *Given : to_vector(make_first_range(Found.Texts)))
    if (!Facts.Pointers.buffers(Given->Pointer).intersects(Split))
      Found.Texts.erase(Given);
  return Found;
}

} // namespace memshift::to_explicit
