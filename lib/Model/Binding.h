//===- Binding.h - What each name in the source means -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// References say what Clang made of the names that the source has. Scopes say
// what a name would mean at a place where the source does not have it.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_MODEL_BINDING_H
#define MEMSHIFT_MODEL_BINDING_H

#include "Model/Source.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"
#include <cstdint>
#include <map>
#include <set>
#include <vector>

namespace memshift {

/// Something that a name can mean.
struct Entity {
  enum Kind : uint8_t {
    /// A variable, an enumerator or a template's constant parameter.
    Value,
    Field,
    Function,
    /// Also a class template or a namespace.
    Type,
    Macro,
  };

  std::string Name;
  Kind K = Value;
  /// Empty for a macro, a template's parameter, and what a function declares.
  std::string QualifiedName;
  /// The first declaration in the user's files, if there is one.
  Location Loc;
  /// A hash of the template arguments. For a library's function, which has no
  /// Loc to tell it from its overloads, also of the parameters.
  uint64_t Signature = 0;
  /// The user declared it with a name that a library has at global scope.
  bool HasLibraryName = false;

  auto operator<=>(const Entity &) const = default;

  /// Whether name lookup finds the two as one, as it does a function's
  /// overloads, a template's instances, and each unit's view of a global.
  bool isSameName(const Entity &Other) const {
    return Name == Other.Name &&
           (QualifiedName.empty()
                ? Other.QualifiedName.empty() && Loc == Other.Loc
                : QualifiedName == Other.QualifiedName ||
                      (Loc && Loc == Other.Loc));
  }
};

/// A name in the user's code. In a template, there is one for each meaning.
struct Reference {
  /// For a name in a macro's body, this is where the macro is called.
  Location Loc;
  /// Where its letters are. Unset if `##` made it.
  Location Spelled;
  EntityId Target = NoId;
  /// Otherwise it follows `.`, `->` or `::`, or is implied, as a constructor.
  bool IsUnqualified = true;

  auto operator<=>(const Reference &) const = default;
};

/// The names of a block, a class, a namespace or a list of parameters.
struct NameTable {
  std::multimap<std::string, EntityId, std::less<>> Names;
  /// The tables of base classes, and of namespaces that it is `using`.
  std::vector<unsigned> Inherited;
  /// As in a class, a name holds above its declaration too.
  bool IsUnordered = false;
};

/// Text in which the names of a table hold.
struct LexicalScope {
  Span Text;
  /// Of the scopes around a place, the deepest that has a name decides.
  unsigned Depth = 0;
  unsigned Table = NoId;
  /// Set by `finish`: the nearest earlier scope that holds the start of Text.
  unsigned Parent = NoId;
};

struct Bindings {
  /// These three are sorted by `finish`.
  std::vector<Entity> Entities;
  std::vector<Reference> References;
  std::vector<LexicalScope> Scopes;
  std::vector<NameTable> Tables;
  /// The fields that a derived class hides, by the Text and Size of their Expr.
  std::set<std::pair<std::string, uint64_t>> HiddenFields;
  /// The user's private and protected fields, by the same. For each, the braces
  /// of its class and the public method that only returns it, or "".
  std::map<std::pair<std::string, uint64_t>, std::map<Span, std::string>>
      PrivateFields;
  /// By the name in a function's definition: bit N is set if another overload
  /// accepts N arguments.
  std::map<Location, uint64_t> OverloadArities;
  /// By a pointer field: a place where the program can tell the layout of a
  /// record that holds it, as by `sizeof` or by its bytes.
  std::map<Location, Location> LayoutUses;

  /// Adds those of a unit. Its ids must have been relocated.
  void append(Bindings Unit);
  /// Call after the last `append`.
  void finish();

  llvm::ArrayRef<Entity> entitiesNamed(llvm::StringRef Name) const;
  llvm::ArrayRef<Reference> referencesIn(Span Text) const;
  llvm::ArrayRef<Reference> referencesAt(Location Loc) const {
    return referencesIn({Loc.File, Loc.Offset, Loc.Offset + 1});
  }
  /// The user's declarations of Name whose scopes hold At. The first is what
  /// Name means there, and hides the others.
  llvm::SmallVector<const Entity *, 2> lookUp(llvm::StringRef Name,
                                              Location At) const;
};

/// What a planner means by a name that it may write at a place of the original
/// program. The result is checked against these.
using Intentions = std::set<std::pair<Location, const Entity *>>;

} // namespace memshift

#endif // MEMSHIFT_MODEL_BINDING_H
