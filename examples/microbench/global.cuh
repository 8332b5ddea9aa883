// Global memory: the latency of each level, and the rate of loads, stores and atomics in it.
#pragma once

#include "bench.cuh"

constexpr size_t LINE = 128, SECTOR = 32, MIB = 1 << 20;

enum Link { PLAIN, PAST_L1, AFTER_STORE, ATOMIC };

template <Link kind> __global__ void chase_global(uint64_t at, int rounds)
{
    repeat(rounds, [&](int) {
        if (kind == AFTER_STORE)
            asm volatile("st.global.u64 [%0 + 8], %0;" ::"l"(at) : "memory");
        if (kind == PAST_L1)
            asm volatile("ld.global.cg.u64 %0, [%0];" : "+l"(at)::"memory");
        else if (kind == ATOMIC)
            asm volatile("atom.global.max.u64 %0, [%0], 1;" : "+l"(at)::"memory");
        else
            asm volatile("ld.global.u64 %0, [%0];" : "+l"(at)::"memory");
    });
    sink = at;
}

// A ring with a link in each line. A card goes round it many times, so its size decides where the
// links are found. A trace goes only a short way, so for the L2 its ring is only that long.
template <Link kind> void chase(Bench &bench, const char *name, size_t links, bool cold = false)
{
    char *ring = allocate<char>(links * LINE);
    std::vector<uint64_t> words(links * LINE / sizeof(uint64_t));
    for (size_t i = 0; i < links; i++)
        words[i * LINE / sizeof(uint64_t)] = uint64_t(ring + (i + 1) % links * LINE);
    check(cudaMemcpy(ring, words.data(), links * LINE, cudaMemcpyHostToDevice));
    size_t first = 0;
    const Launch launch = [&](int n) {
        chase_global<kind><<<1, 1>>>(uint64_t(ring + first * LINE), n);
        first = cold ? (first + size_t(n) * UNROLL) % links : 0;
    };
    bench.run(8, launch);
    bench.measure(name, "cycles", UNROLL, 4, launch);
    check(cudaFree(ring));
}

inline void latencies(Bench &bench)
{
    const size_t l2_links = bench.on_card ? bench.l2_bytes / 16 / LINE : 8 * UNROLL;
    chase<PLAIN>(bench, "L1 latency", 16);
    chase<AFTER_STORE>(bench, "L1 latency after a store", 16);
    chase<PLAIN>(bench, "L2 latency", l2_links);
    chase<PAST_L1>(bench, "L2 latency past the L1", l2_links);
    chase<ATOMIC>(bench, "atomic latency", l2_links);
    chase<PLAIN>(bench, "DRAM latency", 2 * bench.l2_bytes / LINE, true);
}

enum Access { LOAD, LOAD_PAST_L1, STORE, COPY, ADD_INTEGER, ADD_REAL };

// Where the threads of a grid go, one after another: `stride` bytes apart, on and on through
// `mask` + 1 bytes.
struct Walk {
    char *memory;
    uint32_t mask, stride;
    uint32_t first = 0; // the step at which the next launch takes over
};

constexpr uint32_t SCATTERED = 0x1e3779b * SECTOR; // a stride that visits every sector once

__device__ inline uint32_t digest(uint32_t word)
{
    return word;
}

__device__ inline uint32_t digest(uint4 four)
{
    return four.x ^ four.y ^ four.z ^ four.w;
}

template <Access kind, class Word>
__global__ void __launch_bounds__(THREADS) walk_global(Walk walk, int rounds)
{
    uint32_t at = (walk.first + blockIdx.x * blockDim.x + threadIdx.x) * walk.stride;
    uint32_t sum = 0;
    repeat<1>(rounds, [&](int) {
        Word *places[CHAINS];
        Word words[CHAINS] = {};
        for (int i = 0; i < CHAINS; i++, at += gridDim.x * blockDim.x * walk.stride) {
            places[i] = reinterpret_cast<Word *>(walk.memory + (at & walk.mask));
            if (kind == LOAD || kind == COPY)
                words[i] = *places[i];
            if (kind == LOAD_PAST_L1)
                words[i] = __ldcg(places[i]);
        }
        for (int i = 0; i < CHAINS; i++) {
            if (kind == STORE || kind == COPY)
                places[i][kind == COPY ? (walk.mask + 1) / sizeof(Word) : 0] = words[i];
            else if (kind == ADD_INTEGER)
                atomicAdd(reinterpret_cast<uint32_t *>(places[i]), at);
            else if (kind == ADD_REAL)
                atomicAdd(reinterpret_cast<float *>(places[i]), 1.0F);
            else
                sum += digest(words[i]);
        }
    });
    if (sum == 1)
        sink = sum;
}

struct Level {
    const char *name;
    uint32_t bytes;
    int blocks;
    size_t warming_bytes; // which must have been touched before the caches are in a steady state
};

// The figure is for one SM, while the others of the level do the same.
template <Access kind, class Word = uint32_t>
void walk_rate(Bench &bench, const Level &level, const char *name, uint32_t stride, int rounds = 1)
{
    Walk walk = {allocate<char>(size_t(kind == COPY ? 2 : 1) * level.bytes), level.bytes - 1,
                 stride};
    const uint32_t steps = CHAINS * THREADS * level.blocks; // of a round
    const Launch launch = [&](int n) {
        walk_global<kind, Word><<<level.blocks, THREADS>>>(walk, n);
        walk.first += n * steps;
    };
    if (stride)
        bench.run(1 + level.warming_bytes / (stride == SCATTERED ? SECTOR : stride) / steps,
                  launch);
    bench.measure(std::string(level.name) + " " + name, "cycles/warp", CHAINS * THREADS / WARP,
                  rounds, launch);
    check(cudaFree(walk.memory));
}

inline void l1_rates(Bench &bench)
{
    const Level l1 = {"L1", 16 << 10, 1, 0};
    walk_rate<LOAD>(bench, l1, "load 4", 4, 16);
    walk_rate<LOAD, uint4>(bench, l1, "load 16", 16, 16);
    walk_rate<LOAD>(bench, l1, "load by all", 0, 16);
    walk_rate<LOAD>(bench, l1, "load of sectors", SECTOR, 8);
    walk_rate<LOAD>(bench, l1, "load scattered", SCATTERED, 8);
}

inline void l2_rates(Bench &bench, const Level &l2, int rounds)
{
    walk_rate<LOAD>(bench, l2, "load 4", 4, 4 * rounds);
    walk_rate<LOAD, uint4>(bench, l2, "load 16", 16, rounds);
    walk_rate<LOAD_PAST_L1, uint4>(bench, l2, "load 16 past the L1", 16, rounds);
    walk_rate<LOAD>(bench, l2, "load of sectors", SECTOR, rounds);
    walk_rate<LOAD_PAST_L1>(bench, l2, "load of lines", LINE, rounds);
    walk_rate<LOAD_PAST_L1>(bench, l2, "load scattered", SCATTERED, rounds);
    walk_rate<STORE>(bench, l2, "store 4", 4, 4 * rounds);
    walk_rate<STORE, uint4>(bench, l2, "store 16", 16, rounds);
    walk_rate<STORE>(bench, l2, "store of sectors", SECTOR, rounds);
    walk_rate<STORE>(bench, l2, "store of lines", LINE, rounds);
    walk_rate<STORE>(bench, l2, "store scattered", SCATTERED, rounds);
    walk_rate<STORE>(bench, l2, "store by all", 0, rounds);
    walk_rate<ADD_INTEGER>(bench, l2, "atomic", 4, rounds);
    walk_rate<ADD_REAL>(bench, l2, "FP32 atomic", 4, rounds);
    walk_rate<ADD_INTEGER>(bench, l2, "atomic scattered", SCATTERED, rounds);
}

// Every warp adds to the same `bytes`.
inline void contended_atomics(Bench &bench)
{
    const int blocks = 4;
    walk_rate<ADD_INTEGER>(bench, {"one word", 4, blocks, 0}, "atomic", 0);
    walk_rate<ADD_REAL>(bench, {"one word", 4, blocks, 0}, "FP32 atomic", 0);
    walk_rate<ADD_INTEGER>(bench, {"one line", LINE, 4 * blocks, 0}, "atomic", 4);
    walk_rate<ADD_INTEGER>(bench, {"one KiB", 1024, 4 * blocks, 0}, "atomic scattered", SCATTERED);
}

inline void dram_rates(Bench &bench)
{
    const Level dram = {"DRAM", 512 * MIB, bench.sms, bench.l2_bytes};
    walk_rate<LOAD>(bench, dram, "load 4", 4, 4);
    walk_rate<LOAD, uint4>(bench, dram, "load 16", 16, 2);
    walk_rate<LOAD>(bench, dram, "load of lines", LINE);
    walk_rate<LOAD>(bench, dram, "load scattered", SCATTERED);
    walk_rate<STORE, uint4>(bench, dram, "store 16", 16, 2);
    walk_rate<COPY, uint4>(bench, dram, "copy 16", 16, 2);
    walk_rate<STORE>(bench, dram, "store of sectors", SECTOR);
    walk_rate<STORE>(bench, dram, "store scattered", SCATTERED);
}

inline void global_memory(Bench &bench)
{
    latencies(bench);
    l1_rates(bench);
    l2_rates(bench, {"one SM's L2", 2 * MIB, 1, 2 * MIB}, 2);
    const uint32_t bytes = bench.l2_bytes >= 32 * MIB ? 8 * MIB : MIB;
    l2_rates(bench, {"L2", bytes, bench.sms, 2 * bytes}, 1);
    contended_atomics(bench);
    dram_rates(bench);
}
