//===- UnitLowering.h - Declarations and types ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_FRONTEND_LOWERING_UNITLOWERING_H
#define MEMSHIFT_FRONTEND_LOWERING_UNITLOWERING_H

#include "Frontend/Lowering/SourceMap.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/DeclCXX.h"
#include "llvm/ADT/DenseSet.h"

namespace memshift::lowering {

/// What the functions of one translation unit share: its variables, its
/// symbols, and the layout of its types.
class UnitLowering {
public:
  UnitLowering(clang::ASTContext &Ctx, const SourceMap &Sources, Program &Facts,
               unsigned Index, bool IsDevicePass);

  /// Lowers the user's functions, and the library's that they reach.
  void run();

  /// An algorithm or an allocation helper is lowered once for each Context, so
  /// that one call's pointers do not show up in another's. All else has context
  /// 0.
  using Context = unsigned;
  Context newContext() { return ++LastContext; }

  VariableId variable(const clang::VarDecl *Decl, Context In = 0);
  VariableId newVariable(Variable::Storage Kind, FunctionId Owner);
  /// The address of Decl, whose body will be lowered in its turn.
  const Expr *function(const clang::FunctionDecl *Decl, Context In = 0);

  /// Whether Decl belongs to the system, not to the program.
  bool isLibrary(const clang::FunctionDecl *Decl) const;
  /// Whether the body of Decl can be lowered and tells the whole truth.
  bool hasReadableBody(const clang::FunctionDecl *Decl) const;
  /// Whether Decl allocates managed memory for its caller.
  bool isAllocationHelper(const clang::FunctionDecl *Decl);
  /// The user's classes among the template arguments of Decl and its class.
  llvm::SmallVector<const clang::CXXRecordDecl *, 2>
  userClassesIn(const clang::FunctionDecl *Decl) const;

  /// Whether values of T are pointers that may lead to the user's data.
  bool isPointer(clang::QualType T) const;
  /// The offsets of the pointers in a T. An array counts as its first element.
  llvm::SmallVector<int64_t, 4> pointerSlots(clang::QualType T) const;
  /// 0 if T has no fixed size.
  uint64_t sizeOf(clang::QualType T) const;

  clang::ASTContext &Ctx;
  const SourceMap &Sources;
  Program &Facts;
  ExprPool &Pool;

private:
  class Collector;
  llvm::DenseMap<const clang::FieldDecl *, VariableId> Members;
  llvm::DenseSet<const clang::Decl *> AddressTaken;

  std::string keyOf(const clang::NamedDecl *Decl) const;
  void describe(const clang::VarDecl *Decl, Variable &V) const;
  /// Null unless Field is a pointer in a class of the user's.
  Variable *member(const clang::FieldDecl *Field);
  void noteDeclaration(llvm::ArrayRef<const clang::VarDecl *> Group, Span Text);
  void addFunction(Function F);

  const unsigned Index;
  const bool IsDevicePass;
  llvm::DenseMap<std::pair<const clang::VarDecl *, Context>, VariableId>
      Variables;
  llvm::DenseMap<std::pair<const clang::FunctionDecl *, Context>, SymbolId>
      Symbols;
  std::deque<std::pair<const clang::FunctionDecl *, Context>> Pending;
  llvm::DenseMap<const clang::FunctionDecl *, bool> AllocationHelpers;
  Context LastContext = 0;
};

/// What a virtual method has in common with those that it overrides.
std::string methodKey(const clang::CXXMethodDecl *Method);

/// Whether Decl is anywhere inside namespace std.
bool isStandard(const clang::FunctionDecl *Decl);

Function::Target targetOf(const clang::FunctionDecl *Decl);

} // namespace memshift::lowering

#endif // MEMSHIFT_FRONTEND_LOWERING_UNITLOWERING_H
