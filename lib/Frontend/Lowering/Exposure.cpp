//===- Exposure.cpp - Pointers that stop being pointers -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// Points-to analysis follows values of pointer type alone. That is sound only
// if an address escapes wherever it can become anything else: a handle, an
// integer, bytes or text.
//
//===----------------------------------------------------------------------===//

#include "Frontend/Lowering/FunctionLowering.h"
#include "clang/AST/RecordLayout.h"
#include "llvm/Support/SaveAndRestore.h"

using clang::QualType;
using llvm::SaveAndRestore;

namespace memshift::lowering {

static constexpr uint64_t WholeObject = INT64_MAX;

/// Whether an Outer begins with an Inner, so that C code may cast between them.
static bool startsWith(QualType Outer, QualType Inner, clang::ASTContext &Ctx) {
  Outer = Ctx.getBaseElementType(Outer);
  if (Ctx.hasSameUnqualifiedType(Outer, Ctx.getBaseElementType(Inner)))
    return true;
  const clang::RecordDecl *Record = Outer->getAsRecordDecl();
  return Record && Inner->isRecordType() && !Record->field_empty() &&
         startsWith(Record->field_begin()->getType(), Inner, Ctx);
}

void FunctionLowering::exposeHeld(const Expr *Object, uint64_t Bytes,
                                  llvm::StringRef Reason) {
  if (Object->K != Expr::Unknown)
    emit(Escape{.Pointer = Object, .Reason = Reason.str(), .HeldBytes = Bytes});
}

void FunctionLowering::checkReinterpretation(const clang::CastExpr *E,
                                             const Expr *Object, QualType From,
                                             QualType To) {
  // The standard library reinterprets only its own storage, and consistently.
  // Reads of single bytes are found by PointsTo, and void has no contents.
  auto IsBytes = [](QualType T) {
    return T->isCharType() || T->isStdByteType() || T->isIncompleteType() ||
           T->isFunctionType();
  };
  if (IsLibrarys || IsBytes(To) || !E->path_empty() ||
      E->getCastKind() == clang::CK_Dynamic)
    return;
  bool LosesPointers = false;
  if (From->isVoidType()) {
    // An allocator's result holds nothing yet, whatever its other callers
    // store. One that is given a `void *` may have copied that.
    const auto *Called =
        dyn_cast<clang::CallExpr>(E->getSubExpr()->IgnoreParens());
    const clang::FunctionDecl *Callee =
        Called ? Called->getDirectCallee() : nullptr;
    const bool MayCopy =
        Callee && !Unit.isLibrary(Callee) &&
        any_of(Callee->parameters(), [](const clang::ParmVarDecl *Parameter) {
          return Parameter->getType()->isVoidPointerType();
        });
    LosesPointers = Unit.pointerSlots(To).empty() && (!Called || MayCopy);
  } else if (IsBytes(From)) {
    // A routine that copies or swaps any object goes by words.
    LosesPointers = Unit.pointerSlots(To).empty() && !To->isFloatingType();
  } else if (!startsWith(From, To, Ctx) && !startsWith(To, From, Ctx)) {
    LosesPointers = Unit.pointerSlots(From) != Unit.pointerSlots(To);
  }
  if (!LosesPointers)
    return;
  const Location Loc = Sources.locate(E->getBeginLoc());
  const SaveAndRestore Place(Here, Loc ? Loc : Here);
  exposeHeld(Object, WholeObject,
             "has its address stored in memory that is cast to another type");
}

const Expr *FunctionLowering::crossHandle(const clang::CastExpr *E,
                                          const Expr *Operand) {
  if (Unit.isPointer(E->getType()))
    return forgePointer();
  const Location Loc = Sources.locate(E->getBeginLoc());
  const SaveAndRestore Place(Here, Loc ? Loc : Here);
  emit(Escape{Operand, "is cast to a handle"});
  return Pool.unknown();
}

/// The pointer whose address E is, if E only adds to it and rounds it to at
/// most the 256 bytes that both copies of a buffer are aligned to.
static const clang::Expr *roundedIn(const clang::Expr *E,
                                    const clang::ASTContext &Ctx) {
  constexpr int64_t MaxAlignment = 256;
  E = E->IgnoreParens();
  if (Ctx.getTypeSize(E->getType()) != Ctx.getTypeSize(Ctx.VoidPtrTy))
    return nullptr;
  if (const auto *Cast = dyn_cast<clang::CastExpr>(E))
    return Cast->getCastKind() == clang::CK_PointerToIntegral
               ? Cast->getSubExpr()
               : roundedIn(Cast->getSubExpr(), Ctx);
  // The operator of Step, with its constant on the right.
  auto Split = [&](const clang::Expr *Step, clang::BinaryOperatorKind Kind) {
    const auto *Binary = dyn_cast<clang::BinaryOperator>(Step->IgnoreParens());
    const auto Right = Binary && Binary->getOpcode() == Kind
                           ? Binary->getRHS()->getIntegerConstantExpr(Ctx)
                           : std::nullopt;
    return Right ? std::pair(Binary->getLHS(), int64_t(Right->getZExtValue()))
                 : std::pair<clang::Expr *, int64_t>();
  };
  auto IsAlignment = [](int64_t Bytes) {
    return Bytes > 0 && MaxAlignment % Bytes == 0;
  };
  if (const auto [Rest, Mask] = Split(E, clang::BO_And); Rest)
    return Mask >= -MaxAlignment && IsAlignment(-Mask) ? roundedIn(Rest, Ctx)
                                                       : nullptr;
  if (const auto [Quotient, Factor] = Split(E, clang::BO_Mul); Quotient) {
    const auto [Rest, Divisor] = Split(Quotient, clang::BO_Div);
    return Factor == Divisor && IsAlignment(Factor) ? roundedIn(Rest, Ctx)
                                                    : nullptr;
  }
  const auto [Sum, Taken] = Split(E, clang::BO_Sub);
  const auto [Rest, Added] = Split(Sum ? Sum : E, clang::BO_Add);
  return Rest && Taken >= 0 && Added >= Taken && Added <= MaxAlignment
             ? roundedIn(Rest, Ctx)
             : nullptr;
}

const Expr *FunctionLowering::alignPointer(const clang::CastExpr *E) {
  const clang::Expr *Pointer =
      E->getCastKind() == clang::CK_IntegralToPointer &&
              Unit.isPointer(E->getType()) &&
              isa<clang::BinaryOperator>(E->getSubExpr()->IgnoreParenImpCasts())
          ? roundedIn(E->getSubExpr(), Ctx)
          : nullptr;
  if (!Pointer || !Pointer->getType()->isObjectPointerType() ||
      !Unit.isPointer(Pointer->getType()))
    return nullptr;
  const Expr *Start = evaluate(Pointer);
  // Twins from malloc and cudaMalloc are aligned differently.
  emitFor(TrackedMemory::Explicit, Escape{Start, "is converted to an integer"});
  const Expr *Inside =
      element(slot(Start, Expr::AnyOffset), Pool.unknown(), Ctx.CharTy);
  checkReinterpretation(E, Inside, Pointer->getType()->getPointeeType(),
                        E->getType()->getPointeeType());
  return Pool.make({.K = Expr::Cast, .Operands = {Inside}});
}

const Expr *FunctionLowering::forgePointer() {
  Unit.Facts.ForgesPointers |= !IsLibrarys;
  return Pool.make({.K = Expr::Outside});
}

void FunctionLowering::exposeStorage(const Expr *Object, QualType T,
                                     int64_t Offset) {
  const QualType Element = Ctx.getBaseElementType(T);
  if (T->isArrayType() && Element->isIntegralOrEnumerationType() &&
      Unit.sizeOf(T) >= Unit.sizeOf(Ctx.VoidPtrTy))
    return exposeHeld(slot(Object, Offset), Unit.sizeOf(T),
                      "has its address copied as part of an array of bytes");
  const clang::RecordDecl *Record = Element->getAsRecordDecl();
  Record = Record ? Record->getDefinition() : nullptr;
  if (!Record || Record->isInvalidDecl() || Record->getName() == "_Any_data" ||
      is_contained(Unit.pointerSlots(Element), Expr::AnyOffset))
    return;
  const clang::ASTRecordLayout &Layout = Ctx.getASTRecordLayout(Record);
  if (const auto *Class = dyn_cast<clang::CXXRecordDecl>(Record))
    for (const clang::CXXBaseSpecifier &Base : Class->bases())
      if (!Base.isVirtual())
        exposeStorage(
            Object, Base.getType(),
            Offset +
                Layout.getBaseClassOffset(Base.getType()->getAsCXXRecordDecl())
                    .getQuantity());
  for (const clang::FieldDecl *Field : Record->fields())
    exposeStorage(Object, Field->getType(),
                  Offset + int64_t(Ctx.getFieldOffset(Field) / 8));
}

/// The bytes that a copy from or to Start may reach.
static const Expr *reachOfCopy(ExprPool &Pool, const Expr *Start) {
  return Pool.make({.K = Expr::Field,
                    .Flags = Expr::IsPrivate | Expr::IsArray,
                    .Value = Expr::AnyOffset,
                    .Operands = {Start}});
}

void FunctionLowering::exposeCopied(const Expr *From) {
  exposeHeld(reachOfCopy(Pool, From), WholeObject, "is copied as bytes");
}

void FunctionLowering::exposeBytes(const Expr *To, QualType ToType,
                                   const Expr *From) {
  exposeCopied(From);
  if (ToType->isIncompleteType() || !Unit.pointerSlots(ToType).empty())
    emit(Assign{reachOfCopy(Pool, To), forgePointer()});
}

const Expr *FunctionLowering::exposePrinted(const Expr *Pointer) {
  emit(Escape{.Pointer = Pointer,
              .Reason = "has its address printed, and the program makes "
                        "pointers from numbers or text",
              .IsPrinted = true});
  return Pool.unknown();
}

bool FunctionLowering::isNewBlock(const clang::Expr *E) const {
  const auto *Name = dyn_cast_if_present<clang::DeclRefExpr>(
      E ? E->IgnoreParenImpCasts() : nullptr);
  const auto *Var = Name ? dyn_cast<clang::VarDecl>(Name->getDecl()) : nullptr;
  const auto *Owner = Var && Var->isLocalVarDecl()
                          ? dyn_cast<clang::FunctionDecl>(Var->getDeclContext())
                          : nullptr;
  return Owner && Out.isEditable() && Var->getType()->isVoidPointerType() &&
         Owner->getReturnType()->isVoidPointerType();
}

void FunctionLowering::moveBlock(const Expr *To, const Expr *From) {
  {
    const SaveAndRestore<std::optional<TrackedMemory>> Only(
        OnlyFor, TrackedMemory::Explicit);
    exposeCopied(From);
    emit(Assign{reachOfCopy(Pool, To), Pool.make({.K = Expr::Outside})});
  }
  const Expr *Bytes = reachOfCopy(Pool, From);
  emitFor(TrackedMemory::Managed,
          Assign{reachOfCopy(Pool, To), Pool.loadPointer(Bytes)});
  // The caller may take the new block for numbers. Like printed addresses,
  // those matter only if they become pointers again.
  emitFor(TrackedMemory::Managed, Escape{.Pointer = Bytes,
                                         .Reason = "is copied as bytes",
                                         .IsPrinted = true,
                                         .HeldBytes = WholeObject});
}

void FunctionLowering::exposeOverrun(const Expr *From,
                                     const clang::Expr *Source, QualType T,
                                     const Expr *Bytes) {
  if (IsLibrarys || !Source || !Bytes)
    return;
  // An array, or a pointer to scalars, is copied within its elements.
  Source = Source->IgnoreParenCasts();
  const auto *Address = dyn_cast<clang::UnaryOperator>(Source);
  const bool IsMember =
      Address && isa<clang::MemberExpr>(Address->getSubExpr()->IgnoreParens());
  if (Source->getType()->isArrayType() || (!IsMember && !T->isRecordType()))
    return;
  const auto Size = int64_t(Unit.sizeOf(T));
  auto IsSize = [&](const Expr *Factor) {
    return Factor->has(Expr::IsSize) && constantValue(Factor) == Size;
  };
  if (Bytes->has(Expr::IsTentative))
    Bytes = Pool.unknown();
  const int64_t Length = constantValue(Bytes).value_or(WholeObject);
  if (Length <= Size || (!IsMember && Bytes->K == Expr::Multiply &&
                         any_of(Bytes->Operands, IsSize)))
    return;
  exposeHeld(slot(From, Size), Length - Size,
             "has its address copied as bytes, past the end of another object");
}

void FunctionLowering::exposeOverlay(const Expr *Object,
                                     const clang::FieldDecl *Field) {
  // PointsTo finds the reads of single bytes.
  const QualType T = Field->getType();
  const QualType Element = Ctx.getBaseElementType(T);
  if (!IsLibrarys && Element->isIntegerType() && Unit.sizeOf(Element) > 1 &&
      Unit.sizeOf(T) >= Unit.sizeOf(Ctx.VoidPtrTy))
    exposeHeld(Object, Unit.sizeOf(T), "has its address read as an integer");
}

const Expr *FunctionLowering::crossClasses(const clang::CastExpr *E,
                                           const Expr *Operand) {
  const bool IsDown = E->getCastKind() == clang::CK_BaseToDerivedMemberPointer;
  const QualType Derived = IsDown ? E->getType() : E->getSubExpr()->getType();
  if (!E->path_empty() &&
      baseOffset(E, Derived->castAs<clang::MemberPointerType>()
                        ->getMostRecentCXXRecordDecl()) == 0)
    return Operand;
  // The pointer now holds a step to another part of the object.
  emit(Escape{Operand, "is cast to a method of another class"});
  return Pool.make({.K = Expr::Outside});
}

void FunctionLowering::exposeException(QualType T) {
  const clang::CXXRecordDecl *Class = T->getAsCXXRecordDecl();
  if (!Class || !Class->hasDefinition())
    return;
  for (const clang::FunctionDecl *Method : usedMethods(Class)) {
    const auto *Constructor = dyn_cast<clang::CXXConstructorDecl>(Method);
    if (!Unit.isLibrary(Method) &&
        (Constructor ? Constructor->isCopyConstructor()
                     : isa<clang::CXXDestructorDecl>(Method)))
      emit(Escape{Unit.function(Method), "copies or destroys an exception"});
  }
}

void FunctionLowering::exposeLazy(llvm::ArrayRef<Op> Initializer) {
  // To emit moves the operations.
  for (const Op &O : Initializer.vec()) {
    if (const auto *Called = O.as<Call>())
      emit(Escape{Called->Callee, "initialises a thread_local variable"});
    if (const auto *Touched = O.as<Access>())
      emit(Escape{Touched->Pointer,
                  "is used to initialise a thread_local variable",
                  /*IsShallow=*/true});
  }
}

void FunctionLowering::exposeDeallocator(
    const clang::CXXDestructorDecl *Destructor) {
  const clang::FunctionDecl *Own = Destructor->getOperatorDelete();
  if (Own && !Unit.isLibrary(Own) &&
      any_of(Destructor->overridden_methods(), [&](const auto *Overridden) {
        const auto *Inherited = Overridden->getParent();
        const auto *Owner = dyn_cast<clang::CXXRecordDecl>(Own->getParent());
        return Owner && !declaresSameEntity(Owner, Inherited) &&
               !Inherited->isDerivedFrom(Owner);
      }))
    emit(Escape{Unit.function(Own), "is called by a 'delete' of a base class"});
}

void FunctionLowering::exposeCoroutine(const clang::FunctionDecl *Decl) {
  const std::string Reason =
      "is used by a coroutine, which may resume anywhere";
  const auto *Body = cast<clang::CoroutineBodyStmt>(Decl->getBody());
  Here = Sources.locate(Decl->getLocation());
  emit(Escape{Unit.function(Decl), "is a coroutine"});
  emit(Escape{Pool.address(Unit.variable(Body->getPromiseDecl(), In)), Reason});
  for (const VariableId Parameter : Out.Parameters)
    emit(Escape{Pool.address(Parameter), Reason});
}

void FunctionLowering::exposeAllocator(const clang::FunctionDecl *Allocator,
                                       const clang::Expr *Name) {
  const Location Loc = Sources.locate(Name->getBeginLoc());
  const SaveAndRestore Place(Here, Loc ? Loc : Here);
  const VariableId Object = Unit.newVariable(Variable::Allocated, Self);
  Unit.Facts.Variables[Object].Space = Memory::Managed;
  Unit.Facts.Variables[Object].Loc = Here;
  emit(Allocate{Memory::Managed, temporary(), Pool.unknown(), Object});
  emit(Escape{Pool.address(Object), "is allocated through a pointer to '" +
                                        Allocator->getNameAsString() + "'"});
}

} // namespace memshift::lowering
