#include <glossgen.h>

#include "../common/cublas-helpers.h"
#include "matrix-multiplication-kernels.cu"

cublasHandle_t blas;

void run(int step, float *c, const float *a, const float *b, int m, int n, int k) {
    auto grid = [](int x, int y, int tile) { return dim3((x + tile - 1) / tile, (y + tile - 1) / tile); };
    const float one = 1, zero = 0;
    switch (step) {
        case 0: naive<<<grid(m, n, 32), dim3(32, 32)>>>(c, a, b, m, n, k); break;
        case 1: coalesced<<<grid(n, m, 32), dim3(32, 32)>>>(c, a, b, m, n, k); break;
        case 2: tiled<<<grid(n, m, 32), dim3(32, 32)>>>(c, a, b, m, n, k); break;
        case 3: in_registers<<<grid(n, m, 128), 256>>>(c, a, b, m, n, k); break;
        case 4: wide<<<grid(n, m, 128), 256>>>(c, a, b, m, n, k); break;
        case 5: buffered<<<grid(n, m, 128), 256>>>(c, a, b, m, n, k); break;
        default: CHECK(cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &one, b, n, a, k, &zero, c, n));
    }
}

int main() {
    const int size = 2048;
    float *a = random_matrix<float>(size * size, 1), *b = random_matrix<float>(size * size, 2);
    float *c = allocate<float>(size * size);
    CHECK(cublasCreate(&blas));

    auto is_right = [&](int step, int m, int n, int k) {
        spoil(c, size * size);
        run(step, c, a, b, m, n, k);
        return relative_error(by_rows(c, n), by_rows(a, k), by_rows(b, n), m, n, k) < 1e-5;
    };

    const char *names[] = {"naive", "coalesced", "tiled", "patches", "wide", "buffered", "cublas"};
    puts("step,timed,ragged");
    for (int step = 0; step < 7; step++) {
        glossgen::time(names[step], [&] { run(step, c, a, b, size, size, size); });
        bool timed = is_right(step, size, size, size);
        // The first shape takes the float4 path up to its edges, and the second cannot take it at all.
        bool ragged = is_right(step, 300, 204, 156) && is_right(step, 301, 203, 157);
        printf("%s,%s,%s\n", names[step], timed ? "correct" : "wrong", ragged ? "correct" : "wrong");
    }
}
