//===- VendorTypes.h - One name for a type of CUDA or HIP -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_DETAIL_VENDORTYPES_H
#define MEMSHIFT_DETAIL_VENDORTYPES_H

#include "Os.h"
#include "Platform.h"

MEMSHIFT_BEGIN_NAMESPACE
namespace detail {

using Status = MemshiftStatus;
using Stream = MemshiftStream;
using Event = MEMSHIFT_API(Event_t);
using CaptureMode = MEMSHIFT_NATIVE(StreamCaptureMode);
using Graph = MEMSHIFT_API(Graph_t);
using GraphExec = MEMSHIFT_API(GraphExec_t);

constexpr Status Succeeded = MEMSHIFT_API(Success);

/// Stands for whichever stream of the current device the work goes to.
inline Stream unknownStream() { return reinterpret_cast<Stream>(MaxAddress); }

} // namespace detail
MEMSHIFT_END_NAMESPACE

#endif // MEMSHIFT_DETAIL_VENDORTYPES_H
