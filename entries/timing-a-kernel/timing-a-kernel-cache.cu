// Times a graph of launches that all use one buffer, and a graph of launches that take turns over many.
#include "../common/timing-a-kernel-add.h"
#include "../common/timing-a-kernel-tools.h"

const size_t pool_bytes = 512 << 20;
char *pool;
cudaStream_t stream;
cudaEvent_t before, after;
bool correct;

double time_launch(size_t bytes, int buffers) {
    const int launches = std::max<int>(32, pool_bytes / bytes), samples = 15;
    clear(pool, pool_bytes);
    cudaGraph_t graph;
    cudaGraphExec_t replay;
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    // region: rotate
    for (int i = 0; i < launches; i++)
        launch(pool + i % buffers * bytes, bytes, stream);  // With one buffer, each launch warms the next.
    // endregion
    check(cudaStreamEndCapture(stream, &graph));
    check(cudaGraphInstantiate(&replay, graph));

    double time = median_of(samples, [&] {
        cudaEventRecord(before, stream);
        cudaGraphLaunch(replay, stream);
        cudaEventRecord(after, stream);
        check(cudaEventSynchronize(after));
        float ms;
        check(cudaEventElapsedTime(&ms, before, after));
        return 1000.0 * ms / launches;
    });
    correct &= all_equal(pool, buffers * bytes, (samples + 1) * launches / buffers);
    cudaGraphExecDestroy(replay);
    cudaGraphDestroy(graph);
    return time;
}

int main() {
    check(cudaMalloc(&pool, pool_bytes));
    check(cudaStreamCreate(&stream));
    check(cudaEventCreate(&before));
    check(cudaEventCreate(&after));
    printf("buffer,mib,warm,cold,result\n");
    for (int mib : {4, 8, 16, 32, 64, 128, 256}) {
        size_t bytes = (size_t)mib << 20;
        correct = true;
        double warm = time_launch(bytes, 1), cold = time_launch(bytes, pool_bytes / bytes);
        printf("%d MiB,%d,%.2f,%.2f,%s\n", mib, mib, warm, cold, correct ? "correct" : "wrong");
    }
}
