// Queues a copy behind a slow kernel, and sees whether the call returns while that kernel still runs.
#include <cstdio>
#include <cstdlib>

__global__ void slow() {
    long long start = clock64();
    while (clock64() - start < 200'000'000) {}
}

const size_t bytes = 1 << 20;
void *device;
cudaStream_t stream;
cudaEvent_t kernel_done;

// region: copy
void copy_to(const char *name, void *host) {
    slow<<<1, 1, 0, stream>>>();
    cudaEventRecord(kernel_done, stream);
    cudaMemcpyAsync(host, device, bytes, cudaMemcpyDeviceToHost, stream);
    bool waited = cudaEventQuery(kernel_done) == cudaSuccess;
    // endregion
    printf("%s,%s,%s\n", name, waited ? "yes" : "no", cudaGetErrorName(cudaStreamSynchronize(stream)));
}

int main() {
    if (cudaMalloc(&device, bytes) != cudaSuccess) return 1;
    cudaStreamCreate(&stream);
    cudaEventCreate(&kernel_done);
    printf("memory,waited,error\n");

    // region: buffers
    void *pageable = malloc(bytes), *pinned;
    if (cudaMallocHost(&pinned, bytes) != cudaSuccess) return 1;
    copy_to("pageable", pageable);
    copy_to("pinned", pinned);
    // endregion

    free(pageable);
    cudaFreeHost(pinned);
}
