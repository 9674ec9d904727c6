// Adds two vectors on the GPU, and checks every sum against the CPU's.
#include <cstdio>

// region: kernel
__global__ void add(const float *a, const float *b, float *sum, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) sum[i] = a[i] + b[i];
}
// endregion

#ifndef __CUDACC_RTC__  // The page's table compiles the kernel alone.
#include <cstdlib>
#include <vector>

void check(cudaError_t error) {
    if (error == cudaSuccess) return;
    fprintf(stderr, "CUDA error: %s\n", cudaGetErrorString(error));
    exit(1);
}

int main() {
    const int n = 611;
    const size_t bytes = n * sizeof(float);
    std::vector<float> a(n), b(n), sum(n);
    for (int i = 0; i < n; i++) {
        a[i] = i + 1.0f;
        b[i] = i * 0.5f;
    }

    float *d_a, *d_b, *d_sum;
    check(cudaMalloc(&d_a, bytes));
    check(cudaMalloc(&d_b, bytes));
    check(cudaMalloc(&d_sum, bytes));
    check(cudaMemcpy(d_a, a.data(), bytes, cudaMemcpyHostToDevice));
    check(cudaMemcpy(d_b, b.data(), bytes, cudaMemcpyHostToDevice));

    // region: launch
    int threads = 256;
    int blocks = (n + threads - 1) / threads;
    add<<<blocks, threads>>>(d_a, d_b, d_sum, n);
    check(cudaGetLastError());  // Was the launch accepted?
    // endregion

    printf("%d blocks, %d threads, %d idle\n", blocks, blocks * threads, blocks * threads - n);

    // region: verify
    check(cudaMemcpy(sum.data(), d_sum, bytes, cudaMemcpyDeviceToHost));
    int equal = 0;
    for (int i = 0; i < n; i++) equal += sum[i] == a[i] + b[i];
    // endregion
    printf("%d of %d results equal the CPU's\n", equal, n);

    check(cudaFree(d_a));
    check(cudaFree(d_b));
    check(cudaFree(d_sum));
    return equal == n ? 0 : 1;
}
#endif
