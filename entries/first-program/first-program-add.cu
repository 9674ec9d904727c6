#include <cstdio>
#include <cstdlib>
#include <vector>

__global__ void add(const float *a, const float *b, float *sum, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) sum[i] = a[i] + b[i];
}

void check(cudaError_t error) {
    if (error == cudaSuccess) return;
    fprintf(stderr, "CUDA error: %s\n", cudaGetErrorString(error));
    exit(1);
}

int main() {
    const int n = 1'000'000;
    const size_t bytes = n * sizeof(float);
    std::vector<float> a(n), b(n), sum(n);
    for (int i = 0; i < n; i++) {
        a[i] = i + 1;
        b[i] = 2 * i;
    }

    // 1. Allocate
    float *d_a, *d_b, *d_sum;
    check(cudaMalloc(&d_a, bytes));
    check(cudaMalloc(&d_b, bytes));
    check(cudaMalloc(&d_sum, bytes));

    // 2. Copy in
    check(cudaMemcpy(d_a, a.data(), bytes, cudaMemcpyHostToDevice));
    check(cudaMemcpy(d_b, b.data(), bytes, cudaMemcpyHostToDevice));

    // 3. Launch
    int threads = 256;
    int blocks = (n + threads - 1) / threads;
    add<<<blocks, threads>>>(d_a, d_b, d_sum, n);
    check(cudaGetLastError());

    // 4. Copy back
    check(cudaMemcpy(sum.data(), d_sum, bytes, cudaMemcpyDeviceToHost));

    // 5. Free
    check(cudaFree(d_a));
    check(cudaFree(d_b));
    check(cudaFree(d_sum));

    int right = 0;
    for (int i = 0; i < n; i++) right += sum[i] == a[i] + b[i];
    printf("%d of %d sums are right\n", right, n);
}
