// Refills a buffer after queueing a copy from it, and sees which contents reach the GPU.
#include "../common/timing-a-kernel-tools.h"

__global__ void slow() {
    long long start = clock64();
    while (clock64() - start < 60'000'000) {}
}

const int n = 1 << 18;
int *device;
cudaStream_t stream;

void send(const char *name, int *host, bool wait) {
    slow<<<1, 1, 0, stream>>>();
    // region: reuse
    std::fill(host, host + n, 1);
    cudaMemcpyAsync(device, host, n * sizeof(int), cudaMemcpyHostToDevice, stream);
    if (wait) cudaStreamSynchronize(stream);  // Without this, the copy may not have begun.
    std::fill(host, host + n, 2);
    // endregion
    cudaError_t error = cudaStreamSynchronize(stream);
    check(cudaGetLastError());
    int arrived;
    check(cudaMemcpy(&arrived, device, sizeof(int), cudaMemcpyDeviceToHost));
    printf("%s,%d,%s\n", name, arrived, cudaGetErrorName(error));
}

int main() {
    std::vector<int> pageable(n);
    int *pinned;
    check(cudaMallocHost(&pinned, n * sizeof(int)));
    check(cudaMalloc(&device, n * sizeof(int)));
    check(cudaStreamCreate(&stream));
    printf("memory,arrived,error\n");
    send("pageable", pageable.data(), false);
    send("pinned", pinned, false);
    send("awaited", pinned, true);
}
