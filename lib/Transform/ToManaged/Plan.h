//===- Plan.h - What to-managed means to do ---------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_TOMANAGED_PLAN_H
#define MEMSHIFT_TRANSFORM_TOMANAGED_PLAN_H

#include "Transform/Common/Removal.h"
#include "Transform/ToManaged/Borrowing.h"
#include "Transform/ToManaged/BufferCoalescing.h"
#include "Transform/ToManaged/SyncInsertion.h"
#include "Transform/ToManaged/ToManaged.h"

namespace memshift::to_managed {

struct Merge {
  const Twins *Pair = nullptr;
  /// The one whose allocation stays, and the one whose frees do.
  BufferId Allocated = NoId;
  BufferId Freed = NoId;
  /// The second pointer is kept, and set to the first.
  bool KeepsAlias = false;

  BufferId dropped() const {
    return Allocated == Pair->Host ? Pair->Device : Pair->Host;
  }
  BufferSet buffers() const {
    BufferSet Both;
    Both.set(Pair->Host);
    Both.set(Pair->Device);
    return Both;
  }
};

struct Plan {
  Allocator From = Allocator::Managed;
  /// The device buffers that become managed, and those of the tracked runtime.
  BufferSet Converted;
  std::vector<Merge> Merges;
  /// By the device buffer.
  std::map<BufferId, const Borrow *> Borrows;
  /// Their hosts, and the buffers that share an allocating call with those.
  BufferSet Lenders;
  /// Its Managed also has the host buffers that share an allocating call with a
  /// twin.
  Conversion Changed;
  PlacedWaits Needed;
  /// For both twins of each merge, its index.
  std::map<BufferId, size_t> MergeIndex;

  void add(const Merge &M) {
    for (const BufferId Buffer : M.buffers())
      MergeIndex[Buffer] = Merges.size();
    Merges.push_back(M);
  }
  const Merge *mergeOf(BufferId Buffer) const {
    const auto Found = MergeIndex.find(Buffer);
    return Found == MergeIndex.end() ? nullptr : &Merges[Found->second];
  }
};

/// What the writers of one try share.
struct RewriteContext {
  Analysis &Facts;
  SoundValueNumbering &Proven;
  const Plan &Planned;
  EditSet &Edits;
  CallRemover Remover;
  Rejections Failed;

  void fail(const BufferSet &For, const Site &At, llvm::StringRef Reason) {
    Failed.push_back({For, {Facts.Pointers.locate(At), Reason.str()}});
  }
};

inline const Allocate &allocationOf(const Analysis &Facts, BufferId Buffer) {
  return *Facts.Allocations.at(Buffer).Operation->as<Allocate>();
}

inline bool isTracked(const Analysis &Facts, BufferId Buffer) {
  return allocationOf(Facts, Buffer).Name == "memshift::allocate*";
}

// Startup.cpp
/// The host buffers that must not come from the GPU's runtime, and why.
struct IndependentMemory {
  std::map<BufferId, Cause> Always;
  /// These may, if they come from malloc where there is no GPU.
  std::map<BufferId, Cause> BeforeOutput;
};
IndependentMemory findIndependentMemory(Analysis &Facts,
                                        SoundValueNumbering &Proven);

// WrittenAddresses.cpp
/// The buffers that escape only into output which the run does not read back.
BufferSet findOnlyWrittenOut(Analysis &Facts, SoundValueNumbering &Proven);

// Sizes.cpp
/// Whether a null pointer to one of these would change more than a release.
bool isTestedForNull(Analysis &Facts, const BufferSet &Buffers);
/// Whether the managed allocation of Buffer, whose block Sharing share, must
/// ask for a byte where the program asks for none.
bool needsOneByte(RewriteContext &Out, BufferId Buffer, BufferSet Sharing);
/// The statement that looks at the status of the runtime call at At: the next
/// one after `status = call;` if that takes `status`, and otherwise its own.
const Stmt *statusTestOf(const Analysis &Facts, const Site &At);
/// Whether S spells out `exit(0)` or `exit(EXIT_SUCCESS)`.
bool exitsWithSuccess(const Stmt &S);
/// Whether S spells out a `return` of either code, or of nothing.
bool returnsQuietly(const Stmt &S);
/// Whether the program ends, or leaves its function, when the allocation of the
/// device buffer fails.
bool stopsOnFailure(Analysis &Facts, BufferId Buffer);
/// Where the program gets over a null pointer from the allocator of the Pair's
/// host buffer, although it would stop at the check that a merge puts there.
std::optional<Cause> findHostRecovery(Analysis &Facts, const Twins &Pair);
/// Where the program goes another way if the device has no room for Buffer.
std::optional<Cause> findRecovery(Analysis &Facts, BufferId Buffer);

// Allocations.cpp
/// The pointer that takes what a host allocation gives, or null.
const Expr *holderOf(const Analysis &Facts, BufferId Buffer);
void writeAllocations(RewriteContext &Out);

// BorrowEdits.cpp
/// StandIn starts with its #ifndef, and has {0} for the vendor's prefix.
void defineStandIn(RewriteContext &Out, FileId File, const char *StandIn,
                   const BufferSet &For);
/// The statement that gives the target of the allocation at At the pointer
/// Twin, which is a Load.
std::optional<std::string> aliasFor(Analysis &Facts, const Site &At,
                                    const Expr *Twin, llvm::StringRef TwinText);
/// Makes the allocation of a pageable block among the Lenders a managed one.
void writeLender(RewriteContext &Out, const Site &At, const BufferSet &For);
/// Takes the place of the device buffer's allocation.
void writeBorrow(RewriteContext &Out, const Borrow &B);

// Copies.cpp
void writeCopiesAndWaits(RewriteContext &Out);
/// Takes out the calls of the tracked runtime.
void writeUntracking(RewriteContext &Out);

// Names.cpp
/// Drops each second allocation, and leaves one name for the two if it can. It
/// comes last, and finishes the Remover.
void writeNames(RewriteContext &Out);

} // namespace memshift::to_managed

#endif // MEMSHIFT_TRANSFORM_TOMANAGED_PLAN_H
