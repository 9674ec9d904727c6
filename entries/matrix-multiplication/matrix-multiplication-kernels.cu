// Six versions of C = A × B. All three are row-major: A is m × k, B is k × n and C is m × n.

// region: naive
__global__ void naive(float *c, const float *a, const float *b, int m, int n, int k) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    int col = blockIdx.y * blockDim.y + threadIdx.y;
    if (row >= m || col >= n) return;
    float sum = 0;
    for (int p = 0; p < k; p++) sum += a[row * k + p] * b[p * n + col];
    c[row * n + col] = sum;
}
// endregion

__global__ void coalesced(float *c, const float *a, const float *b, int m, int n, int k) {
    // region: coalesced
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    // endregion
    if (row >= m || col >= n) return;
    float sum = 0;
    for (int p = 0; p < k; p++) sum += a[row * k + p] * b[p * n + col];
    c[row * n + col] = sum;
}

// region: tiled
// A zero adds nothing to a sum, so a tile may hang over the edge.
__device__ float at(const float *x, int rows, int cols, int row, int col) {
    return row < rows && col < cols ? x[row * cols + col] : 0;
}

__global__ void tiled(float *c, const float *a, const float *b, int m, int n, int k) {
    __shared__ float a_tile[32][32], b_tile[32][32];
    int x = threadIdx.x, col = blockIdx.x * 32 + x;
    int y = threadIdx.y, row = blockIdx.y * 32 + y;
    float sum = 0;
    for (int start = 0; start < k; start += 32) {
        a_tile[y][x] = at(a, m, k, row, start + x);
        b_tile[y][x] = at(b, k, n, start + y, col);
        __syncthreads();  // the tiles are full
        for (int p = 0; p < 32; p++) sum += a_tile[y][p] * b_tile[p][x];
        __syncthreads();  // the tiles may be overwritten
    }
    if (row < m && col < n) c[row * n + col] = sum;
}
// endregion

// From here on, a block of 256 threads makes 128 × 128 results, and moves along k 8 at a time.
// The launch bounds hold a thread to 128 registers, so that two blocks fit on an SM.

__global__ void __launch_bounds__(256, 2) in_registers(float *c, const float *a, const float *b, int m, int n, int k) {
    __shared__ float a_tile[8][128 + 1], b_tile[8][128];  // the 1 spreads a column over the banks
    int top = blockIdx.y * 128, left = blockIdx.x * 128;
    int x = threadIdx.x % 16, y = threadIdx.x / 16;
    float sum[8][8] = {};
    for (int start = 0; start < k; start += 8) {
        for (int pass = 0; pass < 4; pass++) {
            int i = 256 * pass + threadIdx.x;
            a_tile[i % 8][i / 8] = at(a, m, k, top + i / 8, start + i % 8);
            b_tile[i / 128][i % 128] = at(b, k, n, start + i / 128, left + i % 128);
        }
        __syncthreads();
        // region: registers
        for (int p = 0; p < 8; p++) {
            float from_a[8], from_b[8];
            for (int i = 0; i < 8; i++) from_a[i] = a_tile[p][y + 16 * i];
            for (int j = 0; j < 8; j++) from_b[j] = b_tile[p][x + 16 * j];
            for (int i = 0; i < 8; i++)
                for (int j = 0; j < 8; j++) sum[i][j] += from_a[i] * from_b[j];
        }
        // endregion
        __syncthreads();
    }
    for (int i = 0; i < 8; i++)
        for (int j = 0; j < 8; j++) {
            int row = top + y + 16 * i, col = left + x + 16 * j;
            if (row < m && col < n) c[row * n + col] = sum[i][j];
        }
}

// region: four
// `col` is a multiple of 4, but a float4 is aligned only if the rows' length is one too.
__device__ float4 four_at(const float *x, int rows, int cols, int row, int col) {
    if (cols % 4 == 0 && row < rows && col < cols) return *(const float4 *)&x[row * cols + col];
    return {at(x, rows, cols, row, col), at(x, rows, cols, row, col + 1),
            at(x, rows, cols, row, col + 2), at(x, rows, cols, row, col + 3)};
}
// endregion

// A's tile is kept transposed, so that a thread's rows lie side by side. The 4 spreads it over the banks.
struct alignas(16) Tiles { float a[8][128 + 4], b[8][128]; };

// One thread's share of a pair of tiles.
struct Share { float4 a, b; };

__device__ Share fetch(const float *a, const float *b, int m, int n, int k, int start) {
    int t = threadIdx.x;
    return {four_at(a, m, k, blockIdx.y * 128 + t / 2, start + t % 2 * 4),
            four_at(b, k, n, start + t / 32, blockIdx.x * 128 + t % 32 * 4)};
}

__device__ void put(Tiles &tiles, Share share) {
    int t = threadIdx.x, p = t % 2 * 4;
    tiles.a[p][t / 2] = share.a.x;
    tiles.a[p + 1][t / 2] = share.a.y;
    tiles.a[p + 2][t / 2] = share.a.z;
    tiles.a[p + 3][t / 2] = share.a.w;
    *(float4 *)&tiles.b[t / 32][t % 32 * 4] = share.b;
}

// A thread's 8 rows, and its 8 columns, are two runs of 4 that lie 64 apart.
__device__ int place(int thread, int i) { return 4 * thread + i % 4 + i / 4 * 64; }

__device__ void multiply(float (&sum)[8][8], const Tiles &tiles) {
    int x = threadIdx.x % 16, y = threadIdx.x / 16;
#pragma unroll
    for (int p = 0; p < 8; p++) {
        alignas(16) float from_a[8], from_b[8];
        for (int i = 0; i < 8; i += 4) {
            *(float4 *)&from_a[i] = *(const float4 *)&tiles.a[p][place(y, i)];
            *(float4 *)&from_b[i] = *(const float4 *)&tiles.b[p][place(x, i)];
        }
        for (int i = 0; i < 8; i++)
            for (int j = 0; j < 8; j++) sum[i][j] += from_a[i] * from_b[j];
    }
}

__device__ void store(float *c, int m, int n, const float (&sum)[8][8]) {
    for (int i = 0; i < 8; i++)
        for (int j = 0; j < 8; j++) {
            int row = blockIdx.y * 128 + place(threadIdx.x / 16, i);
            int col = blockIdx.x * 128 + place(threadIdx.x % 16, j);
            if (row < m && col < n) c[row * n + col] = sum[i][j];
        }
}

__global__ void __launch_bounds__(256, 2) wide(float *c, const float *a, const float *b, int m, int n, int k) {
    __shared__ Tiles tiles;
    float sum[8][8] = {};
    for (int start = 0; start < k; start += 8) {
        put(tiles, fetch(a, b, m, n, k, start));
        __syncthreads();
        multiply(sum, tiles);
        __syncthreads();
    }
    store(c, m, n, sum);
}

// region: buffered
__global__ void __launch_bounds__(256, 2) buffered(float *c, const float *a, const float *b, int m, int n, int k) {
    __shared__ Tiles tiles[2];
    float sum[8][8] = {};
    put(tiles[0], fetch(a, b, m, n, k, 0));
    for (int start = 0, now = 0; start < k; start += 8, now = 1 - now) {
        __syncthreads();
        Share next = fetch(a, b, m, n, k, start + 8);  // nothing waits for this until `put`
        multiply(sum, tiles[now]);
        put(tiles[1 - now], next);
    }
    store(c, m, n, sum);
}
// endregion
