//===- UnitLowering.h - Declarations and types ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_FRONTEND_LOWERING_UNITLOWERING_H
#define MEMSHIFT_FRONTEND_LOWERING_UNITLOWERING_H

#include "Api/Api.h"
#include "Frontend/Lowering/SourceMap.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/DeclCXX.h"
#include "clang/AST/TypeOrdering.h"
#include "llvm/ADT/DenseSet.h"

namespace memshift::lowering {

/// What the functions of one translation unit share: its variables, its
/// symbols, and the layout of its types.
class UnitLowering {
public:
  UnitLowering(clang::ASTContext &Ctx, const SourceMap &Sources, Program &Facts,
               const api::Descriptions &Described, llvm::StringRef Path,
               bool IsDevicePass);

  /// Lowers the user's functions, and the library's that they reach.
  void run();

  /// An algorithm or an allocation helper is lowered once for each Context, so
  /// that one call's pointers do not show up in another's. All else has context
  /// 0.
  using Context = unsigned;
  Context newContext() { return ++LastContext; }
  /// For a call of the user's Callee, from a body that is lowered for Caller.
  Context contextFor(const clang::FunctionDecl *Callee, Context Caller);

  VariableId variable(const clang::VarDecl *Decl, Context In = 0);
  VariableId newVariable(Variable::Storage Kind, FunctionId Owner);
  /// A global that stands for what Owner keeps out of sight, as strtok does.
  VariableId hiddenState(const clang::NamedDecl *Owner);
  /// Whether Array is named only as the arguments of launches.
  bool servesOnlyLaunches(const clang::VarDecl *Array);
  /// The address of Decl, whose body will be lowered in its turn.
  const Expr *function(const clang::FunctionDecl *Decl, Context In = 0);
  /// The same for a cudaFree that is named and not called. Each such Name gets
  /// a body of its own, whose text it is.
  const Expr *deleter(const clang::DeclRefExpr *Name);

  /// Whether Decl belongs to the system, not to the program.
  bool isLibrary(const clang::FunctionDecl *Decl) const;
  /// What a call to such a function may do, if the table does not say.
  Event effectsOf(const clang::FunctionDecl *Decl) const;
  /// Null unless the settings describe Decl, and its body is not the user's.
  const std::vector<api::Argument> *
  descriptionOf(const clang::FunctionDecl *Decl) const;
  /// An entry of the settings that would describe Decl, or "" if none can.
  std::string remedyFor(const clang::FunctionDecl *Decl) const;
  /// Whether the body of Decl can be lowered and tells the whole truth.
  bool hasReadableBody(const clang::FunctionDecl *Decl) const;
  /// The kinds of memory that a function allocates for its caller.
  struct Helper {
    bool Managed = false;
    bool Explicit = false;
  };
  Helper allocationsOf(const clang::FunctionDecl *Decl);
  /// The runtime's call in whose place `to-explicit --no-runtime` has just
  /// defined Decl, if there is one.
  llvm::StringRef standsInFor(const clang::FunctionDecl *Decl) const {
    if (!Facts.IsConverted || !Decl->getIdentifier())
      return "";
    if (Decl->getName().starts_with("mallocHostCopy"))
      return "memshift::mallocHost";
    return Decl->getName().starts_with("freeHostCopy") ? "memshift::freeHost"
                                                       : "";
  }
  /// The user's classes among the template arguments of Decl and its class.
  llvm::SmallVector<const clang::CXXRecordDecl *, 2>
  userClassesIn(const clang::FunctionDecl *Decl) const;

  /// Whether values of T are pointers that may lead to the user's data.
  bool isPointer(clang::QualType T) const;
  /// The offsets of the pointers in a T. An array counts as its first element.
  llvm::SmallVector<int64_t, 4> pointerSlots(clang::QualType T) const;
  /// 0 if T has no fixed size.
  uint64_t sizeOf(clang::QualType T) const;
  TypeId typeOf(clang::QualType T);
  /// Records in V that it points to a Pointee, unless that is null.
  void notePointee(clang::QualType Pointee, Variable &V) const;

  clang::ASTContext &Ctx;
  const SourceMap &Sources;
  Program &Facts;
  ExprPool &Pool;

private:
  class Collector;
  llvm::DenseMap<const clang::FieldDecl *, VariableId> Members;
  llvm::DenseMap<const clang::Decl *, VariableId> HiddenStates;
  llvm::DenseSet<const clang::Decl *> AddressTaken;
  llvm::DenseMap<const clang::Decl *, unsigned> LaunchesWith;

  /// Whether S calls a helper or a constructor that allocates managed memory.
  bool buildsManaged(const clang::Stmt *S);
  std::string keyOf(const clang::NamedDecl *Decl) const;
  void describe(const clang::VarDecl *Decl, Variable &V) const;
  /// Null unless Field is a pointer in a class of the user's.
  Variable *member(const clang::FieldDecl *Field);
  void noteDeclaration(llvm::ArrayRef<const clang::VarDecl *> Group, Span Text);
  void noteManaged(const clang::VarDecl *Decl);
  void addMembers(const clang::RecordDecl *Record, int64_t Offset,
                  DataType &Into);

  const api::Descriptions &Described;
  /// Ends the key of what is private to the unit, as Clang ends a lambda's
  /// name.
  const std::string AtUnit;
  const bool IsDevicePass;
  llvm::DenseMap<std::pair<const clang::VarDecl *, Context>, VariableId>
      Variables;
  llvm::DenseMap<std::pair<const clang::FunctionDecl *, Context>, SymbolId>
      Symbols;
  std::deque<std::pair<const clang::FunctionDecl *, Context>> Pending;
  std::vector<std::pair<const clang::DeclRefExpr *, SymbolId>> Deleters;
  llvm::DenseMap<const clang::FunctionDecl *, Helper> AllocationHelpers;
  llvm::DenseMap<clang::QualType, TypeId> Types;
  Context LastContext = 0;
  /// The helper of a context, and the context that calls it.
  llvm::DenseMap<Context, std::pair<const clang::FunctionDecl *, Context>>
      Helpers;
};

/// What a virtual method has in common with those that it overrides.
std::string methodKey(const clang::CXXMethodDecl *Method);

/// Tells records apart, but not the instantiations of one template.
uint64_t recordHash(const clang::RecordDecl *Record);

/// The top-level namespace or class that holds Decl, or else its own name.
llvm::StringRef outermostName(const clang::NamedDecl *Decl);

/// Whether Decl is anywhere inside namespace std.
bool isStandard(const clang::NamedDecl *Decl);

/// Whether Decl is in a part of cuda::std that is the same on both sides, such
/// as array, span and tuple.
bool isPortableStandard(const clang::FunctionDecl *Decl);

/// Empty unless Decl is a method.
llvm::StringRef classNameOf(const clang::FunctionDecl *Decl);

Function::Target targetOf(const clang::FunctionDecl *Decl);

} // namespace memshift::lowering

#endif // MEMSHIFT_FRONTEND_LOWERING_UNITLOWERING_H
