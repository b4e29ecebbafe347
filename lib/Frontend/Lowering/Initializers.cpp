//===- Initializers.cpp - The first values of objects ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Lowering/FunctionLowering.h"
#include "Frontend/Lowering/Statuses.h"
#include "clang/AST/Attr.h"
#include "clang/AST/RecordLayout.h"
#include "llvm/Support/SaveAndRestore.h"

using clang::QualType;
using llvm::SaveAndRestore;

namespace memshift::lowering {

void FunctionLowering::declare(const clang::VarDecl *Decl) {
  const VariableId Id = Unit.variable(Decl, In);
  const clang::QualType T = Decl->getType();
  const SaveAndRestore Place(Here, Sources.locate(Decl->getLocation()));
  if (Decl->isLocalVarDecl()) {
    Variable &V = Unit.Facts.Variables[Id];
    V.Owner = Self;
    if (V.Loc && V.Loc.File == ScopeEnd.File)
      V.Scope = {V.Loc.File, V.Loc.Offset, ScopeEnd.Offset};
  }
  if (Decl->isLocalExternDecl())
    return;
  evaluateBounds(T);

  const Expr *Target = Pool.address(Id);
  const SaveAndRestore Once(Conditions, Conditions + Decl->isStaticLocal());
  fullExpression([&] { initializeVariable(Decl, Target); });
  if (const auto *Bound = dyn_cast<clang::DecompositionDecl>(Decl))
    for (const clang::BindingDecl *Binding : Bound->flat_bindings())
      if (const clang::VarDecl *Holder = Binding->getHoldingVar())
        declare(Holder);
  if (const auto *Cleanup = Decl->getAttr<clang::CleanupAttr>())
    for (const Expr *Pointer :
         {Target, Unit.function(Cleanup->getFunctionDecl())})
      emit(Escape{Pointer, "is passed to a cleanup function"});
  if (Decl->hasAttr<clang::SectionAttr>())
    emit(Escape{Target, "is reachable from a section of its own"});
  if (T.isDestructedType())
    (Decl->hasLocalStorage() ? ScopeCleanups : Temporaries)
        .emplace_back(Target, T);
}

void FunctionLowering::initializeVariable(const clang::VarDecl *Decl,
                                          const Expr *Target) {
  const QualType T = Decl->getType();
  if (Decl->hasInit() && !isAggregate(T)) {
    const Expr *Value = evaluate(Decl->getInit());
    // A rewrite may drop a plain null with its variable, but not `(f(),
    // nullptr)`.
    if (Value->K == Expr::Null && !isPure(Decl->getInit()))
      Value = Pool.make({.K = Expr::Select, .Operands = {Value}});
    if (Value->K == Expr::Unknown && Out.Text && Out.Runs == Function::Host &&
        Decl->hasLocalStorage() && T->isIntegerType() &&
        isStatusTest(Decl->getInit()))
      Value = Pool.make(
          {.Flags = Expr::IsStatusTest, .AsBuilt = condition(Decl->getInit())});
    return emit(Assign{Target, Value, /*IsDeclaration=*/true});
  }
  emit(Assign{Target, nullptr, /*IsDeclaration=*/true});
  // The loader fills a __managed__ variable, and not the host's code.
  const SaveAndRestore Loaded(
      IsLoaders, Unit.Facts.Variables[Target->Id].Space == Memory::Managed);
  if (Decl->hasInit())
    initialize(Target, T, Decl->getInit());
  else if (!Decl->hasLocalStorage())
    for (const int64_t Slot : Unit.pointerSlots(T))
      emit(Assign{T->isPointerType() ? Target : slot(Target, Slot),
                  Pool.make({.K = Expr::Null}), /*IsDeclaration=*/true});
}

void FunctionLowering::initializeList(const Expr *Target, QualType T,
                                      llvm::ArrayRef<clang::Expr *> Parts,
                                      const clang::FieldDecl *UnionMember) {
  if (const clang::ArrayType *Array = Ctx.getAsArrayType(T)) {
    const QualType Element = Array->getElementType();
    const Expr *Any = element(Target, Pool.unknown(), Element);
    for (const clang::Expr *Part : Parts)
      if (Part && !isa<clang::IntegerLiteral>(Part))
        initialize(Any, Element, Part);
    return;
  }
  const clang::RecordDecl *Record = T->getAsRecordDecl();
  auto Next = [&](const Expr *Part, QualType PartType) {
    if (Parts.empty())
      return;
    const clang::Expr *Init = Parts.consume_front();
    const SaveAndRestore Own(This, isa<clang::CXXDefaultInitExpr>(Init) ? Target
                                                                        : This);
    initialize(Part, PartType, Init);
  };
  if (UnionMember)
    return Next(member(Target, UnionMember), UnionMember->getType());
  if (const auto *Class = dyn_cast<clang::CXXRecordDecl>(Record))
    for (const clang::CXXBaseSpecifier &Base : Class->bases())
      Next(baseOf(Target, Class, Base.getType()), Base.getType());
  for (const clang::FieldDecl *Field : Record->fields())
    if (!Field->isUnnamedBitField())
      Next(member(Target, Field), Field->getType());
}

const Expr *FunctionLowering::baseOf(const Expr *Object,
                                     const clang::CXXRecordDecl *Class,
                                     QualType Base) {
  const bool IsFixed = any_of(Class->bases(), [&](const auto &Direct) {
    return !Direct.isVirtual() && Ctx.hasSameType(Direct.getType(), Base);
  });
  if (!IsFixed)
    return slot(Object, Expr::AnyOffset);
  return Pool.field(Object, Ctx.getASTRecordLayout(Class)
                                .getBaseClassOffset(Base->getAsCXXRecordDecl())
                                .getQuantity());
}

void FunctionLowering::initialize(const Expr *Target, QualType T,
                                  const clang::Expr *Init) {
  if (const auto *Whole = dyn_cast<clang::ExprWithCleanups>(Init))
    return fullExpression([&] { initialize(Target, T, Whole->getSubExpr()); });
  if (!isAggregate(T)) {
    const Expr *Value = evaluate(Init);
    touch(Target, T, Mode::Write);
    return store(Target, T, Value);
  }
  const clang::Expr *E = unwrap(Init);
  if (!E)
    return;
  if (E->isGLValue())
    return copyObject(Target, address(E), T, nullptr, E);
  if (const auto *Constructed = dyn_cast<clang::CXXConstructExpr>(E))
    return T->isArrayType() ? repeat([&] { construct(Target, Constructed); })
                            : construct(Target, Constructed);
  if (const auto *Bound = dyn_cast<clang::CXXBindTemporaryExpr>(E)) {
    Temporaries.emplace_back(Target, T);
    return initialize(Target, T, Bound->getSubExpr());
  }
  if (const auto *Cast = dyn_cast<clang::CastExpr>(E);
      Cast && isAggregate(Cast->getSubExpr()->getType()) &&
      Cast->getCastKind() != clang::CK_LValueToRValueBitCast)
    return initialize(Target, T, Cast->getSubExpr());
  if (const auto *Choice = dyn_cast<clang::AbstractConditionalOperator>(E)) {
    choose(Choice, [&](const clang::Expr *Arm) {
      initialize(Target, T, Arm);
      return Target;
    });
    return;
  }

  auto InitializeEach = [&](const clang::Expr *Filler) {
    if (Filler)
      repeat([&] {
        initializeList(Target, T, const_cast<clang::Expr *>(Filler), nullptr);
      });
  };
  touch(Target, T, Mode::Write);
  if (const auto *Called = dyn_cast<clang::CallExpr>(E)) {
    call(Called, Target);
  } else if (const auto *List = dyn_cast<clang::InitListExpr>(E)) {
    initializeList(Target, T, List->inits(),
                   List->getInitializedFieldInUnion());
    InitializeEach(List->getArrayFiller());
  } else if (const auto *Parens = dyn_cast<clang::CXXParenListInitExpr>(E)) {
    initializeList(
        Target, T,
        const_cast<clang::CXXParenListInitExpr *>(Parens)->getInitExprs(),
        Parens->getInitializedFieldInUnion());
    InitializeEach(Parens->getArrayFiller());
  } else if (const auto *Lambda = dyn_cast<clang::LambdaExpr>(E)) {
    capture(Target, Lambda);
  } else if (const auto *Items =
                 dyn_cast<clang::CXXStdInitializerListExpr>(E)) {
    emit(Assign{slot(Target, 0), address(Items->getSubExpr())});
  } else if (const auto *Each = dyn_cast<clang::ArrayInitLoopExpr>(E)) {
    InitializeEach(Each->getSubExpr());
  } else if (const auto *Inherited =
                 dyn_cast<clang::CXXInheritedCtorInitExpr>(E)) {
    Call Forwarded{Unit.function(Inherited->getConstructor())};
    for (const VariableId Parameter : llvm::drop_end(Out.Parameters))
      Forwarded.Arguments.push_back(Pool.loadPointer(Pool.address(Parameter)));
    Forwarded.Arguments.push_back(Target);
    emit(std::move(Forwarded));
  } else if (isa<clang::BinaryOperator>(E)) {
    copyObject(Target, update(E), T, nullptr, nullptr);
  } else if (isa<clang::MemberExpr, clang::OpaqueValueExpr,
                 clang::CompoundLiteralExpr>(E)) {
    copyObject(Target, address(E), T, nullptr, nullptr);
  } else {
    const bool IsZero =
        isa<clang::ImplicitValueInitExpr, clang::StringLiteral>(E);
    if (!IsZero)
      unmodelled(E);
    for (const int64_t Slot : Unit.pointerSlots(T))
      emit(Assign{slot(Target, Slot),
                  Pool.make({.K = IsZero ? Expr::Null : Expr::Outside})});
  }
}

} // namespace memshift::lowering
