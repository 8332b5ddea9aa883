// The memories within an SM: shared, constant, and local and textures as long as they hit the L1.
#pragma once

#include "bench.cuh"

constexpr int SHARED_WORDS = 8192;

// Each lane's word holds its own address. The lanes are `stride` words apart.
__global__ void chase_shared(int rounds, int stride)
{
    __shared__ uint32_t links[WARP * WARP];
    uint32_t at = shared_address(&links[threadIdx.x * stride]);
    links[threadIdx.x * stride] = at;
    repeat(rounds, [&](int) {
        asm volatile("ld.volatile.shared.u32 %0, [%0];" : "+r"(at)::"memory");
    });
    sink = at;
}

enum SharedAccess { LOAD_4, LOAD_8, LOAD_16, STORE_4, STORE_16, ADD, ADD_FLOAT, LOAD_MATRIX };

template <SharedAccess kind> __device__ uint32_t access_shared(uint32_t at)
{
    uint32_t a = 0, b = 0, c = 0, d = 0;
    if (kind == LOAD_4)
        asm volatile("ld.volatile.shared.u32 %0, [%1];" : "=r"(a) : "r"(at));
    if (kind == LOAD_8)
        asm volatile("ld.volatile.shared.v2.u32 {%0, %1}, [%2];" : "=r"(a), "=r"(b) : "r"(at));
    if (kind == LOAD_16)
        asm volatile("ld.volatile.shared.v4.u32 {%0, %1, %2, %3}, [%4];"
                     : "=r"(a), "=r"(b), "=r"(c), "=r"(d)
                     : "r"(at));
    if (kind == STORE_4)
        asm volatile("st.volatile.shared.u32 [%0], %0;" ::"r"(at));
    if (kind == STORE_16)
        asm volatile("st.volatile.shared.v4.u32 [%0], {%0, %0, %0, %0};" ::"r"(at));
    if (kind == ADD)
        asm volatile("red.shared.add.u32 [%0], %0;" ::"r"(at));
    if (kind == ADD_FLOAT)
        asm volatile("red.shared.add.f32 [%0], 1.0;" ::"r"(at));
#if ARCH >= 75
    if (kind == LOAD_MATRIX)
        asm volatile("ldmatrix.sync.aligned.x4.m8n8.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(a), "=r"(b), "=r"(c), "=r"(d)
                     : "r"(at));
#endif
    return a ^ b ^ c ^ d;
}

// The threads are `stride` bytes apart in groups of `sharing`, which have one address.
template <SharedAccess kind>
__global__ void __launch_bounds__(THREADS) use_shared(int rounds, int stride, int sharing)
{
    __shared__ uint4 memory[SHARED_WORDS / 4 + UNROLL];
    uint32_t at = shared_address(memory) + threadIdx.x / sharing * stride % (4 * SHARED_WORDS);
    uint32_t sum = 0;
    repeat(rounds, [&](int i) {
        // The assembler would do only once a matrix load that is the same in every round.
        at += kind == LOAD_MATRIX && i == 0 ? stride / 1024 : 0;
        sum += access_shared<kind>(at + (kind == LOAD_MATRIX ? i * sizeof(uint4) : 0));
    });
    sink = sum;
}

template <SharedAccess kind>
void shared_rate(Bench &bench, const char *name, int stride, int sharing)
{
    bench.measure(std::string("shared ") + name, "cycles/warp", UNROLL * THREADS / WARP, 1,
                  [=](int n) { use_shared<kind><<<1, THREADS>>>(n, stride, sharing); });
}

inline void shared_memory(Bench &bench)
{
    for (const int ways : {1, 2, 8, 32})
        bench.measure("shared latency " + std::to_string(ways) + "-way", "cycles", UNROLL, 4,
                      [=](int n) { chase_shared<<<1, WARP>>>(n, ways); });
    shared_rate<LOAD_4>(bench, "load 4", 4, 1);
    shared_rate<LOAD_4>(bench, "load 4 4-way", 16, 1);
    shared_rate<LOAD_4>(bench, "load 4 by all", 4, WARP);
    shared_rate<LOAD_8>(bench, "load 8", 8, 1);
    shared_rate<LOAD_8>(bench, "load 8 by all", 8, WARP);
    shared_rate<LOAD_16>(bench, "load 16", 16, 1);
    shared_rate<LOAD_16>(bench, "load 16 by 2", 16, 2);
    shared_rate<LOAD_16>(bench, "load 16 by 16", 16, 16);
    shared_rate<LOAD_16>(bench, "load 16 by all", 16, WARP);
    shared_rate<STORE_4>(bench, "store 4", 4, 1);
    shared_rate<STORE_16>(bench, "store 16", 16, 1);
    shared_rate<ADD>(bench, "atomic", 4, 1);
    shared_rate<ADD>(bench, "atomic by 4", 4, 4);
    shared_rate<ADD_FLOAT>(bench, "FP32 atomic", 4, 1);
    shared_rate<ADD_FLOAT>(bench, "FP32 atomic by 4", 4, 4);
#if ARCH >= 75
    shared_rate<LOAD_MATRIX>(bench, "ldmatrix", 16, 1);
#endif
}

constexpr int TABLE_WORDS = 8192;
__constant__ uint32_t table[TABLE_WORDS]; // zeros

// Walks through the table's first `mask` + 1 words, `hop` at a time. The lanes read `ways` words.
__global__ void chase_constant(int rounds, uint32_t hop, uint32_t mask, uint32_t ways)
{
    uint32_t at = threadIdx.x % ways;
    repeat(rounds, [&](int) { at = (table[at] + at + hop) & mask; });
    sink = at;
}

__global__ void chase_local(int rounds, uint32_t zero)
{
    volatile uint32_t links[16];
    for (volatile uint32_t &link : links)
        link = zero;
    uint32_t at = zero;
    repeat(rounds, [&](int) { at = links[at]; });
    sink = at;
}

template <int chains> __global__ void chase_texture(cudaTextureObject_t zeros, int rounds)
{
    int at[chains];
    for (int c = 0; c < chains; c++)
        at[c] = threadIdx.x + c * WARP;
    repeat(rounds, [&](int i) { at[i % chains] += tex1Dfetch<int>(zeros, at[i % chains]); });
    for (int c = 0; c < chains; c++)
        if (at[c] < 0)
            sink = 1;
}

inline void textures(Bench &bench)
{
    constexpr size_t BYTES = 2 * THREADS * sizeof(int);
    cudaResourceDesc array = {cudaResourceTypeLinear};
    array.res.linear = {allocate<int>(BYTES), cudaCreateChannelDesc<int>(), BYTES};
    const cudaTextureDesc plain = {};
    cudaTextureObject_t zeros = 0;
    check(cudaCreateTextureObject(&zeros, &array, &plain, nullptr));
    bench.measure("texture latency", "cycles", UNROLL, 4,
                  [=](int n) { chase_texture<1><<<1, WARP>>>(zeros, n); });
    bench.measure("texture load", "cycles/warp", UNROLL * THREADS / WARP, 1,
                  [=](int n) { chase_texture<CHAINS><<<1, THREADS>>>(zeros, n); });
}

inline void on_chip(Bench &bench)
{
    shared_memory(bench);
    bench.measure("constant latency", "cycles", UNROLL, 4,
                  [](int n) { chase_constant<<<1, WARP>>>(n, 16, 63, 1); });
    bench.measure("constant latency 8-way", "cycles", UNROLL, 4,
                  [](int n) { chase_constant<<<1, WARP>>>(n, 16, 63, 8); });
    bench.measure("constant latency 16 KiB", "cycles", UNROLL, 8,
                  [](int n) { chase_constant<<<1, WARP>>>(n, 16, 4095, 1); });
    bench.measure("constant load", "cycles/warp", UNROLL * THREADS / WARP, 1,
                  [](int n) { chase_constant<<<1, THREADS>>>(n, 16, 63, 1); });
    bench.measure("constant load 8-way", "cycles/warp", UNROLL * THREADS / WARP, 1,
                  [](int n) { chase_constant<<<1, THREADS>>>(n, 16, 63, 8); });
    bench.measure("local latency", "cycles", UNROLL, 4,
                  [](int n) { chase_local<<<1, WARP>>>(n, 0); });
    textures(bench);
}
