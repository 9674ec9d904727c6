// Runs each of the page's loops in one CPU thread and in one GPU thread.
#include "../common/timing-a-kernel-tools.h"

enum Loop { Decay, Scramble, Total };

__host__ __device__ unsigned run(Loop loop, const unsigned *data, int steps) {
    if (loop == Decay) return decay(data[0], steps);
    if (loop == Scramble) return scramble(data[0], steps);
    return total(data, steps);
}

__global__ void alone(unsigned *out, Loop loop, const unsigned *data, int steps) { *out = run(loop, data, steps); }

int main() {
    const int steps = 1 << 20;
    std::vector<unsigned> data(steps);
    for (int i = 0; i < steps; i++) data[i] = i + 1;
    unsigned *device, *out;
    check(cudaMalloc(&device, steps * sizeof(unsigned)));
    check(cudaMalloc(&out, sizeof(unsigned)));
    check(cudaMemcpy(device, data.data(), steps * sizeof(unsigned), cudaMemcpyHostToDevice));

    // Volatile, so that the compiler can neither drop the CPU's work nor move it from between the clock readings.
    const unsigned *volatile host = data.data();
    volatile unsigned on_cpu;
    const char *names[] = {"decay", "scramble", "total"};
    printf("loop,cpu,gpu,same\n");
    for (Loop loop : {Decay, Scramble, Total}) {
        double cpu = median_of(9, [&] {
            double start = now_us();
            on_cpu = run(loop, host, steps);
            return now_us() - start;
        });
        double gpu = median_of(3, [&] {
            double start = now_us();
            alone<<<1, 1>>>(out, loop, device, steps);
            check(cudaDeviceSynchronize());
            return now_us() - start;
        });
        unsigned on_gpu;
        check(cudaMemcpy(&on_gpu, out, sizeof(unsigned), cudaMemcpyDeviceToHost));
        printf("%s,%.3f,%.3f,%s\n", names[loop], 1000 * cpu / steps, 1000 * gpu / steps, on_cpu == on_gpu ? "yes" : "no");
    }
}
