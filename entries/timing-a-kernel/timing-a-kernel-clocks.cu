// Times one kernel in six ways. The first two ways are wrong.
#include "../common/timing-a-kernel-add.h"
#include "../common/timing-a-kernel-tools.h"

cudaStream_t stream;
cudaEvent_t before, after;

// region: clock
template <typename Work>
double by_clock(Work work) {
    check(cudaDeviceSynchronize());  // Earlier work must not be counted.
    double start = now_us();
    work();
    check(cudaDeviceSynchronize());  // Without this, only the launch is counted.
    return now_us() - start;
}
// endregion

// region: events
template <typename Work>
double by_events(cudaStream_t stream, Work work) {
    cudaEventRecord(before, stream);  // Both events come from cudaEventCreate.
    work();
    cudaEventRecord(after, stream);
    check(cudaEventSynchronize(after));
    float ms;
    check(cudaEventElapsedTime(&ms, before, after));
    return 1000.0 * ms;
}
// endregion

void time_it(const char *name, void *x, size_t bytes) {
    clear(x, bytes);
    int launches = 0;
    auto once = [&] { launch(x, bytes, stream), launches++; };
    auto hundred = [&] { for (int i = 0; i < 100; i++) once(); };

    double unawaited = median_of(101, [&] {
        check(cudaDeviceSynchronize());
        double start = now_us();
        once();
        return now_us() - start;
    });
    double elsewhere = median_of(101, [&] {
        check(cudaDeviceSynchronize());
        return by_events(0, once);
    });
    double clock = median_of(101, [&] { return by_clock(once); });
    double events = median_of(101, [&] { return by_events(stream, once); });
    double loop = median_of(11, [&] { return by_events(stream, hundred) / 100; });

    // region: graph
    cudaGraph_t graph;
    cudaGraphExec_t replay;
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (int i = 0; i < 100; i++) launch(x, bytes, stream);
    check(cudaStreamEndCapture(stream, &graph));
    check(cudaGraphInstantiate(&replay, graph));
    double replayed = median_of(11, [&] {
        return by_events(stream, [&] { cudaGraphLaunch(replay, stream); }) / 100;
    });
    // endregion
    launches += 12 * 100;

    printf("%s,%.2f,%.2f,%.2f,%.2f,%.2f,%.2f,%s\n", name, unawaited, elsewhere, clock, events, loop, replayed,
           all_equal(x, bytes, launches) ? "correct" : "wrong");
    cudaGraphExecDestroy(replay);
    cudaGraphDestroy(graph);
}

int main() {
    void *x;
    check(cudaMalloc(&x, 256 << 20));
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    check(cudaEventCreate(&before));
    check(cudaEventCreate(&after));
    printf("buffer,unawaited,elsewhere,clock,events,loop,graph,result\n");
    time_it("small", x, 4 << 10);
    time_it("medium", x, 16 << 20);
    time_it("large", x, 256 << 20);
}
