// Asynchronous copies, mbarriers, warp-group MMAs and thread block clusters.
#pragma once

#include "bench.cuh"

constexpr int BUFFER_BYTES = 32 << 10;

__device__ inline void start_mbarrier(uint32_t mbarrier, int arrivals)
{
    if (threadIdx.x == 0)
        asm volatile("mbarrier.init.shared::cta.b64 [%0], %1; fence.proxy.async;" ::"r"(mbarrier),
                     "r"(arrivals)
                     : "memory");
    __syncthreads();
}

__device__ inline void await_phase(uint32_t mbarrier, int phase)
{
    for (uint32_t done = 0; !done;)
        asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2;"
                     "selp.u32 %0, 1, 0, p; }"
                     : "=r"(done)
                     : "r"(mbarrier), "r"(phase % 2)
                     : "memory");
}

__global__ void mbarrier_phases(int rounds)
{
    __shared__ uint64_t word;
    const uint32_t mbarrier = shared_address(&word);
    start_mbarrier(mbarrier, blockDim.x);
    repeat<2>(rounds, [&](int i) {
        asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(mbarrier) : "memory");
        await_phase(mbarrier, i);
    });
}

// Each block has its own piece of `memory`, and waits for each copy before it starts the next.
__global__ void bulk_load(const char *memory, int bytes, int rounds)
{
    __shared__ uint4 buffer[BUFFER_BYTES / sizeof(uint4)];
    __shared__ uint64_t word;
    const uint32_t mbarrier = shared_address(&word);
    start_mbarrier(mbarrier, 1);
    repeat<2>(rounds, [&](int i) {
        asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %3;"
                     "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes "
                     "[%1], [%2], %3, [%0];" ::"r"(mbarrier),
                     "r"(shared_address(buffer)), "l"(memory + blockIdx.x * bytes), "r"(bytes)
                     : "memory");
        await_phase(mbarrier, i);
    });
}

__global__ void bulk_store(char *memory, int bytes, int rounds)
{
    __shared__ uint4 buffer[BUFFER_BYTES / sizeof(uint4)];
    repeat<2>(rounds, [&](int) {
        asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;"
                     "cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;" ::"l"(
                         memory + blockIdx.x * bytes),
                     "r"(shared_address(buffer)), "r"(bytes)
                     : "memory");
    });
}

__global__ void async_copy(const uint4 *memory, int rounds)
{
    __shared__ uint4 buffer[THREADS];
    repeat<2>(rounds, [&](int i) {
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16; cp.async.wait_all;" ::"r"(
                         shared_address(&buffer[threadIdx.x])),
                     "l"(&memory[i * THREADS + threadIdx.x])
                     : "memory");
    });
}

inline void copies(Bench &bench)
{
    char *memory = allocate<char>(size_t(2) * bench.sms * BUFFER_BYTES);
    for (const int threads : {WARP, THREADS})
        bench.measure("cp.async of " + std::to_string(threads), "cycles", 2, 8, [=](int n) {
            async_copy<<<1, threads>>>(reinterpret_cast<uint4 *>(memory), n);
        });
    for (const int bytes : {128, 4096, BUFFER_BYTES}) {
        const std::string of = " of " + std::to_string(bytes);
        bench.measure("bulk load" + of, "cycles", 2, 4,
                      [=](int n) { bulk_load<<<1, 1>>>(memory, bytes, n); });
        bench.measure("bulk store" + of, "cycles", 2, 4,
                      [=](int n) { bulk_store<<<1, 1>>>(memory, bytes, n); });
    }
    const int blocks = 2 * bench.sms;
    bench.measure("bulk loads by all", "bytes/cycle", 2.0 * blocks * BUFFER_BYTES, 1,
                  [=](int n) { bulk_load<<<blocks, 1>>>(memory, BUFFER_BYTES, n); });
    bench.measure("bulk stores by all", "bytes/cycle", 2.0 * blocks * BUFFER_BYTES, 1,
                  [=](int n) { bulk_store<<<blocks, 1>>>(memory, BUFFER_BYTES, n); });
}

#define SUMS_8(i)                                                                              \
    "+r"(sums[i]), "+r"(sums[i + 1]), "+r"(sums[i + 2]), "+r"(sums[i + 3]), "+r"(sums[i + 4]), \
        "+r"(sums[i + 5]), "+r"(sums[i + 6]), "+r"(sums[i + 7])

// Products of 64 by `n` by 16 halves, `batch` of them between waits.
template <int n, int batch> __global__ void group_mma(int rounds)
{
    __shared__ __align__(1024) uint4 tiles[BUFFER_BYTES / sizeof(uint4)];
    const uint64_t tile = shared_address(tiles) >> 4 | 1ULL << 16 | 64ULL << 32 | 1ULL << 62;
    uint32_t sums[32] = {};
    repeat<1>(rounds, [&](int) {
        asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
        for (int i = 0; i < batch; i++)
            if (n == 32)
                asm volatile("wgmma.mma_async.sync.aligned.m64n32k16.f16.f16.f16 "
                             "{%0, %1, %2, %3, %4, %5, %6, %7}, %8, %8, 1, 1, 1, 0, 0;"
                             : SUMS_8(0)
                             : "l"(tile));
            else
                asm volatile(
                    "wgmma.mma_async.sync.aligned.m64n128k16.f16.f16.f16 {%0, %1, %2, %3, %4, %5, "
                    "%6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20, %21, "
                    "%22, %23, %24, %25, %26, %27, %28, %29, %30, %31}, %32, %32, 1, 1, 1, 0, 0;"
                    : SUMS_8(0), SUMS_8(8), SUMS_8(16), SUMS_8(24)
                    : "l"(tile));
        asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" ::
                         : "memory");
    });
    for (int i = 0; i < n / 4; i++)
        if (sums[i] == 1)
            sink = 1;
}

template <int n> void group_mmas(Bench &bench)
{
    const std::string name = "wgmma n" + std::to_string(n);
    bench.measure(name + " latency", "cycles", 1, 32,
                  [](int rounds) { group_mma<n, 1><<<1, 4 * WARP>>>(rounds); });
    bench.measure(name + " interval", "cycles", 2 * 8, 8,
                  [](int rounds) { group_mma<n, 8><<<1, 8 * WARP>>>(rounds); });
}

__device__ inline void sync_cluster()
{
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

__global__ void __cluster_dims__(2) cluster_barrier(int rounds)
{
    repeat<8>(rounds, [](int) { sync_cluster(); });
}

// Each thread's word in the other block holds that word's address.
template <int chains> __global__ void __cluster_dims__(2) chase_peer(int rounds)
{
    __shared__ uint32_t links[THREADS];
    uint32_t at[chains];
    asm("mapa.shared::cluster.u32 %0, %1, %2;"
        : "=r"(at[0])
        : "r"(shared_address(&links[threadIdx.x])), "r"(blockIdx.x ^ 1));
    sync_cluster();
    asm volatile("st.shared::cluster.u32 [%0], %0;" ::"r"(at[0]) : "memory");
    sync_cluster();
    for (int c = 1; c < chains; c++)
        at[c] = at[0];
    repeat(rounds, [&](int i) {
        asm volatile("ld.volatile.shared::cluster.u32 %0, [%0];" : "+r"(at[i % chains])::"memory");
    });
    sync_cluster();
    for (int c = 0; c < chains; c++)
        if (at[c] == 1)
            sink = 1;
}

inline void hopper(Bench &bench)
{
    for (const int threads : {WARP, 256})
        bench.measure("mbarrier of " + std::to_string(threads), "cycles", 2, 16,
                      [=](int n) { mbarrier_phases<<<1, threads>>>(n); });
    copies(bench);
    group_mmas<32>(bench);
    group_mmas<128>(bench);
    bench.measure("cluster barrier", "cycles", 8, 2,
                  [](int n) { cluster_barrier<<<2, WARP>>>(n); });
    bench.measure("peer shared latency", "cycles", UNROLL, 2,
                  [](int n) { chase_peer<1><<<2, WARP>>>(n); });
    bench.measure("peer shared load", "cycles/warp", UNROLL * THREADS / WARP, 1,
                  [](int n) { chase_peer<CHAINS><<<2, THREADS>>>(n); });
}
