//===- Api.h - What known calls do to their arguments -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_API_API_H
#define MEMSHIFT_API_API_H

#include "Model/Op.h"
#include "llvm/ADT/StringMap.h"
#include <array>
#include <optional>

namespace memshift::api {

/// What a call does with one argument.
enum Argument : uint8_t {
  /// The row does not say. A pointer escapes.
  Unlisted,
  /// Nothing that matters. A pointer is not followed or kept.
  Ignored,
  /// The pointee, on the side that makes the call; in a Transfer, on the
  /// device.
  Read,
  Written,
  Overwritten,
  /// Like Read or Written, as the constness of the parameter says.
  Used,
  /// The same three, by the device.
  DeviceRead,
  DeviceWritten,
  DeviceUsed,
  /// An array of the device's whose contents the call leaves alone.
  DeviceAddress,
  /// The device reads a table of pointers, and reads or writes their arrays.
  TableRead,
  TableWritten,
  /// The same for the arrays that a descriptor has Kept.
  DescriptorRead,
  DescriptorWritten,
  Kept,
  /// Like Read and Written, unless the program switches the library.
  ScalarRead,
  ScalarWritten,
  /// Like DeviceWritten, unless the program switches the library.
  Generated,
  /// What the Role of the row is about, such as the pointer that is freed or
  /// returned, or the place for a new one.
  Subject,
  /// A factor of the number of bytes.
  Extent,
  /// Like Extent, for a call that may stop short.
  Limit,
  OnStream,
  Direction,
  /// A __device__ variable, read or written as bytes.
  DeviceSymbol,
  /// The Value of an Event, or the Filler of a Transfer.
  Value,
  /// A function that is called with two pointers into the other arguments.
  Comparator,
  /// Where a hint sends memory: a device's number or a location.
  Destination,
  /// The object of a library that knows which stream to use. For an Event, the
  /// stream that is destroyed.
  Handle,
  Alignment,
  /// The object of a method. It is written, unless it is const, and no pointer
  /// in it is followed or kept.
  Receiver,
  /// The place for a pointer into the first argument, as strtol's end is.
  Cursor,
  /// The record that gives a Launch its sizes and its stream.
  Config,
  /// The enumerator of the attribute that is set.
  Attribute,
};

/// None if the role does not say, or if nothing is touched.
Mode modeOf(Argument Role);
bool isOnDevice(Argument Role);

/// The roles of all the arguments of one overload.
using Signature = llvm::SmallVector<Argument, 24>;

enum class Role : uint8_t {
  /// It touches its arguments, and keeps none.
  Access,
  /// The same, with one object behind each pointer.
  Element,
  Atomic,
  /// Like Access, and it returns a pointer into its first argument, or
  /// into what its Comparator is given.
  Search,
  /// Like Search, and it moves the pointers in its second argument to its
  /// first.
  Copy,
  /// Like Search. It keeps its first argument, for later calls that give none.
  Tokenize,
  /// It returns its first argument.
  Identity,
  /// It returns a pointer to another element of its first argument.
  Step,
  Swap,
  /// It stores to its Subject, or else returns, new memory.
  Allocate,
  /// Like Allocate, with the contents of its first argument.
  Reallocate,
  Free,
  Transfer,
  BlockingTransfer,
  Launch,
  /// It gives a Launch the array of its own arguments.
  List,
  Hint,
  Event,
  /// Either side uses its pointers, and neither keeps them.
  LibraryCall,
  /// Like LibraryCall, and it returns when its work is done.
  BlockingOffload,
  /// Like BlockingOffload, on the side that its policy or its iterators choose.
  /// It runs its functors there.
  Algorithm,
  /// It gives an iterator or a policy that holds what its arguments hold.
  Adaptor,
  /// It stores its pointers in the descriptor that is its first argument, or
  /// that this points to.
  Describe,
  /// It may make its library look for some arguments on the other side.
  SwitchSide,
  /// It runs a function on a new thread.
  Spawn,
  /// It has its first argument called as the program exits.
  AtExit,
  /// It tells its Handle which stream to use.
  SetStream,
  /// It does not take managed memory in place of the device's.
  NeedsDevice,
  /// It does nothing unless its argument is a failure.
  Check,
};

struct Row {
  /// A call of the CUDA and HIP runtimes has "gpu" for its prefix. A member is
  /// "class::name", and the whole is an llvm::GlobPattern. A plain name counts
  /// before a pattern, and a pattern before those after it.
  llvm::StringLiteral Name;
  Role Does = Role::Access;
  std::array<Argument, 8> Arguments = {};
  /// For the arguments that are Unlisted above, and those after a "...".
  Argument Rest = Unlisted;
  /// Or, for a Free, takes.
  Memory Gives = Memory::Host;
  Event::Kind Happens = Event::Other;
  Hint::Kind Hints = Hint::Prefetch;
  /// Set in place of Arguments for a library's call. See Libraries.cpp.
  llvm::StringLiteral Signatures = "";
  /// Otherwise an LibraryCall with no Handle and no stream may use any stream.
  bool UsesDefaultStream = false;

  Argument roleOf(size_t Index) const {
    return Index < Arguments.size() && Arguments[Index] != Unlisted
               ? Arguments[Index]
               : Rest;
  }
  /// The one of the Signatures that has Count arguments.
  std::optional<Signature> signature(size_t Count) const;
};

/// The table, in two parts.
llvm::ArrayRef<Row> runtimeRows();
llvm::ArrayRef<Row> libraryRows();

struct Match {
  const Row *Found = nullptr;
  Vendor From = Vendor::Cuda;
};

/// Name is a library function's own, qualified only by its class or by
/// "memshift::", "thrust::" or "cub::".
Match lookUp(llvm::StringRef Name);

/// Whether a library's type of that name is a handle that keeps arrays.
bool isDescriptor(llvm::StringRef Type);

/// "blas" for "cublasSgemm" and for "hipblasSgemm".
llvm::StringRef libraryOf(llvm::StringRef Function);

/// The roles of the arguments of the functions that the user describes.
using Descriptions = llvm::StringMap<std::vector<Argument>>;

/// How the settings spell those roles.
inline constexpr std::pair<llvm::StringLiteral, Argument> DescribedRoles[] = {
    {"none", Ignored},
    {"host-read", Read},
    {"host-write", Written},
    {"device-read", DeviceRead},
    {"device-write", DeviceWritten}};

/// "cuda" or "hip", followed by Name.
std::string spell(Vendor From, llvm::StringRef Name);
/// Call, for a statement that ignores its status. hipError_t is nodiscard.
std::string unchecked(Vendor From, llvm::StringRef Call);

} // namespace memshift::api

#endif // MEMSHIFT_API_API_H
