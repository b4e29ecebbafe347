//===- ProgramIndex.h - Finds what concerns one thing -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_ANALYSIS_CORE_PROGRAMINDEX_H
#define MEMSHIFT_ANALYSIS_CORE_PROGRAMINDEX_H

#include "Analysis/Uses/UseAnalysis.h"
#include "Model/FunctionMap.h"
#include "llvm/ADT/StringSet.h"

namespace memshift {

/// Indices of the program, so that the work for one buffer need not grow with
/// all of it. Sites come in the order of the functions.
class ProgramIndex {
public:
  ProgramIndex(const Program &Prog, llvm::ArrayRef<Site> Sites,
               const PointsTo &Pointers, UseAnalysis &Uses);

  /// Those that allocate one of Objects, take a pointer that may point into
  /// one, or have the device use one.
  std::vector<Site> sitesOn(const IdSet &Objects) const;
  /// Those that take a pointer with a part that is spelled as Text.
  std::vector<Site> sitesSpelling(Span Text) const;
  /// The first that allocates Object, or null. Object need not be a buffer.
  const Site *allocationOf(VariableId Object) const {
    return ByAllocated.lookup(Object);
  }
  llvm::ArrayRef<Site> allocationsOf(FunctionId F) const {
    return Allocations[F];
  }
  llvm::ArrayRef<FunctionId> functionsIn(FileId File) const;
  llvm::SmallVector<FunctionId, 2> functionsAt(Location Loc) const {
    return ByPlace.at(Loc);
  }
  /// The buffers whose allocations have the callee, or else the whole call,
  /// that Allocation has.
  BufferSet allocatedAlike(const Site &Allocation) const;

  /// The innermost statement of F that is spelled in the file and holds Loc.
  const Stmt *statementAt(FunctionId F, Location Loc) const;
  /// The statements of F that are of the kind PPConditional.
  llvm::ArrayRef<const Stmt *> conditionalsIn(FunctionId F) const {
    return bodyOf(F).Conditionals;
  }
  /// The variables that Text reads, each with the place.
  llvm::ArrayRef<std::pair<Location, VariableId>> readsIn(Span Text) const;
  bool isNameOfGlobal(llvm::StringRef Name) const {
    return GlobalNames.contains(Name);
  }
  /// Whether any of the user's files has that word, if only in a comment.
  bool isSpelled(llvm::StringRef Word) const;

private:
  struct Body {
    /// The places at which the answer of statementAt changes.
    std::map<Location, const Stmt *> Starts;
    std::vector<const Stmt *> Conditionals;

    const Stmt *statementAt(Location Loc) const;
  };

  const Body &bodyOf(FunctionId F) const;

  const Program &Prog;
  llvm::ArrayRef<Site> Sites;
  /// These two hold indices into Sites.
  std::vector<llvm::SmallVector<unsigned, 2>> ByObject;
  std::vector<std::pair<Span, unsigned>> BySpelling;
  std::vector<llvm::SmallVector<Site, 0>> Allocations;
  llvm::DenseMap<VariableId, const Site *> ByAllocated;
  std::map<FileId, std::vector<FunctionId>> ByFile;
  FunctionMap ByPlace{Prog};
  std::map<Span, BufferSet> ByAllocator;
  std::vector<std::pair<Location, VariableId>> Reads;
  llvm::StringSet<> GlobalNames;
  /// These two are filled when they are first needed.
  mutable llvm::DenseSet<llvm::StringRef> Words;
  mutable std::map<FunctionId, Body> Bodies;
};

} // namespace memshift

#endif // MEMSHIFT_ANALYSIS_CORE_PROGRAMINDEX_H
