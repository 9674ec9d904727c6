// Sums a hash of each word and its index, so that a change to the buffer changes the sum.
extern "C" __global__ void gg_checksum(long long gg_len, unsigned long long *gg_sum, const unsigned long long *gg_words) {
    unsigned long long gg_own = 0;
    for (long long gg_i = blockIdx.x * (long long)blockDim.x + threadIdx.x; gg_i < gg_len;
         gg_i += gridDim.x * (long long)blockDim.x) {
        unsigned long long gg_x = (gg_words[gg_i] + gg_i * 0x9E3779B97F4A7C15ULL) * 0xBF58476D1CE4E5B9ULL;
        gg_x = (gg_x ^ gg_x >> 32) * 0x94D049BB133111EBULL;
        gg_own += gg_x ^ gg_x >> 29;
    }
    if (gg_own) atomicAdd(gg_sum, gg_own);
}
