// Writes a little past the end of a buffer, then far past it, and prints what each call returns.
#include <cstdio>

// region: kernels
__global__ void unguarded(int *out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = i;  // wrong: nothing keeps i inside the buffer
}

__global__ void guarded(int *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = i;
}
// endregion

#ifndef __CUDACC_RTC__  // The page's second table compiles the kernels alone.
void report(const char *call, cudaError_t error) {
    printf("%s,%d,%s,%s\n", call, error, cudaGetErrorName(error), cudaGetErrorString(error));
}

int main() {
    const int n = 2000;
    const size_t bytes = n * sizeof(int);
    int host[n], *out, *another;
    if (cudaMalloc(&out, bytes) != cudaSuccess) return 1;
    printf("call,code,name,message\n");

    // region: calls
    unguarded<<<8, 256>>>(out);  // 48 elements too many
    report("near launch", cudaGetLastError());
    report("near copy", cudaMemcpy(host, out, bytes, cudaMemcpyDeviceToHost));

    unguarded<<<1048576, 256>>>(out);  // about 1 GiB too many
    report("far launch", cudaGetLastError());
    report("far copy", cudaMemcpy(host, out, bytes, cudaMemcpyDeviceToHost));

    cudaGetLastError();  // Clearing the error does not help.
    report("allocate", cudaMalloc(&another, bytes));
    report("free", cudaFree(out));
    // endregion
}
#endif
