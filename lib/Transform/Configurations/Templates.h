//===- Templates.h - Code that template arguments choose --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_CONFIGURATIONS_TEMPLATES_H
#define MEMSHIFT_TRANSFORM_CONFIGURATIONS_TEMPLATES_H

#include "Transform/Configurations/NameIndex.h"
#include "Transform/Configurations/Variants.h"
#include "llvm/ADT/StringMap.h"

namespace memshift {

/// The user's templates and overloads, by their tokens. The model has only the
/// instances of this build, and none of the statements that those discard.
class Templates {
public:
  Templates(Analysis &Facts, const Outlines &Sources, const NameIndex &Names);

  /// The buffers that another instance may use in another way.
  const BufferSet &selectable() const { return Selectable; }
  /// Those that another meaning of a Setting may hand to other code.
  BufferSet selectedBy(const Variant &Setting) const;
  llvm::ArrayRef<Location> definitionsOf(llvm::StringRef Name) const;
  /// Whether Code ends among a template's arguments or parameters, or in the
  /// condition of an `if constexpr`.
  bool endsInSelector(TokenRange Code) const;

  /// The definition of a template that has no instance.
  struct Unread {
    Span Where;
    Tokens Code;
  };
  /// Those that Code names, directly or through one another.
  std::vector<const Unread *> unreadBy(TokenRange Code) const;

private:
  void addIfUnread(llvm::StringRef Name, Span Where, TokenRange Code);
  BufferSet usedInArms(Location Loc, TokenRange Arms) const;
  void findOverloaded();

  Analysis &Facts;
  const NameIndex &Names;
  llvm::StringMap<std::vector<Location>> Definitions;
  llvm::StringMap<std::vector<Unread>> Uninstantiated;
  BufferSet Selectable;
  /// Those of them that a number among the arguments may hand to other code.
  BufferSet ByNumber;
  /// Those that the type of an argument may hand to other code.
  BufferSet ByType;
};

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_CONFIGURATIONS_TEMPLATES_H
