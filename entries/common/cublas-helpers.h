// Random matrices and a check of their product, for the programs that time matrix multiplications.
#pragma once

#include <cublas_v2.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

// Takes a status of the runtime or of cuBLAS: in both, 0 is success.
#define CHECK(call)                                                            \
    do {                                                                       \
        if (int status = (call)) {                                             \
            fprintf(stderr, "line %d failed with %d\n", __LINE__, status);     \
            exit(1);                                                           \
        }                                                                      \
    } while (0)

template <typename T>
T *allocate(size_t count) {
    T *x;
    CHECK(cudaMalloc(&x, count * sizeof(T)));
    return x;
}

// All bits set is a NaN, so an element that is never written fails the check.
template <typename T>
void spoil(T *x, size_t count) {
    CHECK(cudaMemset(x, 0xff, count * sizeof(T)));
}

template <typename T>
__global__ void fill_random(T *x, size_t count, unsigned seed) {
    size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
    unsigned long long bits = i + ((unsigned long long)seed << 40);
    for (int round = 0; round < 3; round++) bits = (bits ^ bits >> 31) * 0x9e3779b97f4a7c15;
    if (i < count) x[i] = T((bits >> 40) / float(1 << 23) - 1);
}

// Uniform from -1 to 1. A seed gives the same numbers in every type, each rounded to that type.
template <typename T>
T *random_matrix(size_t count, unsigned seed) {
    T *x = allocate<T>(count);
    fill_random<<<(count + 255) / 256, 256>>>(x, count, seed);
    return x;
}

template <typename T>
struct View {
    const T *data;
    int row_stride, col_stride;
    __device__ double operator()(int row, int col) const {
        return float(data[(size_t)row * row_stride + (size_t)col * col_stride]);
    }
};

template <typename T> View<T> by_rows(const T *data, int stride) { return {data, stride, 1}; }
template <typename T> View<T> by_columns(const T *data, int stride) { return {data, 1, stride}; }

template <typename Out, typename In>
__global__ void compare(double2 *squares, int count, int step, View<Out> c, View<In> a, View<In> b,
                        int m, int n, int k) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count) return;
    int element = m * n - 1 - i * step, row = element / n, col = element % n;
    double exact = 0;
    for (int p = 0; p < k; p++) exact += a(row, p) * b(p, col);
    double error = c(row, col) - exact;
    squares[i] = {error * error, exact * exact};
}

// The root mean square of C - A × B over that of A × B, worked out in double precision.
// It reads every element of a small C, and one in 1,009 of a large one.
template <typename Out, typename In>
double relative_error(View<Out> c, View<In> a, View<In> b, int m, int n, int k) {
    int step = m * n > 1 << 20 ? 1009 : 1, count = m * n / step;
    double2 *squares = allocate<double2>(count);
    compare<<<(count + 63) / 64, 64>>>(squares, count, step, c, a, b, m, n, k);
    CHECK(cudaGetLastError());
    std::vector<double2> copy(count);
    CHECK(cudaMemcpy(copy.data(), squares, count * sizeof(double2), cudaMemcpyDeviceToHost));
    CHECK(cudaFree(squares));
    double error = 0, size = 0;
    for (double2 square : copy) error += square.x, size += square.y;
    return std::sqrt(error / size);
}
