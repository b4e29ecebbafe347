//===- Types.cpp - Where the pointers are in a type -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Frontend/Lowering/FunctionLowering.h"
#include "clang/AST/Attr.h"
#include "clang/AST/RecordLayout.h"
#include "clang/AST/TypeLoc.h"
#include "llvm/Support/xxhash.h"

namespace memshift::lowering {

using clang::CXXRecordDecl;
using clang::QualType;
using llvm::SmallVector;

uint64_t recordHash(const clang::RecordDecl *Record) {
  const clang::NamedDecl *Alias = Record->getTypedefNameForAnonDecl();
  llvm::SmallString<64> Name(Alias ? Alias->getName() : "");
  for (const clang::DeclContext *In = Record; In; In = In->getParent())
    if (const auto *Named = dyn_cast<clang::NamedDecl>(In);
        Named && Named->getIdentifier())
      Name.append({":", Named->getName()});
  return llvm::xxh3_64bits(Name);
}

bool UnitLowering::isPointer(QualType T) const {
  if (!T->isPointerType())
    return T->isReferenceType() || T->isMemberFunctionPointerType();
  // A stream, an event or another handle.
  const clang::RecordDecl *Pointee = T->getPointeeType()->getAsRecordDecl();
  return !Pointee || Pointee->getDefinition() ||
         api::isDescriptor(Pointee->getName()) ||
         Sources.isUserCode(Pointee->getLocation());
}

SmallVector<int64_t, 4> UnitLowering::pointerSlots(QualType T) const {
  T = Ctx.getBaseElementType(T).getAtomicUnqualifiedType();
  if (isPointer(T))
    return {0};
  const clang::RecordDecl *Record = T->getAsRecordDecl();
  if (!Record || !Record->getDefinition() || Record->isInvalidDecl())
    return {};
  Record = Record->getDefinition();
  const clang::ASTRecordLayout &Layout = Ctx.getASTRecordLayout(Record);

  SmallVector<int64_t, 4> Slots;
  auto Add = [&](QualType Part, int64_t Offset) {
    for (const int64_t Slot : pointerSlots(Part))
      Slots.push_back(Slot == Expr::AnyOffset || Offset == Expr::AnyOffset
                          ? Expr::AnyOffset
                          : Offset + Slot);
  };
  if (const auto *Class = dyn_cast<CXXRecordDecl>(Record))
    for (const clang::CXXBaseSpecifier &Base : Class->bases())
      Add(Base.getType(),
          Base.isVirtual()
              ? Expr::AnyOffset
              : Layout.getBaseClassOffset(Base.getType()->getAsCXXRecordDecl())
                    .getQuantity());
  for (const clang::FieldDecl *Field : Record->fields())
    Add(Field->getType(),
        int64_t(Layout.getFieldOffset(Field->getFieldIndex()) / 8));
  // For the bytes of a std::function, see functorStorage.
  if (Record->isUnion() && !Slots.empty() && Record->getName() != "_Any_data" &&
      any_of(Record->fields(),
             [](auto *F) { return F->getType()->isArrayType(); }))
    return {Expr::AnyOffset};
  return Slots;
}

uint64_t UnitLowering::sizeOf(QualType T) const {
  if (T->isIncompleteType() || T->isFunctionType() || T->isPlaceholderType() ||
      !T->isConstantSizeType())
    return 0;
  return Ctx.getTypeSizeInChars(T).getQuantity();
}

void UnitLowering::notePointee(QualType Pointee, Variable &V) const {
  if (Pointee.isNull() || Pointee->isDependentType())
    return;
  const clang::RecordDecl *Record = Pointee->getAsRecordDecl();
  auto HashOfName = [&] {
    return llvm::xxh3_64bits(
        Pointee.getCanonicalType().getUnqualifiedType().getAsString());
  };
  const bool IsUsers = Record && Sources.isUserCode(Record->getLocation());
  V.PointeeType = IsUsers ? recordHash(Record) : HashOfName();
  const auto *Class = dyn_cast_if_present<CXXRecordDecl>(Record);
  if (Class && IsUsers &&
      (isa<clang::ClassTemplateSpecializationDecl>(Class) ||
       Class->getInstantiatedFromMemberClass()))
    V.PointeeArguments = HashOfName();
  V.PointsToConst = Pointee.isConstQualified();
  V.PointsToRecord =
      Record && !(Class && Class->isLambda()) && !pointerSlots(Pointee).empty();
}

/// Whether Record ends in an array of pointers, such as `float *rows[1]`, that
/// the allocation may make longer.
static bool endsInOpenArray(const UnitLowering &Unit,
                            const clang::RecordDecl *Record) {
  const clang::FieldDecl *Last = nullptr;
  for (const clang::FieldDecl *Field : Record->fields())
    Last = Field;
  if (!Last || Unit.pointerSlots(Last->getType()).empty())
    return false;
  if (const clang::RecordDecl *Inner = Last->getType()->getAsRecordDecl())
    return endsInOpenArray(Unit, Inner);
  const auto *Array = Unit.Ctx.getAsConstantArrayType(Last->getType());
  if (!Array || Array->getZExtSize() > 1)
    return false;
  // `T *rows[N]` in a template has N elements, even where N is 1.
  const auto Written = Last->getTypeSourceInfo()
                           ->getTypeLoc()
                           .getAsAdjusted<clang::ConstantArrayTypeLoc>();
  const clang::Expr *Bound = Written ? Written.getSizeExpr() : nullptr;
  while (llvm::isa_and_present<clang::ImplicitCastExpr, clang::ConstantExpr>(
      Bound))
    Bound = cast<clang::Expr>(*Bound->child_begin());
  return !llvm::isa_and_present<clang::SubstNonTypeTemplateParmExpr>(Bound);
}

/// Why the runtime cannot be told where the pointers of Record are, or "".
static std::string obstacleOf(const UnitLowering &Unit,
                              const clang::RecordDecl *Record, Span Body,
                              const std::string &Name) {
  const auto *Class = dyn_cast<CXXRecordDecl>(Record);
  if (Record->isUnion())
    return "a union";
  // The runtime runs a marker on raw memory, where no table leads to a base.
  if (Class && Class->getNumVBases() > 0)
    return "'" + Name + "', which has a virtual base";
  if (!Body)
    return "'" + Name + "', whose definition cannot be edited";
  if (Record->hasAttr<clang::PackedAttr>() ||
      Record->hasAttr<clang::MaxFieldAlignmentAttr>())
    return "'" + Name + "', which is packed";
  if (Record->hasFlexibleArrayMember() || endsInOpenArray(Unit, Record))
    return "'" + Name + "', whose objects have no fixed size";
  return "";
}

/// The fields of an anonymous struct count as those of the record around it.
void UnitLowering::addMembers(const clang::RecordDecl *Record, int64_t Offset,
                              DataType &Into) {
  const clang::ASTRecordLayout &Layout = Ctx.getASTRecordLayout(Record);
  for (const clang::FieldDecl *Field : Record->fields()) {
    const QualType T = Field->getType();
    const int64_t At =
        Offset + int64_t(Layout.getFieldOffset(Field->getFieldIndex()) / 8);
    if (Field->isAnonymousStructOrUnion() && !T->isUnionType())
      addMembers(T->getAsRecordDecl(), At, Into);
    else if (const TypeId Id = typeOf(T); Id != NoId && !T->isReferenceType())
      Into.Members.push_back({Field->getNameAsString(), At, Id,
                              T->isPointerType() &&
                                  Field->getAccess() != clang::AS_private &&
                                  Field->getAccess() != clang::AS_protected});
  }
}

TypeId UnitLowering::typeOf(QualType T) {
  T = Ctx.getBaseElementType(T).getCanonicalType().getUnqualifiedType();
  if (pointerSlots(T).empty())
    return NoId;
  const auto [Entry, IsNew] = Types.try_emplace(T, Facts.Types.size());
  const TypeId Id = Entry->second;
  if (!IsNew)
    return Id;
  // A record may point to its own kind, so it takes its place first.
  Facts.Types.emplace_back();
  DataType Made{.Name = T.getAsString(Ctx.getPrintingPolicy())};
  const clang::RecordDecl *Record = T->getAsRecordDecl();
  const auto *Class = dyn_cast_if_present<CXXRecordDecl>(Record);
  if (!Record) {
    const QualType Pointee = T->getPointeeType();
    if (!Pointee.isNull())
      Made.Pointee = typeOf(Pointee);
    if (!Pointee.isNull() && Pointee->isRecordType() &&
        Pointee->isIncompleteType())
      Made.IncompletePointee =
          Pointee.getUnqualifiedType().getAsString(Ctx.getPrintingPolicy());
  } else if (Class && Class->isLambda()) {
    Made.K = DataType::Lambda;
    addMembers(Class, 0, Made);
  } else if (Class && outermostName(Class) == "thrust") {
    Made.K = DataType::OpaqueWrapper;
  } else {
    Record = Record->getDefinition();
    const CXXRecordDecl *Pattern =
        Class ? Class->getTemplateInstantiationPattern() : nullptr;
    const Spelling Braces =
        Sources.spell((Pattern ? Pattern : Record)->getBraceRange());
    Made.K = DataType::Record;
    Made.Body = Braces.In == Spelling::File ? Braces.Range : Span();
    Made.Obstacle = obstacleOf(*this, Record, Made.Body, Made.Name);
    if (const auto *Alias = Record->getTypedefNameForAnonDecl())
      Made.Alias = Alias->getName();
    if (Class && Made.Obstacle.empty())
      for (const clang::CXXBaseSpecifier &Base : Class->bases())
        if (const Spelling Name = Sources.spell(
                Base.getTypeSourceInfo()->getTypeLoc().getSourceRange());
            Name && typeOf(Base.getType()) != NoId)
          Made.Members.push_back(
              {"static_cast<" + Facts.text(Name.Range).str() + " &>(*this)",
               Ctx.getASTRecordLayout(Class)
                   .getBaseClassOffset(Base.getType()->getAsCXXRecordDecl())
                   .getQuantity(),
               typeOf(Base.getType())});
    addMembers(Record, 0, Made);
  }
  Facts.Types[Id] = std::move(Made);
  return Id;
}

} // namespace memshift::lowering
