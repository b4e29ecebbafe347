//===- Nodes.cpp - The links of a standard list or tree -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// libstdc++ is compiled with the functions that link the nodes of std::list,
// std::map and std::set. They use the links alone, so what a node holds need
// not escape.
//
//===----------------------------------------------------------------------===//

#include "Frontend/Lowering/FunctionLowering.h"
#include "clang/AST/Attr.h"
#include "llvm/Support/SaveAndRestore.h"

namespace memshift::lowering {

bool FunctionLowering::isTreeLinks(clang::QualType T) {
  const clang::CXXRecordDecl *Class = T->getAsCXXRecordDecl();
  return Class && Class->getName() == "_Rb_tree_node_base";
}

const Expr *FunctionLowering::linkNodes(const CallSite &Site) {
  if (!isStandard(Site.Callee) || Site.Arguments.empty())
    return nullptr;
  const clang::CXXRecordDecl *Links =
      Site.Arguments.back().Type->getPointeeCXXRecordDecl();
  if (!Links || (Links->getName() != "_Rb_tree_node_base" &&
                 Links->getName() != "_List_node_base"))
    return nullptr;

  // It may come to any node that its arguments lead to. One that only steps
  // through a tree is marked as pure.
  const bool Relinks = !Site.Callee->hasAttr<clang::PureAttr>();
  const llvm::SaveAndRestore Perhaps(Conditions, Conditions + 1);
  const Expr *Cursor = temporary();
  const Expr *Node = Pool.loadPointer(Cursor);
  for (const CallSite::Argument &Argument : Site.Arguments)
    if (Unit.isPointer(Argument.Type))
      emit(Assign{Cursor, Argument.Value});
  for (const int64_t Link : Unit.pointerSlots(Ctx.getCanonicalTagType(Links))) {
    emit(Assign{Cursor, Pool.loadPointer(slot(Node, Link))});
    if (Relinks)
      emit(Assign{slot(Node, Link), Node});
  }
  emit(Access{Node, Relinks ? Mode::Write : Mode::Read, nullptr,
              Access::Objects});
  return Unit.isPointer(Site.ResultType) ? Node : Pool.unknown();
}

} // namespace memshift::lowering
