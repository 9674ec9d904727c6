#include "../common/cublas-helpers.h"

cublasHandle_t blas;
const float one = 1, zero = 0;

// region: calls
// A is m × k, B is k × n and C is m × n, and all three are row-major.

cublasStatus_t as_written(float *c, const float *a, const float *b, int m, int n, int k) {
    return cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, m, n, k, &one, a, m, b, k, &zero, c, m);  // wrong
}

cublasStatus_t transposed(float *c, const float *a, const float *b, int m, int n, int k) {
    return cublasSgemm(blas, CUBLAS_OP_T, CUBLAS_OP_T, m, n, k, &one, a, k, b, n, &zero, c, m);  // wrong
}

cublasStatus_t swapped(float *c, const float *a, const float *b, int m, int n, int k) {
    return cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &one, b, n, a, k, &zero, c, n);
}
// endregion

const int size = 64;

const char *identify(const float *c, const float *a, const float *b, int m, int n, int k) {
    auto left = by_rows(a, k), right = by_rows(b, n);
    if (relative_error(by_rows(c, n), left, right, m, n, k) < 1e-5) return "correct";
    if (relative_error(by_columns(c, m), left, right, m, n, k) < 1e-5) return "transposed";
    if (m == n && n == k && relative_error(by_rows(c, n), right, left, m, n, k) < 1e-5) return "B × A";
    return "wrong";
}

int main() {
    CHECK(cublasCreate(&blas));
    float *a = random_matrix<float>(size * size, 1), *b = random_matrix<float>(size * size, 2);
    float *c = allocate<float>(size * size), *identity = allocate<float>(size * size);
    std::vector<float> diagonal(size * size);
    for (int i = 0; i < size; i++) diagonal[i * size + i] = 1;
    CHECK(cudaMemcpy(identity, diagonal.data(), size * size * sizeof(float), cudaMemcpyHostToDevice));

    auto report = [&](const char *name, auto call) {
        cublasStatus_t worst = CUBLAS_STATUS_SUCCESS;
        auto attempt = [&](const float *right, int m, int n, int k) {
            spoil(c, size * size);
            if (cublasStatus_t status = call(c, a, right, m, n, k)) worst = status;
            printf(",%s", identify(c, a, right, m, n, k));
        };
        printf("%s", name);
        attempt(identity, size, size, size);
        attempt(b, size, size, size);
        attempt(b, 60, 40, 50);
        printf(",%s\n", cublasGetStatusName(worst));
    };
    puts("call,identity,square,oblong,returned");
    report("written", as_written);
    report("transposed", transposed);
    report("swapped", swapped);
}
