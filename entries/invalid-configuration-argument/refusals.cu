// Three launches that are refused, each beside the nearest one that is accepted.
#include <cstdio>

__device__ int ran;

__global__ void touch() { ran = 1; }

// region: report
void report(const char *launch) {
    cudaError_t waited = cudaDeviceSynchronize();  // says nothing of a refusal
    cudaError_t error = cudaGetLastError();        // reports it, and clears it
    // endregion

    int did_run = 0, zero = 0;
    cudaMemcpyFromSymbol(&did_run, ran, sizeof(int));
    cudaMemcpyToSymbol(ran, &zero, sizeof(int));
    printf("%s,%d,%s,%s,%s,%s\n", launch, error, cudaGetErrorName(error), cudaGetErrorString(error),
           did_run ? "yes" : "no", cudaGetErrorName(waited));
}

int main() {
    printf("launch,code,name,message,ran,waited\n");
    // region: launches
    touch<<<0, 256>>>();              report("no blocks");
    touch<<<1, 256>>>();              report("one block");
    touch<<<1, dim3(32, 32, 2)>>>();  report("deep block");
    touch<<<1, dim3(32, 32, 1)>>>();  report("full block");
    touch<<<dim3(1, 65536), 32>>>();  report("tall grid");
    touch<<<dim3(1, 65535), 32>>>();  report("full grid");
    // endregion
}
