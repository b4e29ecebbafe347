//===- Trace.h - What the program does to each block ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// The record of a symbolic run of the program, which the rules about lifetimes,
// sides, sizes and contents read. Where PointsTo says what a pointer may be,
// the run knows what it must be, on a path whose tests can all hold. It takes
// each call of the runtime to succeed.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_LINT_TRACE_TRACE_H
#define MEMSHIFT_LINT_TRACE_TRACE_H

#include "Analysis/Analysis.h"
#include "Lint/Trace/Numbers.h"

namespace memshift::lint {

struct Use;

/// A variable, the memory from one run of an allocating call, or whatever is
/// behind one pointer that the run could not follow.
struct Block {
  enum Kind : uint8_t { Declared, Allocated, Untraced };

  Kind K = Declared;
  unsigned Id = 0;
  /// The objects of PointsTo that it may be. Only an Untraced has other than
  /// one.
  IdSet Objects;
  /// Unset if that is not known, as for host memory that may be registered.
  std::optional<Memory> Space;
  /// Null if the size is not known.
  const Expr *Bytes = nullptr;
  const Use *Allocation = nullptr;
  /// The last assignment that put its address in a field.
  const ContextPoint *Shared = nullptr;
  /// When it was allocated or, for a variable, last named.
  unsigned Born = 0;
  /// It exists before the run touches it, as a global does.
  bool Predates = false;
  /// The device that was current when it was allocated.
  const Expr *Device = nullptr;
  /// Unseen code can reach one of its Objects.
  bool Escapes = false;
  bool IsCopied = false;
  /// Something has been stored in it, so the pointer to it is not null.
  bool IsWritten = false;
  /// A pointer to it may be in a place that the run does not follow.
  bool IsMislaid = false;
  /// The blocks that have held a pointer to it.
  llvm::SmallVector<Block *, 2> Holders;

  VariableId object() const { return VariableId(Objects.find_first()); }
  /// Whether unseen code may have this block, and not only another from the
  /// same call.
  bool isExposed() const {
    return Escapes && (K != Allocated || IsMislaid ||
                       llvm::any_of(Holders, [](const Block *Holder) {
                         return Holder->Escapes;
                       }));
  }
  bool isOfGpu() const { return Space && Space != Memory::Host; }
};

/// One thing that is done with one pointer.
struct Use {
  enum Kind : uint8_t {
    Allocate,
    Free,
    /// Of the device. It has no pointer.
    Reset,
    Host,
    Kernel,
    /// By a library's call, a hint or unseen code.
    Library,
    /// An end of a copy or a fill.
    Transfer,
    /// Code that the run does not follow may do anything to any block.
    Skipped,
  };

  Kind K = Host;
  Mode How = Mode::None;
  /// For a kernel's access, the launch.
  const ContextPoint *When = nullptr;
  /// The access itself. Null for a DirectRead.
  const Op *Source = nullptr;
  Location Loc;
  /// As the source has it. For a kernel's use, the launch's argument if any.
  const Expr *Pointer = nullptr;
  /// Null if the pointer is not known.
  const Block *In = nullptr;
  const Expr *Offset = nullptr;
  /// Null if that is not known.
  const Expr *Bytes = nullptr;
  /// The objects that it may be in, unless In is the only one.
  const IdSet *Objects = nullptr;
  /// The Free or the Reset that has ended In, on a path that leads here.
  const Use *After = nullptr;
  /// The host's guards, and those with a kernel's own.
  const Guard *Under = nullptr;
  const Guard *InKernel = nullptr;
  /// It is to In, on a path that no guess about In chose.
  bool IsSure = false;
  /// A kernel got the host's address of a __device__ variable.
  bool IsToShadow = false;
  /// An Allocate is given a null pointer for the place of its result.
  bool HasNoTarget = false;
  /// The uses of one run of a launch have the same number.
  unsigned Launch = 0;
  /// Its position in the trace.
  size_t Index = 0;

  bool isIn(Memory Space) const { return IsSure && In->Space == Space; }
  bool releasesGpuMemory() const {
    const auto *Freed = K == Free ? Source->as<memshift::Free>() : nullptr;
    return K == Free && (!Freed || Freed->Takes != Memory::Host);
  }
  bool mayBeIn(const Block &Other) const {
    return In == &Other || K == Skipped ||
           (Objects && Objects->intersects(Other.Objects));
  }
  /// Whether each path that leads to Later has come through this.
  bool dominates(const Use &Later) const {
    return commonGuards(Under, Later.Under) == Under;
  }
};

/// One run of a copy or a fill.
struct Copy {
  const Transfer *What = nullptr;
  const Use *To = nullptr;
  /// Null for a fill.
  const Use *From = nullptr;
  std::optional<int64_t> Direction;
  const Expr *Filler = nullptr;
  /// The end that is given as a symbol, if any.
  const Use *Symbol = nullptr;
};

/// The blocks that the turns of a loop get from one call, other than the
/// host's.
struct Series {
  const ContextPoint *Loop = nullptr;
  /// Unset if the loop may make any number.
  std::optional<unsigned> Turns;
  /// At least two.
  llvm::SmallVector<const Block *, 4> Blocks;
  /// The Index of the first use after those turns.
  size_t End = 0;
  /// The loop frees the first.
  bool IsFreed = false;
  /// The loop may keep the first, and drops every pointer to it.
  bool IsDropped = false;
};

class Trace {
public:
  explicit Trace(Analysis &Facts);

  /// In the order of the run, with the arms of a branch one after the other.
  std::deque<Use> Uses;
  std::vector<Copy> Copies;
  std::vector<Series> Loops;
  /// The launches that print, trap or set a variable of the device's.
  llvm::DenseSet<unsigned> WithEffects;
  /// For each operation of the user's, the chains of calls that led to it.
  std::map<Location, unsigned> Contexts;

  /// The uses that may be in B while it lives, in order.
  std::vector<const Use *> usesOf(const Block &B) const;

private:
  friend class Interpreter;

  Numbers Values;
  std::deque<Block> Blocks;
  std::deque<IdSet> Sets;
  llvm::DenseMap<const Block *, std::vector<const Use *>> ByBlock;
  /// Those that have Objects or are Skipped.
  std::vector<const Use *> Vague;
};

} // namespace memshift::lint

#endif // MEMSHIFT_LINT_TRACE_TRACE_H
