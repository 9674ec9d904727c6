// Reads the start of each row of a matrix as a float4, and prints what each call returns.
#include <cstdio>

// region: kernel
__global__ void row_starts(float4 *out, const float *matrix, int pitch) {
    int row = threadIdx.x;
    out[row] = *reinterpret_cast<const float4 *>(matrix + row * pitch);
}
// endregion

void report(const char *call, cudaError_t error) {
    printf("%s,%d,%s,%s\n", call, error, cudaGetErrorName(error), cudaGetErrorString(error));
}

int main() {
    const int rows = 32;
    float *matrix;
    float4 *out;
    if (cudaMalloc(&matrix, rows * 1004 * sizeof(float)) || cudaMalloc(&out, rows * sizeof(float4))) return 1;
    auto run = [&](int pitch) {
        row_starts<<<1, rows>>>(out, matrix, pitch);
        return cudaDeviceSynchronize();
    };
    printf("call,code,name,message\n");
    report("round", run(1000));
    report("padded", run(1004));
    report("odd", run(1001));
    cudaGetLastError();  // would clear an error that is not sticky
    report("again", run(1000));
}
