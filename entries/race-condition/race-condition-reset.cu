// Runs a kernel with a race many times, and counts the runs that give a wrong total.
#include <algorithm>
#include <cstdio>
#include <vector>

// region: kernel
template <bool reset>
__global__ void sum(int *total, const int *in) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (reset && i == 0) *total = 0;  // wrong: other threads may have added already
    atomicAdd(total, in[i]);
}

__global__ void count(int *total, const int *) {
    if (blockIdx.x == 0 && threadIdx.x == 0) *total = 0;  // the same mistake
    atomicAdd(total, 1);
}
// endregion

const int RUNS = 1000, MOST = 1 << 20;

int wrong_runs(void (*kernel)(int *, const int *), int blocks, int threads, int *totals, const int *in) {
    cudaMemset(totals, 0, RUNS * sizeof(int));
    for (int run = 0; run < RUNS; run++) kernel<<<blocks, threads>>>(totals + run, in);
    std::vector<int> found(RUNS);
    cudaMemcpy(found.data(), totals, RUNS * sizeof(int), cudaMemcpyDeviceToHost);
    return RUNS - std::count(found.begin(), found.end(), blocks * threads);
}

int main() {
    int *in, *totals;
    cudaMalloc(&in, MOST * sizeof(int));
    cudaMalloc(&totals, RUNS * sizeof(int));
    std::vector<int> ones(MOST, 1);
    cudaMemcpy(in, ones.data(), MOST * sizeof(int), cudaMemcpyHostToDevice);

    printf("threads,runs,loading,counting,before\n");
    for (int n : {32, 256, 1024, 16384, MOST}) {
        int threads = std::min(n, 256), blocks = n / threads;
        printf("%d,%d", n, RUNS);
        for (auto kernel : {sum<true>, count, sum<false>}) printf(",%d", wrong_runs(kernel, blocks, threads, totals, in));
        printf("\n");
    }
    return cudaGetLastError() == cudaSuccess ? 0 : 1;
}
