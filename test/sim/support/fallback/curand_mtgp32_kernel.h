// SPDX-License-Identifier: Apache-2.0

// Clang's CUDA wrapper always includes this header, which a toolkit without
// cuRAND does not have.
