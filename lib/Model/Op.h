//===- Op.h - What a program does to memory ---------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_MODEL_OP_H
#define MEMSHIFT_MODEL_OP_H

#include "Model/DataType.h"
#include "Model/Expr.h"
#include <array>
#include <variant>
#include <vector>

namespace memshift {

enum class Mode : uint8_t {
  /// Only the address is used.
  None,
  Read,
  /// May read and may write, so the old contents matter.
  Write,
  /// Writes every byte before it reads any.
  Overwrite,
};

inline bool writes(Mode M) { return M >= Mode::Write; }

/// For a write that may not reach every byte after all.
inline Mode keepingOldBytes(Mode M) {
  return M == Mode::Overwrite ? Mode::Write : M;
}

enum class Vendor : uint8_t { Cuda, Hip };

enum class Memory : uint8_t { Host, Pinned, Device, Managed };

/// The memory whose allocations a command takes as its buffers.
enum class TrackedMemory : uint8_t {
  Managed,
  /// All that the user's code allocates, other than managed memory.
  Explicit,
  /// Both, and the variables of asynchronous copies. No unit is filtered for
  /// it: lint asks an Analysis of a Managed program for this view.
  All,
};

/// What the code around a call does with the status or the pointer that the
/// call returns. That code is spelled where the call is, and not by a macro
/// that the call is given to.
struct ResultUse {
  enum Kind : uint8_t {
    Other,
    /// `call;` or `(void)call;`
    Dropped,
    /// `status = call;`, or for a pointer also `T *p = (T *)call;`. The target
    /// can be named again, and assigned to.
    Assigned,
    /// `CHECK(call)`, as the first argument of a macro or a function.
    Passed,
    /// `if (call != cudaSuccess)`
    Tested,
    /// An operand of any other `==` or `!=`.
    Compared,
    /// `call, rest`
    Sequenced,
    /// `first == cudaSuccess ? call : error`, as to-explicit joins two calls.
    Chained,
  };

  Kind K = Other;
  /// The forms above, with any semicolon or arms. For Sequenced and Chained,
  /// only the text between the call and `rest` or `first`, with the call.
  Span Text;
  /// The target of Assigned, or the macro or function of Passed.
  Span Name;
  /// The address of the target of Assigned.
  const Expr *Target = nullptr;
};

/// The text of a call to the CUDA or HIP runtime.
struct CallText {
  Vendor From = Vendor::Cuda;
  Spelling Whole;
  Spelling Callee;
  /// Less the arguments that are left to their defaults.
  std::vector<Spelling> Arguments;
  /// Whether the arguments can be evaluated twice, or not at all.
  bool IsPure = false;
  /// A macro gives the callee's name, as `#define gpuFree cudaFree` does.
  bool IsAlias = false;
  ResultUse Result;
};

struct Stream {
  bool IsDefault = true;
  /// Set if the expression can be repeated.
  Spelling Text;
  /// The handle, unless IsDefault.
  const Expr *Value = nullptr;
};

/// Stores a pointer anywhere, or any value in a variable or a field.
struct Assign {
  const Expr *Target = nullptr;
  /// Null for a declaration that leaves its variable uninitialised.
  const Expr *Value = nullptr;
  bool IsDeclaration = false;
};

/// The side that runs this code touches memory.
struct Access {
  enum Content : uint8_t {
    /// One value that is not a pointer, or an array of them.
    Numbers,
    /// Whole objects. Assignments beside this access move their pointers.
    Objects,
    /// Whatever is there, pointers too, as bytes.
    Raw,
  };
  enum Ordering : uint8_t { Plain, Volatile, Atomic, SystemWide };

  const Expr *Pointer = nullptr;
  Mode How = Mode::Read;
  /// Null if the access may be anywhere in the allocation.
  const Expr *Bytes = nullptr;
  Content Holds = Numbers;
  Ordering Order = Plain;
  /// The object touched, such as `a[i].x`, if its address can be taken.
  Spelling Object;
  /// It is an assignment that finds its target after its value, as in C++17.
  bool IsSequenced = false;
  /// It is a Write that builds on the old value, as `+=` and atomicAdd do.
  bool IsUpdate = false;
  /// It is atomic arithmetic that may use a floating-point instruction.
  bool IsFloatAtomic = false;
};

/// An argument of work for the device.
struct Operand {
  enum Passing : uint8_t {
    /// A pointer, or the address of a record that is copied.
    Direct,
    /// The same, but Text is the object that a reference binds to.
    Referred,
    /// A pointer that a library's descriptor keeps. Text is the descriptor.
    Kept,
    /// What the descriptor that is Text has kept.
    Described,
  };

  const Expr *Pointer = nullptr;
  /// For a kernel's, the kernel tells.
  Mode How = Mode::Read;
  TypeId Type = NoId;
  Spelling Text;
  Passing Way = Direct;
  /// It is a record that is made from Text, which has another type or none.
  bool IsImplicit = false;
  /// Of what it points to before any cast, less any dimensions. 0 for void.
  int64_t ElementSize = 0;
};

/// Records pass by address. A record is returned through a last argument.
struct Call {
  const Expr *Callee = nullptr;
  std::vector<const Expr *> Arguments;
  /// Takes the pointer that the call returns.
  VariableId Result = NoId;
  /// For a virtual call, the method to pick from the table that is Callee.
  std::string Method;
  bool IsDestructor = false;
  /// The arguments that the source gives, and whether its pointers can be left
  /// out.
  std::vector<Spelling> Spelled;
  bool IsPure = false;
  /// For each argument that is a plain copy of a record, the original.
  std::vector<std::pair<unsigned, const Expr *>> Originals;
  /// For each argument of a library that is a std::vector or its iterator, the
  /// pointer to the elements, and what the call may do to those.
  std::vector<std::pair<unsigned, Operand>> Storage;
  /// It starts a thread, and does not wait for it.
  bool IsSpawned = false;

  /// An argument, for a question about what it holds on entry.
  const Expr *passed(unsigned Index) const {
    for (const auto &[Copied, Original] : Originals)
      if (Copied == Index)
        return Original;
    return Arguments[Index];
  }
};

struct Launch {
  Call Kernel;
  Stream On;
  std::array<const Expr *, 3> Grid = {};
  std::array<const Expr *, 3> Block = {};
  /// One for each of the kernel's arguments.
  std::vector<Operand> Operands;
  /// It takes the addresses of its arguments, as cudaLaunchKernel does.
  bool IsByArray = false;
  /// Where the call gives that array.
  Spelling Array;
  /// It is a functor that a library's algorithm runs.
  bool IsFunctor = false;
};

/// A lambda captures a value that holds pointers, or a pointer goes into an
/// OpaqueWrapper. The runtime cannot find the pointers in either by its type.
struct CaptureOp {
  /// For a lambda, Pointer is the closure's field, and Text is set only for an
  /// init-capture.
  Operand Value;
  /// Where a wrapper keeps the pointer. Token is put there too, to show where
  /// the pointer goes.
  std::vector<const Expr *> Slots;
  VariableId Token = NoId;

  /// The lambda's type. The rest is set only with this.
  TypeId Closure = NoId;
  /// The brace that opens its body.
  Spelling Opening;
  /// A variable, "this" or "*this".
  std::string Name;
  Location Declared;
  /// The address of what it is a plain copy of, unless the lambda may change
  /// it.
  const Expr *Source = nullptr;
  /// Where the list of captures names it, and where the body does.
  Span Listed;
  std::vector<Spelling> Mentions;
  /// Set if the value cannot be replaced. Completes "it ...".
  std::string Obstacle;
};

/// A call to a library, such as cuBLAS, that works on the device.
struct LibraryCall {
  std::string Name;
  std::vector<Operand> Operands;
  Stream On;
  bool IsPure = false;
  /// It returns when its work is done.
  bool Blocks = false;
  /// The call, if it returns a pointer into one of its operands.
  Spelling Returning;
};

struct Allocate {
  Memory Kind = Memory::Host;
  /// Where the pointer goes.
  const Expr *Target = nullptr;
  const Expr *Bytes = nullptr;
  /// Stands for all the memory that this call gives.
  VariableId Object = NoId;
  CallText Text;
  /// As the table of known calls has it.
  std::string Name;
  /// It returns the pointer, as malloc does, and no status.
  bool ReturnsPointer = false;
  bool IsZeroed = false;
  int64_t Alignment = 0;
  /// Empty unless another allocator could be given this for its size.
  std::string SizeText;
  /// The type and the number of the elements of a `new`.
  std::string TypeText;
  std::string CountText;
  /// The argument that gives Target, less its casts and parentheses.
  Spelling TargetText;
  /// The `p`, if that argument is `&p`.
  Spelling PointerText;
  /// Of what Target is declared to point to, less its Dimensions. 0 for void.
  int64_t ElementSize = 0;
  unsigned Dimensions = 0;
  /// For a pitched allocation, where the pitch goes and what it is for.
  const Expr *Pitch = nullptr;
  const Expr *RowBytes = nullptr;
  /// It is a `new` that throws when it fails.
  bool Throws = false;
};

struct Free {
  const Expr *Pointer = nullptr;
  /// Set only for cudaFree and what stands in for it.
  CallText Text;
  /// What the call is meant for, with Device for managed memory too. Unset if
  /// it takes any memory.
  std::optional<Memory> Takes = Memory::Host;
  /// Unset if it does more than release, as realloc does. A `delete` has no
  /// Callee.
  CallText Call;
};

/// A copy or fill of the CUDA or HIP runtime.
struct Transfer {
  /// The values of cudaMemcpyKind and hipMemcpyKind.
  enum Kind : uint8_t {
    HostToHost,
    HostToDevice,
    DeviceToHost,
    DeviceToDevice,
    Default,
  };

  /// Without the vendor's prefix: "MemcpyAsync". Empty for a call that an
  /// earlier rewrite made.
  std::string Name;
  /// The destination, then the source. A symbol is not listed.
  std::vector<Operand> Operands;
  const Expr *Bytes = nullptr;
  /// The Kind that a copy states. Null for a fill.
  const Expr *Direction = nullptr;
  /// The byte that a fill stores. Null for a copy.
  const Expr *Filler = nullptr;
  /// Which argument gives the Direction.
  unsigned KindArgument = NoId;
  Stream On;
  bool Blocks = false;
  CallText Text;
  /// The address that a copy to or from a symbol is given for that.
  const Expr *Symbol = nullptr;
};

/// A prefetch, advice or attachment.
struct Hint {
  enum Kind : uint8_t { Prefetch, Advice, Attachment };
  /// How the call says where.
  enum Form : uint8_t {
    /// By its name, as memshift's own do. They also check that they can work.
    Implied,
    /// By a device's number, or -1 for the host.
    Numbered,
    /// By a cudaMemLocation, as in CUDA 13.
    Located,
  };

  Kind K = Prefetch;
  const Expr *Pointer = nullptr;
  /// Null for all of the allocation.
  const Expr *Bytes = nullptr;
  Form Says = Implied;
  /// The number, or the address of the location. If Implied, null for the
  /// current device and -1 for the host.
  const Expr *Place = nullptr;
  /// The enumerator of an Advice that is not Implied.
  const Expr *Advised = nullptr;
  Stream On;
  CallText Text;
  /// The function that is called, after macros.
  std::string Name;
};

/// Unseen code may do anything with a pointer.
struct Escape {
  const Expr *Pointer = nullptr;
  /// Completes "it ...", as in "is converted to an integer".
  std::string Reason;
  /// Set if the pointers in the pointee are beyond that code's reach.
  bool IsShallow = false;
  /// That code works only on memory from cudaMalloc.
  bool NeedsDeviceMemory = false;
  /// The entry of the settings that would describe that code.
  std::string SuggestedConfig;
  /// If set, this happens only if that library is among the Switched.
  std::string Library;
  /// The address is printed, which matters only if the program ForgesPointers.
  bool IsPrinted = false;
  /// Unless 0, what escapes is not Pointer but the pointers that are stored in
  /// this many bytes there.
  uint64_t HeldBytes = 0;
};

/// Two pointers are compared or subtracted.
struct Compare {
  const Expr *Left = nullptr;
  const Expr *Right = nullptr;
  bool IsDifference = false;

  bool isNullTest() const { return Right->K == Expr::Null; }
};

/// Something that happens to no pointer in particular.
struct Event {
  enum Kind : uint8_t {
    WaitForDevice,
    WaitForStream,
    /// Value is the event, for these three.
    WaitForEvent,
    RecordEvent,
    StreamWaitsForEvent,
    /// Asks whether a stream or an event is done, and does not wait.
    Query,
    /// Asks whether the device can use managed memory beside the host.
    QueryConcurrentAccess,
    /// Value is the device.
    SetDevice,
    ResetDevice,
    /// cudaFreeAsync. Value is the pointer, which has also escaped.
    FreeOnStream,
    /// Value is the stream's flags.
    CreateStream,
    BeginCapture,
    EndCapture,
    InstantiateGraph,
    LaunchGraph,
    /// A graph is used in a way that the runtime does not follow.
    EditGraph,
    JoinThread,
    SystemFence,
    GetLastError,
    /// dlsym, through which any external name can be reached.
    LoadSymbols,
    /// One of memshift's that gives back Value, its first argument.
    RuntimeCall,
    /// Value is the first argument, if any.
    Exit,
    Throw,
    /// Control flow that statements do not show, such as longjmp.
    HiddenJump,
    /// A library call whose effects, such as printing, lie outside the model.
    Other,
  };

  Kind K = Other;
  const Expr *Value = nullptr;
  CallText Text;
  Stream On;
  /// It is an Other that may wait for the device, as Thrust's calls do.
  bool MayWait = false;
  /// Where a new stream or event goes.
  const Expr *Created = nullptr;
  /// It is an Other that may give the device work.
  bool MayQueue = false;
  /// It is an Other of an unknown library, which may also create a stream or
  /// set the device.
  bool IsOpaque = false;
  /// The callee of an Other or a RuntimeCall, as in "memshift::hostRead".
  std::string Name;
  /// In place of Name, the callee of an Other whose effects on memory the table
  /// of libraries describes. One that sets a pointer mode has that for Value.
  std::string LibraryName;
};

/// `Less < Greater`, of integers.
struct Inequality {
  const Expr *Less = nullptr;
  const Expr *Greater = nullptr;
  bool IsUnsigned = false;
};

struct Op {
  std::variant<Assign, Access, Call, Launch, Allocate, Free, Transfer, Hint,
               Escape, Compare, Event, LibraryCall, CaptureOp>
      What;
  Location Loc;
  /// Set if its statement can run without it, as on the right of `&&`.
  bool IsConditional = false;
  /// What the tests to its left have shown, in device code.
  std::vector<Inequality> Given;
  /// If set, `filter` drops the operation for commands on other memory.
  std::optional<TrackedMemory> OnlyFor;

  template <typename T> const T *as() const { return std::get_if<T>(&What); }

  /// The call or the launch.
  const Call *call() const {
    const auto *Launched = as<Launch>();
    return Launched ? &Launched->Kernel : as<Call>();
  }

  /// Null unless this is a call to the CUDA or HIP runtime.
  const CallText *text() const {
    return std::visit(
        [](const auto &Kind) -> const CallText * {
          if constexpr (requires { Kind.Text; })
            return &Kind.Text;
          return nullptr;
        },
        What);
  }

  /// Null unless this is queued on a stream, or is about one.
  const Stream *stream() const {
    return std::visit(
        [](const auto &Kind) -> const Stream * {
          if constexpr (requires { Kind.On; })
            return &Kind.On;
          return nullptr;
        },
        What);
  }

  bool is(Event::Kind K) const {
    const auto *Happened = as<Event>();
    return Happened && Happened->K == K;
  }

  /// What a launch, a library or a transfer gives to the device.
  llvm::ArrayRef<Operand> operands() const {
    return std::visit(
        [](const auto &Kind) -> llvm::ArrayRef<Operand> {
          if constexpr (requires { Kind.Operands; })
            return Kind.Operands;
          return {};
        },
        What);
  }

  /// The pointers that this takes, in the order of its fields.
  llvm::SmallVector<const Expr *, 4> pointers() const;
};

/// The visitor for std::visit that is made of lambdas.
template <typename... Cases> struct Overloaded : Cases... {
  using Cases::operator()...;
};

} // namespace memshift

#endif // MEMSHIFT_MODEL_OP_H
