//===- Standard.cpp - Parts of the C++ library that are described ---------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// Most of the library is read like the user's code. These parts erase types or
// hide behind inline assembly, so that to read them would lose their pointers.
//
//===----------------------------------------------------------------------===//

#include "Frontend/Lowering/FunctionLowering.h"
#include "Frontend/Lowering/ThrustSystems.h"
#include "llvm/Support/Regex.h"

using clang::QualType;

namespace memshift::lowering {

/// The first template argument of the class of Method, if that is a type.
static QualType valueTypeOf(const clang::FunctionDecl *Method) {
  const auto *Class =
      dyn_cast<clang::ClassTemplateSpecializationDecl>(Method->getParent());
  return Class && Class->getTemplateArgs()[0].getKind() ==
                      clang::TemplateArgument::Type
             ? Class->getTemplateArgs()[0].getAsType()
             : QualType();
}

/// Whether a call may change a functor of type T.
static bool mayChangeItself(QualType T) {
  const clang::CXXRecordDecl *Class = T->getAsCXXRecordDecl();
  return Class &&
         (Class->hasMutableFields() || Class->getNumBases() > 0 ||
          any_of(callOperators(Class), [](const clang::FunctionDecl *Run) {
            return !cast<clang::CXXMethodDecl>(Run)->isConst();
          }));
}

/// A std::function keeps its functor, or a pointer to that, in untyped bytes.
/// The model has one object for all the functors of a type, so that no functor
/// is read as another. Its writes to itself then miss the real bytes.
const Expr *FunctionLowering::functorStorage(const CallSite &Site) {
  const Expr *Bytes = Site.Arguments.front().Value;
  const QualType T = Site.Arguments.front().Type->getPointeeType();
  touch(Bytes, T, T.isConstQualified() ? Mode::Read : Mode::Write);
  // The bytes are a parameter of the function that knows what they hold.
  const auto *Name =
      dyn_cast<clang::DeclRefExpr>(cast<clang::CXXMemberCallExpr>(Site.Source)
                                       ->getImplicitObjectArgument()
                                       ->IgnoreParenImpCasts());
  const auto *Manager = dyn_cast_if_present<clang::FunctionDecl>(
      Name ? Name->getDecl()->getDeclContext() : nullptr);
  if (classNameOf(Manager) != "_Base_manager")
    return Bytes;
  const QualType Functor = valueTypeOf(Manager);
  const QualType Wanted = Site.ResultType->getPointeeType();
  const bool IsFunctor =
      Wanted->isVoidType() || Ctx.hasSameUnqualifiedType(Wanted, Functor);
  if (IsFunctor && mayChangeItself(Functor))
    emit(Escape{.Pointer = Bytes,
                .Reason = "holds a std::function whose functor may change "
                          "itself",
                .IsShallow = true});
  const Expr *All = Pool.address(
      Unit.hiddenState(cast<clang::NamedDecl>(Manager->getParent())));
  return element(IsFunctor ? All : slot(All, FarOffset), Pool.unknown(),
                 Ctx.CharTy);
}

/// A method of cuda::atomic or cuda::atomic_ref, or of their bases.
void FunctionLowering::useAtomic(const CallSite &Site, QualType T) {
  const bool IsRef = classNameOf(Site.Callee).contains("_ref");
  const Expr *Own = Site.Arguments.front().Value;
  if (isa<clang::CXXConstructorDecl>(Site.Callee)) {
    touch(Own, Site.Arguments.front().Type->getPointeeType(), Mode::Write);
    if (IsRef)
      emit(Assign{slot(Own, 0), Site.Arguments.back().Value});
    return;
  }
  if (IsRef)
    touch(Own, Ctx.VoidPtrTy, Mode::Read);
  const std::string Name = Site.Callee->getNameAsString();
  const bool Loads =
      Name == "load" || isa<clang::CXXConversionDecl>(Site.Callee);
  emit(Access{.Pointer = IsRef ? Pool.loadPointer(slot(Own, 0)) : Own,
              .How = Loads ? Mode::Read : Mode::Write,
              .Bytes = Pool.literal(int64_t(Unit.sizeOf(T))),
              .Order = Access::Atomic,
              .IsUpdate = !Loads && Name != "store" && Name != "operator="});
  // The expected value of a compare_exchange.
  for (const CallSite::Argument &Argument : llvm::drop_begin(Site.Arguments))
    assumeUsed(Argument);
}

const Expr *FunctionLowering::describeStandard(const CallSite &Site) {
  const llvm::StringRef Class = classNameOf(Site.Callee);
  const clang::OverloadedOperatorKind Operator =
      Site.Callee->getOverloadedOperator();
  const bool IsThrustOperator = Out.Runs == Function::Host &&
                                outermostName(Site.Callee) == "thrust" &&
                                (Operator != clang::OO_None ||
                                 isa<clang::CXXConversionDecl>(Site.Callee));
  auto FirstIfReturned = [&] {
    return Site.ResultType->isReferenceType() ? Site.Arguments.front().Value
                                              : Pool.unknown();
  };
  // Thrust's iterators have their operators in a base class with no fields, so
  // its type does not show the pointers that those use.
  if (IsThrustOperator && Class == "iterator_facade") {
    const bool GivesElement =
        Operator == clang::OO_Star || Operator == clang::OO_Subscript;
    if (outermostName(valueTypeOf(Site.Callee)->getAsCXXRecordDecl()) !=
            "thrust" ||
        (GivesElement && !isDeviceReference(Site.ResultType))) {
      emit(Escape{
          Pool.loadPointer(slot(Site.Arguments.front().Value, Expr::AnyOffset)),
          unknownEffect(Site)});
      return nullptr;
    }
    if (Site.Destination)
      adapt(Site, Site.Destination, /*Lends=*/false);
    return FirstIfReturned();
  }
  // `first[i] = x` and `x = *first` are done by the device.
  if (IsThrustOperator && Operator != clang::OO_Amp &&
      any_of(Site.Arguments, [](const CallSite::Argument &Argument) {
        return isDeviceReference(Argument.Type);
      })) {
    for (const clang::CXXRecordDecl *Element : Unit.userClassesIn(Site.Callee))
      for (const clang::FunctionDecl *Method : usedMethods(Element))
        emit(Escape{Unit.function(Method), unknownEffect(Site)});
    LibraryCall Work{.Blocks = true};
    for (const auto [Index, Argument] : enumerate(Site.Arguments)) {
      const bool IsWritten =
          Index == 0 && Site.HasObject && Operator != clang::OO_None;
      if (isDeviceReference(Argument.Type))
        Work.Operands.push_back(
            {Argument.Value, IsWritten ? Mode::Write : Mode::Read,
             Unit.typeOf(Argument.Type.getNonReferenceType())});
      else
        give(Site, Argument, api::Used, Work);
    }
    finish(Site, std::move(Work));
    emit(Unit.effectsOf(Site.Callee));
    return FirstIfReturned();
  }
  if (!Site.HasObject || Class.empty())
    return nullptr;
  if (outermostName(Site.Callee) == "cuda") {
    static const llvm::Regex Atomic(
        "^(atomic(_ref)?|__atomic(_ref)?_(common|arithmetic|bitwise))$");
    // A `wait` holds a kernel with no loop to show for it.
    if (!Atomic.match(Class) || Site.Callee->getNameAsString() == "wait" ||
        !valueTypeOf(Site.Callee)->isScalarType() ||
        Unit.isPointer(valueTypeOf(Site.Callee)))
      return nullptr;
    useAtomic(Site, valueTypeOf(Site.Callee));
    return Pool.unknown();
  }
  if (!isStandard(Site.Callee))
    return nullptr;
  if (Class == "_Any_data" && Site.Callee->getNameAsString() == "_M_access")
    return functorStorage(Site);
  // These hand out a part of the object that the model keeps elsewhere, or that
  // other objects of the library may keep a pointer to.
  if ((Class == "function" && Site.Callee->getNameAsString() == "target") ||
      Site.Callee->getNameAsString() == "rdbuf")
    emit(Escape{.Pointer = Site.Arguments.front().Value,
                .Reason = unknownEffect(Site),
                .IsShallow = true});
  // An iterator may point to a node, or to the head that lies in the container.
  // The value of a node must not seem to lie over what follows that head.
  if (Site.Callee->getNameAsString() == "_M_valptr")
    return element(slot(Site.Arguments.front().Value, FarOffset),
                   Pool.unknown(), Ctx.CharTy);

  // A pointer that is a container's key is only ordered or hashed.
  if (!llvm::is_contained({"less", "greater", "hash"}, Class) ||
      Site.Arguments.size() < 2 ||
      !Site.Arguments.back().Type->isObjectPointerType())
    return nullptr;
  // Twins that became one buffer would be one key.
  for (const CallSite::Argument &Key : llvm::drop_begin(Site.Arguments))
    emitFor(TrackedMemory::Explicit, Escape{Key.Value, "is used as a key"});
  return Pool.unknown();
}

} // namespace memshift::lowering
