//===- Expressions.cpp - Values, addresses and objects --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Lowering/FunctionLowering.h"
#include "clang/AST/Attr.h"
#include "llvm/Support/SaveAndRestore.h"

using clang::QualType;
using llvm::SaveAndRestore;

namespace memshift::lowering {

/// Whether Pointer is within a variable, and has that variable's own type.
static bool isDirect(const Expr *Pointer) {
  while (Pointer->K == Expr::Field || Pointer->K == Expr::Index)
    Pointer = Pointer->base();
  return Pointer->K == Expr::Address;
}

/// Whether a `&` before the text of E would apply to all of it.
static bool isPostfix(const clang::Expr *E) {
  const auto *Operator = dyn_cast<clang::CXXOperatorCallExpr>(E);
  return !isa<clang::BinaryOperator, clang::AbstractConditionalOperator>(E) &&
         !(Operator && Operator->isInfixBinaryOp());
}

/// An integer, or a handle such as a stream. Pointers are ruled out before.
static bool isScalar(QualType T) {
  return T->isIntegerType() || T->isPointerType();
}

/// Whether E lies in a union, where a store to another member can change it.
static bool isOverlaid(const clang::Expr *E) {
  E = E->IgnoreParenImpCasts();
  if (const auto *Subscript = dyn_cast<clang::ArraySubscriptExpr>(E)) {
    const clang::Expr *Array = Subscript->getBase()->IgnoreParenImpCasts();
    return Array->getType()->isArrayType() && isOverlaid(Array);
  }
  const auto *Member = dyn_cast<clang::MemberExpr>(E);
  const auto *Field =
      Member ? dyn_cast<clang::FieldDecl>(Member->getMemberDecl()) : nullptr;
  return Field && (Field->getParent()->isUnion() ||
                   (!Member->isArrow() && isOverlaid(Member->getBase())));
}

/// For Expr::ElementSize.
static uint32_t elementSizeOf(QualType T, const UnitLowering &Unit) {
  const clang::ArrayType *Array = Unit.Ctx.getAsArrayType(T);
  const uint64_t Size = Unit.sizeOf(Array ? Array->getElementType() : T);
  return Size <= UINT32_MAX ? Size : 0;
}

const Expr *FunctionLowering::temporary() {
  return Pool.address(Unit.newVariable(Variable::Local, Self));
}

const Expr *FunctionLowering::slot(const Expr *Object, int64_t Offset) {
  return Pool.make({.K = Expr::Field,
                    .Flags = Expr::IsPrivate,
                    .Value = Offset,
                    .Operands = {Object}});
}

const Expr *FunctionLowering::member(const Expr *Object,
                                     const clang::FieldDecl *Field) {
  const clang::RecordDecl *Record = Field->getParent();
  Expr Part{.K = Expr::Field,
            .ElementSize = elementSizeOf(Field->getType(), Unit),
            .Size = recordHash(Record),
            .Value = int64_t(Ctx.getFieldOffset(Field) / 8),
            .Text = Field->getName().str(),
            .Operands = {Object}};
  if (Field->getAccess() == clang::AS_private ||
      Field->getAccess() == clang::AS_protected ||
      (Field->getName().starts_with("_") &&
       !Sources.isUserCode(Field->getLocation())))
    Part.Flags = Expr::IsPrivate;
  if (Field->getName() == "_M_start" &&
      Record->getName().starts_with("_Vector_impl"))
    Part.Flags = Expr::IsElements;
  for (const auto &[Captured, Holder] : Captures)
    if (Holder == Field) {
      Part.Flags = Expr::IsPrivate | Expr::IsCapture;
      Part.Text = Captured->getName();
    }
  if (Field->getType()->isPointerType() && Part.Text.empty() &&
      Object == this->Object) {
    Part.Flags = Expr::IsPrivate | Expr::IsCapture;
    Part.Text = "this";
  }
  if (Field->getType()->isArrayType())
    Part.Flags |= Expr::IsArray;
  if (IsInlining)
    Part.Flags |= Expr::IsInlined;
  if (isTreeLinks(Field->getType()))
    Part.Flags |= Expr::IsHead;
  if (Record->isUnion()) {
    // Another member may have put a pointer there.
    const auto Slots = Unit.pointerSlots(Ctx.getCanonicalTagType(Record));
    if (is_contained(Slots, Expr::AnyOffset)) {
      Part.Value = Expr::AnyOffset;
      exposeOverlay(Object, Field);
    }
    if (!Slots.empty())
      Part.Operands = {Pool.make({.K = Expr::Cast, .Operands = {Object}})};
  }
  return Pool.make(std::move(Part));
}

const Expr *FunctionLowering::element(const Expr *Base, const Expr *Index,
                                      QualType T) {
  const int64_t Size = T->isVoidType() ? 1 : int64_t(Unit.sizeOf(T));
  // Arithmetic on `void *`, and `(&x)[i]`, can reach another member.
  const bool LeavesMember = T->isPointerType() && Base->K == Expr::Field &&
                            Base->Size && !Base->has(Expr::IsArray) &&
                            !Base->has(Expr::IsElements);
  // So can `(Header *)p - 1`.
  const bool FindsHeader = Base->K == Expr::Cast &&
                           Index->K == Expr::Subtract && T->isRecordType() &&
                           !Unit.pointerSlots(T).empty();
  if (!IsLibrarys && (T->isVoidType() || LeavesMember || FindsHeader))
    Base = slot(Base, Expr::AnyOffset);
  return Pool.make({.K = Expr::Index,
                    .Flags = uint16_t(T->isArrayType() ? Expr::IsArray : 0),
                    .ElementSize = elementSizeOf(T, Unit),
                    .Value = Size,
                    .Operands = {Base, Size ? Index : Pool.unknown()}});
}

const Expr *FunctionLowering::load(const Expr *From, QualType T,
                                   const clang::Expr *Text) {
  Expr Loaded{.K = Expr::Load, .Operands = {From}};
  if (Unit.isPointer(T) || T->isRecordType()) {
    const bool IsReference = T->isReferenceType() || T->isRecordType();
    Loaded.Flags = Expr::IsPointer | (IsReference ? Expr::IsReference : 0);
    Loaded.Size = Unit.sizeOf(T->isRecordType() ? T : T->getPointeeType());
    Loaded.Where = spell(Text);
  } else if (isScalar(T) && !T.isVolatileQualified() &&
             !(Text && isOverlaid(Text)) &&
             // A bit-field shares its address, and cuts what it is given.
             !(Text && Text->getSourceBitField())) {
    Loaded.Flags = T->isUnsignedIntegerType() ? Expr::IsUnsigned : 0;
    Loaded.Size = Unit.sizeOf(T);
    if (mayBeNarrow(T, Text))
      return unsettled(Pool.make(std::move(Loaded)));
  } else {
    return Pool.unknown();
  }
  return Pool.make(std::move(Loaded));
}

void FunctionLowering::touch(const Expr *Pointer, QualType T, Mode How,
                             const clang::Expr *Text) {
  if (IsLoaders)
    return;
  if (isDirect(Pointer) && !(isAggregate(T) && writes(How))) {
    // Once converted, a __managed__ variable is a __device__ one.
    const Memory Space =
        Unit.Facts.Variables[basesOf(Pointer).front()->Id].Space;
    if (Space != Memory::Managed &&
        !(Space == Memory::Device && Unit.Facts.IsConverted)) {
      if (How == Mode::Read && Text && Out.isEditable() && !T->isPointerType())
        DirectReads->push_back({Pointer, Sources.locate(Text->getBeginLoc())});
      return;
    }
  }
  const bool IsPart =
      Text && (Text->refersToBitField() || Text->refersToVectorElement());
  const uint64_t Size = Unit.sizeOf(T);
  // A derived class may keep members of its own in the tail padding.
  if (Size && T->isRecordType() &&
      Ctx.getTypeInfoDataSizeInChars(T).Width.getQuantity() < int64_t(Size))
    How = keepingOldBytes(How);
  Access Touched{Pointer, IsPart && writes(How) ? Mode::Write : How,
                 Size && !IsPart ? Pool.literal(int64_t(Size)) : nullptr};
  if (isAggregate(T) || Unit.isPointer(T))
    Touched.Holds = Access::Objects;
  if (T.isVolatileQualified())
    Touched.Order = Access::Volatile;
  if (Text && !IsPart && Text->isLValue())
    Touched.Object =
        spell(isPostfix(Text->IgnoreParens()) ? Text->IgnoreParens()
              : isa<clang::ParenExpr>(Text)   ? Text
                                              : nullptr);
  const Location Loc = Text ? Sources.locate(Text->getBeginLoc()) : Location();
  const SaveAndRestore Place(Here, Loc ? Loc : Here);
  emit(Touched);
}

void FunctionLowering::store(const Expr *To, QualType T, const Expr *Value) {
  if (Unit.isPointer(T) ||
      ((isDirect(To) || To->K == Expr::Field) && isScalar(T)))
    emit(Assign{To, Value});
}

void FunctionLowering::copyPointers(const Expr *To, const Expr *From,
                                    QualType T) {
  for (const int64_t Slot : Unit.pointerSlots(T))
    emit(Assign{slot(To, Slot), Pool.loadPointer(slot(From, Slot))});
  exposeStorage(From, T);
}

void FunctionLowering::copyObject(const Expr *To, const Expr *From, QualType T,
                                  const clang::Expr *ToText,
                                  const clang::Expr *FromText) {
  if (const auto *Class = T->getAsCXXRecordDecl(); Class && Class->isEmpty())
    return;
  touch(From, T, Mode::Read, FromText);
  touch(To, T, Mode::Overwrite, ToText);
  copyPointers(To, From, T);
  Originals[To] = From;
}

const clang::Expr *FunctionLowering::unwrap(const clang::Expr *E) {
  using namespace clang;
  for (;;) {
    E = E->IgnoreParens();
    const auto *Binary = dyn_cast<BinaryOperator>(E);
    if (const auto *Full = dyn_cast<FullExpr>(E)) {
      E = Full->getSubExpr();
    } else if (const auto *Default = dyn_cast<CXXDefaultArgExpr>(E)) {
      E = Default->getExpr();
    } else if (const auto *Member = dyn_cast<CXXDefaultInitExpr>(E)) {
      E = Member->getExpr();
    } else if (const auto *Given = dyn_cast<SubstNonTypeTemplateParmExpr>(E)) {
      E = Given->getReplacement();
    } else if (const auto *Rewritten =
                   dyn_cast<CXXRewrittenBinaryOperator>(E)) {
      E = Rewritten->getSemanticForm();
    } else if (const auto *List = dyn_cast<InitListExpr>(E);
               List && List->getNumInits() == 1 &&
               (List->isTransparent() || List->getType()->isScalarType())) {
      E = List->getInit(0);
    } else if (Binary && Binary->isCommaOp()) {
      evaluate(Binary->getLHS());
      E = Binary->getRHS();
    } else if (const auto *Block = dyn_cast<StmtExpr>(E)) {
      const CompoundStmt *Body = Block->getSubStmt();
      const auto *Last = dyn_cast_if_present<clang::Expr>(Body->body_back());
      const SaveAndRestore Outer(ScopeCleanups, {});
      for (const clang::Stmt *Part : Body->body())
        if (Part != Last)
          inlineStatement(Part);
      llvm::append_range(Temporaries, ScopeCleanups);
      if (!Last)
        return nullptr;
      E = Last;
    } else {
      return E;
    }
  }
}

const Expr *FunctionLowering::evaluate(const clang::Expr *E) {
  const bool IsFunction = E->getType()->isFunctionType();
  return E->isGLValue() || IsFunction || isAggregate(E->getType()) ? address(E)
                                                                   : value(E);
}

const Expr *FunctionLowering::unmodelled(const clang::Expr *E) {
  for (const clang::Stmt *Child : E->children())
    if (const auto *Part = dyn_cast_if_present<clang::Expr>(Child))
      emit(Escape{evaluate(Part),
                  "is used by a construct that is not modelled"});
  return Pool.make({.K = Unit.isPointer(E->getType()) || E->isGLValue()
                             ? Expr::Outside
                             : Expr::Unknown});
}

const Expr *FunctionLowering::choose(
    const clang::AbstractConditionalOperator *E,
    llvm::function_ref<const Expr *(const clang::Expr *)> Arm) {
  if (const auto *Short = dyn_cast<clang::BinaryConditionalOperator>(E)) {
    const Expr *Common = evaluate(Short->getCommon());
    Opaques[Short->getOpaqueValue()] = Common;
  }
  evaluate(E->getCond());
  const SaveAndRestore Guarded(Conditions, Conditions + 1);
  Expr Either{.K = Expr::Select};
  for (const bool Outcome : {true, false}) {
    const SaveAndRestore Tested(Given);
    if (Out.Runs != Function::Host && Out.Text && isPure(E))
      assume(E->getCond(), Outcome, Given);
    Either.Operands.push_back(
        Arm(Outcome ? E->getTrueExpr() : E->getFalseExpr()));
  }
  return Pool.make(std::move(Either));
}

const Expr *FunctionLowering::stepOf(const clang::Expr *Update,
                                     const Expr *Amount) {
  // `p++` gives the old value. So its amount is Unknown, with a Value of 1 for
  // one element.
  const auto *Binary = dyn_cast<clang::BinaryOperator>(Update);
  if (!Binary)
    Amount = Pool.make({.K = Expr::Unknown, .Value = 1});
  const bool GoesBack =
      Binary ? Binary->getOpcode() == clang::BO_SubAssign
             : cast<clang::UnaryOperator>(Update)->isDecrementOp();
  return GoesBack ? Pool.make({.K = Expr::Subtract,
                               .Operands = {Pool.literal(0), Amount}})
                  : Amount;
}

const Expr *FunctionLowering::update(const clang::Expr *E) {
  const auto *Binary = dyn_cast<clang::BinaryOperator>(E);
  const clang::Expr *Left =
      Binary ? Binary->getLHS() : cast<clang::UnaryOperator>(E)->getSubExpr();
  const QualType T = Left->getType();
  const Expr *Value = Binary ? evaluate(Binary->getRHS()) : nullptr;
  const size_t Since = Ops->size();
  const Expr *Target = address(Left);
  Value = Value ? spill(Value, Since) : nullptr;
  if (T->isRecordType()) {
    copyObject(Target, Value, T, Left, nullptr);
    return Target;
  }
  const bool Replaces = Binary && !Binary->isCompoundAssignmentOp();
  const clang::BinaryOperatorKind Operator =
      Binary ? Binary->getOpcode() : clang::BO_Assign;
  if ((Operator == clang::BO_MulAssign || Operator == clang::BO_AddAssign) &&
      T->isIntegerType() && Binary->getRHS()->getType()->isIntegerType() &&
      Unit.sizeOf(T) >= 4)
    Value = Pool.make(
        {.K = Operator == clang::BO_MulAssign ? Expr::Multiply : Expr::Add,
         .Size = Unit.sizeOf(T),
         .Operands = {load(Target, T), Value}});
  else if (!Binary && T->isIntegerType() && Unit.sizeOf(T) >= 4)
    Value = Pool.make({.K = cast<clang::UnaryOperator>(E)->isIncrementOp()
                                ? Expr::Add
                                : Expr::Subtract,
                       .Size = Unit.sizeOf(T),
                       .Operands = {load(Target, T), Pool.literal(1)}});
  else if (!Replaces && T->isPointerType()) {
    Expr Moved =
        *element(load(Target, T), stepOf(E, Value), T->getPointeeType());
    if (Binary) {
      Moved.Flags |= Expr::IsStep;
      Moved.Where = spell(E);
    }
    Value = Pool.make(std::move(Moved));
  } else if (!Replaces)
    Value = Pool.unknown();
  const size_t Count = Ops->size();
  touch(Target, T,
        Replaces && !isFromOpenMacro(E) ? Mode::Overwrite : Mode::Write, Left);
  if (Ops->size() > Count) {
    auto &Touched = std::get<Access>(Ops->back().What);
    Touched.IsSequenced = Binary && Ctx.getLangOpts().CPlusPlus17;
    Touched.IsUpdate = !Replaces;
  }
  store(Target, T, Value);
  // The model does not follow a float, but must show that this has an effect.
  if (Ops->size() == Count && Out.Text && Out.Runs == Function::Host)
    emit(Assign{Target, Pool.unknown()});
  return Target;
}

/// The variables and functions that the pointers in a constant lead to.
static llvm::SmallVector<const clang::ValueDecl *>
namedIn(const clang::APValue &Whole) {
  llvm::SmallVector<const clang::ValueDecl *> Found;
  for (llvm::SmallVector<const clang::APValue *> Work{&Whole}; !Work.empty();) {
    const clang::APValue &Part = *Work.pop_back_val();
    if (Part.isLValue())
      Found.push_back(
          Part.getLValueBase().dyn_cast<const clang::ValueDecl *>());
    else if (Part.isMemberPointer())
      Found.push_back(Part.getMemberPointerDecl());
    else if (Part.isUnion())
      Work.push_back(&Part.getUnionValue());
    for (unsigned I = 0; Part.isStruct() && I < Part.getStructNumBases(); ++I)
      Work.push_back(&Part.getStructBase(I));
    for (unsigned I = 0; Part.isStruct() && I < Part.getStructNumFields(); ++I)
      Work.push_back(&Part.getStructField(I));
    for (unsigned I = 0; Part.isArray() && I < Part.getArrayInitializedElts();
         ++I)
      Work.push_back(&Part.getArrayInitializedElt(I));
  }
  llvm::erase(Found, nullptr);
  return Found;
}

const Expr *FunctionLowering::addressOfDecl(const clang::ValueDecl *Decl,
                                            const clang::Expr *E) {
  if (const Expr *Argument = Inlined.lookup(Decl))
    return Decl->getType()->isScalarType() ? Pool.unknown() : Argument;
  if (const clang::FieldDecl *Field = Captures.lookup(Decl)) {
    const Expr *Captured = member(Object, Field);
    return Field->getType()->isReferenceType()
               ? load(Captured, Field->getType(), E)
               : Captured;
  }
  if (const auto *Var = dyn_cast<clang::VarDecl>(Decl)) {
    Expr Named{.K = Expr::Address, .Id = Unit.variable(Var, In)};
    // A __managed__ variable is a buffer, whose parts are counted in elements.
    if (Unit.Facts.Variables[Named.Id].Space == Memory::Managed) {
      const clang::ArrayType *Array = Ctx.getAsArrayType(Var->getType());
      Named.Size =
          Unit.sizeOf(Array ? Array->getElementType() : Var->getType());
    }
    const Expr *Own = Pool.make(std::move(Named));
    const bool IsIndirect =
        Var->getType()->isReferenceType() ||
        (isa<clang::ParmVarDecl>(Var) && Var->getType()->isRecordType());
    return IsIndirect ? load(Own, Var->getType(), E) : Own;
  }
  if (const auto *Binding = dyn_cast<clang::BindingDecl>(Decl)) {
    const SaveAndRestore Implicit(InImplicitCode, true);
    return address(Binding->getBinding());
  }
  if (const auto *Constant = dyn_cast<clang::TemplateParamObjectDecl>(Decl)) {
    for (const clang::ValueDecl *Named : namedIn(Constant->getValue()))
      emit(Escape{addressOfDecl(Named, nullptr),
                  "is reachable from a template's argument"});
    return Pool.make({.K = Expr::Outside});
  }
  const auto *Method = dyn_cast<clang::CXXMethodDecl>(Decl);
  if (Method && Method->isVirtual())
    return Pool.make({.K = Expr::Outside});
  const auto *Func = dyn_cast<clang::FunctionDecl>(Decl);
  if (!Func)
    return Pool.unknown();
  const api::Row *Known = Func->getIdentifier() && Unit.isLibrary(Func)
                              ? api::lookUp(Func->getName()).Found
                              : nullptr;
  if (Known && Known->Does == api::Role::Allocate &&
      Known->Gives == Memory::Managed)
    exposeAllocator(Func, E);
  const bool IsDeleter = Known && Known->Does == api::Role::Free && spell(E) &&
                         isa<clang::DeclRefExpr>(E);
  return IsDeleter ? Unit.deleter(cast<clang::DeclRefExpr>(E))
                   : Unit.function(Func);
}

const Expr *FunctionLowering::address(const clang::Expr *Wrapped) {
  const clang::Expr *E = unwrap(Wrapped);
  if (!E)
    return Pool.unknown();
  if (const Expr *Item = Iterated.lookup(E))
    return Item;
  if (const auto *Opaque = dyn_cast<clang::OpaqueValueExpr>(E))
    return Opaques.contains(Opaque) ? Opaques.at(Opaque)
                                    : address(Opaque->getSourceExpr());
  if (const auto *Name = dyn_cast<clang::DeclRefExpr>(E))
    return addressOfDecl(Name->getDecl(), E);
  if (const auto *Member = dyn_cast<clang::MemberExpr>(E)) {
    if (Member->getMemberDecl()->getIdentifier() &&
        Member->getMemberDecl()->getName() == "concurrentManagedAccess")
      emit(Event{Event::QueryConcurrentAccess});
    const Expr *Base = evaluate(Member->getBase());
    const auto *Field = dyn_cast<clang::FieldDecl>(Member->getMemberDecl());
    if (!Field)
      return addressOfDecl(Member->getMemberDecl(), E);
    const Expr *Part = member(Base, Field);
    if (!Field->getType()->isReferenceType())
      return Part;
    touch(Part, Field->getType(), Mode::Read);
    return load(Part, Field->getType(), E);
  }
  if (const auto *Subscript = dyn_cast<clang::ArraySubscriptExpr>(E)) {
    const Expr *Base = evaluate(Subscript->getBase());
    const size_t Since = Ops->size();
    const Expr *Index = offset(Subscript->getIdx(), value(Subscript->getIdx()));
    if (isFromOpenMacro(Subscript))
      Index = unsettled(Index);
    Expr Item = *element(spill(Base, Since), Index, E->getType());
    Item.Flags |= Expr::IsSubscript |
                  (E->getType()->isArrayType() ? 0 : Expr::IsReference);
    Item.Where = spell(E);
    return Pool.make(std::move(Item));
  }
  if (const auto *Lane = dyn_cast<clang::ExtVectorElementExpr>(E))
    return element(evaluate(Lane->getBase()), Pool.unknown(), E->getType());
  if (const auto *Asked = dyn_cast<clang::CXXTypeidExpr>(E);
      Asked && Asked->isPotentiallyEvaluated()) {
    touch(address(Asked->getExprOperand()), Ctx.VoidPtrTy, Mode::Read);
    mayThrow();
  }
  if (isa<clang::StringLiteral, clang::PredefinedExpr, clang::CXXTypeidExpr>(E))
    return Pool.unknown();

  const auto *Held = dyn_cast<clang::MaterializeTemporaryExpr>(E);
  const auto *Literal = dyn_cast<clang::CompoundLiteralExpr>(E);
  if (Held || Literal || (E->isPRValue() && !E->getType()->isFunctionType())) {
    const clang::Expr *Init = Held ? Held->getSubExpr() : E;
    const Expr *Object = temporary();
    if (isAggregate(E->getType()))
      initialize(Object, E->getType(),
                 Literal ? Literal->getInitializer() : Init);
    else
      emit(Assign{Object, value(Literal ? Literal->getInitializer() : Init),
                  /*IsDeclaration=*/true});
    if (Held && Held->getStorageDuration() == clang::SD_Automatic &&
        E->getType().isDestructedType())
      ScopeCleanups.emplace_back(Object, E->getType());
    return Object;
  }

  if (const auto *Unary = dyn_cast<clang::UnaryOperator>(E)) {
    if (Unary->isIncrementDecrementOp())
      return update(E);
    const Expr *Operand = evaluate(Unary->getSubExpr());
    return Unary->getOpcode() == clang::UO_Deref
               ? Operand
               : element(Operand, Pool.unknown(), E->getType());
  }
  if (const auto *Binary = dyn_cast<clang::BinaryOperator>(E)) {
    if (Binary->isAssignmentOp())
      return update(E);
    const Expr *Base = evaluate(Binary->getLHS());
    evaluate(Binary->getRHS());
    return slot(Base, Expr::AnyOffset);
  }
  if (const auto *Choice = dyn_cast<clang::AbstractConditionalOperator>(E))
    return choose(Choice,
                  [&](const clang::Expr *Arm) { return evaluate(Arm); });
  if (const auto *Called = dyn_cast<clang::CallExpr>(E)) {
    const Expr *Returned = call(Called, nullptr);
    const Expr *Item = elementFrom(Called);
    return Item ? Item : Returned;
  }
  if (const auto *Cast = dyn_cast<clang::CastExpr>(E))
    return changeType(Cast, address(Cast->getSubExpr()));
  return unmodelled(E);
}

} // namespace memshift::lowering
