// A clock, a median and two checks, for programs that do their own timing.
#pragma once
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

inline void check(cudaError_t error) {
    if (error == cudaSuccess) return;
    fprintf(stderr, "%s\n", cudaGetErrorString(error));
    exit(1);
}

inline double now_us() {
    auto time = std::chrono::steady_clock::now().time_since_epoch();
    return std::chrono::duration<double, std::micro>(time).count();
}

inline double median(std::vector<double> times) {
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
}

// region: median
template <typename Sample>
double median_of(int count, Sample sample) {
    sample();  // the warm-up, whose time is thrown away
    std::vector<double> times;
    for (int i = 0; i < count; i++) times.push_back(sample());
    check(cudaGetLastError());
    return median(times);
}
// endregion

__global__ void find_other(const float *x, size_t n, float expected, int *found) {
    size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
    if (i < n && x[i] != expected) *found = 1;
}

// Says whether every float in a buffer on the GPU has the expected value.
inline bool all_equal(const void *x, size_t bytes, float expected) {
    int *flag, found = 0;
    size_t n = bytes / sizeof(float);
    check(cudaDeviceSynchronize());
    check(cudaMalloc(&flag, sizeof(int)));
    check(cudaMemset(flag, 0, sizeof(int)));
    find_other<<<(n + 255) / 256, 256>>>((const float *)x, n, expected, flag);
    check(cudaGetLastError());
    check(cudaMemcpy(&found, flag, sizeof(int), cudaMemcpyDeviceToHost));
    check(cudaFree(flag));
    return !found;
}

inline void clear(void *x, size_t bytes) {
    check(cudaMemset(x, 0, bytes));
    check(cudaDeviceSynchronize());
}
