// Launches clusters of several sizes, and reports which are accepted, how many blocks run at once, and what a barrier costs.
#include <algorithm>
#include <cooperative_groups.h>
#include <cstdio>
#include <cstring>
namespace cg = cooperative_groups;

struct Tally { int first_wave, finished; long long cycles; };

// A block belongs to the first wave if it starts before any block has finished.
__global__ void hold(Tally *tally) {
    if (threadIdx.x != 0) return;
    if (atomicAdd(&tally->finished, 0) == 0) atomicAdd(&tally->first_wave, 1);
    for (long long start = clock64(); clock64() - start < 1'000'000;) {}
    atomicAdd(&tally->finished, 1);
}

enum Barrier { BLOCK, CLUSTER, RELAXED };
constexpr int ROUNDS = 1024;

template <Barrier barrier>
__global__ void meet(Tally *tally) {
    cg::this_cluster().sync();  // Keeps the blocks' start-up out of the timing.
    long long start = clock64();
#pragma unroll 16
    for (int round = 0; round < ROUNDS; round++) {
        // region: barriers
        if (barrier == BLOCK) __syncthreads();
        if (barrier == CLUSTER) cg::this_cluster().sync();
        if (barrier == RELAXED) asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;");
        // endregion
    }
    if (blockIdx.x == 0 && threadIdx.x == 0) tally->cycles = clock64() - start;
}

using Kernel = void (*)(Tally *);
struct Outcome { cudaError_t error; int predicted; Tally tally; };

Outcome run(Kernel kernel, int blocks, unsigned size, bool opt_in) {
    // Asking for all the shared memory leaves room for one block on an SM.
    int shared;
    cudaDeviceGetAttribute(&shared, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0);
    cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared);
    static Tally *tally = nullptr;
    if (!tally) cudaMalloc(&tally, sizeof(Tally));
    cudaMemset(tally, 0, sizeof(Tally));

    // region: launch
    cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, opt_in);

    cudaLaunchAttribute cluster = {cudaLaunchAttributeClusterDimension};
    cluster.val.clusterDim = {size, 1, 1};
    cudaLaunchConfig_t config = {dim3(blocks), dim3(128), size_t(shared)};  // The grid counts blocks, not clusters.
    config.attrs = &cluster;
    config.numAttrs = 1;

    int clusters_that_fit = 0;
    cudaOccupancyMaxActiveClusters(&clusters_that_fit, kernel, &config);
    cudaError_t error = cudaLaunchKernelEx(&config, kernel, tally);
    // endregion

    Outcome outcome = {error, clusters_that_fit * int(size)};
    if (cudaMemcpy(&outcome.tally, tally, sizeof(Tally), cudaMemcpyDeviceToHost) != cudaSuccess) exit(1);
    return outcome;
}

double cycles(Kernel kernel, int size) {
    long long samples[9];
    for (long long &sample : samples) sample = run(kernel, size, size, true).tally.cycles;
    std::sort(samples, samples + 9);
    return double(samples[4]) / ROUNDS;
}

void try_launch(const char *name, int blocks, int size, bool opt_in) {
    cudaError_t error = run(hold, blocks, size, opt_in).error;
    printf("%s,%d,%s\n", name, error, cudaGetErrorName(error));
}

int main(int argc, char **argv) {
    if (argc > 1 && !strcmp(argv[1], "limits")) {
        printf("launch,code,name\n");
        try_launch("three", 96, 3, false);
        try_launch("uneven", 100, 8, false);
        try_launch("eight", 96, 8, false);
        try_launch("sixteen", 96, 16, false);
        try_launch("opted", 96, 16, true);
        try_launch("beyond", 96, 32, true);
        return 0;
    }
    int sms;
    cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0);
    printf("size,blocks,running,predicted,block,cluster,relaxed\n");
    for (int size : {1, 2, 4, 8, 16}) {
        int blocks = (sms + size - 1) / size * size;
        Outcome full = run(hold, blocks, size, true);
        printf("%d,%d,%d,%d,", size, blocks, full.tally.first_wave, full.predicted);
        printf("%.1f,%.1f,%.1f\n", cycles(meet<BLOCK>, size), cycles(meet<CLUSTER>, size), cycles(meet<RELAXED>, size));
    }
}
