// How a figure is taken: from two launches of one kernel, the second with twice the rounds, so that
// what they share cancels.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <string>
#include <vector>

constexpr int UNROLL = 32;    // operations a round, which makes the loop's own cost small
constexpr int CHAINS = 4;     // independent ones in a thread, for throughput
constexpr int WARP = 32;      // threads
constexpr int THREADS = 1024; // of a block that fills an SM

__device__ uint64_t sink; // results go here, so that the work is not optimised away

// Calls `step` with 0 to `count` - 1 in each round, laid end to end.
template <int count = UNROLL, class Step> __device__ void repeat(int rounds, Step step)
{
#pragma unroll 1
    for (int round = 0; round < rounds; round++)
#pragma unroll
        for (int i = 0; i < count; i++)
            step(i);
}

__device__ inline uint32_t shared_address(const void *pointer)
{
    return uint32_t(__cvta_generic_to_shared(pointer));
}

inline void check(cudaError_t status)
{
    if (status == cudaSuccess)
        return;
    fprintf(stderr, "microbench: %s\n", cudaGetErrorString(status));
    exit(1);
}

template <class T> T *allocate(size_t bytes)
{
    T *memory = nullptr;
    check(cudaMalloc(&memory, bytes));
    check(cudaMemset(memory, 0, bytes));
    return memory;
}

inline double least_milliseconds(const std::function<void()> &launch)
{
    cudaEvent_t start, stop;
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&stop));
    float least = 1e30F;
    for (int attempt = 0; attempt < 3; attempt++) {
        float milliseconds = 0;
        check(cudaEventRecord(start));
        launch();
        check(cudaGetLastError());
        check(cudaEventRecord(stop));
        check(cudaEventSynchronize(stop));
        check(cudaEventElapsedTime(&milliseconds, start, stop));
        least = std::min(least, milliseconds);
    }
    check(cudaEventDestroy(start));
    check(cudaEventDestroy(stop));
    return least;
}

__global__ void spin(long long cycles)
{
    for (const long long start = clock64(); clock64() - start < cycles;)
        ;
}

// The clock follows the load, so it is measured again for each figure.
inline double cycles_per_millisecond()
{
    constexpr long long CYCLES = 5000000;
    const double once = least_milliseconds([] { spin<<<1, 1>>>(CYCLES); });
    return CYCLES / (least_milliseconds([] { spin<<<1, 1>>>(2 * CYCLES); }) - once);
}

using Launch = std::function<void(int rounds)>;

struct Bench {
    static constexpr int CARD_SCALE = 1024; // times the rounds on a card, to outlast its jitter

    bool on_card;
    int sms;
    size_t l2_bytes;
    int launches = 0; // so far, which is the id of the last kernel in a trace

    // An untimed launch, such as one that fills the caches.
    void run(int rounds, const Launch &launch)
    {
        launch(rounds);
        check(cudaGetLastError());
        launches++;
    }

    // Each round does `work`. The line holds the work that the second launch adds, and then the
    // cycles that it adds or, in a trace, its id.
    void measure(const std::string &name, const char *unit, double work, int rounds,
                 const Launch &launch)
    {
        rounds *= on_card ? CARD_SCALE : 1;
        printf("%s,%s,%.0f,", name.c_str(), unit, work * rounds);
        if (on_card) {
            const double once = least_milliseconds([&] { launch(rounds); });
            const double twice = least_milliseconds([&] { launch(2 * rounds); });
            printf("%.0f\n", (twice - once) * cycles_per_millisecond());
            return;
        }
        for (const int n : {1, rounds, 2 * rounds})
            run(n, launch);
        printf("%d\n", launches);
    }
};
