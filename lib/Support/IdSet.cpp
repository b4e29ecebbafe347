//===- IdSet.cpp - A sparse set of small integers -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Support/IdSet.h"
#include "llvm/ADT/Hashing.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace memshift {

static uint64_t bitOf(unsigned Id) { return uint64_t(1) << (Id % 64); }

/// The first word from At on whose index is at least Index. The stride doubles,
/// so the cost is logarithmic in the distance.
template <typename Word>
static Word *seek(Word *At, Word *End, unsigned Index) {
  ptrdiff_t Stride = 1;
  for (; Stride <= End - At && At[Stride - 1].Index < Index; Stride *= 2)
    At += Stride;
  return std::partition_point(At, At + std::min(Stride - 1, End - At),
                              [&](Word &Each) { return Each.Index < Index; });
}

/// Whether Predicate holds for two words that have the same index.
static bool anyPair(auto &Left, const auto &Right, auto Predicate) {
  auto *A = Left.begin();
  const auto *B = Right.begin();
  while (A != Left.end() && B != Right.end())
    if (A->Index < B->Index)
      A = seek(A, Left.end(), B->Index);
    else if (B->Index < A->Index)
      B = seek(B, Right.end(), A->Index);
    else if (Predicate(*A++, *B++))
      return true;
  return false;
}

IdSet::Word IdSet::wordAfter(unsigned Index) const {
  const Word *Next = seek(Words.begin(), Words.end(), Index + 1);
  return Next == Words.end() ? Word() : *Next;
}

unsigned IdSet::count() const {
  unsigned Count = 0;
  for (const Word &Each : Words)
    Count += std::popcount(Each.Bits);
  return Count;
}

int IdSet::find_last() const {
  if (empty())
    return -1;
  return int(Words.back().Index * 64) + 63 -
         std::countl_zero(Words.back().Bits);
}

size_t IdSet::hash() const {
  hash_code Hash = 0;
  for (const Word &Each : Words)
    Hash = hash_combine(Hash, Each.Index, Each.Bits);
  return Hash;
}

bool IdSet::test(unsigned Id) const {
  const Word *At = seek(Words.begin(), Words.end(), Id / 64);
  return At != Words.end() && At->Index == Id / 64 && (At->Bits & bitOf(Id));
}

bool IdSet::test_and_set(unsigned Id) {
  Word *At = seek(Words.begin(), Words.end(), Id / 64);
  if (At == Words.end() || At->Index != Id / 64)
    At = Words.insert(At, {Id / 64, 0});
  return (std::exchange(At->Bits, At->Bits | bitOf(Id)) & bitOf(Id)) == 0;
}

void IdSet::reset(unsigned Id) { intersectWithComplement(setOf(Id)); }

bool IdSet::intersects(const IdSet &Other) const {
  return anyPair(Words, Other.Words, [](const Word &A, const Word &B) {
    return (A.Bits & B.Bits) != 0;
  });
}

bool IdSet::contains(const IdSet &Other) const {
  size_t Common = 0;
  const bool LacksSome =
      anyPair(Words, Other.Words, [&](const Word &Ours, const Word &Theirs) {
        ++Common;
        return (Theirs.Bits & ~Ours.Bits) != 0;
      });
  return !LacksSome && Common == Other.Words.size();
}

bool IdSet::operator|=(const IdSet &Other) {
  bool Grew = false;
  size_t Missing = Other.Words.size();
  anyPair(Words, Other.Words, [&](Word &Ours, const Word &Theirs) {
    --Missing;
    Grew |= (Theirs.Bits & ~Ours.Bits) != 0;
    Ours.Bits |= Theirs.Bits;
    return false;
  });
  if (Missing == 0)
    return Grew;
  // Merges from the back, so the words before the first new one do not move.
  Words.resize(Words.size() + Missing);
  Word *To = Words.end();
  Word *Ours = To - Missing;
  for (const Word *Theirs = Other.Words.end(); To != Ours;) {
    --Theirs;
    while (Ours != Words.begin() && Ours[-1].Index > Theirs->Index)
      *--To = *--Ours;
    if (Ours == Words.begin() || Ours[-1].Index != Theirs->Index)
      *--To = *Theirs;
  }
  return true;
}

IdSet operator&(const IdSet &Left, const IdSet &Right) {
  IdSet Both;
  anyPair(Left.Words, Right.Words, [&](const auto &A, const auto &B) {
    if ((A.Bits & B.Bits) != 0)
      Both.Words.push_back({A.Index, A.Bits & B.Bits});
    return false;
  });
  return Both;
}

bool IdSet::operator&=(const IdSet &Other) {
  const IdSet Old = std::exchange(*this, *this & Other);
  return Old != *this;
}

bool IdSet::intersectWithComplement(const IdSet &Other) {
  bool Shrank = false;
  Word *FirstEmpty = Words.end();
  anyPair(Words, Other.Words, [&](Word &Ours, const Word &Theirs) {
    Shrank |= (Ours.Bits & Theirs.Bits) != 0;
    if ((Ours.Bits &= ~Theirs.Bits) == 0)
      FirstEmpty = std::min(FirstEmpty, &Ours);
    return false;
  });
  Words.erase(std::remove_if(FirstEmpty, Words.end(),
                             [](const Word &Each) { return Each.Bits == 0; }),
              Words.end());
  return Shrank;
}

} // namespace memshift
