// Prints the numbers that are mistaken for each other.
#include <cstdio>

// region: versions
__global__ void compiled_for(int *arch) {
#ifdef __CUDA_ARCH__  // It is defined only while device code is compiled.
    *arch = __CUDA_ARCH__;
#endif
}
// endregion

int main() {
    int *on_device, arch = 0;
    if (cudaMalloc(&on_device, sizeof(int)) != cudaSuccess) return 1;
    compiled_for<<<1, 1>>>(on_device);
    if (cudaGetLastError() != cudaSuccess) return 1;
    if (cudaMemcpy(&arch, on_device, sizeof(int), cudaMemcpyDeviceToHost) != cudaSuccess) return 1;

    // region: query
    int major, minor, toolkit, driver;
    cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0);
    cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, 0);
    cudaRuntimeGetVersion(&toolkit);
    cudaDriverGetVersion(&driver);  // the newest CUDA that the driver supports
    // endregion

    printf("capability,toolkit,driver,arch\n");
    printf("%d.%d,CUDA %d.%d,", major, minor, toolkit / 1000, toolkit % 1000 / 10);
    printf("CUDA %d.%d,%d\n", driver / 1000, driver % 1000 / 10, arch);
}
