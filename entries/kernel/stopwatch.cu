// Times one kernel three ways. The first way is wrong.
#include <chrono>
#include <cstdio>

__global__ void work(float *out, int steps) {
    float x = 0.0f;
    for (int step = 0; step < steps; step++) x = x * 0.999f + 1.0f;
    *out = x;
}

double now_ms() {
    auto time = std::chrono::steady_clock::now().time_since_epoch();
    return std::chrono::duration<double, std::milli>(time).count();
}

void time_it(const char *name, float *out, int steps) {
    cudaEvent_t before, after;
    cudaEventCreate(&before);
    cudaEventCreate(&after);

    // region: clock
    double start = now_ms();
    work<<<1, 1>>>(out, steps);
    double returned = now_ms() - start;  // wrong: the kernel has only been queued
    cudaDeviceSynchronize();
    double finished = now_ms() - start;  // right: now it has run
    // endregion

    // region: events
    cudaEventRecord(before);  // Also right: the GPU notes the times itself.
    work<<<1, 1>>>(out, steps);
    cudaEventRecord(after);
    cudaEventSynchronize(after);
    float by_events;
    cudaEventElapsedTime(&by_events, before, after);
    // endregion

    printf("%s,%.4f,%.2f,%.2f\n", name, returned, finished, by_events);
    cudaEventDestroy(before);
    cudaEventDestroy(after);
}

int main() {
    float *out;
    if (cudaMalloc(&out, sizeof(float)) != cudaSuccess) return 1;
    work<<<1, 1>>>(out, 50'000'000);  // The first launch also loads the kernel and wakes the GPU.
    cudaDeviceSynchronize();

    printf("work,returned,finished,events\n");
    time_it("brief", out, 10'000'000);
    time_it("lengthy", out, 100'000'000);
    return cudaGetLastError() == cudaSuccess ? 0 : 1;
}
