// One wgmma names every accumulator register in its text, so each width N needs an asm statement of its own.
#pragma once

#define NAMES4 "%0, %1, %2, %3"
#define NAMES8 NAMES4 ", %4, %5, %6, %7"
#define NAMES16 NAMES8 ", %8, %9, %10, %11, %12, %13, %14, %15"
#define NAMES32 NAMES16 ", %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
#define NAMES64 NAMES32 ", %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, %48, %49, %50," \
    " %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define NAMES128 NAMES64 ", %64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79, %80, %81, %82," \
    " %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95, %96, %97, %98, %99, %100, " \
    "%101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111, %112, %113, %114, %115, %116, " \
    "%117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127"

#define SUMS4(i) "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3])
#define SUMS8(i) SUMS4(i), SUMS4(i + 4)
#define SUMS16(i) SUMS8(i), SUMS8(i + 8)
#define SUMS32(i) SUMS16(i), SUMS16(i + 16)
#define SUMS64(i) SUMS32(i), SUMS32(i + 32)
#define SUMS128(i) SUMS64(i), SUMS64(i + 64)

// The trailing numbers say: add to D, negate neither A nor B, and transpose nothing.
#define DEFINE_WGMMA(N, COUNT, P0, P1, P2, P3, P4)                                                    \
    __device__ __forceinline__ void wgmma(float (&d)[COUNT], uint64_t a, uint64_t b) {                \
        asm volatile("wgmma.mma_async.sync.aligned.m64n" #N "k16.f32.f16.f16 {" NAMES##COUNT "}, %"   \
                     #P0 ", %" #P1 ", 1, 1, 1, 0, 0;"                                                 \
                     : SUMS##COUNT(0) : "l"(a), "l"(b));                                              \
    }                                                                                                 \
    __device__ __forceinline__ void wgmma(float (&d)[COUNT], const unsigned (&a)[4], uint64_t b) {    \
        asm volatile("wgmma.mma_async.sync.aligned.m64n" #N "k16.f32.f16.f16 {" NAMES##COUNT "}, {%"  \
                     #P0 ", %" #P1 ", %" #P2 ", %" #P3 "}, %" #P4 ", 1, 1, 1, 0;"                     \
                     : SUMS##COUNT(0) : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b));          \
    }

DEFINE_WGMMA(8, 4, 4, 5, 6, 7, 8)
DEFINE_WGMMA(16, 8, 8, 9, 10, 11, 12)
DEFINE_WGMMA(32, 16, 16, 17, 18, 19, 20)
DEFINE_WGMMA(64, 32, 32, 33, 34, 35, 36)
DEFINE_WGMMA(128, 64, 64, 65, 66, 67, 68)
DEFINE_WGMMA(256, 128, 128, 129, 130, 131, 132)
