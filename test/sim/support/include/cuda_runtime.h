// SPDX-License-Identifier: Apache-2.0

#include_next <cuda_runtime.h>

#include "sim_removed_api.h"
