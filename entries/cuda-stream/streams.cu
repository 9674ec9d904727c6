// One kernel produces a value and another uses it, in one stream or in two.
#include <cstdio>

// region: kernels
__global__ void produce(int *value) {
    long long start = clock64();
    while (clock64() - start < 100'000'000) {}  // stands in for slow work
    *value = 42;
}

__global__ void consume(const int *value, int *seen) { *seen = *value; }
// endregion

int *value, *seen;

void report(const char *name) {
    int host = -1;
    cudaDeviceSynchronize();
    cudaMemcpy(&host, seen, sizeof(int), cudaMemcpyDeviceToHost);
    printf("%s,%d,%s\n", name, host, cudaGetErrorName(cudaGetLastError()));
    cudaMemset(value, 0, sizeof(int));
    cudaMemset(seen, 0, sizeof(int));
    cudaDeviceSynchronize();
}

int main() {
    if (cudaMalloc(&value, sizeof(int)) != cudaSuccess || cudaMalloc(&seen, sizeof(int)) != cudaSuccess) return 1;
    printf("order,seen,error\n");

    // region: streams
    cudaStream_t a, b;
    cudaStreamCreate(&a);
    cudaStreamCreate(&b);

    produce<<<1, 1, 0, a>>>(value);
    consume<<<1, 1, 0, a>>>(value, seen);  // right: one stream keeps its order
    report("one stream");

    produce<<<1, 1, 0, a>>>(value);
    consume<<<1, 1, 0, b>>>(value, seen);  // wrong: b does not wait for a
    report("two streams");

    cudaEvent_t produced;
    cudaEventCreate(&produced);
    produce<<<1, 1, 0, a>>>(value);
    cudaEventRecord(produced, a);
    cudaStreamWaitEvent(b, produced);
    consume<<<1, 1, 0, b>>>(value, seen);  // right: b waits for the event
    report("with event");
    // endregion

    cudaEventDestroy(produced);
    cudaStreamDestroy(a);
    cudaStreamDestroy(b);
}
