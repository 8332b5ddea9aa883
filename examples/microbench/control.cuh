// Launches, branches, barriers, fences and the supply of instructions.
#pragma once

#include "bench.cuh"

__global__ void empty()
{
}

template <int length> __device__ void extend(float &x, float factor)
{
#pragma unroll
    for (int i = 0; i < length; i++)
        x = fmaf(x, factor, 1);
}

__global__ void loop(int rounds)
{
    float x = threadIdx.x;
    repeat<1>(rounds, [&](int) { extend<1>(x, 0.5F); });
    sink = x;
}

// Too long to be predicated, so that there is a real branch round it.
constexpr int ARM = 24;

// The lanes below `takers` run an arm. The comparison cannot be made ahead of time.
__global__ void one_arm(int rounds, float takers)
{
    float x = 1;
    repeat<8>(rounds, [&](int) {
        extend<1>(x, 0.5F);
        if (fmaf(x, 1e-9F, threadIdx.x % WARP) < takers)
            extend<ARM>(x, 0.25F);
    });
    sink = x;
}

__global__ void two_arms(int rounds, float takers)
{
    float x = 1;
    repeat<8>(rounds, [&](int) {
        if (fmaf(x, 1e-9F, threadIdx.x % WARP) < takers) {
            extend<ARM>(x, 0.25F);
        } else {
#pragma unroll
            for (int i = 0; i < ARM; i++)
                x += 0.5F;
        }
    });
    sink = x;
}

// Each lane leaves the inner loop after another number of trips.
__global__ void ragged_loop(int rounds)
{
    float x = 1;
    repeat<1>(rounds, [&](int) {
        repeat<1>(threadIdx.x % WARP + 1, [&](int) { extend<1>(x, 0.5F); });
        __syncwarp();
    });
    sink = x;
}

__device__ __noinline__ float callee(float x)
{
    return fmaf(x, 0.5F, 1);
}

__global__ void call(int rounds)
{
    float x = threadIdx.x;
    repeat(rounds, [&](int) { x = callee(x); });
    sink = x;
}

__global__ void barrier(int rounds)
{
    repeat(rounds, [](int) { __syncthreads(); });
}

// Each thread passes a value to one of another warp.
__global__ void exchange(int rounds)
{
    __shared__ float values[2][THREADS];
    float x = threadIdx.x;
    repeat(rounds, [&](int i) {
        values[i % 2][threadIdx.x] = x;
        __syncthreads();
        x += values[i % 2][blockDim.x - 1 - threadIdx.x];
    });
    sink = x;
}

template <bool whole_device> __global__ void fence(volatile uint32_t *word, int rounds)
{
    repeat<4>(rounds, [&](int i) {
        word[threadIdx.x] = i;
        whole_device ? __threadfence() : __threadfence_block();
    });
}

constexpr int INSTRUCTION_BYTES = 16;

template <int kib> __global__ void long_loop(int rounds)
{
    float x[8] = {1, 2, 3, 4, 5, 6, 7, float(threadIdx.x)};
    repeat<kib * 1024 / INSTRUCTION_BYTES>(rounds, [&](int i) { extend<1>(x[i % 8], 0.5F); });
    sink = x[0] + x[1] + x[2] + x[3] + x[4] + x[5] + x[6] + x[7];
}

template <int kib> void code_size(Bench &bench)
{
    bench.measure("loop of " + std::to_string(kib) + " KiB", "cycles/KiB", kib, 2,
                  [](int n) { long_loop<kib><<<1, 4 * WARP>>>(n); });
}

// One empty kernel after another. A card overlaps their launches in part, and a profiler does not.
inline void launches(Bench &bench)
{
    constexpr int COUNT = 1000;
    if (bench.on_card) {
        const double milliseconds = least_milliseconds([] {
            for (int i = 0; i < COUNT; i++)
                empty<<<1, WARP>>>();
        });
        printf("launch,cycles each,%d,%.0f\n", COUNT, milliseconds * cycles_per_millisecond());
    } else {
        bench.run(1, [](int) { empty<<<1, WARP>>>(); });
        printf("launch,cycles each,1,%d\n", bench.launches);
    }
    for (const int threads : {WARP, 256, THREADS})
        bench.measure("block of " + std::to_string(threads), "cycles each", 256, 16,
                      [=](int n) { empty<<<256 * n, threads>>>(); });
}

inline void branches(Bench &bench)
{
    for (const int warps : {1, 32}) {
        const std::string by = warps == 1 ? "" : " by 32 warps";
        const int threads = warps * WARP;
        bench.measure("loop trip" + by, "cycles", 1, 128, [=](int n) { loop<<<1, threads>>>(n); });
        bench.measure("arm skipped" + by, "cycles", 8, 4,
                      [=](int n) { one_arm<<<1, threads>>>(n, 0); });
        bench.measure("arm taken" + by, "cycles", 8, 4,
                      [=](int n) { one_arm<<<1, threads>>>(n, WARP); });
        bench.measure("arm half taken" + by, "cycles", 8, 4,
                      [=](int n) { one_arm<<<1, threads>>>(n, WARP / 2); });
        bench.measure("both arms" + by, "cycles", 8, 4,
                      [=](int n) { two_arms<<<1, threads>>>(n, WARP / 2); });
        bench.measure("ragged loop" + by, "cycles", WARP, 4,
                      [=](int n) { ragged_loop<<<1, threads>>>(n); });
        bench.measure("call" + by, "cycles", UNROLL, 4, [=](int n) { call<<<1, threads>>>(n); });
    }
}

inline void control(Bench &bench)
{
    branches(bench);
    for (const int warps : {1, 4, 8, 32}) {
        const std::string of = " of " + std::to_string(warps * WARP);
        bench.measure("barrier" + of, "cycles", UNROLL, 4,
                      [=](int n) { barrier<<<1, warps * WARP>>>(n); });
        bench.measure("exchange" + of, "cycles", UNROLL, 4,
                      [=](int n) { exchange<<<1, warps * WARP>>>(n); });
    }
    uint32_t *words = allocate<uint32_t>(WARP * sizeof(uint32_t));
    bench.measure("store and block fence", "cycles", 4, 4,
                  [=](int n) { fence<false><<<1, WARP>>>(words, n); });
    bench.measure("store and fence", "cycles", 4, 4,
                  [=](int n) { fence<true><<<1, WARP>>>(words, n); });
    code_size<8>(bench);
    code_size<24>(bench);
    code_size<48>(bench);
    code_size<96>(bench);
    code_size<192>(bench);
}
