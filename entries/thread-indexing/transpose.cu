// Transposes matrices of three shapes, and checks each against the CPU.
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <vector>

// region: kernel
__global__ void transpose(int *out, const int *in, int w, int h) {
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    if (col < w && row < h) out[col * h + row] = in[row * w + col];
}
// endregion

void check(cudaError_t error) {
    if (error == cudaSuccess) return;
    fprintf(stderr, "CUDA error: %s\n", cudaGetErrorString(error));
    exit(1);
}

void test(const char *name, int w, int h) {
    std::vector<int> in(w * h), out(w * h);
    std::iota(in.begin(), in.end(), 1);
    size_t bytes = in.size() * sizeof(int);
    int *d_in, *d_out;
    check(cudaMalloc(&d_in, bytes));
    check(cudaMalloc(&d_out, bytes));
    check(cudaMemcpy(d_in, in.data(), bytes, cudaMemcpyHostToDevice));
    check(cudaMemset(d_out, 0, bytes));

    // region: launch
    dim3 block(16, 16);
    dim3 grid((w + block.x - 1) / block.x, (h + block.y - 1) / block.y);
    transpose<<<grid, block>>>(d_out, d_in, w, h);
    check(cudaGetLastError());
    // endregion
    check(cudaMemcpy(out.data(), d_out, bytes, cudaMemcpyDeviceToHost));

    // Reading the input one column after another is the transpose.
    int checked = 0, wrong = 0;
    for (int col = 0; col < w; col++)
        for (int row = 0; row < h; row++) wrong += out[checked++] != in[row * w + col];
    printf("%s,%u,%u,%d,%d\n", name, grid.x, grid.y, checked, wrong);
    check(cudaFree(d_in));
    check(cudaFree(d_out));
}

int main() {
    printf("matrix,across,down,checked,wrong\n");
    test("square", 512, 512);
    test("ragged", 1000, 611);
    test("thin", 3, 2000);
}
