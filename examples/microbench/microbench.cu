// The cost of each thing that a kernel can do, one at a time. The program prints a line for each,
// and `compare` makes the table. Compile with ARCH defined as the card's, such as 90 for sm_90a.
//
//     microbench               times the card
//     microbench SMS L2_KB     only launches, briefly, for a GPU of that size: for ptx-trace
#include "control.cuh"
#include "global.cuh"
#include "on_chip.cuh"
#include "pipes.cuh"
#if ARCH == 90
#include "hopper.cuh"
#endif

int main(int argc, char **argv)
{
    cudaDeviceProp card;
    check(cudaGetDeviceProperties(&card, 0));
    Bench bench = {true, card.multiProcessorCount, size_t(card.l2CacheSize)};
    if (argc == 3)
        bench = {false, atoi(argv[1]), size_t(atoi(argv[2])) << 10};
    if ((argc != 1 && argc != 3) || bench.sms < 1 || bench.l2_bytes < 2 * MIB ||
        bench.l2_bytes > 256 * MIB) {
        fputs("usage: microbench [SMS L2_KB], with an L2 of 2 to 256 MB\n", stderr);
        return 2;
    }
    launches(bench);
    pipes(bench);
    control(bench);
    on_chip(bench);
    global_memory(bench);
#if ARCH == 90
    hopper(bench);
#endif
    check(cudaDeviceSynchronize());
    return 0;
}
