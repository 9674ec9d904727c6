// Runs one vector addition several times, each with a different mistake, and stops each at its first error.
#include <cstdio>
#include <vector>

__global__ void add(const float *a, const float *b, float *sum, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) sum[i] = a[i] + b[i];
}

enum Mistake { None, SmallAllocation, NoCopyIn, ShortCopies, NoLaunch, NoCopyBack, HostPointers };

struct Outcome {
    const char *step;
    cudaError_t error;
};

const int n = 1'000'000;
const size_t bytes = n * sizeof(float);
std::vector<float> a(n), b(n), sum(n);
float *d_a, *d_b, *d_sum;

#define STEP(name, call) \
    if (cudaError_t error = (call)) return {name, error}

Outcome run(Mistake mistake) {
    size_t allocated = mistake == SmallAllocation ? n : bytes;
    size_t copied = mistake == ShortCopies ? n : bytes;

    for (float **array : {&d_a, &d_b, &d_sum}) {
        STEP("Allocate", cudaMalloc(array, allocated));
        STEP("Allocate", cudaMemset(*array, 0, allocated));  // or it could still hold the last run's right answers
    }
    if (mistake != NoCopyIn) {
        STEP("Copy in", cudaMemcpy(d_a, a.data(), copied, cudaMemcpyHostToDevice));
        STEP("Copy in", cudaMemcpy(d_b, b.data(), copied, cudaMemcpyHostToDevice));
    }
    int blocks = (n + 255) / 256;
    if (mistake == HostPointers) add<<<blocks, 256>>>(a.data(), b.data(), d_sum, n);
    else if (mistake != NoLaunch) add<<<blocks, 256>>>(d_a, d_b, d_sum, n);
    STEP("Launch", cudaGetLastError());
    if (mistake != NoCopyBack) STEP("Copy back", cudaMemcpy(sum.data(), d_sum, copied, cudaMemcpyDeviceToHost));
    for (float *array : {d_a, d_b, d_sum}) STEP("Free", cudaFree(array));
    return {"None", cudaSuccess};
}

void report(const char *name, Mistake mistake) {
    sum.assign(n, 0);
    Outcome outcome = run(mistake);
    cudaGetLastError();
    int right = 0;
    for (int i = 0; i < n; i++) right += sum[i] == a[i] + b[i];
    printf("%s,%d,%s,%s\n", name, right, outcome.step, cudaGetErrorString(outcome.error));
}

int main() {
    for (int i = 0; i < n; i++) {
        a[i] = i + 1;
        b[i] = 2 * i;
    }
    printf("mistake,right,step,message\n");
    report("intact", None);
    report("small allocation", SmallAllocation);
    report("short copies", ShortCopies);
    report("no copy in", NoCopyIn);
    report("no launch", NoLaunch);
    report("no copy back", NoCopyBack);

    // Last, since a fault ends all use of the GPU. Where kernels may use the CPU's memory, it is no mistake.
    int shares_memory = 0;
    cudaDeviceGetAttribute(&shares_memory, cudaDevAttrPageableMemoryAccess, 0);
    if (shares_memory) printf("host pointers,not tried,None,allowed on this system\n");
    else report("host pointers", HostPointers);
}
