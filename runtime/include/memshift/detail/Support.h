//===- Support.h - Locks, ranges and arrays ---------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// The standard containers would cost every file of the user's program their
// parsing time, and they throw. The types here are valid when all zero and have
// no destructors, so that what is built of them outlives static destructors.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_SUPPORT_H
#define MEMSHIFT_DETAIL_SUPPORT_H

#include "Os.h"

MEMSHIFT_BEGIN_NAMESPACE
namespace detail {

[[noreturn]] inline void abortWith(const char *Action, const char *Cause) {
  os::flushFile(os::standardOutput());
  os::printToFile(os::standardError(), "memshift: cannot %s: %s\n", Action,
                  Cause);
  os::abortProcess();
}

template <class Number> Number lesser(Number Left, Number Right) {
  return Right < Left ? Right : Left;
}

template <class Number> Number greater(Number Left, Number Right) {
  return Left < Right ? Right : Left;
}

inline size_t roundUp(size_t Amount, size_t Multiple) {
  return (Amount + Multiple - 1) / Multiple * Multiple;
}

inline uintptr_t addressOf(const volatile void *Pointer) {
  return reinterpret_cast<uintptr_t>(Pointer);
}

/// The cast that the vendors' typed allocators make.
inline void **eraseType(const volatile void *PointerToPointer) {
  return static_cast<void **>(const_cast<void *>(PointerToPointer));
}

/// Only this kind of cast also drops __restrict__.
template <class Object> void *placeOf(const Object &Value) {
  return (void *)__builtin_addressof(Value);
}

/// Byte offsets or addresses, without the end.
struct Range {
  size_t Begin;
  size_t End;

  size_t bytes() const { return End - Begin; }
  bool isEmpty() const { return Begin >= End; }
  bool contains(size_t Place) const { return Place - Begin < End - Begin; }
  bool equals(Range Other) const {
    return Begin == Other.Begin && End == Other.End;
  }
  bool covers(Range Other) const {
    return Other.isEmpty() || (Begin <= Other.Begin && Other.End <= End);
  }
  bool overlaps(Range Other) const {
    return greater(Begin, Other.Begin) < lesser(End, Other.End);
  }
  /// The least range that covers both.
  Range joinedWith(Range Other) const {
    if (isEmpty() || Other.isEmpty())
      return isEmpty() ? Other : *this;
    return Range{lesser(Begin, Other.Begin), greater(End, Other.End)};
  }
};

inline Range everything() { return Range{0, MaxSize}; }

/// Holds a mutex, if given one, until the end of the scope.
class Lock {
public:
  explicit Lock(os::Mutex *Mutex) : Held(Mutex) {
    if (Held)
      os::lockMutex(Held);
  }
  ~Lock() {
    if (Held)
      os::unlockMutex(Held);
  }
  Lock(const Lock &) = delete;
  Lock &operator=(const Lock &) = delete;

private:
  os::Mutex *Held;
};

/// An inserted call may stand between one of the program's and its test of
/// errno, which is put back at the end of the scope.
class ErrnoGuard {
public:
  ErrnoGuard() : Saved(os::saveErrors()) {}
  ~ErrnoGuard() { os::restoreErrors(Saved); }
  ErrnoGuard(const ErrnoGuard &) = delete;
  ErrnoGuard &operator=(const ErrnoGuard &) = delete;

private:
  os::ErrorState Saved;
};

template <class Record> Record *requireMemory(void *Memory) {
  if (!Memory)
    abortWith("keep track of a buffer", "out of host memory");
  return static_cast<Record *>(Memory);
}

template <class Record> Record *newZeroed() {
  return requireMemory<Record>(os::allocateZeroed(1, sizeof(Record)));
}

/// Memory that lasts until the end of the scope.
struct Scratch {
  explicit Scratch(size_t Bytes)
      : Memory(requireMemory<char>(os::allocateHeap(Bytes))) {}
  ~Scratch() { os::freeHeap(Memory); }
  Scratch(const Scratch &) = delete;
  Scratch &operator=(const Scratch &) = delete;

  char *const Memory;
};

/// A growing array of trivially copyable items.
template <class Item> class Array {
public:
  size_t itemCount() const { return Used; }
  Item *begin() const { return Items; }
  Item *end() const { return Items + Used; }
  Item &operator[](size_t Position) const { return Items[Position]; }

  void insertAt(size_t Position, Item Added) {
    if (Used == Capacity) {
      Capacity = 2 * Capacity + 2;
      Items =
          requireMemory<Item>(os::resizeHeap(Items, Capacity * sizeof(Item)));
    }
    moveTail(Position, Position + 1);
    Items[Position] = Added;
  }

  void append(Item Added) { insertAt(Used, Added); }
  Item &last() const { return Items[Used - 1]; }
  Item takeLast() { return Items[--Used]; }

  /// The position of the first item that passes Test, or the count. All later
  /// items must pass it too.
  template <class Predicate> size_t firstWhere(Predicate Test) const {
    size_t Low = 0;
    for (size_t High = Used; Low < High;) {
      const size_t Middle = Low + (High - Low) / 2;
      if (Test(Items[Middle]))
        High = Middle;
      else
        Low = Middle + 1;
    }
    return Low;
  }

  void eraseBetween(size_t First, size_t Last) { moveTail(Last, First); }

  void dispose() {
    os::freeHeap(Items);
    *this = Array();
  }

private:
  void moveTail(size_t From, size_t To) {
    if (From != To && From != Used)
      os::moveBytes(Items + To, Items + From, (Used - From) * sizeof(Item));
    Used = Used - From + To;
  }

  Item *Items;
  size_t Used;
  size_t Capacity;
};

/// An array that lasts until the end of the scope.
template <class Item> struct LocalArray : Array<Item> {
  LocalArray() : Array<Item>() {}
  ~LocalArray() { this->dispose(); }
  LocalArray(const LocalArray &) = delete;
  LocalArray &operator=(const LocalArray &) = delete;
};

/// A view of ranges that ascend and do not overlap.
class RangeList {
public:
  RangeList(const Range &Only) : First(&Only), Last(First + 1) {}
  RangeList(const Array<Range> &All) : First(All.begin()), Last(All.end()) {}

  const Range *begin() const { return First; }
  const Range *end() const { return Last; }
  Range hull() const {
    return First == Last ? Range{0, 0} : Range{First->Begin, Last[-1].End};
  }

private:
  const Range *First;
  const Range *Last;
};

} // namespace detail
MEMSHIFT_END_NAMESPACE

#endif // MEMSHIFT_DETAIL_SUPPORT_H
