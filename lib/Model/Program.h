//===- Program.h - The facts that every command works from ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// A program is functions; a function is a tree of statements; a statement is a
// list of operations on expressions. Each part knows the text that it came
// from. Nothing here refers to Clang's AST, and the facts of one translation
// unit have the same form as those of the linked program.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_MODEL_PROGRAM_H
#define MEMSHIFT_MODEL_PROGRAM_H

#include "Model/Binding.h"
#include "Model/Op.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/raw_ostream.h"
#include <algorithm>
#include <map>
#include <memory>
#include <set>

namespace memshift {

/// A place that names a __managed__ variable.
struct Mention {
  enum Side : uint8_t { Host, Device, Both };

  Side By = Host;
  Location Loc;
  /// The name, less its qualifiers.
  Spelling Text;
};

/// What is known of a __managed__ variable alone.
struct ManagedVariable {
  struct Declaration {
    Spelling Keyword;
    bool SaysDevice = false;
    /// With its semicolon, if it is its unit's first and another could follow.
    Span Whole;
  };

  uint64_t Bytes = 0;
  TypeId Type = NoId;
  std::vector<Declaration> Declarations;
  std::vector<Mention> Mentions;
};

/// What is known of a Variable::Member alone.
struct PointerField {
  /// The Size of the Field expressions that stand for it.
  uint64_t RecordHash = 0;
  /// The `name(nullptr)` in constructors, each with its comma.
  std::vector<Span> Initializers;
};

/// A variable, a temporary, or the memory from one allocating call.
struct Variable {
  enum Storage : uint8_t {
    Local,
    Parameter,
    Global,
    /// __device__, __constant__ or __managed__.
    DeviceGlobal,
    Allocated,
    /// A pointer field, for its text alone. No expression refers to it.
    Member,
    /// Labels the pointers of a CaptureOp, so that points-to shows where they
    /// flow. It stands for no memory.
    Token,
  };

  /// Empty if the source has no name for it.
  std::string Name;
  /// The same in every translation unit. Only globals have one.
  std::string Key;
  Storage Kind = Local;
  Memory Space = Memory::Host;
  /// The function that declares it.
  FunctionId Owner = NoId;
  Location Loc;
  /// Where its name can be used. For a Member, the declaration that a new field
  /// could follow.
  Span Scope;
  bool IsExternal = false;
  /// These two are as in Function and Symbol.
  bool IsStrong = false;
  bool MayBeUnseen = false;
  bool HasInitializer = false;
  bool IsArray = false;
  /// Of a declared variable's type, or 0 if that does not tell.
  uint64_t Bytes = 0;

  /// The statement that declares it, if that declares nothing but variables.
  Span Declaration;
  /// Whether to drop Declaration would lose nothing but this variable.
  bool IsDeclaredAlone = false;
  /// For a pointer, how to declare another like it, with @ for the name.
  std::string Declarator;
  /// Where the source names it, other than to assign to it.
  std::vector<Location> Reads;
  bool IsReassigned = false;
  /// It is the temporary that takes the result of the user's `operator new`.
  bool IsFresh = false;
  /// For a pointer or a reference, a hash of the type that it points to. For a
  /// record of the user's that is the Size of its Fields.
  uint64_t PointeeType = 0;
  /// For an instance of a class template, a hash of its arguments, which
  /// PointeeType leaves out.
  uint64_t PointeeArguments = 0;
  /// That type is a record that holds pointers.
  bool PointsToRecord = false;
  bool PointsToConst = false;

  ManagedVariable Managed;
  PointerField Field;

  bool isAutomatic() const { return Kind == Local || Kind == Parameter; }
};

/// `for (Var = First; Var < Limit; Var += positive)`.
struct Induction {
  VariableId Var = NoId;
  const Expr *First = nullptr;
  const Expr *Limit = nullptr;
  bool HasUnitStep = false;
  const Expr *Step = nullptr;
};

/// The host reads the storage of a variable by its name, as in `h[0]`.
struct DirectRead {
  const Expr *Address = nullptr;
  Location Loc;
};

struct Stmt {
  enum Kind : uint8_t {
    Simple,
    Block,
    /// Children: then, and perhaps else.
    If,
    /// The statements that an #if keeps. Another build may lack them.
    PPConditional,
    /// Children: those of LoopPart.
    Loop,
    /// Children: the body, which holds the Cases.
    Switch,
    Case,
    Default,
    Label,
    Goto,
    Break,
    Continue,
    Return,
    /// Children: the body, then the handlers.
    Try,
  };
  enum LoopPart : uint8_t { Init, Test, Body, Step };
  enum Repetition : uint8_t { TestFirst, TestLast, Forever, Once };

  Kind K = Simple;
  /// They run on entry, before any child.
  std::vector<Op> Ops;
  std::vector<Stmt> Children;
  /// The loads of integers that the user's code makes along with Ops.
  std::vector<const Expr *> Inputs;

  /// With its semicolon. Unset if no statement can be put beside this one.
  Spelling Text;
  /// Where to insert before it, which is before its pragmas.
  unsigned Lead = 0;
  /// It is the body of another statement, with no braces of its own.
  bool IsBare = false;
  /// It is, or begins with, a macro.
  bool IsMacro = false;
  /// It is under an OpenMP directive that runs it on several threads.
  bool IsParallel = false;
  /// It is a constructor's list of initializers.
  bool IsInitializerList = false;
  /// It ends a Block with the destructors of the Block's variables, which run
  /// on every other way out too.
  bool IsCleanup = false;

  Repetition Repeats = TestFirst;
  std::optional<Induction> Counter;
  /// For a loop of the host with no Counter, the values that its variable
  /// takes: it counts down by one, or goes by a Step whose sign is not known.
  std::optional<Induction> Sweep;
  /// What is known where the test of an If or a Loop has held, and has failed.
  std::vector<Inequality> IfTrue;
  std::vector<Inequality> IfFalse;
  /// The test of an If or a Switch, or the value of a Case, less its implicit
  /// conversions. For `test || fail();` or an assert, when the conditional
  /// operations run. Unknown on the device.
  const Expr *Condition = nullptr;
  /// What a Return of the user's host code gives, if anything. Unknown unless
  /// that is an integer or a handle. A bool comes in a cast, since `false` is
  /// no success.
  const Expr *Returned = nullptr;
  /// Pairs a Goto with its Label.
  unsigned LabelId = NoId;
  /// What the user's code reads along with Ops, and that has no Access.
  std::vector<DirectRead> DirectReads;

  bool isLoop() const { return K == Loop && Repeats != Once; }
};

/// One parse of a source file.
struct TranslationUnit {
  /// The same for the host's pass over a file and for the device's.
  unsigned Index = 0;
  /// Counts the compilations of its source before it, which had other flags.
  unsigned Variant = 0;
  bool IsC = false;
  /// It includes the header of the CUDA or HIP runtime.
  bool SeesRuntime = false;
  /// It was read with __CUDA_ARCH__ defined.
  bool IsDevicePass = false;
  /// The one that the device pass was for, such as sm_80.
  std::string Architecture;
};

/// One body. A template has one for each instantiation.
struct Function {
  enum Target : uint8_t { Host, Device, HostAndDevice, Kernel };
  enum Kind : uint8_t {
    Ordinary,
    Main,
    /// Constructs and destroys the globals of its unit.
    Initializer,
    /// A body for one call or mention of its function, as an allocation helper
    /// or a standard algorithm has.
    Copy,
  };

  SymbolId Symbol = NoId;
  Kind K = Ordinary;
  Target Runs = Host;
  TranslationUnit Unit;
  /// Unset for a function in a system header.
  Span Text;
  std::vector<VariableId> Parameters;
  VariableId Result = NoId;
  Stmt Body;

  bool IsTemplate = false;
  bool IsConstexpr = false;
  /// Other files can call it, or include it.
  bool IsExternal = false;
  /// No program can link another definition too, as it can an inline one's.
  bool IsStrong = false;
  /// Another body has the same text, so an edit must suit both.
  bool SharesText = false;
  /// It is a helper that allocates managed memory for its caller.
  bool AllocatesManaged = false;
  /// For each template parameter that its body can name, a test that holds for
  /// this instantiation's argument alone, such as `!Writes`. It may be empty.
  std::vector<std::string> ArgumentTests;

  bool isMain() const { return K == Main; }
  bool isInitializer() const { return K == Initializer; }
  /// Whether calls to the CUDA or HIP runtime can be put in it.
  bool isEditable() const { return Text && Runs == Host; }
  /// Whether it can ask for data on the host, which on the device does nothing.
  bool takesHostAcquires() const {
    return isEditable() || (Text && Runs == HostAndDevice && !IsConstexpr);
  }
};

/// The name of a function, with the bodies that were found for it.
struct Symbol {
  std::string Key;
  std::string Name;
  /// For a virtual method, what it has in common with those that it overrides.
  std::string Method;
  /// It is declared in a system header.
  bool IsLibrary = false;
  std::vector<FunctionId> Bodies;
  /// The parameters of each of its declarations.
  std::set<std::vector<Span>> Declarations;
  /// It is named other than to be called.
  bool IsAddressTaken = false;
  /// Its body is among the UnreadFunctions.
  bool IsUnread = false;
  /// The entry of the settings that would stand in for its body.
  std::string SuggestedConfig;
  /// If set, the symbol names a copy of Original that helps only commands on
  /// that memory. For the others, `filter` puts Original back.
  std::optional<TrackedMemory> OnlyFor;
  SymbolId Original = NoId;
  /// A target that uses it links none of Bodies, which are other targets'.
  bool MayBeUnseen = false;
};

/// A branch of an #if that the preprocessor left out.
struct InactiveBranch {
  /// The directive that opens it.
  Location Loc;
  /// From the line after that directive to the next one.
  Span Text;
  /// Sorted.
  std::vector<std::string> Identifiers;
  /// For the argument of an `assert` that NDEBUG drops, which has no #if.
  bool IsAssertion = false;
  /// The macros that it defines.
  std::vector<std::string> Macros;

  bool mentions(llvm::StringRef Name) const {
    return std::binary_search(Identifiers.begin(), Identifiers.end(), Name);
  }
};

/// An error of Clang's that a parse went past. A rewrite may add none.
struct ToleratedError {
  /// The same before and after a rewrite.
  std::string Key;
  Location Loc;
  std::string Message;
};

/// A function whose body Clang rejects.
struct UnreadFunction {
  std::string Name;
  Span Text;
  /// Clang's first error in it.
  Location Loc;
  std::string Error;
  /// The declarations that it can use, and the identifiers in those.
  std::vector<Span> Reach;
  std::set<std::string, std::less<>> Names;

  bool reaches(const Variable &V) const;
  bool reaches(const Function &F, llvm::StringRef Called) const;
};

/// A source file that does not parse.
struct UnreadFile {
  std::string Path;
  /// As Clang prints them, with a cure where one is known.
  std::string Errors;
  /// They suggest a missing -I or -D, and the file uses CUDA or HIP.
  bool NeedsFlags = false;
};

/// An executable, or a library that none links. See Targets.h.
struct LinkTarget {
  /// All that its units read.
  std::set<FileId> Files;
  /// Why code that is not seen may call it, if the build says so. Follows "as".
  std::string UnseenCallers;
};

struct Program {
  /// Set by `filter`. Lowering is the same for all commands.
  TrackedMemory Tracks = TrackedMemory::Managed;
  /// It is what to-explicit has written, as the checker reads that: the
  /// runtime's calls are events, and every allocation helper is copied.
  bool IsConverted = false;
  std::vector<SourceFile> Files;
  std::vector<Variable> Variables;
  std::vector<Symbol> Symbols;
  std::vector<Function> Functions;
  std::vector<DataType> Types;
  std::vector<LinkTarget> Targets;
  Bindings Names;
  std::vector<InactiveBranch> InactiveBranches;
  /// The directives of the branches that only some of the parses left out.
  std::set<Location> SkippedBySome;
  std::vector<ToleratedError> Tolerated;
  std::vector<UnreadFunction> UnreadFunctions;
  std::vector<UnreadFile> UnreadFiles;
  /// The user's folders in which some unit looks for headers.
  std::set<std::string> IncludeFolders;
  /// The macros that the user's files define, and whether they #undef them too.
  std::map<std::string, bool, std::less<>> Macros;
  /// The macros, constants and type names that another build may define
  /// otherwise: by -D, under an #if, or from another such macro.
  std::set<std::string, std::less<>> Configurable;
  /// For each source, by its path: the macros that each of its configurations
  /// defines by -D, with their values.
  std::map<std::string, std::vector<std::map<std::string, std::string>>>
      Configurations;
  /// The macro calls that turn an argument into a string.
  std::vector<Span> StringifyingCalls;
  /// The libraries that may be told to look for some arguments on the other
  /// side, as by cublasSetPointerMode.
  std::set<std::string> Switched;
  /// Some unit gives each thread its own default stream.
  bool HasPerThreadStreams = false;
  /// The user's code makes a pointer from an integer, bytes or text.
  bool ForgesPointers = false;
  /// Code that the build links with these files, if it names any.
  std::string LinkedWith;
  /// Hip if any unit uses that runtime.
  Vendor ApiVendor = Vendor::Cuda;
  std::vector<std::unique_ptr<ExprPool>> Pools;

  llvm::StringRef text(Span Range) const {
    return llvm::StringRef(Files[Range.File].Text)
        .slice(Range.Begin, Range.End);
  }
  /// Whether Name is a macro that may mean something else elsewhere.
  bool isRedefined(llvm::StringRef Name) const {
    const auto Found = Macros.find(Name);
    return Found != Macros.end() && Found->second;
  }
  bool isConfigurable(llvm::StringRef Name) const {
    return Configurable.contains(Name);
  }
  bool isStringified(Location Loc) const {
    return std::ranges::any_of(StringifyingCalls,
                               [&](Span Call) { return Call.contains(Loc); });
  }
  /// The Member that a Field stands for, or NoId.
  VariableId memberOf(const Expr *Field) const;
  llvm::StringRef nameOf(const Function &F) const {
    return Symbols[F.Symbol].Name;
  }
};

/// Visits S and every statement in it, parents first.
void forEachStmt(const Stmt &S, llvm::function_ref<void(const Stmt &)> Visit);
void forEachOp(const Stmt &S, llvm::function_ref<void(const Op &)> Visit);
/// Visits each function that an operation in S calls or takes the address of.
void forEachSymbolIn(const Stmt &S, llvm::function_ref<void(SymbolId)> Visit);
bool anyStmt(const Stmt &S, llvm::function_ref<bool(const Stmt &)> Predicate);
/// Whether O is a call that runs as the program exits, and not where it stands:
/// a static object's destructor, or an exit handler.
bool runsAtExit(const Program &Prog, const Op &O);

/// An operation, with what holds it.
struct Site {
  FunctionId In = NoId;
  const Stmt *Statement = nullptr;
  const Op *Operation = nullptr;
};

void forEachSite(const Program &Prog,
                 llvm::function_ref<void(const Site &)> Visit);

/// Narrows the facts of one translation unit to those that the commands on
/// Tracks work from.
void filter(Program &Unit, TrackedMemory Tracks);

/// Joins the facts of translation units into one program.
Program link(std::vector<Program> Units);

#ifndef NDEBUG
/// Asserts what the analyses take for granted of a linked program.
void assertWellFormed(const Program &Prog);
#endif

void print(const Program &Prog, llvm::raw_ostream &OS);

} // namespace memshift

#endif // MEMSHIFT_MODEL_PROGRAM_H
