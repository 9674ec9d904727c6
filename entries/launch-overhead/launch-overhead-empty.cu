// Times launches of a kernel that does nothing.
#include "../common/timing-a-kernel-tools.h"

__global__ void nothing() {}

__global__ void hold() {
    long long start = clock64();
    while (clock64() - start < 10'000'000) {}
}

// Few enough to fit in the queue, so that no call waits for room.
const int launches = 250;
cudaStream_t stream;

// region: loop
void launch_all(bool wait_for_each) {
    for (int i = 0; i < launches; i++) {
        nothing<<<1, 1, 0, stream>>>();
        if (wait_for_each) cudaStreamSynchronize(stream);
    }
}
// endregion

double by_clock(bool wait_for_each, bool wait_at_end) {
    return median_of(31, [&] {
        check(cudaDeviceSynchronize());
        double start = now_us();
        launch_all(wait_for_each);
        if (wait_at_end) check(cudaStreamSynchronize(stream));
        return (now_us() - start) / launches;
    });
}

int main() {
    cudaEvent_t before, after;
    check(cudaStreamCreate(&stream));
    check(cudaEventCreate(&before));
    check(cudaEventCreate(&after));

    double gpu = median_of(15, [&] {
        hold<<<1, 1, 0, stream>>>();  // The CPU fills the queue meanwhile, so its speed does not count.
        cudaEventRecord(before, stream);
        launch_all(false);
        cudaEventRecord(after, stream);
        check(cudaEventSynchronize(after));
        float ms;
        check(cudaEventElapsedTime(&ms, before, after));
        return 1000.0 * ms / launches;
    });
    double cpu = by_clock(false, false), queued = by_clock(false, true), awaited = by_clock(true, true);
    printf("what,each\ncpu,%.2f\ngpu,%.2f\nqueued,%.2f\nawaited,%.2f\n", cpu, gpu, queued, awaited);
}
