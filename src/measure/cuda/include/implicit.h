// The declarations that nvcc includes implicitly: <cuda_runtime.h> and the C headers that it includes.
// headers.rs defines GG_INT64.
#pragma once
#include <limits.h>
#include <math.h>
#include <stddef.h>

#define RAND_MAX 2147483647
#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1

typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef GG_INT64 int64_t;
typedef ptrdiff_t ssize_t;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;

namespace std {
using ::free; using ::labs; using ::llabs; using ::malloc; using ::memcpy; using ::memset; using ::printf;
}
