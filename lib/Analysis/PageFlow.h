//===- PageFlow.h - The flow behind Migration.h -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_ANALYSIS_PAGEFLOW_H
#define MEMSHIFT_ANALYSIS_PAGEFLOW_H

#include "Analysis/Flow.h"
#include "Analysis/Migration.h"
#include "Analysis/Paging.h"
#include "Analysis/Whereabouts.h"

namespace memshift {

/// Moves pages as the program's uses and hints do.
class PageFlow : public Flow<Whereabouts> {
public:
  PageFlow(Analysis &Facts, int64_t MinBytes)
      : Flow(Facts.Prog, Facts.Pointers), Facts(Facts), MinBytes(MinBytes),
        Tests(Facts) {}

  Migrations find();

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
    Visit Made;
  };

  Located locate(const Use &U, const Moment &When, const Whereabouts &Now);
  bool isThere(const Located &Used, const Whereabouts &Now) const;
  /// Applies uses that come together, as those of one launch do.
  void move(llvm::ArrayRef<Use> Uses, const Moment &When, Whereabouts &Now);
  bool mayHint(const Stmt &S, const BufferSet &Buffers);
  bool isEntered(const Op &O, const Whereabouts &Now);
  Moment startOf(const Stmt &S, const Whereabouts &Now) const {
    return {{current(), &S}, Now.Caller};
  }

  /// Each use by a kernel is shown to this before it moves anything.
  virtual void launching(const Site &At, const Use &U, const Located &Used,
                         const Whereabouts &Now);
  void after(const Stmt &S, Whereabouts &Now) override;

  Analysis &Facts;
  const int64_t MinBytes;
  Migrations Out;

private:
  bool step(const Site &At, Whereabouts &Now) override;
  Reached enter(const Site &At, FunctionId Callee,
                const Whereabouts &Now) override;
  bool matters(const Stmt &Loop) override;
  bool takes(const Stmt &If, unsigned Arm) override;
  bool makesATurn(const Stmt &) override { return true; }
  void joinOtherBuild(Whereabouts &, const Whereabouts &) override {}

  std::optional<Polynomial> sizeOf(const Expr *Block);
  bool isAllOf(const Range &Part, const Expr *Block);
  PlaceKey queueOf(const Expr *Stream, const Moment &When);
  void moveToHost(const Use &U, const Located &Used, Whereabouts &Now);
  void prefetch(const Hint &H, const Moment &When, Whereabouts &Now);
  void checkSize(const Hint &H, const Moment &When);
  void mismatch(const Mismatch &Found);
  bool steers(const Op &O);

  const PagingTests Tests;
  BufferSet Large;
  llvm::DenseMap<FunctionId, bool> Steers;
  /// The streams that are sure to differ from each other.
  std::set<PlaceKey> OwnStreams;
  unsigned Contexts = 0;
};

/// Whether the host or a stream waits for queued work.
bool isAnyWait(const Op &O);

} // namespace memshift

#endif // MEMSHIFT_ANALYSIS_PAGEFLOW_H
