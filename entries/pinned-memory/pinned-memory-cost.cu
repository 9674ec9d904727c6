// Sends one buffer to the GPU in five ways, and counts the time spent on getting it into pinned memory.
#include <cstring>
#include "../common/timing-a-kernel-tools.h"

const size_t bytes = 64 << 20;
void *device;

template <typename Prepare, typename Release>
void send(const char *name, Prepare prepare, Release release) {
    clear(device, bytes);
    std::vector<double> preparing, copying, releasing;
    for (int sample = 0; sample < 5; sample++) {
        double start = now_us();
        void *from = prepare();
        double prepared = now_us();
        check(cudaMemcpy(device, from, bytes, cudaMemcpyHostToDevice));
        check(cudaDeviceSynchronize());
        double copied = now_us();
        release(from);
        releasing.push_back(now_us() - copied);
        copying.push_back(copied - prepared);
        preparing.push_back(prepared - start);
    }
    printf("%s,%.2f,%.2f,%.2f,%s\n", name, median(preparing) / 1000, median(copying) / 1000, median(releasing) / 1000,
           all_equal(device, bytes, 7) ? "correct" : "wrong");
}

int main() {
    std::vector<float> values(bytes / sizeof(float), 7);
    void *data = values.data(), *kept;
    check(cudaMalloc(&device, bytes));
    check(cudaMallocHost(&kept, bytes));
    auto nothing = [](void *) {};

    printf("way,prepare,copy,release,result\n");
    send("pageable", [&] { return data; }, nothing);
    send("allocated",
         [&] {
             void *fresh;
             check(cudaMallocHost(&fresh, bytes));
             return memcpy(fresh, data, bytes);
         },
         [](void *fresh) { check(cudaFreeHost(fresh)); });
    send("registered",
         [&] {
             check(cudaHostRegister(data, bytes, cudaHostRegisterDefault));
             return data;
         },
         [](void *data) { check(cudaHostUnregister(data)); });
    send("staged", [&] { return memcpy(kept, data, bytes); }, nothing);
    send("kept", [&] { return kept; }, nothing);
}
