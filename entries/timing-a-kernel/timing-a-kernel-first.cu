// Times the first calls that a process makes, and the same calls later.
#include "../common/timing-a-kernel-add.h"
#include "../common/timing-a-kernel-tools.h"

int main() {
    const size_t bytes = 4096;
    void *x;
    double start = now_us();
    check(cudaMalloc(&x, bytes));
    double first_call = now_us() - start;
    clear(x, bytes);

    auto timed_launch = [&] {
        double start = now_us();
        launch(x, bytes, 0);
        check(cudaDeviceSynchronize());
        return now_us() - start;
    };
    double first = timed_launch(), second = timed_launch(), later = median_of(101, timed_launch);

    printf("call,time\nfirst_call,%.1f\nfirst,%.1f\nsecond,%.1f\nlater,%.1f\n", first_call, first, second, later);
    return all_equal(x, bytes, 2 + 102) ? 0 : 1;
}
