// Starts a kernel that synchronises its grid with <<<>>>. With an argument, a cooperative launch goes first.
#include <cooperative_groups.h>
#include <cstdio>

// region: ordinary
__global__ void meet() { cooperative_groups::this_grid().sync(); }

int main(int argc, char **) {
    if (argc > 1 && cudaLaunchCooperativeKernel(meet, 2, 32, nullptr) != cudaSuccess)
        return 1;

    meet<<<2, 32>>>();  // wrong
    cudaError_t launched = cudaGetLastError();
    cudaError_t finished = cudaDeviceSynchronize();
    // endregion
    printf("launched,finished,message\n%d,%d,%s\n", launched, finished, cudaGetErrorString(finished));
}
