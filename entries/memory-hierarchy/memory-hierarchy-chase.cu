// Times one thread that follows a ring of pointers, with one pointer in each 128-byte cache line.
#include <cstdint>

// A prime step visits every line once in a lap, whatever the size of the ring.
__device__ size_t place(size_t hop, size_t lines) { return hop * 2654435761 % lines * 16; }

__global__ void make_ring(uint64_t *ring, size_t lines) {
    size_t hop = blockIdx.x * blockDim.x + threadIdx.x;
    ring[place(hop, lines)] = (uint64_t)&ring[place(hop + 1, lines)];
}

__device__ long long nanoseconds() {
    long long now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

// region: chase
template <bool past_l1>
__device__ const uint64_t *load(const uint64_t *at) {
    return (const uint64_t *)(past_l1 ? __ldcg(at) : __ldca(at));  // __ldca is an ordinary cached load
}

template <bool past_l1>
__global__ void chase(const uint64_t *ring, size_t lines, int hops, long long *result) {
    // The whole block reads two laps in order, so the caches hold what they would in a long chase.
    for (size_t hop = threadIdx.x; hop < 2 * lines; hop += blockDim.x)
        if (!load<past_l1>(ring + place(hop, lines))) result[2] = -1;
    __syncthreads();
    if (threadIdx.x > 0) return;

    const uint64_t *at = ring;
    long long began = nanoseconds(), start = clock64();
#pragma unroll 32
    for (int hop = 0; hop < hops; hop++) at = load<past_l1>(at);  // Each load waits for the last.
    result[2] = (at - ring) / 16;
    result[0] = clock64() - start;
    result[1] = nanoseconds() - began;
}
// endregion
