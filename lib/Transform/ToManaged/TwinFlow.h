//===- TwinFlow.h - What the proofs about twins share -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_TOMANAGED_TWINFLOW_H
#define MEMSHIFT_TRANSFORM_TOMANAGED_TWINFLOW_H

#include "Analysis/Dataflow/SoundFlow.h"

namespace memshift {

/// A use, in terms of values.
struct PlacedUse {
  BufferSet Buffers;
  /// From the start of the allocation.
  std::optional<Range> Part;
  /// The pointer that it is an offset from. Null if that has no value number.
  ExprKey Base;
  /// The same, if the allocation that gave it is known.
  const Expr *Block = nullptr;
};

PlacedUse place(const PointsTo &Pointers, SoundValueNumbering &Values,
                const BufferUse &U, const ContextPoint &When);

/// The destination and the source of the Transfer at When, if it copies between
/// the same offsets of two blocks.
std::optional<std::array<PlacedUse, 2>> placeCopy(Analysis &Facts,
                                                  SoundValueNumbering &Values,
                                                  const ContextPoint &When);

/// Whether Count is no less than the size of an allocation. Narrowing to 32
/// bits can only have made a valid size smaller, so `n * 4` covers `int(n *
/// 4)`.
bool covers(const Polynomial &Count, Polynomial Bytes);

/// The uses of a loop or a call are in no order, so any read may come first.
UseList readsFirst(UseList Uses);

/// Whether U is by the device, and may be under way when its call returns.
bool mayLag(const Analysis &Facts, const BufferUse &U);

/// Whether a library gets both twins at At, and so would read and write one
/// block at once.
bool givesLibraryBoth(Analysis &Facts, const Site &At, const BufferSet &Hosts,
                      const BufferSet &Devices);

/// A flow that follows each call and loop with more in it than host accesses.
template <typename State> class TwinFlow : public SoundFlow<State> {
protected:
  using SoundFlow<State>::SoundFlow;

  /// Loc is for the uses that have no place of their own.
  virtual void apply(const UseList &Uses, const ContextPoint &When,
                     Location Loc, State &Now) = 0;

  /// Whether to follow a call or a loop that has only host accesses after all.
  virtual bool isTooVague(const UseList &) const { return false; }

  PlacedUse see(const BufferUse &U, const ContextPoint &When) {
    return place(this->Pointers, this->Values, U, When);
  }

private:
  bool follows(const Op &Call, const State &) final {
    return Steers.in(Call) || isTooVague(this->Facts.Uses.of(Call));
  }
  bool matters(const Stmt &Loop) final {
    return !Loop.isLoop() || Steers.in(Loop) ||
           isTooVague(this->Facts.Uses.all(Loop));
  }
  /// A loop that only touches is taken as a whole, so that its stores add up.
  void arrive(const Stmt &S, State &Now) final {
    if (!matters(S))
      apply(this->Facts.Uses.all(S), this->pointOf({this->current(), &S}),
            S.Text.Range.begin(), Now);
  }

  MayExecute Steers{
      this->Pointers, [this](const Op &O) {
        return O.is(Event::ResetDevice) || O.is(Event::BeginCapture) ||
               O.is(Event::EndCapture) || O.as<Transfer>() ||
               (!O.as<Call>() &&
                !buffersOtherThan(this->Facts.Uses.of(O), BufferUse::Touch)
                     .empty());
      }};
};

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_TOMANAGED_TWINFLOW_H
