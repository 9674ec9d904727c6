// With "calls", prints what five launches return. With "sizes", finds the largest block of kernels of several sizes.
#include <cstdio>
#include <cstring>

#include "too-many-resources-kernels.cuh"

using Kernel = void (*)(unsigned *, int);
unsigned *out;

cudaError_t launch(Kernel kernel, int threads) {
    kernel<<<1, threads>>>(out, 1);
    return cudaGetLastError();
}

void report(const char *call, cudaError_t error) {
    printf("%s,%d,%s,%s\n", call, error, cudaGetErrorName(error), cudaGetErrorString(error));
}

// region: largest
void find_largest(int values, Kernel kernel) {
    cudaFuncAttributes attributes;
    cudaFuncGetAttributes(&attributes, kernel);

    int threads = 1024;
    while (threads > 0 && launch(kernel, threads) == cudaErrorLaunchOutOfResources) threads--;
    printf("%d,%d,%d,%d\n", values, attributes.numRegs, threads, attributes.maxThreadsPerBlock);
}
// endregion

int main(int argc, char **argv) {
    if (argc != 2 || cudaMalloc(&out, 1024 * sizeof(unsigned)) != cudaSuccess) return 1;
    if (strcmp(argv[1], "calls") == 0) {
        printf("call,code,name,message\n");
        report("full", launch(plain<96>, 1024));
        report("wait", cudaDeviceSynchronize());
        report("smaller", launch(plain<96>, 256));
        report("bounded", launch(bounded<96, 1024>, 1024));
        report("beyond", launch(bounded<96, 256>, 512));
    } else {
        printf("values,registers,largest,reported\n");
        find_largest(32, plain<32>);
        find_largest(56, plain<56>);
        find_largest(64, plain<64>);
        find_largest(80, plain<80>);
        find_largest(96, plain<96>);
        find_largest(128, plain<128>);
        find_largest(192, plain<192>);
    }
    return cudaDeviceSynchronize() != cudaSuccess;
}
