// The kernel that is timed. Its buffer must be a multiple of 4 KiB.
#pragma once

// region: kernel
__global__ void add_one(float4 *x) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float4 v = x[i];
    x[i] = make_float4(v.x + 1, v.y + 1, v.z + 1, v.w + 1);
}

void launch(void *x, size_t bytes, cudaStream_t stream) {
    add_one<<<bytes / sizeof(float4) / 256, 256, 0, stream>>>((float4 *)x);
}
// endregion
