//===- SharedText.h - Edits that unseen code would get too ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef MEMSHIFT_TRANSFORM_COMMON_SHAREDTEXT_H
#define MEMSHIFT_TRANSFORM_COMMON_SHAREDTEXT_H

#include "Analysis/Analysis.h"
#include "Edit/Edit.h"
#include "Transform/Common/Refusals.h"

namespace memshift {

/// Blames each edit whose effect on unseen code nothing can check: one in a
/// header that an unreadable file includes, or in a macro that unseen code may
/// expand, such as `#define NEW(p, n) cudaMallocManaged(&p, n)`.
Rejections findSharedEdits(const Analysis &Facts, const EditSet::Applied &Made);

} // namespace memshift

#endif // MEMSHIFT_TRANSFORM_COMMON_SHAREDTEXT_H
