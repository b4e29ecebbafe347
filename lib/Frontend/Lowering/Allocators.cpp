//===- Allocators.cpp - The hooks of the user's allocators ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Lowering/Allocators.h"
#include "Frontend/Lowering/UnitLowering.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/DeclCXX.h"
#include "clang/AST/ExprCXX.h"
#include "llvm/ADT/STLExtras.h"

using namespace clang;

namespace memshift::lowering {

/// Whether S names a variable of the program, or calls by name anything but a
/// destructor or the standard library.
static bool reachesOut(const clang::Stmt *S) {
  if (const auto *Call = dyn_cast<CallExpr>(S)) {
    const FunctionDecl *Callee = Call->getDirectCallee();
    if (Callee ? !isStandard(Callee) && !isa<CXXDestructorDecl>(Callee)
               : !isa<CXXPseudoDestructorExpr>(Call->getCallee()))
      return true;
  }
  const auto *Name = dyn_cast<DeclRefExpr>(S);
  const auto *Var = Name ? dyn_cast<VarDecl>(Name->getDecl()) : nullptr;
  return isa<CXXThisExpr>(S) ||
         (Var && Var->hasGlobalStorage() && !Var->isConstexpr()) ||
         llvm::any_of(S->children(), [](const clang::Stmt *Child) {
           return Child && reachesOut(Child);
         });
}

bool isElementHook(const FunctionDecl *Decl, const SourceMap &Sources) {
  const auto *Method = dyn_cast<CXXMethodDecl>(Decl);
  return Method && Method->getIdentifier() &&
         (Method->getName() == "construct" || Method->getName() == "destroy") &&
         Method->getParent()->hasMemberName(
             &Decl->getASTContext().Idents.get("value_type")) &&
         Method->getParent()->hasMemberName(
             &Decl->getASTContext().Idents.get("deallocate")) &&
         !Sources.mayDiffer(Decl->getSourceRange()) &&
         !reachesOut(Decl->getBody());
}

} // namespace memshift::lowering
