// Times each step of a vector addition by the CPU's clock, and the same addition as a loop on the CPU.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <vector>

__global__ void add(const float *a, const float *b, float *sum, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) sum[i] = a[i] + b[i];
}

template <typename Work> double median_ms(Work work) {
    std::vector<double> times;
    for (int run = 0; run < 9; run++) {
        auto start = std::chrono::steady_clock::now();
        work();
        cudaDeviceSynchronize();
        times.push_back(std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
    }
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
}

int main() {
    const int n = 16'000'000;
    const size_t bytes = n * sizeof(float);
    std::vector<float> a(n), b(n), sum(n), expected(n);
    for (int i = 0; i < n; i++) {
        a[i] = i + 1;
        b[i] = 2 * i;
    }
    float *d_a, *d_b, *d_sum;
    for (float **array : {&d_a, &d_b, &d_sum}) cudaMalloc(array, bytes);

    double in = median_ms([&] {
        cudaMemcpy(d_a, a.data(), bytes, cudaMemcpyHostToDevice);
        cudaMemcpy(d_b, b.data(), bytes, cudaMemcpyHostToDevice);
    });
    double kernel = median_ms([&] { add<<<(n + 255) / 256, 256>>>(d_a, d_b, d_sum, n); });
    double back = median_ms([&] { cudaMemcpy(sum.data(), d_sum, bytes, cudaMemcpyDeviceToHost); });
    double loop = median_ms([&] {
        for (int i = 0; i < n; i++) expected[i] = a[i] + b[i];
    });
    if (cudaGetLastError() != cudaSuccess) return 1;

    const char *result = sum == expected ? "correct" : "wrong";
    printf("step,time,result\n");
    printf("copy in,%.3f,%s\nkernel,%.4f,%s\ncopy back,%.3f,%s\n", in, result, kernel, result, back, result);
    printf("loop,%.3f,%s\n", loop, result);
}
