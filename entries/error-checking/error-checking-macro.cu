#include <cstdio>
#include <cstdlib>

// region: macro
#define CHECK(call) check((call), #call, __FILE__, __LINE__)

void check(cudaError_t error, const char *call, const char *file, int line) {
    if (error == cudaSuccess) return;
    fprintf(stderr, "%s:%d: %s: %s\n", file, line, call, cudaGetErrorString(error));
    exit(1);
}
// endregion

__global__ void nothing() {}

// region: main
int main() {
    void *huge;
    cudaMalloc(&huge, size_t(1) << 40);  // wrong: not checked

    nothing<<<1, 1>>>();
    CHECK(cudaGetLastError());
    CHECK(cudaDeviceSynchronize());
}
// endregion
