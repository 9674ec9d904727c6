// Fills the last GiB of the GPU's memory with equal pieces, frees half of them, and finds the largest allocation.
#include <cstdio>
#include <vector>

const size_t KiB = 1024, MiB = 1024 * KiB, room = 1024 * MiB;

size_t free_bytes() {
    size_t free, total;
    cudaMemGetInfo(&free, &total);
    return free;
}

size_t largest_allocation() {
    size_t fits = 0, fails = 2 * room;
    while (fails - fits > 256 * KiB) {
        size_t size = (fits + fails) / 2;
        void *memory;
        if (cudaMalloc(&memory, size) == cudaSuccess) {
            cudaFree(memory);
            fits = size;
        } else {
            fails = size;
        }
    }
    return fits;
}

void report(const char *name, size_t unused) {
    double reported = free_bytes(), largest = largest_allocation();
    printf("%s,%.3f,%.3f,%.3f\n", name, double(unused) / room, reported / room, largest / room);
}

// region: holes
void make_holes(const char *name, size_t size, bool alternate) {
    std::vector<void *> pieces;
    for (void *piece; cudaMalloc(&piece, size) == cudaSuccess;) pieces.push_back(piece);

    size_t freed = 0;
    for (size_t i = 0; i < pieces.size(); i++) {
        if (alternate ? i % 2 == 1 : i >= pieces.size() / 2) continue;
        cudaFree(pieces[i]);
        pieces[i] = nullptr;
        freed += size;
    }
    report(name, freed);
    for (void *piece : pieces) cudaFree(piece);
}
// endregion

int main() {
    void *rest;  // Leaving the same room on every GPU keeps the test short, and its results comparable.
    if (cudaMalloc(&rest, free_bytes() - room) != cudaSuccess) return 1;

    printf("pieces,unused,reported,largest\n");
    report("before", room);
    make_holes("large", 16 * MiB, true);
    make_holes("two", 2 * MiB, true);
    make_holes("one", MiB, true);
    make_holes("run", MiB, false);
    cudaFree(rest);
}
