//===- ExprMaterializer.h - Expressions as source text ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_ANALYSIS_SYMBOLIC_EXPRMATERIALIZER_H
#define MEMSHIFT_ANALYSIS_SYMBOLIC_EXPRMATERIALIZER_H

#include "Analysis/Analysis.h"
#include "llvm/ADT/StringSet.h"

namespace memshift {

/// Spells expressions for one place in the program. Each method fails if that
/// place cannot name a part of the expression, or if it could trap there.
class ExprMaterializer {
public:
  ExprMaterializer(const Analysis &Facts, FunctionId In, Location At);

  /// Whether the Name of Var means that variable here.
  bool canName(VariableId Var) const;
  /// Whether each name in Text, which may be anywhere in the program, means
  /// here what it does there. The values may still differ.
  bool canRepeat(Span Text) const;
  /// Lets the text read through a pointer that has no initializer.
  void takeAsSet(VariableId Var) { Set.set(Var); }
  /// Lets the text divide by a variable, as the statement here does itself.
  void allowDivision() { MayDivide = true; }
  /// Names these variables by the objects that stand in for them.
  void rename(const std::map<VariableId, std::string> &Names) {
    Renamed = &Names;
  }
  /// Lets the text reach a private field by a method of its class.
  void allowGetters() { MayUseGetters = true; }
  std::optional<std::string> pointer(const Expr *E);
  /// With KeepSign, a negative value comes out negative even from unsigned
  /// parts.
  std::optional<std::string> integer(const Polynomial &P,
                                     bool KeepSign = false);

  struct RangeText {
    std::string First;
    std::string Count;
    /// Otherwise they count the elements of the root.
    bool IsInBytes = false;
    /// It holds no byte that the use does not.
    bool IsExact = true;
  };
  /// The Part of U.
  std::optional<RangeText> range(const BufferUse &U);

  /// The pointers that must not be null for the text so far to be evaluated.
  const std::vector<std::string> &guards() const { return Guards; }
  /// The Fields that the text so far reaches by a method, each with whether its
  /// class must be given that method. See addedGetterOf.
  llvm::ArrayRef<std::pair<const Expr *, bool>> getters() const {
    return Getters;
  }

private:
  /// An address: Text itself, or `&Text` if IsObject.
  struct Place {
    std::string Text;
    bool IsObject = false;
    /// Text may be a copy of the object.
    bool IsResult = false;
  };

  bool isInScope(VariableId Var) const;
  bool findsGlobal(llvm::StringRef QualifiedName) const;
  std::optional<std::string> global(llvm::StringRef QualifiedName) const;
  std::optional<std::string> variable(VariableId Var) const;
  std::optional<std::string> constant(const Expr *E) const;
  /// The innermost declaration of Name here, or null.
  const Entity *meaningOf(llvm::StringRef Name) const;
  /// Tells the checker of the result what a name that is given out means.
  bool mean(const Entity *Meant) const;
  std::optional<Place> place(const Expr *E);
  std::optional<Place> placeByGetter(const Expr *Field);
  std::optional<Place> dereferenceable(const Expr *E);
  std::optional<std::string> factor(const Expr *E);
  bool isSet(VariableId Var) const;
  /// Whether the function's own code has a node like E.
  bool mentions(const Expr *E) const;

  const Analysis &Facts;
  const FunctionId In;
  const Location At;
  std::vector<std::string> Guards;
  bool MayUseGetters = false;
  llvm::SmallVector<std::pair<const Expr *, bool>, 2> Getters;
  IdSet Set;
  bool MayDivide = false;
  const std::map<VariableId, std::string> *Renamed = nullptr;
};

/// The name of the method that is added for a private field with no getter.
inline std::string addedGetterOf(llvm::StringRef Field) {
  return "memshift_" + Field.str();
}

/// The text to write for the field Name where the source names another field of
/// its class: `this->Name` if a local would hide it.
std::string fieldInPlaceOf(const Analysis &Facts, Location Use,
                           llvm::StringRef Name);

/// Whether the local Var can take the name of the local Removed, whose
/// declaration goes, with no change to what any other name means.
bool canTakeName(const Program &Prog, VariableId Var, VariableId Removed);

} // namespace memshift

#endif // MEMSHIFT_ANALYSIS_SYMBOLIC_EXPRMATERIALIZER_H
