//===- PageFlow.h - The flow behind Migration.h -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_ANALYSIS_PAGES_PAGEFLOW_H
#define MEMSHIFT_ANALYSIS_PAGES_PAGEFLOW_H

#include "Analysis/Dataflow/CallFlow.h"
#include "Analysis/Pages/CapabilityChecks.h"
#include "Analysis/Pages/Migration.h"
#include "Analysis/Pages/PageResidency.h"
#include "llvm/ADT/SmallPtrSet.h"

namespace memshift {

/// Moves pages as the program's uses and hints do.
class PageFlow : public CallFlow<PageResidency> {
public:
  PageFlow(Analysis &Facts, int64_t MinBytes)
      : CallFlow(Facts), MinBytes(MinBytes), Tests(Facts),
        Steers(Facts.Pointers, steers) {}

  Migrations find(MoveObserver Observer = nullptr);

protected:
  /// A use, in terms of values.
  struct Located {
    /// It is a use of one of these.
    llvm::SmallVector<const Expr *, 2> Blocks;
    /// Whether the one block is sure to be that which is used.
    bool IsExact = false;
    bool IsWhole = false;
    /// Whether it is too little to matter.
    bool IsSlight = false;
    ResidentRange Made;
    /// The same on every turn of the loops around it, if that differs.
    std::optional<ResidentRange> OnEachTurn;
    /// A kernel's indices are not understood, so it may use any part.
    bool IsGuess = false;
  };

  Located locate(const BufferUse &U, const ContextPoint &When,
                 const PageResidency &Now);
  bool isThere(const Located &Used, const PageResidency &Now) const;
  /// Applies uses that come together, as those of one launch do.
  void move(llvm::ArrayRef<BufferUse> Uses, const ContextPoint &When,
            PageResidency &Now);
  bool mayHint(const Stmt &S, const BufferSet &Buffers);
  ContextPoint startOf(const Stmt &S) const { return pointOf({current(), &S}); }

  /// Each use by a kernel is shown to this before it moves anything.
  virtual void launching(const Site &At, const BufferUse &U,
                         const Located &Used, const PageResidency &Now);
  void after(const Stmt &S, PageResidency &Now) override;

  const int64_t MinBytes;
  Migrations Out;

private:
  bool step(const Site &At, PageResidency &Now) override;

  bool matters(const Stmt &Loop) override;
  bool takes(const Stmt &If, unsigned Arm) override;

  static bool steers(const Op &O);
  bool prefetchesBuffer(const Op &O) const;
  const Expr *blockFor(const ContextPoint &When);
  std::optional<Polynomial> sizeOf(const Expr *Block);
  bool isAllOf(const Range &Part, const Expr *Block);
  HandleId queueOf(const Expr *Stream, const ContextPoint &When);
  void moveToHost(const BufferUse &U, const Located &Used,
                  const ContextPoint &When, PageResidency &Now);
  void prefetch(const Hint &H, const ContextPoint &When, PageResidency &Now);
  bool addsUpToAll(const Located &Hinted, PageResidency &Now);
  Site whereWritten(const ContextPoint &Launched) const;
  void checkSize(const Hint &H, const ContextPoint &When);
  void mismatch(const Mismatch &Found);
  bool isEntered(const Site &At);
  void noteMove(const PageMove &Move) const {
    if (OnMove)
      OnMove(Move);
  }

  MoveObserver OnMove;
  const CapabilityChecks Tests;
  BufferSet Large;
  BufferSet Escaped;
  /// Indices into the Cold uses, by launch and buffer.
  llvm::DenseMap<std::pair<const Op *, BufferId>, size_t> ColdAt;
  /// What does more to pages than touch them.
  MayExecute Steers;
  MayExecute Hints{Pointers,
                   [this](const Op &O) { return prefetchesBuffer(O); }};
  /// For each buffer, the blocks that are told apart, and one for all others.
  llvm::DenseMap<BufferId, llvm::SmallPtrSet<const Expr *, 1>> DistinctBlocks;
  llvm::DenseMap<BufferId, const Expr *> AnyBlock;
  StreamIdentity Streams{Facts};
};

} // namespace memshift

#endif // MEMSHIFT_ANALYSIS_PAGES_PAGEFLOW_H
