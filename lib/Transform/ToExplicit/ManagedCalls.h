//===- ManagedCalls.h - Calls of a helper that stay managed -----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
//
// One helper may allocate a buffer that is refused and others that convert. It
// is then converted, and the call for the refused one says so by an argument:
// `log = allocate(memshift::stayManaged(n))`.
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_TOEXPLICIT_MANAGEDCALLS_H
#define MEMSHIFT_TRANSFORM_TOEXPLICIT_MANAGEDCALLS_H

#include "Analysis/Analysis.h"
#include "Edit/Edit.h"
#include "Transform/Common/Refusals.h"

namespace memshift::to_explicit {

/// The arguments to mark, each with the buffers for which its helper converts.
using ManagedCalls = std::map<Span, BufferSet>;

/// Spreads each refusal to the Chosen buffers that no mark can tell from it.
/// The result holds only if that has refused no more.
ManagedCalls separateRefused(Analysis &Facts, const BufferSet &Chosen,
                             Refusals &Refused);

void writeManagedCalls(const ManagedCalls &Calls, EditSet &Edits);

} // namespace memshift::to_explicit

#endif // MEMSHIFT_TRANSFORM_TOEXPLICIT_MANAGEDCALLS_H
