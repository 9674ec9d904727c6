// Launches one kernel, and prints what each call returned and which of the program's versions of the kernel ran.
#include <cstdio>

// region: program
__global__ void which(int *version) {
#ifdef __CUDA_ARCH__
    *version = __CUDA_ARCH__ / 10;  // the target that this copy was compiled for
#endif
}

int main() {
    int *d_version, version = 0;
    cudaError_t allocate = cudaMalloc(&d_version, sizeof(int));
    cudaMemset(d_version, 0, sizeof(int));

    which<<<1, 1>>>(d_version);
    cudaError_t launch = cudaGetLastError();
    cudaError_t wait = cudaDeviceSynchronize();
    cudaError_t copy = cudaMemcpy(&version, d_version, sizeof(int), cudaMemcpyDeviceToHost);
    // endregion

    printf("code,name,message,ran,allocate,wait,copy\n");
    printf("%d,%s,%s,%d,%d,%d,%d\n", launch, cudaGetErrorName(launch), cudaGetErrorString(launch), version, allocate,
           wait, copy);
}
