// Fills an array, then reads it backwards, so that each block needs what another has written.
#include <cstdio>

// region: kernels
#include <cooperative_groups.h>
namespace cg = cooperative_groups;

__global__ void with_block_barrier(int *scratch, int *out, int n) {
    int first = blockIdx.x * blockDim.x + threadIdx.x;
    int stride = gridDim.x * blockDim.x;
    for (int i = first; i < n; i += stride) scratch[i] = i + 1;
    __syncthreads();  // wrong: waits for this block only
    for (int i = first; i < n; i += stride) out[i] = scratch[n - 1 - i];
}

__global__ void with_grid_barrier(int *scratch, int *out, int n) {
    int first = blockIdx.x * blockDim.x + threadIdx.x;
    int stride = gridDim.x * blockDim.x;
    for (int i = first; i < n; i += stride) scratch[i] = i + 1;
    cg::this_grid().sync();  // right: waits for every block
    for (int i = first; i < n; i += stride) out[i] = scratch[n - 1 - i];
}
// endregion

#ifndef __CUDACC_RTC__  // The page's first table compiles the kernels alone.
void report(const char *launch, int blocks) {
    cudaError_t error = cudaGetLastError();
    if (error == cudaSuccess) error = cudaDeviceSynchronize();
    printf("%s,%d,%d,%s,%s\n", launch, blocks, error, cudaGetErrorName(error), cudaGetErrorString(error));
}

int main() {
    int n = 1 << 22, *scratch, *out;
    if (cudaMalloc(&scratch, n * sizeof(int)) != cudaSuccess) return 1;
    if (cudaMalloc(&out, n * sizeof(int)) != cudaSuccess) return 1;
    printf("launch,blocks,code,name,message\n");

    // region: launch
    int sms, per_sm;
    cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0);
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_sm, with_grid_barrier, 256, 0);
    int blocks = sms * per_sm;  // the most that can be on the GPU at once

    void *args[] = {&scratch, &out, &n};
    cudaLaunchCooperativeKernel(with_grid_barrier, blocks, 256, args);
    // endregion
    report("fits", blocks);

    cudaLaunchCooperativeKernel(with_grid_barrier, blocks + 1, 256, args);
    report("one more", blocks + 1);
}
#endif
