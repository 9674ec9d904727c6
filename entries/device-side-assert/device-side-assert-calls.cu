// Fails an assert in a kernel, and prints what each call returns from then on.
#include <cassert>
#include <cstdio>

// region: kernel
__global__ void check_label(int label, int classes) {
    assert(label >= 0 && label < classes);
}
// endregion

void report(const char *call, cudaError_t error) {
    printf("%s,%d,%s,%s\n", call, error, cudaGetErrorName(error), cudaGetErrorString(error));
}

int main() {
    printf("call,code,name,message\n");
    // region: calls
    check_label<<<1, 1>>>(9, 10);
    report("good", cudaDeviceSynchronize());

    check_label<<<1, 1>>>(10, 10);
    report("bad", cudaDeviceSynchronize());

    cudaGetLastError();  // would clear an error that is not sticky
    check_label<<<1, 1>>>(9, 10);
    report("again", cudaDeviceSynchronize());
    // endregion
}
