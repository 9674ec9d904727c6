// Asks for too much memory in three ways, and prints what each call returns. What it gets, it frees at once.
#include <cstdio>

__global__ void nothing() {}

void report(const char *call, cudaError_t error) {
    printf("%s,%d,%s,%s\n", call, error, cudaGetErrorName(error), cudaGetErrorString(error));
}

cudaError_t ask(size_t bytes) {
    void *memory;
    cudaError_t error = cudaMalloc(&memory, bytes);
    if (error == cudaSuccess) cudaFree(memory);
    return error;
}

int main() {
    nothing<<<1, 1>>>();
    size_t free, total;
    if (cudaMemGetInfo(&free, &total) != cudaSuccess) return 1;
    printf("call,code,name,message\n");

    // region: calls
    report("total", ask(total));
    report("free", ask(free));

    int n = 600'000'000;
    int bytes = n * sizeof(float);  // wrong: too large for an int, so it turns negative
    report("negative", ask(bytes));

    report("most", ask(free / 100 * 99));
    nothing<<<1, 1>>>();
    report("launch", cudaGetLastError());
    // endregion
}
