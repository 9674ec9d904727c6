// region: kernels
// Each round needs all the values of the one before, so the compiler keeps them in registers if it can.
template <int values> __device__ unsigned stir(unsigned seed, int rounds) {
    unsigned v[values], total = 0;
#pragma unroll
    for (int k = 0; k < values; k++) v[k] = seed + k;
#pragma unroll 1
    for (int round = 0; round < rounds; round++) {
#pragma unroll
        for (int k = 0; k < values; k++) v[k] = 3 * v[k] + v[(k + 1) % values];
    }
#pragma unroll
    for (int k = 0; k < values; k++) total += v[k];
    return total;
}

template <int values> __global__ void plain(unsigned *out, int rounds) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = stir<values>(i, rounds);
}

template <int values, int most_threads>
__global__ void __launch_bounds__(most_threads) bounded(unsigned *out, int rounds) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = stir<values>(i, rounds);
}
// endregion

__device__ unsigned expected(unsigned seed, int rounds) { return stir<96>(seed, rounds); }
