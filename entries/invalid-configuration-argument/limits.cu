// Two more limits on a launch, each just broken and just kept.
#include <cstdio>

__global__ void nothing() {}

void report(const char *launch) {
    cudaError_t error = cudaGetLastError();
    printf("%s,%d,%s,%s\n", launch, error, cudaGetErrorName(error), cudaGetErrorString(error));
}

int main() {
    printf("launch,code,name,message\n");
    // region: launches
    nothing<<<1, dim3(1, 1, 65)>>>();     report("over z");
    nothing<<<1, dim3(1, 1, 64)>>>();     report("full z");
    nothing<<<1, 32, 48 * 1024 + 1>>>();  report("over shared");
    nothing<<<1, 32, 48 * 1024>>>();      report("full shared");
    // endregion
    return cudaDeviceSynchronize() == cudaSuccess ? 0 : 1;
}
