// Changes a kernel's input in four ways after capture, and replays the graph.
#include "../common/timing-a-kernel-tools.h"

__global__ void multiply(int *out, const int *in, int factor) { *out = *in * factor; }

cudaStream_t stream;
cudaGraphExec_t ready;
int *out, *in, *first, *second, factor;

// region: capture
cudaGraph_t capture() {
    cudaGraph_t graph;
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    multiply<<<1, 1, 0, stream>>>(out, in, factor);  // The values of all three are copied now.
    check(cudaStreamEndCapture(stream, &graph));
    return graph;
}
// endregion

int read(const int *device) {
    int value;
    check(cudaMemcpy(&value, device, sizeof(int), cudaMemcpyDeviceToHost));
    return value;
}

template <typename Change>
void replay_after(const char *name, Change change) {
    const int three = 3, four = 4;
    check(cudaMemcpy(first, &three, sizeof(int), cudaMemcpyHostToDevice));
    check(cudaMemcpy(second, &four, sizeof(int), cudaMemcpyHostToDevice));
    clear(out, sizeof(int));
    in = first;
    factor = 10;
    check(cudaGraphInstantiate(&ready, capture()));
    change();
    check(cudaGraphLaunch(ready, stream));
    cudaError_t error = cudaStreamSynchronize(stream);
    printf("%s,%d,%d,%s\n", name, read(in) * factor, read(out), cudaGetErrorName(error));
}

int main() {
    for (int **buffer : {&out, &first, &second}) check(cudaMalloc(buffer, sizeof(int)));
    check(cudaStreamCreate(&stream));
    printf("change,wanted,got,error\n");
    // region: changes
    replay_after("scalar", [] { factor = 20; });  // wrong
    replay_after("pointer", [] { in = second; });  // wrong
    replay_after("contents", [] {
        check(cudaMemcpyAsync(in, second, sizeof(int), cudaMemcpyDeviceToDevice, stream));
    });
    replay_after("updated", [] {
        factor = 20;
        in = second;
        cudaGraphExecUpdateResultInfo info;
        check(cudaGraphExecUpdate(ready, capture(), &info));
    });
    // endregion
}
