// Runs the same chain of kernels from a stream and from a graph.
#include "../common/timing-a-kernel-add.h"
#include "../common/timing-a-kernel-tools.h"

const int samples = 15;
cudaStream_t stream;

template <typename Work>
double time_ms(Work work, bool wait) {
    return median_of(samples, [&] {
        check(cudaDeviceSynchronize());
        double start = now_us();
        work();
        if (wait) check(cudaStreamSynchronize(stream));
        return (now_us() - start) / 1000;
    });
}

void compare(const char *name, void *x, size_t bytes, int kernels) {
    clear(x, bytes);
    auto chain = [&] { for (int i = 0; i < kernels; i++) launch(x, bytes, stream); };
    double streamed = time_ms(chain, true), stream_cpu = time_ms(chain, false);

    cudaGraphExec_t ready = nullptr;
    double build = median_of(5, [&] {
        if (ready) check(cudaGraphExecDestroy(ready));
        check(cudaDeviceSynchronize());
        double start = now_us();
        // region: build
        cudaGraph_t graph;
        check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        for (int i = 0; i < kernels; i++) launch(x, bytes, stream);  // recorded, and not run
        check(cudaStreamEndCapture(stream, &graph));
        check(cudaGraphInstantiate(&ready, graph));  // ready is a cudaGraphExec_t
        check(cudaGraphDestroy(graph));
        // endregion
        return (now_us() - start) / 1000;
    });
    auto replay = [&] {
        // region: replay
        check(cudaGraphLaunch(ready, stream));  // as often as you like
        // endregion
    };
    double replayed = time_ms(replay, true), graph_cpu = time_ms(replay, false);

    printf("%s,%.3f,%.3f,%.4f,%.4f,%.3f,%s\n", name, streamed, replayed, stream_cpu, graph_cpu, build,
           all_equal(x, bytes, 4 * (samples + 1) * kernels) ? "correct" : "wrong");
    check(cudaGraphExecDestroy(ready));
}

int main() {
    void *x;
    check(cudaMalloc(&x, 256 << 20));
    check(cudaStreamCreate(&stream));
    printf("chain,stream,graph,stream_cpu,graph_cpu,build,result\n");
    compare("brief", x, 4 << 10, 1000);
    compare("lengthy", x, 256 << 20, 10);
}
