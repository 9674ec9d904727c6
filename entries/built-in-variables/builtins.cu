#include <cstdio>
#include <cstdlib>

__global__ void introduce() {
    printf("gridDim=(%u,%u,%u) blockDim=(%u,%u,%u) "
           "blockIdx=(%u,%u,%u) threadIdx=(%u,%u,%u) warpSize=%d\n",
           gridDim.x, gridDim.y, gridDim.z,
           blockDim.x, blockDim.y, blockDim.z,
           blockIdx.x, blockIdx.y, blockIdx.z,
           threadIdx.x, threadIdx.y, threadIdx.z, warpSize);
}

void finish() {
    cudaError_t error = cudaGetLastError();                     // Did it start?
    if (error == cudaSuccess) error = cudaDeviceSynchronize();  // Wait for it.
    if (error != cudaSuccess) {
        fprintf(stderr, "CUDA error: %s\n", cudaGetErrorString(error));
        exit(1);
    }
}

int main() {
    introduce<<<2, 4>>>();
    finish();
    introduce<<<dim3(1, 2), dim3(2, 2)>>>();
    finish();
}
