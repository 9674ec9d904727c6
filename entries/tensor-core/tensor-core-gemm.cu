#include <glossgen.h>
#include <mma.h>

#include "../common/cublas-helpers.h"

using namespace nvcuda::wmma;

// region: wmma
// A block is one warp, and makes 64 × 64 results as 4 × 4 fragments. n must be a multiple of 64.
__global__ void with_wmma(float *c, const half *a, const half *b, int n) {
    int top = blockIdx.y * 64, left = blockIdx.x * 64;
    fragment<matrix_a, 16, 16, 16, half, row_major> from_a[4];
    fragment<matrix_b, 16, 16, 16, half, row_major> from_b[4];
    fragment<accumulator, 16, 16, 16, float> sum[16];
    for (int i = 0; i < 16; i++) fill_fragment(sum[i], 0);
    for (int p = 0; p < n; p += 16) {
        for (int i = 0; i < 4; i++) {
            load_matrix_sync(from_a[i], &a[(top + 16 * i) * n + p], n);
            load_matrix_sync(from_b[i], &b[p * n + left + 16 * i], n);
        }
        for (int i = 0; i < 16; i++) mma_sync(sum[i], from_a[i / 4], from_b[i % 4], sum[i]);
    }
    for (int i = 0; i < 16; i++)
        store_matrix_sync(&c[(top + i / 4 * 16) * n + left + i % 4 * 16], sum[i], n, mem_row_major);
}
// endregion

int main() {
    const int n = 4096;
    const float one = 1, zero = 0;
    float *a = random_matrix<float>(n * n, 1), *b = random_matrix<float>(n * n, 2), *c = allocate<float>(n * n);
    half *a16 = random_matrix<half>(n * n, 1), *b16 = random_matrix<half>(n * n, 2);
    cublasHandle_t blas;
    CHECK(cublasCreate(&blas));

    auto report = [&](const char *name, const std::function<void()> &call) {
        spoil(c, n * n);
        glossgen::time(name, call);
        double error = relative_error(by_rows(c, n), by_rows(a, n), by_rows(b, n), n, n, n);
        printf("%s,%s\n", name, error < 2e-3 ? "correct" : "wrong");
    };
    auto sgemm = [&] { CHECK(cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, b, n, a, n, &zero, c, n)); };

    puts("code,result");
    report("wmma", [&] { with_wmma<<<dim3(n / 64, n / 64), 32>>>(c, a16, b16, n); });
    report("fp16", [&] {
        CHECK(cublasGemmEx(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, b16, CUDA_R_16F, n, a16, CUDA_R_16F, n,
                           &zero, c, CUDA_R_32F, n, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
    });
    report("fp32", sgemm);
    CHECK(cublasSetMathMode(blas, CUBLAS_TF32_TENSOR_OP_MATH));
    report("tf32", sgemm);
}
