// Times a run of empty kernels by the CPU's clock, with each kind of check after every launch.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <vector>

__global__ void nothing() {}

double us_per_launch(bool ask, bool wait) {
    const int launches = 500;
    auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < launches; i++) {
        nothing<<<1, 1>>>();
        if (ask && cudaGetLastError() != cudaSuccess) exit(1);
        if (wait && cudaDeviceSynchronize() != cudaSuccess) exit(1);
    }
    if (cudaDeviceSynchronize() != cudaSuccess) exit(1);
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() / launches;
}

int main() {
    const int rounds = 15;
    std::vector<double> times[3];
    // The three take turns, so that a slow spell of the machine falls on all of them.
    for (int round = 0; round < rounds; round++)
        for (int checks = 0; checks < 3; checks++) times[checks].push_back(us_per_launch(checks >= 1, checks == 2));

    const char *names[] = {"unchecked", "ask", "wait"};
    printf("check,time\n");
    for (int checks = 0; checks < 3; checks++) {
        std::sort(times[checks].begin(), times[checks].end());
        printf("%s,%.2f\n", names[checks], times[checks][rounds / 2]);
    }
}
