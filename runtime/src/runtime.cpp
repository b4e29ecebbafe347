//===- runtime.cpp - The runtime as a library -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#define MEMSHIFT_EMIT_C_API
#include "../include/memshift/runtime.h"
#include "../include/memshift/prefetch.h"
#include "../include/memshift/system.h"
