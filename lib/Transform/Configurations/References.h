//===- References.h - Reads that another build turns into writes -*- C++
//-*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// `keep(x[7])` only reads the element here. Another build may find an overload,
// a method or a type that binds a reference to it, and the branch that chooses
// that need not name the buffer. So declarations are found by their tokens, in
// all branches: a branch counts if it leads to a reference, and a read if its
// statement has a name whose declaration rests on the branch.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_CONFIGURATIONS_REFERENCES_H
#define MEMSHIFT_TRANSFORM_CONFIGURATIONS_REFERENCES_H

#include "Analysis/Analysis.h"
#include "Transform/Configurations/Variants.h"
#include "llvm/ADT/StringSet.h"

namespace memshift {

class References {
public:
  References(const Analysis &Facts, const Outlines &Sources);

  /// The buffers whose elements V's build may change where this one reads them.
  BufferSet boundBy(const Variant &V) const;

private:
  struct Declaration {
    llvm::StringRef Name;
    /// Less a function's body.
    TokenRange Code;
    Span Text;
    /// Of a parameter or a local, the function's parameters and body.
    Span Scope;
  };
  using Declarations = std::vector<const Declaration *>;

  void read(FileId File, const Outline &Parts);
  size_t countReferences(TokenRange Code) const;
  bool mayAddReference(const Variant &V) const;
  /// Found, and the declarations that name one of those, and so on.
  Declarations withUsers(Declarations Found) const;
  Declarations changedBy(const Variant &V) const;

  const Analysis &Facts;
  /// The tokens of each file, of all its branches.
  std::vector<Tokens> Files;
  std::vector<Declaration> All;
  llvm::StringMap<Declarations> Users;
  llvm::StringSet<> LeadToReference;
};

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_CONFIGURATIONS_REFERENCES_H
