// Adds the product of A (64 x 16) and B (16 x N) to D again and again, with mma.sync or with wgmma.
#include <cstdint>
#include <cuda_fp16.h>
#include "wgmma-shapes.h"

enum Method { MMA_SYNC, A_IN_REGISTERS, A_IN_SHARED };
constexpr int BATCH = 16;

// region: layout
// wgmma reads shared memory in pieces of 8 x 8 halves, each 128 bytes in a row. B is stored by columns.
__device__ int place(int row, int k) { return row / 8 * 128 + k / 8 * 64 + row % 8 * 8 + k % 8; }

// In units of 16 bytes: the address, the step to the next piece along k, and the step to the next 8 rows.
__device__ uint64_t descriptor(const half *matrix) {
    return (__cvta_generic_to_shared(matrix) & 0x3ffff) / 16 | uint64_t(128 / 16) << 16 | uint64_t(256 / 16) << 32;
}
// endregion

__device__ unsigned pair(const half *matrix, int row, int k) { return *(const unsigned *)(matrix + place(row, k)); }

__device__ __forceinline__ void mma_sync(float *d, const unsigned (&a)[4], const unsigned (&b)[2]) {
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
                 "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

// Stops the compiler from moving its own uses of the sums past this point.
template <int COUNT>
__device__ __forceinline__ void pin(float (&d)[COUNT]) {
#pragma unroll
    for (int j = 0; j < COUNT; j++) asm volatile("" : "+f"(d[j])::"memory");
}

__device__ long long now_ns() {
    long long time;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
}

template <int method, int N>
__global__ __launch_bounds__(N > 128 ? 256 : 512, 1)
void multiply(float *out, long long *cycles, long long *ns, const int *a, const int *b, int steps) {
    __shared__ alignas(128) half a_tile[64 * 16], b_tile[N * 16];
    for (int i = threadIdx.x; i < 64 * 16; i += blockDim.x) a_tile[place(i / 16, i % 16)] = __int2half_rn(a[i]);
    for (int i = threadIdx.x; i < N * 16; i += blockDim.x) b_tile[place(i / 16, i % 16)] = __int2half_rn(b[i]);
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");  // Makes those stores visible to wgmma.
    __syncthreads();

    // Both instructions give each warp 16 rows, and spread them over its lanes in the same way.
    int quad = threadIdx.x % 32 / 4, row = threadIdx.x % 128 / 32 * 16 + quad, column = threadIdx.x % 4 * 2;
    unsigned a_held[4], b_held[N / 8][2];
#pragma unroll
    for (int j = 0; j < 4; j++) a_held[j] = pair(a_tile, row + j % 2 * 8, column + j / 2 * 8);
#pragma unroll
    for (int j = 0; j < N / 4; j++) b_held[j / 2][j % 2] = pair(b_tile, j / 2 * 8 + quad, column + j % 2 * 8);
    float d[N / 2] = {};
    pin(d);
    __syncthreads();

    long long start = clock64(), start_ns = now_ns();
    if constexpr (method == MMA_SYNC) {
#pragma unroll 4
        for (int step = 0; step < steps; step++)
#pragma unroll
            for (int j = 0; j < N / 8; j++) mma_sync(d + 4 * j, a_held, b_held[j]);
    } else {
#pragma unroll 1
        // region: loop
        for (int step = 0; step < steps; step += BATCH) {
            asm volatile("wgmma.fence.sync.aligned;" ::: "memory");  // The registers are ready.
#pragma unroll
            for (int j = 0; j < BATCH; j++) {
                if constexpr (method == A_IN_SHARED) wgmma(d, descriptor(a_tile), descriptor(b_tile));
                else wgmma(d, a_held, descriptor(b_tile));
            }
            asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
            asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");  // Only now may `d` be read.
        }
        // endregion
    }
    pin(d);
    __syncthreads();
    if (threadIdx.x == 0) {
        cycles[blockIdx.x] = clock64() - start;
        ns[blockIdx.x] = now_ns() - start_ns;
    }

    float *mine = out + (blockIdx.x * blockDim.x + threadIdx.x) / 128 * 64 * N;
#pragma unroll
    for (int j = 0; j < N / 2; j++) mine[(row + j / 2 % 2 * 8) * N + j / 4 * 8 + column + j % 2] = d[j];
}

// The inputs are small whole numbers, so every sum is exact.
__device__ int product(const int *a, const int *b, int n, long long i) {
    int sum = 0;
    for (int k = 0; k < 16; k++) sum += a[i / n % 64 * 16 + k] * b[i % n * 16 + k];
    return sum;
}
