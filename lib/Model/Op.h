//===- Op.h - What a program does to memory ---------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_MODEL_OP_H
#define MEMSHIFT_MODEL_OP_H

#include "Model/Expr.h"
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

/// The text of a call to the CUDA or HIP runtime.
struct CallText {
  Vendor From = Vendor::Cuda;
  Spelling Whole;
  Spelling Callee;
  /// Less the arguments that are left to their defaults.
  std::vector<Spelling> Arguments;
  /// Whether the arguments can be evaluated twice, or not at all.
  bool IsPure = false;
};

struct Stream {
  bool IsDefault = true;
  /// Set if the expression can be repeated.
  Spelling Text;
};

/// Stores a pointer anywhere, or any value in a variable.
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
};

struct Launch {
  Call Kernel;
  Stream On;
};

struct Allocate {
  Memory Kind = Memory::Host;
  /// Where the pointer goes.
  const Expr *Target = nullptr;
  const Expr *Bytes = nullptr;
  /// Stands for all the memory that this call gives.
  VariableId Object = NoId;
  CallText Text;
};

/// A free of the CUDA or HIP runtime.
struct Free {
  const Expr *Pointer = nullptr;
  CallText Text;
};

/// A copy or fill of the CUDA or HIP runtime.
struct Transfer {
  struct Operand {
    const Expr *Pointer = nullptr;
    Mode How = Mode::Read;
  };

  /// Without the vendor's prefix: "MemcpyAsync". Empty for a call that an
  /// earlier rewrite made.
  std::string Name;
  /// The destination, then the source. A symbol is not listed.
  std::vector<Operand> Operands;
  const Expr *Bytes = nullptr;
  /// Which argument states the direction.
  unsigned KindArgument = NoId;
  Stream On;
  bool Blocks = false;
  CallText Text;
};

/// A prefetch, advice or attachment.
struct Hint {
  const Expr *Pointer = nullptr;
  CallText Text;
};

/// Unseen code may do anything with a pointer.
struct Escape {
  const Expr *Pointer = nullptr;
  /// Completes "it ...", as in "is converted to an integer".
  std::string Reason;
  /// Set if the pointers in the pointee are beyond that code's reach.
  bool IsShallow = false;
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
    WaitForDefaultStream,
    /// For some stream or event.
    WaitForStream,
    /// Asks whether a stream or an event is done, and does not wait.
    Query,
    /// Value is the device.
    SetDevice,
    ResetDevice,
    /// Value is the stream's flags.
    CreateStream,
    BeginCapture,
    EndCapture,
    SystemFence,
    GetLastError,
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
};

struct Op {
  std::variant<Assign, Access, Call, Launch, Allocate, Free, Transfer, Hint,
               Escape, Compare, Event>
      What;
  Location Loc;
  /// Set if its statement can run without it, as on the right of `&&`.
  bool IsConditional = false;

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

  bool is(Event::Kind K) const {
    const auto *Happened = as<Event>();
    return Happened && Happened->K == K;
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
