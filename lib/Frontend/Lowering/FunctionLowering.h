//===- FunctionLowering.h - One function's AST to the model -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_FRONTEND_LOWERING_FUNCTIONLOWERING_H
#define MEMSHIFT_FRONTEND_LOWERING_FUNCTIONLOWERING_H

#include "Api/Api.h"
#include "Frontend/Lowering/UnitLowering.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/ParentMap.h"
#include "clang/AST/StmtCXX.h"

namespace memshift::lowering {

using llvm::cast;
using llvm::dyn_cast;
using llvm::dyn_cast_if_present;
using llvm::isa;

inline bool isAggregate(clang::QualType T) {
  return T->isRecordType() || T->isArrayType();
}

/// Where no real object has a field.
inline constexpr int64_t FarOffset = 1 << 30;

/// The methods of Class that the program calls, less the trivial ones.
llvm::SmallVector<const clang::FunctionDecl *>
usedMethods(const clang::CXXRecordDecl *Class);
/// Those of them that are an `operator()`.
llvm::SmallVector<const clang::FunctionDecl *>
callOperators(const clang::CXXRecordDecl *Class);

/// Walks a body in the order that it runs, and writes down its operations.
/// Its methods are spread over the files that are named below.
class FunctionLowering {
public:
  FunctionLowering(UnitLowering &Unit, UnitLowering::Context In)
      : Unit(Unit), Ctx(Unit.Ctx), Sources(Unit.Sources), Pool(Unit.Pool),
        Self(Unit.Facts.Functions.size()), In(In) {}

  Function lower(const clang::FunctionDecl *Decl);
  /// Hooks are the functions that the loader or a library calls by itself.
  Function lowerGlobals(llvm::ArrayRef<const clang::VarDecl *> Globals,
                        llvm::ArrayRef<const clang::FunctionDecl *> Hooks);
  Function lowerDeleter(const clang::DeclRefExpr *Name);

private:
  /// A call, with its arguments lowered.
  struct CallSite {
    /// Null for a call through a pointer.
    const clang::FunctionDecl *Callee = nullptr;
    /// Null for a call that the source does not spell as one.
    const clang::CallExpr *Source = nullptr;
    clang::QualType ResultType;
    /// The object, if any, is the first.
    struct Argument {
      const Expr *Value = nullptr;
      /// A reference, if Value is an address.
      clang::QualType Type;
      const clang::Expr *Source = nullptr;
      /// Set if Value is the address of a plain copy of this record.
      const Expr *Original = nullptr;
    };
    llvm::SmallVector<Argument, 8> Arguments;
    bool HasObject = false;
    bool IsVirtual = false;
    /// Where a record that is returned goes.
    const Expr *Destination = nullptr;
    /// How many arguments come before a "...".
    size_t Declared = 0;

    /// The first argument that Row gives this role, or an empty one.
    const Argument &with(const api::Row &Row, api::Argument Role) const;
  };

  // Statements.cpp
  void lowerParameters(const clang::FunctionDecl *Decl);
  /// The statement whose operations are those that Emit emits.
  Stmt collect(Stmt::Kind K, llvm::function_ref<void()> Emit);
  /// Calls Emit, and then destroys the temporaries that it made.
  void fullExpression(llvm::function_ref<void()> Emit);
  /// For operations that run any number of times within their statement.
  void repeat(llvm::function_ref<void()> Emit);
  void append(const clang::Stmt *S, bool IsBare, std::vector<Stmt> &List);
  Stmt substatement(const clang::Stmt *S);
  Stmt statement(const clang::Stmt *S);
  /// The statement that Lower gives, and then the destructors of the variables
  /// that it declares, as in `if (Guard g; c)`.
  Stmt scoped(llvm::function_ref<Stmt()> Lower);
  Stmt unscoped(const clang::Stmt *S);
  Stmt
  destroyAll(llvm::ArrayRef<std::pair<const Expr *, clang::QualType>> Objects);
  Stmt loop(const clang::Stmt *S, const clang::Stmt *Init,
            const clang::Stmt *Declared, const clang::Expr *Test,
            const clang::Stmt *Body, const clang::Expr *Step);
  void anchor(const clang::Stmt *S, Stmt &Lowered);
  void groupByBranch(Stmt &Block, Span Container);
  /// Emits the operations of S as part of the current statement.
  void inlineStatement(const clang::Stmt *S);
  void assemble(const clang::GCCAsmStmt *Assembly);

  // Clauses.cpp
  /// Runs the bounds of the variable-length arrays that T spells out.
  void evaluateBounds(clang::QualType T);
  /// For the text of the pragmas before a statement.
  void exposeClauses(Span Pragmas);

  // Conditions.cpp
  std::optional<Induction> induction(const clang::ForStmt *For,
                                     llvm::ArrayRef<Op> Init);
  /// For Stmt::Sweep.
  std::optional<Induction> sweep(const clang::ForStmt *For,
                                 llvm::ArrayRef<Op> Init);
  /// For Stmt::Condition.
  const Expr *condition(const clang::Expr *Test);
  const Expr *conditionPart(const clang::Expr *E);
  /// Adds what is known where Test has that Outcome.
  void assume(const clang::Expr *Test, bool Outcome,
              std::vector<Inequality> &Known);

  // Expressions.cpp
  /// The address of a glvalue or of a temporary record, else the value.
  const Expr *evaluate(const clang::Expr *E);
  const Expr *address(const clang::Expr *E);
  const Expr *addressOfDecl(const clang::ValueDecl *Decl, const clang::Expr *E);
  const Expr *choose(const clang::AbstractConditionalOperator *E,
                     llvm::function_ref<const Expr *(const clang::Expr *)> Arm);
  /// For an assignment or increment: performs it, and gives its target.
  const Expr *update(const clang::Expr *E);
  /// The offset that `p += n`, `--p` or the like adds to its pointer.
  const Expr *stepOf(const clang::Expr *Update, const Expr *Amount);
  const Expr *unmodelled(const clang::Expr *E);
  /// Strips what only wraps another expression, and runs what precedes it.
  const clang::Expr *unwrap(const clang::Expr *E);
  void copyObject(const Expr *To, const Expr *From, clang::QualType T,
                  const clang::Expr *ToText, const clang::Expr *FromText);
  void copyPointers(const Expr *To, const Expr *From, clang::QualType T);
  const Expr *temporary();
  const Expr *slot(const Expr *Object, int64_t Offset);
  const Expr *member(const Expr *Object, const clang::FieldDecl *Field);
  const Expr *element(const Expr *Base, const Expr *Index, clang::QualType T);
  /// The T at From. Text is the source of that value, if any.
  const Expr *load(const Expr *From, clang::QualType T,
                   const clang::Expr *Text = nullptr);
  void store(const Expr *To, clang::QualType T, const Expr *Value);
  void touch(const Expr *Pointer, clang::QualType T, Mode How,
             const clang::Expr *Text = nullptr);

  // Casts.cpp
  const Expr *changeType(const clang::CastExpr *E, const Expr *Object);
  /// Where the last base on the path of E lies in Class, or AnyOffset.
  int64_t baseOffset(const clang::CastExpr *E,
                     const clang::CXXRecordDecl *Class) const;

  // Initializers.cpp
  void declare(const clang::VarDecl *Decl);
  void initializeVariable(const clang::VarDecl *Decl, const Expr *Target);
  void initialize(const Expr *Target, clang::QualType T,
                  const clang::Expr *Init);
  void initializeList(const Expr *Target, clang::QualType T,
                      llvm::ArrayRef<clang::Expr *> Parts,
                      const clang::FieldDecl *UnionMember);
  const Expr *baseOf(const Expr *Object, const clang::CXXRecordDecl *Class,
                     clang::QualType Base);

  // Values.cpp
  const Expr *value(const clang::Expr *E);
  /// Whether a number in S comes from Macro. One from `__LINE__` or
  /// `__COUNTER__` would be another if its text were repeated.
  bool expandsFrom(const clang::Stmt *S, llvm::StringRef Macro) const;
  const Expr *namedConstant(const clang::Expr *E);
  const Expr *unnamedValue(const clang::Expr *Wrapped);
  const Expr *castValue(const clang::CastExpr *E);
  const Expr *unaryValue(const clang::UnaryOperator *E);
  const Expr *binaryValue(const clang::BinaryOperator *E);
  const Expr *propertyValue(const clang::PseudoObjectExpr *E);
  const Expr *atomicValue(const clang::AtomicExpr *E);
  /// Set if E is `threadIdx.x` or its like.
  std::optional<Coordinate> coordinate(const clang::Expr *E) const;
  /// The value of a call to a function that only computes an index.
  const Expr *inlineIndex(const CallSite &Site);
  /// Value, the offset E of a pointer, unless to spell it anew would lose the
  /// effects of E.
  const Expr *offset(const clang::Expr *E, const Expr *Value);
  /// The value of a pure expression, with none of its operations.
  const Expr *peek(const clang::Expr *E);
  /// The same, before any implicit conversion. An lvalue is loaded.
  const Expr *peekUnconverted(const clang::Expr *E);

  // Settings.cpp
  bool hasSettableSize(clang::QualType T) const;
  /// The `sizeof` that is E, whose value in this build is Bytes.
  const Expr *size(const clang::UnaryExprOrTypeTraitExpr *E, int64_t Bytes);
  /// Whether E is the size of the elements of an argument beside it, as in
  /// `memset(p, 0, n * sizeof *p)`. It changes in step with their subscripts.
  bool isElementSize(const clang::UnaryExprOrTypeTraitExpr *E) const;
  /// Value, with Expr::IsTentative.
  const Expr *tentative(const Expr *Value);
  /// What is left of Value if another build may compute something else. pitch
  /// needs a kernel's subscripts all the same, and checks them itself.
  const Expr *unsettled(const Expr *Value) {
    return Out.Runs == Function::Host ? Pool.unknown() : tentative(Value);
  }
  /// E, if given, is the cast or the name that has the type.
  bool mayBeNarrow(clang::QualType T, const clang::Expr *E) const;
  /// Whether S calls a function that may give another result in another build.
  bool callsSettable(const clang::Stmt *S, unsigned Depth = 0) const;
  /// Whether another build may compute anything in the place of E.
  bool isFromOpenMacro(const clang::Expr *E) const;

  // Exposure.cpp
  /// The pointers that are stored in the Bytes bytes at Object escape.
  void exposeHeld(const Expr *Object, uint64_t Bytes, llvm::StringRef Reason);
  /// For a cast that makes the From at Object a To.
  void checkReinterpretation(const clang::CastExpr *E, const Expr *Object,
                             clang::QualType From, clang::QualType To);
  /// The value of a cast between a pointer and a library's opaque handle.
  const Expr *crossHandle(const clang::CastExpr *E, const Expr *Operand);
  /// The value of a cast from an integer that only rounds an address up, as in
  /// `(int *)(((uintptr_t)p + 63) & ~63)`. Null for any other cast.
  const Expr *alignPointer(const clang::CastExpr *E);
  /// A pointer that is made from something that was none.
  const Expr *forgePointer();
  /// For a copy of the T at Offset in Object. Placement new may have put
  /// pointers in its arrays of bytes, where its type does not show them.
  void exposeStorage(const Expr *Object, clang::QualType T, int64_t Offset = 0);
  /// All the pointers in the object at From escape, as the source of a copy.
  void exposeCopied(const Expr *From);
  /// For a copy that does not keep the type of what it copies.
  void exposeBytes(const Expr *To, clang::QualType ToType, const Expr *From);
  /// Gives the unknown number that Pointer is printed as.
  const Expr *exposePrinted(const Expr *Pointer);
  /// Whether E is a local `void *` of a host function that returns one, as in
  /// the user's own realloc.
  bool isNewBlock(const clang::Expr *E) const;
  /// An untyped copy to such a block, in which each pointer keeps its offset.
  void moveBlock(const Expr *To, const Expr *From);
  /// For a copy of Bytes bytes from Source, which has the value From and points
  /// to a T. That may be the first part of something larger.
  void exposeOverrun(const Expr *From, const clang::Expr *Source,
                     clang::QualType T, const Expr *Bytes);
  /// For a use of Field in the union at Object.
  void exposeOverlay(const Expr *Object, const clang::FieldDecl *Field);
  /// The value of a cast between pointers to methods.
  const Expr *crossClasses(const clang::CastExpr *E, const Expr *Operand);
  /// For a T that is thrown or caught. The language copies and destroys it
  /// where the model has no call.
  void exposeException(clang::QualType T);
  /// For the operations that initialise a global thread_local. They run at its
  /// first use on each thread.
  void exposeLazy(llvm::ArrayRef<Op> Initializer);
  /// For the `operator delete` that a `delete` of a base class comes to.
  void exposeDeallocator(const clang::CXXDestructorDecl *Destructor);
  void exposeCoroutine(const clang::FunctionDecl *Decl);
  /// For a managed allocator whose address is taken. Its calls cannot be
  /// edited.
  void exposeAllocator(const clang::FunctionDecl *Allocator,
                       const clang::Expr *Name);

  // Calls.cpp
  const Expr *dispatch(const CallSite &Site, const Expr *Callee);
  const Expr *call(const clang::CallExpr *E, const Expr *Destination);
  /// IsOrdered says that the language evaluates them from left to right.
  void addArguments(CallSite &Site, const clang::FunctionProtoType *Prototype,
                    llvm::ArrayRef<const clang::Expr *> Arguments,
                    bool IsOrdered = false);
  /// Value as it was before the operations from Since on. If they may change
  /// it, it is saved ahead of them. Calls count only with WithCalls.
  const Expr *spill(const Expr *Value, size_t Since, bool WithCalls = false);
  const Expr *invoke(const CallSite &Site, const Expr *Callee = nullptr);
  Call makeCall(const CallSite &Site, const Expr *Callee);
  static std::string unknownEffect(const CallSite &Site);
  static Escape needsDevice(const CallSite &Site,
                            const CallSite::Argument &Argument);
  const Expr *callUnseenLibrary(const CallSite &Site);
  void assumeUsed(const CallSite::Argument &Argument);
  /// The pointer that a call left in Var.
  const Expr *result(const CallSite &Site, VariableId Var);

  // Lifetimes.cpp
  void construct(const Expr *Target, const clang::CXXConstructExpr *E);
  void destroy(const Expr *Object, clang::QualType T, bool IsVirtual = false);
  void constructParts(const clang::CXXConstructorDecl *Constructor);
  void destroyParts(const clang::CXXRecordDecl *Class);
  /// Puts the Parts of a constructor in a `try` that destroys the members.
  void unwindParts(const clang::CXXRecordDecl *Class, std::vector<Stmt> &Parts);
  const Expr *newObject(const clang::CXXNewExpr *E);
  void describeNew(const clang::CXXNewExpr *E, const Expr *Count,
                   Allocate &Made);
  void deleteObject(const clang::CXXDeleteExpr *E);

  // Vectors.cpp
  /// Null unless T is a std::vector, or refers to one.
  const Expr *elementsOf(const Expr *Vector, clang::QualType T);
  /// Lets a loop over a vector take its element from the vector's `data()`.
  void bindElement(const clang::CXXForRangeStmt *Loop);
  /// The element that E refers to, as `v.front()` and `*v.begin()` do, or null.
  const Expr *elementFrom(const clang::CallExpr *E);
  void addStorage(const CallSite &Site, Call &Made);

  // Nodes.cpp
  /// The result of a call that walks or relinks the nodes of a standard list or
  /// tree. Null for any other call.
  const Expr *linkNodes(const CallSite &Site);
  /// Whether T holds the links of a tree's node, or of its head. A list's head
  /// is at the start of the list, where an arena may put nodes too.
  static bool isTreeLinks(clang::QualType T);

  // Standard.cpp
  /// The result of a call to a part of the C++ library that is described. Null
  /// for any other call.
  const Expr *describeStandard(const CallSite &Site);
  const Expr *functorStorage(const CallSite &Site);
  void useAtomic(const CallSite &Site, clang::QualType T);

  // Launches.cpp
  std::array<const Expr *, 3> dimensions(const clang::Expr *E);
  Operand operand(const CallSite::Argument &Argument, Mode How);
  void launch(const CallSite &Site, const Expr *Callee,
              const clang::CallExpr *Settings);
  const Expr *launchByArray(const CallSite &Site, const api::Row &Row);
  const Expr *launchByConfig(const CallSite &Site);
  void lend(CaptureOp Loan);
  void capture(const Expr *Closure, const clang::LambdaExpr *Lambda);
  /// The function that a new thread runs, or null if the call does not say.
  const Expr *threadBody(const CallSite &Site, const api::Row &Row);
  void spawn(const CallSite &Site, const api::Row &Row);

  // Libraries.cpp
  const Expr *callLibrary(const CallSite &Site, const api::Row &Row);
  const Expr *callDescribed(const CallSite &Site,
                            llvm::ArrayRef<api::Argument> Roles);
  const Expr *offload(const CallSite &Site, const api::Row &Row);
  const Expr *algorithm(const CallSite &Site, const api::Row &Row);
  /// Lets Result hold what the iterators among the arguments hold. With Lends,
  /// it takes their raw pointers too.
  void adapt(const CallSite &Site, const Expr *Result, bool Lends);
  void describe(const CallSite &Site);
  /// Adds what the device uses to Work, and emits what the host does.
  void give(const CallSite &Site, const CallSite::Argument &Argument,
            api::Argument Role, LibraryCall &Work);
  /// The same for a functor or an iterator.
  void giveObject(const CallSite &Site, const CallSite::Argument &Argument,
                  bool IsDevices, Mode How, LibraryCall &Work);
  const Expr *finish(const CallSite &Site, LibraryCall Work);
  /// Where the stream of a library's handle is kept, or null.
  const Expr *streamOfHandle(const CallSite &Site, const api::Row &Row);

  // Results.cpp
  /// What becomes of the value of E, a call whose text is Whole.
  ResultUse resultUse(const clang::Expr *E, Spelling Whole);
  /// Whether the target of `Left = call` suits ResultUse::Assigned.
  bool isRepeatableTarget(const clang::Expr *Left, bool TakesPointer) const;

  // KnownCalls.cpp
  api::Match identify(const CallSite &Site);
  const Expr *callKnown(const CallSite &Site, api::Match Known);
  const Expr *passOn(const CallSite &Site, api::Match Known);
  /// Text, in parentheses if it could not be multiplied as it is.
  std::string asFactor(llvm::StringRef Text) const;
  const Expr *allocate(const CallSite &Site, api::Match Known);
  void transfer(const CallSite &Site, api::Match Known);
  void hint(const CallSite &Site, api::Match Known);
  void accessArguments(const CallSite &Site, const api::Row &Row);
  /// The pointers among the bytes escape if the two ends differ in type, and in
  /// any case for the commands on CannotFollow.
  void copyBytes(const CallSite::Argument &To, const CallSite::Argument &From,
                 const Expr *Bytes, std::optional<TrackedMemory> CannotFollow);
  /// Somewhere in the memory that the call looks through.
  const Expr *searched(const CallSite &Site, const api::Row &Row);
  const Expr *extent(const CallSite &Site, const api::Row &Row);

  // CallText.cpp
  CallText textOf(const CallSite &Site, Vendor From);
  Stream stream(const CallSite::Argument &Given) const;
  bool isPure(const clang::Stmt *S) const;

  template <typename T> void emit(T What) {
    Ops->push_back({std::move(What), Here, Conditions > 0, Given, OnlyFor});
  }
  /// Emits what only the commands on that memory are to see.
  template <typename T> void emitFor(TrackedMemory Tracks, T What) {
    emit(std::move(What));
    Ops->back().OnlyFor = Tracks;
  }
  void mayThrow() {
    Ops->push_back({Event{Event::Throw}, Here, /*IsConditional=*/true});
  }
  Spelling spell(const clang::Expr *E) const {
    return E && !InImplicitCode ? Sources.spell(E->getSourceRange())
                                : Spelling();
  }

  UnitLowering &Unit;
  clang::ASTContext &Ctx;
  const SourceMap &Sources;
  ExprPool &Pool;
  const FunctionId Self;
  const UnitLowering::Context In;
  Function Out;

  /// The parameter that holds `this`, or a lambda's closure.
  const Expr *Object = nullptr;
  /// The value of `this`. A member's initializer sets it to its object.
  const Expr *This = nullptr;
  const Expr *ReturnSlot = nullptr;
  clang::QualType ReturnType;
  /// Set for a function of the user's.
  std::optional<clang::ParentMap> Parents;
  llvm::DenseMap<const clang::ValueDecl *, clang::FieldDecl *> Captures;
  llvm::DenseMap<const clang::OpaqueValueExpr *, const Expr *> Opaques;
  /// What the `*begin` of each loop over a vector stands for.
  llvm::DenseMap<const clang::Expr *, const Expr *> Iterated;
  llvm::DenseMap<const clang::LabelDecl *, unsigned> Labels;
  /// From each plain copy of a record to its original.
  llvm::DenseMap<const Expr *, const Expr *> Originals;

  /// Of the statement that is being lowered.
  std::vector<Op> *Ops = nullptr;
  std::vector<const Expr *> *Inputs = nullptr;
  std::vector<DirectRead> *DirectReads = nullptr;
  Location Here;
  /// The latest call to memshift::arguments.
  CallSite Listed;
  /// The expression that is all of the statement.
  const clang::Expr *Discarded = nullptr;
  /// The arguments of the call that is being lowered.
  llvm::ArrayRef<const clang::Expr *> Beside;
  unsigned Conditions = 0;
  std::vector<Inequality> Given;
  std::optional<TrackedMemory> OnlyFor;
  /// The arguments of the function whose result is being written out.
  llvm::DenseMap<const clang::ValueDecl *, const Expr *> Inlined;
  bool IsInlining = false;
  bool InImplicitCode = false;
  /// It is in the initializer of a __managed__ variable.
  bool IsLoaders = false;
  bool IsLibrarys = false;
  /// Where the innermost scope ends.
  Location ScopeEnd;
  /// What to destroy at the end of each scope, and of the statement.
  using Cleanup = std::pair<const Expr *, clang::QualType>;
  std::vector<Cleanup> ScopeCleanups;
  std::vector<Cleanup> Temporaries;
};

} // namespace memshift::lowering

#endif // MEMSHIFT_FRONTEND_LOWERING_FUNCTIONLOWERING_H
