//===- Lifetimes.cpp - Objects that are made and destroyed ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Lowering/FunctionLowering.h"
#include "llvm/Support/SaveAndRestore.h"

using clang::QualType;
using llvm::SaveAndRestore;

namespace memshift::lowering {

void FunctionLowering::construct(const Expr *Target,
                                 const clang::CXXConstructExpr *E) {
  const clang::CXXConstructorDecl *Constructor = E->getConstructor();
  const QualType T = E->getType();
  if (T->isArrayType())
    Target = element(Target, Pool.unknown(), Ctx.getBaseElementType(T));
  if (E->requiresZeroInitialization())
    touch(Target, T, Mode::Write);
  if (Constructor->isTrivial()) {
    if (E->getNumArgs() == 1)
      copyObject(Target, address(E->getArg(0)), T, nullptr, E->getArg(0));
    return;
  }
  CallSite Site{Constructor, nullptr, Ctx.VoidTy};
  Site.HasObject = true;
  Site.Arguments.push_back({Target, Constructor->getThisType()});
  addArguments(Site, Constructor->getType()->getAs<clang::FunctionProtoType>(),
               {E->getArgs(), E->getNumArgs()}, E->isListInitialization());
  invoke(Site);
}

void FunctionLowering::constructParts(
    const clang::CXXConstructorDecl *Constructor) {
  const clang::CXXRecordDecl *Class = Constructor->getParent();
  for (const clang::CXXCtorInitializer *Init : Constructor->inits()) {
    const Expr *Part = This;
    QualType T = Init->getInit()->getType();
    if (Init->isBaseInitializer())
      Part = baseOf(This, Class, QualType(Init->getBaseClass(), 0));
    if (const auto *Nested = Init->getIndirectMember())
      for (const clang::NamedDecl *Step : llvm::drop_end(Nested->chain()))
        Part = member(Part, cast<clang::FieldDecl>(Step));
    if (const clang::FieldDecl *Field = Init->getAnyMember()) {
      Part = member(Part, Field);
      T = Field->getType();
    }
    Here = Sources.locate(Init->getSourceLocation());
    initialize(Part, T, Init->getInit());
  }
  // The table of virtual methods is a pointer to each of them.
  for (const clang::CXXMethodDecl *Method : Class->methods())
    if (Method->isVirtual() && !Method->isPureVirtual() && !Method->isDeleted())
      emit(Assign{slot(This, 0), Unit.function(Method)});
  if (Class->isDynamicClass())
    emit(Access{This, Mode::Write, Pool.literal(1), Access::Objects});
}

void FunctionLowering::destroy(const Expr *Object, QualType T, bool IsVirtual) {
  const clang::CXXRecordDecl *Class =
      Ctx.getBaseElementType(T)->getAsCXXRecordDecl();
  if (!Class || !Class->hasDefinition() || Class->hasTrivialDestructor() ||
      !Class->getDestructor())
    return;
  const clang::CXXDestructorDecl *Destructor = Class->getDestructor();
  if (T->isArrayType())
    Object = element(Object, Pool.unknown(), Ctx.getBaseElementType(T));
  CallSite Site{Destructor, nullptr, Ctx.VoidTy};
  Site.HasObject = true;
  Site.IsVirtual = IsVirtual && Destructor->isVirtual();
  Site.Arguments.push_back({Object, Destructor->getThisType()});
  invoke(Site);
}

void FunctionLowering::destroyParts(const clang::CXXRecordDecl *Class) {
  if (Class->isUnion())
    return;
  const auto Fields = llvm::to_vector(Class->fields());
  for (const clang::FieldDecl *Field : llvm::reverse(Fields))
    destroy(member(This, Field), Field->getType());
  for (const clang::CXXBaseSpecifier &Base : llvm::reverse(Class->bases()))
    destroy(baseOf(This, Class, Base.getType()), Base.getType());
}

void FunctionLowering::unwindParts(const clang::CXXRecordDecl *Class,
                                   std::vector<Stmt> &Parts) {
  auto HasOwnDestructor = [&](QualType T) {
    const auto *Part = Ctx.getBaseElementType(T)->getAsCXXRecordDecl();
    return Part && T.isDestructedType() &&
           Sources.isUserCode(Part->getLocation());
  };
  const bool HasParts = any_of(Class->fields(),
                               [&](const auto *Field) {
                                 return HasOwnDestructor(Field->getType());
                               }) ||
                        any_of(Class->bases(), [&](const auto &Base) {
                          return HasOwnDestructor(Base.getType());
                        });
  // The linker takes the handler out again if no unit catches.
  if (!HasParts)
    return;
  Stmt Handler{Stmt::Block};
  Handler.Children.push_back(
      collect(Stmt::Simple, [&] { emit(Event{Event::Throw}); }));
  Handler.Children.push_back(collect(Stmt::Simple, [&] {
    ++Conditions;
    destroyParts(Class);
  }));
  Handler.Children.back().IsCleanup = true;
  Stmt Guarded{Stmt::Try};
  Guarded.Children.push_back({.K = Stmt::Block, .Children = std::move(Parts)});
  Guarded.Children.push_back(std::move(Handler));
  Parts.clear();
  Parts.push_back(std::move(Guarded));
}

/// An array of plain values could come from any allocator.
void FunctionLowering::describeNew(const clang::CXXNewExpr *E,
                                   const Expr *Count, Allocate &Made) {
  const QualType T = E->getAllocatedType();
  const clang::Expr *Init = E->getInitializer();
  const auto *Constructed = dyn_cast_if_present<clang::CXXConstructExpr>(Init);
  const auto *List = dyn_cast_if_present<clang::InitListExpr>(Init);
  Made.IsZeroed =
      Constructed ? Constructed->requiresZeroInitialization() : Init != nullptr;
  const bool IsPlain =
      T.isTrivialType(Ctx) && !T->isArrayType() &&
      (!Init || Constructed || isa<clang::ImplicitValueInitExpr>(Init) ||
       (List && List->getNumInits() == 0));
  Made.Throws = !E->shouldNullCheckAllocation();
  if (!Count)
    return;
  Made.Bytes =
      Pool.make({.K = Expr::Multiply,
                 .Size = 8,
                 .Operands = {Count, Pool.literal(int64_t(Unit.sizeOf(T)))}});
  const Spelling Length = spell(*E->getArraySize());
  const Spelling Type = Sources.spell(
      E->getAllocatedTypeSourceInfo()->getTypeLoc().getSourceRange());
  if (!IsPlain || !Length || !Type || InImplicitCode)
    return;
  Made.Text = {.Whole = spell(E),
               .IsPure = isPure(*E->getArraySize()),
               .Result = resultUse(E, spell(E))};
  Made.Alignment = Ctx.getTypeAlignInChars(T).getQuantity();
  Made.TypeText = Unit.Facts.text(Type.Range);
  Made.CountText = asFactor(Unit.Facts.text(Length.Range));
  Made.SizeText = Made.CountText + " * sizeof(" + Made.TypeText + ')';
}

const Expr *FunctionLowering::newObject(const clang::CXXNewExpr *E) {
  const clang::FunctionDecl *Allocator = E->getOperatorNew();
  const Expr *Count =
      E->getArraySize() ? evaluate(*E->getArraySize()) : nullptr;
  CallSite Site{Allocator, nullptr, E->getType()};
  const Expr *Size = Pool.literal(int64_t(Unit.sizeOf(E->getAllocatedType())));
  Site.Arguments.push_back(
      {E->isArray() ? Pool.unknown() : Size, Ctx.getSizeType()});
  if (E->passAlignment())
    Site.Arguments.push_back(Site.Arguments.back());
  addArguments(Site, nullptr,
               {const_cast<clang::CXXNewExpr *>(E)->getPlacementArgs(),
                E->getNumPlacementArgs()});
  const Expr *Object = Allocator->isReservedGlobalPlacementOperator()
                           ? Site.Arguments.back().Value
                           : invoke(Site);
  if (auto *Made =
          Ops->empty() ? nullptr : std::get_if<Allocate>(&Ops->back().What);
      Made && Object->K == Expr::Load && Object->base()->Id == Made->Target->Id)
    describeNew(E, Count, *Made);
  if (!Unit.isLibrary(Allocator) && Object->loadedVariable() != NoId)
    Unit.Facts.Variables[Object->loadedVariable()].IsFresh = true;
  // If the constructor throws, the arguments go to this function as well.
  if (const clang::FunctionDecl *Undo = E->getOperatorDelete();
      Undo && !Unit.isLibrary(Undo) && E->getNumPlacementArgs() > 0 &&
      E->getInitializer() && E->getInitializer()->HasSideEffects(Ctx)) {
    const SaveAndRestore Perhaps(Conditions, Conditions + 1);
    CallSite Undone{Undo, nullptr, Ctx.VoidTy, Site.Arguments};
    Undone.Arguments.front() = {Pool.unknown(), Ctx.VoidPtrTy};
    Undone.Declared = Site.Declared;
    const SaveAndRestore Implicit(InImplicitCode, true);
    invoke(Undone);
  }
  if (const clang::Expr *Init = E->getInitializer()) {
    const QualType T = E->isArray() ? Init->getType() : E->getAllocatedType();
    initialize(E->isArray()
                   ? element(Object, Pool.unknown(), E->getAllocatedType())
                   : Object,
               T, Init);
  }
  return Object;
}

void FunctionLowering::deleteObject(const clang::CXXDeleteExpr *E) {
  const Location Loc = Sources.locate(E->getBeginLoc());
  const SaveAndRestore Place(Here, Loc ? Loc : Here);
  const Expr *Object = value(E->getArgument());
  const QualType T = E->getDestroyedType();
  destroy(E->isArrayForm() ? element(Object, Pool.unknown(), T) : Object, T,
          /*IsVirtual=*/true);
  CallSite Site{E->getOperatorDelete(), nullptr, Ctx.VoidTy};
  Site.Arguments.push_back({Object, Ctx.VoidPtrTy});
  Site.Declared = 1;
  invoke(Site);
  if (auto *Freed = std::get_if<Free>(&Ops->back().What);
      Freed && !T.isDestructedType() && spell(E->getArgument()))
    Freed->Call = {.Whole = spell(E),
                   .Arguments = {spell(E->getArgument())},
                   .IsPure = isPure(E->getArgument()),
                   .Result = resultUse(E, spell(E))};
}

Function FunctionLowering::lowerDeleter(const clang::DeclRefExpr *Name) {
  const VariableId Parameter = Unit.newVariable(Variable::Parameter, Self);
  const api::Match Known = api::lookUp(Name->getDecl()->getName());
  const CallText Text{
      .From = Known.From, .Callee = spell(Name), .Arguments = {Spelling()}};
  Out.Text = Text.Callee.Range;
  Out.Parameters = {Parameter};
  Out.Body.K = Stmt::Block;
  Out.Body.Children.emplace_back().Ops.push_back(
      {Free{Pool.loadPointer(Pool.address(Parameter)),
            Known.Found->Name == "gpuFree" ? Text : CallText(),
            Known.Found->Gives},
       Out.Text.begin()});
  return std::move(Out);
}

} // namespace memshift::lowering
