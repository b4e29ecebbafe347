//===- Entries.h - The entry points of the library --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// runtime.h reaches the slow paths only through what MEMSHIFT_ENTRY and
// MEMSHIFT_C_API declare. A file that is linked with the library reads this
// much, and none of their definitions. No entry point is a constructor or a
// destructor, since Clang would emit only one of its two symbols.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_ENTRIES_H
#define MEMSHIFT_DETAIL_ENTRIES_H

#include "Layout.h"
#include "VendorTypes.h"

MEMSHIFT_BEGIN_NAMESPACE
namespace detail {

/// What the caller says of an allocation. Name and FileName may be null.
struct Origin {
  const char *Name;
  const char *FileName;
  int LineNumber;
};

/// FNV-1a, or 0 for no name. The text itself may go with its library.
inline uint64_t hashOfName(const char *Name) {
  uint64_t Hash = Name ? 0xCBF29CE484222325U : 0;
  for (; Name && *Name; ++Name)
    Hash = (Hash ^ static_cast<unsigned char>(*Name)) * 0x100000001B3U;
  return Hash;
}

/// What unfinished work may be doing to a copy. Each value includes the earlier
/// ones.
enum class Work { Nothing, Reading, Writing };

enum class MemorySource {
  Allocator,
  Pool,
  Symbol,
  /// The device has no room, and works on the host copy in place.
  HostCopy,
  /// The same, on other memory of the host.
  Mapped
};

enum class Depth {
  /// The allocation alone.
  Flat,
  /// The same, and the work may store pointers.
  FlatRelinking,
  /// The allocation and all that it leads to.
  Deep,
  /// The same, and the work may store pointers.
  Relinking
};

/// What device work asks of the runtime for one pointer.
struct Need {
  uintptr_t Address;
  Work Kind;
  Depth Extent;
  /// The layout of what is at Address, if it has pointers and the need is deep.
  const Layout *Shape;
  /// The host addresses that the work stays within.
  Range Within;

  bool isDeep() const {
    return Extent == Depth::Deep || Extent == Depth::Relinking;
  }
  bool relinks() const {
    return Extent == Depth::FlatRelinking || Extent == Depth::Relinking;
  }
  bool equals(const Need &Other) const {
    return Address == Other.Address && Kind == Other.Kind &&
           Extent == Other.Extent && Shape == Other.Shape &&
           Within.equals(Other.Within);
  }
};

inline Need flatNeed(const volatile void *Pointer, Work Kind,
                     Range Within = everything()) {
  return Need{addressOf(Pointer), Kind, Depth::Flat, nullptr, Within};
}

/// The addresses of Elements elements, from Pointer[First] on. A count below 1,
/// or a range that no buffer could hold, stands for all addresses.
template <class Element>
Range addressesOf(Element *Pointer, int64_t First, int64_t Elements) {
  const auto Bytes = static_cast<int64_t>(sizeof(Element));
  const int64_t Limit = (int64_t(1) << 48) / Bytes;
  if (Elements < 1 || Elements > Limit || First < -Limit || First > Limit)
    return everything();
  const int64_t Begin =
      static_cast<int64_t>(addressOf(Pointer)) + First * Bytes;
  return Range{
      static_cast<size_t>(greater(Begin, int64_t(0))),
      static_cast<size_t>(greater(Begin + Elements * Bytes, int64_t(0)))};
}

struct KeptNeed {
  Need Wanted;
  /// The allocation's Serial. The need expires when the allocation is freed.
  uint64_t Serial;
  /// The device whose address was handed out.
  int Device;
  /// For a captured copy, the address of its other end.
  uintptr_t Partner;
};

/// When the work that takes an argument is queued.
struct Order {
  Stream Queue;
  /// True if the launch comes after the end of the full expression. An event
  /// that is recorded there would precede the launch.
  bool IsAhead;
};

MEMSHIFT_ENTRY Status allocateTracked(void **Result, size_t Bytes,
                                      MemorySource Source, Origin From);
MEMSHIFT_ENTRY void *mirrorOf(const void *Symbol, size_t Bytes, Origin From);

/// Gives a new executable graph the needs of its source, if Made succeeded.
MEMSHIFT_ENTRY Status inheritNeeds(Status Made, const GraphExec *Result,
                                   Graph Source);

MEMSHIFT_ENTRY Status instantiateWithLog(GraphExec *Result, Graph Source,
                                         MEMSHIFT_API(GraphNode_t) * FailedNode,
                                         char *Log, size_t LogBytes);

using GraphLauncher = Status (*)(GraphExec, Stream);

/// Readies what the graph uses around Launch, which queues it on Queue.
MEMSHIFT_ENTRY Status launchGraph(GraphExec Launched, Stream Queue,
                                  GraphLauncher Launch);

/// HostCache.h lacks this where host.h was included first.
MEMSHIFT_HIDDEN MEMSHIFT_ENTRY const HostServices *ownServices();

} // namespace detail
MEMSHIFT_END_NAMESPACE

#endif // MEMSHIFT_DETAIL_ENTRIES_H
