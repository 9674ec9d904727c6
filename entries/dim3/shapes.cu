// Four ways to write the shape of a block, and what the kernel makes of each.
#include <algorithm>
#include <cstdio>

const int side = 64;

// region: kernel
__global__ void paint(int *image) {
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    if (col < side && row < side) image[row * side + col] = 1;
}
// endregion

void launch(const char *name, dim3 block) {
    int host[side * side], *image;
    cudaMalloc(&image, sizeof host);
    cudaMemset(image, 0, sizeof host);
    paint<<<dim3(4, 4), block>>>(image);
    cudaMemcpy(host, image, sizeof host, cudaMemcpyDeviceToHost);
    int painted = std::count(host, host + side * side, 1);
    printf("%s,%u,%u,%u,%d,%s\n", name, block.x, block.y, block.z, painted, cudaGetErrorName(cudaGetLastError()));
    cudaFree(image);
}

#pragma nv_diag_suppress 174  // nvcc rightly warns that the comma's first operand has no effect.

int main() {
    // region: spellings
    dim3 constructed(16, 16);  // right
    dim3 braces = {16, 16};    // right
    dim3 comma = (16, 16);     // wrong: the comma operator, so just 16
    dim3 product = 16 * 16;    // wrong here: 256 threads in one row
    // endregion

    printf("spelling,x,y,z,painted,error\n");
    launch("constructed", constructed);
    launch("braces", braces);
    launch("comma", comma);
    launch("product", product);
}
