// Launches a kernel that faults, and prints what three calls say. None of them waits for the GPU.
#include <chrono>
#include <cstdio>
#include <thread>

// region: kernels
__global__ void faulty(int *null) {
    long long start = clock64();
    while (clock64() - start < 50'000'000) {}  // stands in for work before the bug
    *null = 1;
}

__global__ void innocent() {}
// endregion

int main() {
    innocent<<<1, 1>>>();  // The first launch of a kernel loads it, which may wait.
    if (cudaDeviceSynchronize() != cudaSuccess) return 1;

    // region: calls
    faulty<<<1, 1>>>(nullptr);
    cudaError_t own = cudaGetLastError();

    // The CPU is busy elsewhere.
    std::this_thread::sleep_for(std::chrono::milliseconds(500));
    cudaError_t query = cudaStreamQuery(0);
    cudaGetLastError();

    innocent<<<1, 1>>>();
    cudaError_t next = cudaGetLastError();
    // endregion
    printf("own,query,next\n%d,%d,%d\n", own, query, next);
}
