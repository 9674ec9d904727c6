// Causes three kinds of failure in turn, and prints what the same five checks say after each.
#include <cstdio>
#include <vector>

// region: kernels
__global__ void nothing() {}

__global__ void faulty(int *null) {
    long long start = clock64();
    while (clock64() - start < 50'000'000) {}  // stands in for work before the bug
    *null = 1;
}
// endregion

// region: checks
std::vector<cudaError_t> five_checks() {
    void *small;
    return {cudaPeekAtLastError(), cudaDeviceSynchronize(), cudaGetLastError(), cudaGetLastError(),
            cudaMalloc(&small, 4)};  // A braced list is evaluated in order.
}
// endregion

int main() {
    nothing<<<1, 1>>>();
    if (cudaDeviceSynchronize() != cudaSuccess) return 1;

    // region: failures
    void *huge;
    cudaError_t returned = cudaMalloc(&huge, size_t(1) << 40);
    auto allocation = five_checks();

    nothing<<<1, 2048>>>();
    auto refusal = five_checks();

    faulty<<<1, 1>>>(nullptr);
    auto fault = five_checks();
    // endregion

    printf("check,allocation,refusal,fault\n");
    printf("returned,%s,returns nothing,returns nothing\n", cudaGetErrorString(returned));
    const char *names[] = {"peek", "wait", "last", "again", "later"};
    for (int i = 0; i < 5; i++)
        printf("%s,%s,%s,%s\n", names[i], cudaGetErrorString(allocation[i]), cudaGetErrorString(refusal[i]),
               cudaGetErrorString(fault[i]));
}
