// Covers 2,000 elements twice: once with too few blocks, once with enough.
#include <cstdio>

// region: kernel
__global__ void mark(int *written, int *idle, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) written[i] = 1;
    else atomicAdd(idle, 1);
}
// endregion

#ifndef __CUDACC_RTC__  // The page's table compiles the kernel alone.
#include <algorithm>
#include <vector>

void cover(int n, int blocks, int threads) {
    int *written, *idle;
    cudaMalloc(&written, n * sizeof(int));
    cudaMalloc(&idle, sizeof(int));
    cudaMemset(written, 0, n * sizeof(int));
    cudaMemset(idle, 0, sizeof(int));

    mark<<<blocks, threads>>>(written, idle, n);

    std::vector<int> host(n);
    cudaMemcpy(host.data(), written, n * sizeof(int), cudaMemcpyDeviceToHost);
    int unwritten = std::count(host.begin(), host.end(), 0);
    printf("<<<%d, %d>>>: %s, %d unwritten\n", blocks, threads, cudaGetErrorString(cudaGetLastError()), unwritten);
    cudaFree(written);
    cudaFree(idle);
}

int main() {
    // region: counts
    int n = 2000, threads = 256;
    int truncated = n / threads;                // wrong: drops the remainder
    int rounded = (n + threads - 1) / threads;  // right: one more block if needed
    // endregion
    cover(n, truncated, threads);
    cover(n, rounded, threads);
}
#endif
