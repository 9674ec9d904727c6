// Makes one call in the middle of a capture, and reports what it and the end of the capture return.
#include "../common/timing-a-kernel-tools.h"

__global__ void nothing() {}

template <typename Call>
void during_capture(const char *name, Call call) {
    cudaStream_t stream;
    cudaGraph_t graph;
    check(cudaStreamCreate(&stream));
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    nothing<<<1, 1, 0, stream>>>();
    cudaError_t error = call(stream), ending = cudaStreamEndCapture(stream, &graph);
    printf("%s,\"%s\",%s,%s\n", name, cudaGetErrorString(error), cudaGetErrorName(error), cudaGetErrorName(ending));
    cudaGetLastError();
    check(cudaStreamDestroy(stream));
}

int main() {
    int *device, *more, host;
    check(cudaMalloc(&device, sizeof(int)));
    nothing<<<1, 1>>>();
    check(cudaDeviceSynchronize());
    printf("call,message,error,ending\n");
    during_capture("clear", [&](cudaStream_t stream) { return cudaMemsetAsync(device, 0, sizeof(int), stream); });
    during_capture("wait", [&](cudaStream_t stream) { return cudaStreamSynchronize(stream); });
    during_capture("allocate", [&](cudaStream_t) { return cudaMalloc(&more, sizeof(int)); });
    during_capture("copy", [&](cudaStream_t) { return cudaMemcpy(&host, device, sizeof(int), cudaMemcpyDeviceToHost); });
}
