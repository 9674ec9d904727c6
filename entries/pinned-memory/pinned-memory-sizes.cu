// Times cudaMemcpy in each direction, with pageable and with pinned memory.
#include <cstring>
#include "../common/timing-a-kernel-tools.h"

// region: copy
double copy_us(void *to, const void *from, size_t bytes) {
    double start = now_us();
    check(cudaMemcpy(to, from, bytes, cudaMemcpyDefault));
    check(cudaDeviceSynchronize());  // A copy from pageable memory may return before it has arrived.
    return now_us() - start;
}
// endregion

int main() {
    const size_t most = 1 << 30;
    // region: buffers
    unsigned *pageable = (unsigned *)malloc(most), *pinned, *device;
    check(cudaMallocHost(&pinned, most));  // Free it with cudaFreeHost.
    check(cudaMalloc(&device, most));
    // endregion
    if (!pageable) return 1;

    const struct { const char *name; size_t bytes; int samples; } sizes[] = {
        {"4 KiB", 4 << 10, 201}, {"64 KiB", 64 << 10, 201}, {"1 MiB", 1 << 20, 51},
        {"16 MiB", 16 << 20, 15}, {"256 MiB", 256 << 20, 3}, {"1 GiB", most, 3}};
    printf("size,bytes,pageable_in_us,pinned_in_us,pageable_out_us,pinned_out_us,result\n");
    for (auto size : sizes) {
        size_t bytes = size.bytes, n = bytes / sizeof(unsigned), wrong = 0;
        auto time = [&](void *to, void *from) {
            std::vector<double> times;
            for (int i = 0; i < size.samples; i++) times.push_back(copy_us(to, from, bytes));
            return median(times);
        };
        // The data goes through all four copies in turn, so one comparison checks them all.
        for (size_t i = 0; i < n; i++) pageable[i] = i + n;
        double pageable_in = time(device, pageable), pinned_out = time(pinned, device);
        clear(device, bytes);
        memset(pageable, 0, bytes);
        double pinned_in = time(device, pinned), pageable_out = time(pageable, device);
        for (size_t i = 0; i < n; i++) wrong += pageable[i] != i + n;
        printf("%s,%zu,%.2f,%.2f,%.2f,%.2f,%s\n", size.name, bytes, pageable_in, pinned_in, pageable_out, pinned_out,
               wrong ? "wrong" : "correct");
    }
}
