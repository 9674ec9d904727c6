// Clears one allocation without a bounds check, and counts the damage to the next.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

__global__ void unguarded(int *x) { x[blockIdx.x * blockDim.x + threadIdx.x] = 0; }

int main(int argc, char **argv) {
    if (argc != 2) return 1;
    int n = atoi(argv[1]), blocks = (n + 255) / 256;
    size_t bytes = n * sizeof(int);
    std::vector<int> host(n, 7);

    // region: overrun
    int *first, *second;
    if (cudaMalloc(&first, bytes) != cudaSuccess ||
        cudaMalloc(&second, bytes) != cudaSuccess) return 1;
    cudaMemcpy(second, host.data(), bytes, cudaMemcpyHostToDevice);
    unguarded<<<blocks, 256>>>(first);
    cudaError_t error = cudaMemcpy(host.data(), second, bytes, cudaMemcpyDeviceToHost);
    // endregion

    long gap = ((long)second - (long)first) / (long)sizeof(int) - n;
    int damaged = std::count(host.begin(), host.end(), 0);
    printf("stray,gap,damaged,error\n%d,%ld,%d,%d\n", blocks * 256 - n, gap, damaged, error);
}
