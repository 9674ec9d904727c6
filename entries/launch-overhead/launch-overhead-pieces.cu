// Does the same work in 1 to 10,000 kernels.
#include "../common/timing-a-kernel-add.h"
#include "../common/timing-a-kernel-tools.h"

const size_t bytes = 300'000 * size_t(4096);
char *x;
cudaStream_t stream;

// region: pieces
double in_pieces(int pieces, bool wait_for_each) {
    size_t piece = bytes / pieces;
    double start = now_us();
    for (int i = 0; i < pieces; i++) {
        launch(x + i * piece, piece, stream);
        if (wait_for_each) cudaStreamSynchronize(stream);
    }
    check(cudaStreamSynchronize(stream));
    return now_us() - start;
}
// endregion

int main() {
    check(cudaMalloc(&x, bytes));
    check(cudaStreamCreate(&stream));
    printf("row,kernels,queued,awaited,result\n");
    for (int pieces : {1, 10, 30, 100, 300, 1000, 3000, 10000}) {
        clear(x, bytes);
        int samples = pieces <= 1000 ? 9 : 3;
        double queued = median_of(samples, [&] { return in_pieces(pieces, false); });
        double awaited = median_of(samples, [&] { return in_pieces(pieces, true); });
        printf("%d,%d,%.3f,%.3f,%s\n", pieces, pieces, queued / 1000, awaited / 1000,
               all_equal(x, bytes, 2 * (samples + 1)) ? "correct" : "wrong");
    }
}
