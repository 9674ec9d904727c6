// Times one pass over a table, with and without other reads before it. Compile it after the page's count_negative.
#include <cstdio>
#include <glossgen.h>

// region: window
void keep_in_l2(cudaStream_t stream, void *table, size_t bytes) {
    cudaStreamAttrValue value = {};
    value.accessPolicyWindow.base_ptr = table;
    value.accessPolicyWindow.num_bytes = bytes;
    value.accessPolicyWindow.hitRatio = 1.0f;  // the share of the window that should persist
    value.accessPolicyWindow.hitProp = cudaAccessPropertyPersisting;
    value.accessPolicyWindow.missProp = cudaAccessPropertyStreaming;
    cudaStreamSetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &value);
}
// endregion

int main() {
    const size_t mib = 1 << 20, table_bytes = 12 * mib, other_bytes = 256 * mib, block_bytes = 16384;
    int4 *table, *other;
    int *found;
    cudaMalloc(&table, table_bytes);
    cudaMalloc(&other, other_bytes);
    cudaMalloc(&found, sizeof(int));
    cudaMemset(table, 0, table_bytes);
    cudaMemset(other, 0, other_bytes);
    cudaMemset2D(table, mib, 0xff, sizeof(int), table_bytes / mib);  // one negative number in each MiB
    cudaStream_t stream;
    cudaStreamCreate(&stream);

    auto read_table = [&] { count_negative<<<table_bytes / block_bytes, 256, 0, stream>>>(table, found); };
    auto read_other = [&] { count_negative<<<other_bytes / block_bytes, 256, 0, stream>>>(other, found); };
    auto row = [&](const char *name, bool disturbed) {
        auto before = [&] {
            read_table();
            if (disturbed) read_other();
            cudaMemsetAsync(found, 0, sizeof(int), stream);
        };
        glossgen::time(name, read_table, {.warm_cache = true, .stream = stream, .setup = before});
        int count = 0;
        size_t set_aside = 0;
        cudaMemcpy(&count, found, sizeof count, cudaMemcpyDeviceToHost);
        cudaDeviceGetLimit(&set_aside, cudaLimitPersistingL2CacheSize);
        printf("%s,%zu,%d\n", name, set_aside, count);
    };

    printf("row,set_aside,found\n");
    row("again", false);
    row("evicted", true);
    keep_in_l2(stream, table, table_bytes);
    row("window", true);

    // region: limit
    int most;
    cudaDeviceGetAttribute(&most, cudaDevAttrMaxPersistingL2CacheSize, 0);
    cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, most);
    // endregion
    row("reserved", true);

    // region: reset
    keep_in_l2(stream, table, 0);  // A window of no bytes turns it off.
    cudaCtxResetPersistingL2Cache();
    // endregion
    return cudaDeviceSynchronize() != cudaSuccess || cudaGetLastError() != cudaSuccess;
}
