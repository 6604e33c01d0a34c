/* What the C headers that ksc writes have in common. */
#ifndef KS_C_H
#define KS_C_H

#include <dlpack/dlpack.h>
#include <stdbool.h>
#include <stdint.h>

#include "ks/allocator.h"

/* Changes whenever a caller built against one version could not call a library of the other. */
#define KS_C_VERSION 1

typedef enum ks_status {
  KS_OK = 0,
  KS_INVALID_ARGUMENT = 1, /* A null pointer, or a tensor of the wrong dtype, rank, device or alignment. */
  KS_RUNTIME_ERROR = 2     /* A run-time error of the program, a wrong output, or a lack of memory. */
} ks_status;

/* Codes of DLDataType that old versions of DLPack do not name. */
enum {
  KS_DL_ROWS = 3, /* kDLOpaqueHandle, of 64 bits: each element is the `const DLTensor*` of a row. */
  KS_DL_BOOL = 6  /* kDLBool, of 8 bits. */
};

#endif /* KS_C_H */
