// Sums log(1 + e^x) over an array. The same source is HIP and CUDA.
#include <cmath>
#include <cstdio>

#ifdef __HIP__
#include <hip/hip_runtime.h>
#define GPU(name) hip##name
#else
#include <cuda_runtime.h>
#define GPU(name) cuda##name
#endif

constexpr int THREADS = 128;

__host__ __device__ inline float softplus(float x) {
    return log1pf(expf(x));
}

extern "C" __global__ void sum_softplus(const float *x, float *total, int count) {
    __shared__ float sums[THREADS];
    int at = blockIdx.x * THREADS + threadIdx.x;
    sums[threadIdx.x] = at < count ? softplus(x[at]) : 0;
    for (unsigned step = THREADS / 2; step != 0; step /= 2) {
        __syncthreads();
        if (threadIdx.x < step)
            sums[threadIdx.x] += sums[threadIdx.x + step];
    }
    if (threadIdx.x == 0)
        atomicAdd(total, sums[0]);
}

int main() {
    constexpr int COUNT = 1000;
    float *x, expected = 0;
    if (GPU(MallocManaged)(&x, (COUNT + 1) * sizeof *x) != GPU(Success))
        return std::puts("there is no GPU"), 1;
    for (int at = 0; at < COUNT; at++)
        expected += softplus(x[at] = at / 100.0f - 5);
    x[COUNT] = 0;
    sum_softplus<<<(COUNT + THREADS - 1) / THREADS, THREADS>>>(x, x + COUNT, COUNT);
    if (GPU(DeviceSynchronize)() != GPU(Success))
        return std::puts("the kernel failed"), 1;
    std::printf("%g, and %g on the host\n", x[COUNT], expected);
    return std::fabs(x[COUNT] - expected) > 1e-4f * expected;
}
