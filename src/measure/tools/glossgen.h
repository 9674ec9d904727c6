// Times host calls by the same method as glossgen's kernel experiments. See docs/programs.md.

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <random>
#include <string>

namespace glossgen {

struct Options {
    // Skips the L2 cache flush before each sample.
    bool warm_cache = false;
    // The stream in which the call queues its work.
    cudaStream_t stream = nullptr;
    // Runs untimed before each sample, for example to restore data that the call overwrites.
    std::function<void()> setup = nullptr;
};

namespace detail {

using Clock = std::chrono::steady_clock;

struct Sample { float us; int mhz; bool late; };

class Stopwatch {
  public:
    Stopwatch(const std::string &name, const Options &options) : name(name), options(options) {
        check(cudaGetDevice(&device));
        check(cudaEventCreate(&start));
        check(cudaEventCreate(&stop));
        check(cudaHostAlloc((void **)&hold, sizeof *hold, cudaHostAllocMapped));
        if (!options.warm_cache) check(cudaMalloc(&l2_flush_buffer, attribute(cudaDevAttrL2CacheSize)));
    }

    ~Stopwatch() {
        cudaEventDestroy(start);
        cudaEventDestroy(stop);
        cudaFreeHost((void *)hold);
        cudaFree(l2_flush_buffer);
    }

    int attribute(cudaDeviceAttr which) {
        int value = 0;
        check(cudaDeviceGetAttribute(&value, which, device));
        return value;
    }

    // Times one call. If `is_held`, the GPU starts only after the whole call has been queued.
    Sample sample(const std::function<void()> &work, bool is_held) {
        if (options.setup) options.setup();
        check(cudaDeviceSynchronize());
        pause_at_random();
        if (l2_flush_buffer) check(cudaMemsetAsync(l2_flush_buffer, 0, attribute(cudaDevAttrL2CacheSize), options.stream));
        hold->gg_released = !is_held;
        launch_hold();
        if (!is_held) check(cudaDeviceSynchronize());
        check(cudaEventRecord(start, options.stream));
        work();
        check(cudaEventRecord(stop, options.stream));
        hold->gg_released = 1;
        check(cudaDeviceSynchronize());
        float milliseconds = 0;
        check(cudaEventElapsedTime(&milliseconds, start, stop));
        return {milliseconds * 1000, hold->gg_mhz, hold->gg_expired != 0};
    }

    void launch_hold() {
        gg_hold<<<1, 1, 0, options.stream>>>(hold);
        check(cudaSuccess);
    }

  private:
    // Evenly spaced samples can synchronize with a periodic stall of the GPU.
    void pause_at_random() {
        Clock::time_point end = Clock::now() + std::chrono::nanoseconds(pauses() % 50000);
        while (Clock::now() < end) {}
    }

    void check(cudaError_t error) {
        if (error == cudaSuccess) error = cudaGetLastError();
        if (error == cudaSuccess) return;
        std::fprintf(stderr, "timing \"%s\" failed with %s\n", name.c_str(), cudaGetErrorName(error));
        std::exit(1);
    }

    const std::string &name;
    const Options &options;
    int device = 0;
    cudaEvent_t start, stop;
    volatile gg_hold_state *hold = nullptr;
    void *l2_flush_buffer = nullptr;
    // A separate generator, so that the program's `rand` sequence is unaffected.
    std::minstd_rand pauses;
};

inline void write_json_escaped(std::FILE *file, const std::string &text) {
    for (unsigned char byte : text) {
        if (byte < ' ' || byte == '"' || byte == '\\') std::fprintf(file, "\\u%04x", byte);
        else std::fputc(byte, file);
    }
}

}  // namespace detail

// Times the GPU work that `work` queues, and reports the result in the row `name`.
inline void time(const std::string &name, const std::function<void()> &work, const Options &options = {}) {
    detail::Stopwatch watch(name, options);
    // A profile of a warm call needs an earlier call to fill the cache.
    if (options.warm_cache && std::getenv("GLOSSGEN_WARM_UP")) {
        if (options.setup) options.setup();
        work();
    }
    // The first call loads modules and selects algorithms, which may synchronize with the GPU.
    watch.sample(work, false);
    const char *path = std::getenv("GLOSSGEN_SAMPLES");
    if (!path) return watch.launch_hold();
    bool blocks_host = watch.sample(work, true).late;

    using detail::Clock;
    Clock::time_point began = Clock::now();
    auto seconds = [&] { return std::chrono::duration<double>(Clock::now() - began).count(); };
    while (seconds() < 0.03) watch.sample(work, !blocks_host);

    std::FILE *file = std::fopen(path, "a");
    if (!file) {
        std::perror("cannot store a timing");
        std::exit(1);
    }
    std::fputs("{\"name\": \"", file);
    detail::write_json_escaped(file, name);
    std::fprintf(file, "\", \"warm_cache\": %s, \"blocks_host\": %s, \"top_mhz\": %d, \"samples\": [",
                 options.warm_cache ? "true" : "false", blocks_host ? "true" : "false",
                 watch.attribute(cudaDevAttrClockRate) / 1000);
    began = Clock::now();
    for (int count = 0; count < 5 || seconds() < (count < 100 ? 2 : 0.1); count++) {
        detail::Sample sample = watch.sample(work, !blocks_host);
        // Integer nanoseconds avoid the decimal point, which depends on the locale.
        std::fprintf(file, "%s[%llde-3, %d, %s]", count ? ", " : "", (long long)(sample.us * 1000.0),
                     sample.mhz, sample.late ? "true" : "false");
    }
    std::fputs("]}\n", file);
    std::fclose(file);
}

}  // namespace glossgen
