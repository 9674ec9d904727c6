#include <cuda.h>
#include <glossgen.h>

#include <string>

#include "../common/cublas-helpers.h"

cublasHandle_t blas;
const float one = 1, zero = 0;

// region: gemm
// `ld` is the distance from one row to the next, in elements. The sums are kept in FP32.
void multiply(void *c, const void *a, const void *b, cudaDataType type, int n, int ld) {
    CHECK(cublasGemmEx(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, b, type, ld, a, type, ld,
                       &zero, c, type, ld, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
}
// endregion

template <typename Function>
Function *from_driver(const char *name) {
    void *address = nullptr;
    CHECK(cudaGetDriverEntryPointByVersion(name, &address, 12040, cudaEnableDefault));
    return (Function *)address;
}
#define DRIVER(name) from_driver<decltype(name)>(#name)

// Captures a call into a graph, whose nodes say which kernels cuBLAS chose.
std::string kernels_of(const std::function<void()> &call) {
    cudaStream_t stream;
    cudaGraph_t graph;
    CHECK(cudaStreamCreate(&stream));
    CHECK(cublasSetStream(blas, stream));
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
    call();
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cublasSetStream(blas, nullptr));

    cudaGraphNode_t nodes[16];
    size_t count = 16;
    CHECK(cudaGraphGetNodes(graph, nodes, &count));
    std::string names;
    for (size_t i = 0; i < count; i++) {
        CUDA_KERNEL_NODE_PARAMS node = {};
        const char *name = "unknown";
        if (DRIVER(cuGraphKernelNodeGetParams)(nodes[i], &node) != CUDA_SUCCESS) continue;
        if (node.func) DRIVER(cuFuncGetName)(&name, node.func);
        else DRIVER(cuKernelGetName)(&name, node.kern);
        names += (names.empty() ? "" : " ") + std::string(name);
    }
    return names.empty() ? "unknown" : names;
}

const size_t room = 4224 * 4224;

template <typename T>
void report(const char *name, cudaDataType type, int n, int ld) {
    static T *a = random_matrix<T>(room, 1), *b = random_matrix<T>(room, 2), *c = allocate<T>(room);
    auto call = [&] { multiply(c, a, b, type, n, ld); };
    spoil(c, room);
    glossgen::time(name, call);
    double error = relative_error(by_rows(c, ld), by_rows(a, ld), by_rows(b, ld), n, n, n);
    printf("%s,%d,%zu,%s,%s\n", name, n, ld * sizeof(T) % 16, error < 2e-3 ? "correct" : "wrong",
           kernels_of(call).c_str());
}

int main() {
    CHECK(cublasCreate(&blas));
    puts("case,n,over,result,chosen");
    report<half>("even", CUDA_R_16F, 4096, 4096);
    report<half>("odd", CUDA_R_16F, 4097, 4097);
    report<half>("two", CUDA_R_16F, 4098, 4098);
    report<half>("eight", CUDA_R_16F, 4104, 4104);
    report<half>("padded", CUDA_R_16F, 4097, 4104);
    report<half>("line", CUDA_R_16F, 4097, 4160);
    report<float>("single_even", CUDA_R_32F, 4096, 4096);
    report<float>("single_odd", CUDA_R_32F, 4097, 4097);
}
