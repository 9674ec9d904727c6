// region: kernel
// Squares a w × w matrix, element by element, and transposes it. w is a multiple of 32.
// Launch it with blocks of 32 × 8 threads. Version 0 has no planted bottleneck.
template <int VERSION> __global__ void square_transposed(float *out, const float *in, int w) {
    __shared__ float tile[32][VERSION == 2 ? 32 : 33];
    unsigned across = w / 32, x = threadIdx.x;

    for (unsigned t = blockIdx.x; t < across * across; t += gridDim.x) {
        unsigned top = t / across * 32, left = t % across * 32;
        for (int j = 0; j < 32; j += 8) {
            unsigned y = threadIdx.y + j;
            unsigned row = VERSION == 1 ? x : y, col = VERSION == 1 ? y : x;
            tile[row][col] = in[(top + row) * w + left + col];
        }
        __syncthreads();
        for (int j = 0; j < 32; j += 8) {
            unsigned y = threadIdx.y + j;
            float v = tile[x][y];
            out[(left + y) * w + top + x] = VERSION == 4 ? pow(v, 2.0) : v * v;
        }
        __syncthreads();
    }
}
// endregion

#ifndef __CUDACC_RTC__
#include <cstdio>
#include <vector>

int main() {
    const int w = 8192, tiles = (w / 32) * (w / 32);
    const size_t bytes = sizeof(float) * w * w;
    std::vector<float> values(w * w);
    for (size_t i = 0; i < values.size(); i++) values[i] = 2 + i % 1009 / 1009.0f;

    int sms;
    float *in, *out;
    cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0);
    cudaMalloc(&in, bytes);
    cudaMalloc(&out, bytes);
    cudaMemcpy(in, values.data(), bytes, cudaMemcpyHostToDevice);

    // region: launches
    dim3 block(32, 8);
    square_transposed<1><<<tiles, block>>>(out, in, w);
    square_transposed<2><<<tiles, block>>>(out, in, w);
    square_transposed<3><<<sms, block>>>(out, in, w);
    square_transposed<4><<<tiles, block>>>(out, in, w);
    square_transposed<0><<<tiles, block>>>(out, in, w);
    // endregion

    cudaError_t error = cudaGetLastError();
    if (error == cudaSuccess) error = cudaDeviceSynchronize();
    puts(cudaGetErrorString(error));
    return error != cudaSuccess;
}
#endif
