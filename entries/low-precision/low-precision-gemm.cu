#include <cublasLt.h>
#include <cuda_fp8.h>
#include <glossgen.h>

#include "../common/cublas-helpers.h"

const int n = 4096;
const size_t workspace_bytes = 32 << 20;
cublasLtHandle_t blas;
char *workspace;
float *exact_a, *exact_b;

template <typename In, typename Out>
void report(const char *name, cudaDataType in, cudaDataType out, cublasComputeType_t compute) {
    In *a = random_matrix<In>(n * n, 1), *b = random_matrix<In>(n * n, 2);
    Out *c = allocate<Out>(n * n);
    spoil(c, n * n);

    // FP8 is accepted only with the first matrix transposed, so every format gets that layout.
    const cublasOperation_t transpose = CUBLAS_OP_T;
    cublasLtMatmulDesc_t product;
    cublasLtMatrixLayout_t input, output;
    CHECK(cublasLtMatmulDescCreate(&product, compute, CUDA_R_32F));
    CHECK(cublasLtMatmulDescSetAttribute(product, CUBLASLT_MATMUL_DESC_TRANSA, &transpose, sizeof transpose));
    CHECK(cublasLtMatrixLayoutCreate(&input, in, n, n, n));
    CHECK(cublasLtMatrixLayoutCreate(&output, out, n, n, n));

    const float one = 1, zero = 0;
    glossgen::time(name, [&] {
        CHECK(cublasLtMatmul(blas, product, &one, a, input, b, input, &zero, c, output, c, output, nullptr,
                             workspace, workspace_bytes, nullptr));
    });
    double error = relative_error(by_columns(c, n), by_rows(exact_a, n), by_columns(exact_b, n), n, n, n);
    printf("%s,%.1f\n", name, 1e6 * error);
}

int main() {
    CHECK(cublasLtCreate(&blas));
    workspace = allocate<char>(workspace_bytes);
    exact_a = random_matrix<float>(n * n, 1);
    exact_b = random_matrix<float>(n * n, 2);
    puts("format,error");
    report<float, float>("fp32", CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F);
    report<float, float>("tf32", CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32);
    report<half, half>("fp16", CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_32F);
    report<nv_bfloat16, nv_bfloat16>("bf16", CUDA_R_16BF, CUDA_R_16BF, CUBLAS_COMPUTE_32F);
    report<__nv_fp8_e4m3, nv_bfloat16>("e4m3", CUDA_R_8F_E4M3, CUDA_R_16BF, CUBLAS_COMPUTE_32F);
}
