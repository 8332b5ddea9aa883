#!/usr/bin/env bats
# ptx-trace on what nvcc makes.

load helpers

compile() {
    command -v nvcc >/dev/null || skip "there is no nvcc"
    nvcc -cudart shared -o app "$@"
}

@test "files compiled with -rdc are linked, and a fault names the right source" {
    cat >main.cu <<'END'
#include <cstdio>
extern __device__ int shared_word;
__device__ int look_up(int *table, int index);
__global__ void k(int *table, int index) { printf("got %d\n", look_up(table, index) + shared_word); }
int main(int argc, char **)
{
    int *table;
    cudaMallocManaged(&table, 4);
    *table = 30;
    k<<<1, 1>>>(table, argc - 1);
}
END
    cat >other.cu <<'END'
#include <cstdio>
__device__ int shared_word = 4;
__device__ int look_up(int *table, int index) { printf("looking\n"); return table[index]; }
END
    compile -rdc=true -lineinfo main.cu other.cu
    run -0 ptx-trace -o trace ./app
    [ "$output" = $'looking\ngot 34' ]
    trace-lint --strict -g SM7_QV100 trace
    run -1 ptx-trace -o trace ./app stray
    [[ $output == *"other.cu:3): kernel"*"out-of-bounds"* ]]
}

@test "a printf takes its time on a card, if it is reached" {
    cat >print.cu <<'END'
#include <cstdio>
__global__ void k(int lanes) { if (threadIdx.x < lanes) printf("here\n"); }
int main() { k<<<1, 32>>>(0); k<<<1, 32>>>(1); }
END
    compile print.cu
    ptx-trace -g h200 -o trace ./app
    mapfile -t cycles < <(gpusim-run -g h200 trace | sed -n 's/.*,gpu,cycles,//p')
    ((cycles[0] < 3000 && cycles[1] > 58000 && cycles[1] < 63000))
}

@test "the register count is the assembler's, from the cubin or from ptxas" {
    compile -Xptxas -v "$ROOT/examples/cuda/matmul.cu" 2>log
    registers=$(sed -n 's/.*Used \([0-9]*\) registers.*/\1/p' log)
    PATH=$BUILD/bin ptx-trace -o trace ./app 16
    grep -qx -- "-nregs = $registers" trace
    compile -arch=compute_75 --no-compress "$ROOT/examples/cuda/matmul.cu"
    ptx-trace ./app 16 | cmp - trace
}

@test "a static runtime or the lack of PTX gets a remedy" {
    compile -gencode arch=compute_75,code=sm_75 -c "$ROOT/examples/cuda/matmul.cu"
    mv app app.o
    compile app.o
    run -1 ptx-trace ./app
    [[ $output == *"holds no PTX"*"code=compute_75"* ]]
    nvcc -o app app.o
    run -1 ptx-trace ./app
    [[ $output == *"linked statically"*"-cudart shared"* ]]
}

@test "textures, surfaces and constants that lanes choose reach the caches of a card" {
    cat >caches.cu <<'END'
#include <initializer_list>
__constant__ int table[32];
__global__ void fetch(cudaTextureObject_t in, int *out)
{
    if (tex2D<int>(in, threadIdx.x, blockIdx.x) == 1) *out = 1;
}
__global__ void write(cudaSurfaceObject_t out) { surf2Dwrite(2, out, 4 * threadIdx.x, blockIdx.x); }
__global__ void look_up(int *out, int lanes)
{
    int at = threadIdx.x % lanes;
    for (int i = 0; i < 100; i++) at += table[at];
    *out = at;
}
int main()
{
    int *out;
    cudaMalloc(&out, 4);
    const cudaChannelFormatDesc format = cudaCreateChannelDesc<int>();
    cudaResourceDesc array = {cudaResourceTypeArray};
    cudaMallocArray(&array.res.array.array, &format, 256, 10, cudaArraySurfaceLoadStore);
    const cudaTextureDesc plain = {};
    cudaTextureObject_t texture;
    cudaSurfaceObject_t surface;
    cudaCreateTextureObject(&texture, &array, &plain, nullptr);
    cudaCreateSurfaceObject(&surface, &array);
    fetch<<<10, 256>>>(texture, out);
    write<<<10, 256>>>(surface);
    for (int lanes : {32, 1, 32}) look_up<<<1, 32>>>(out, lanes);
}
END
    compile -arch=sm_80 caches.cu
    ptx-trace -g a100 -o trace ./app
    gpusim-run -g a100 trace | stat-merge -s dram.reads,l2.writes,cycles | cut -d, -f5- >table
    [[ $(sed -n 2p table) == 320,0,* && $(sed -n 3p table) == 0,320,* ]]
    alike=$(sed -n '5s/.*,//p' table) apart=$(sed -n '6s/.*,//p' table)
    ((apart - alike == 100 * 31))
    trace-lint trace
    gpusim-run -g SM86_RTX3070 trace >/dev/null
}

@test "every microbenchmark runs, and names the launch that it is timed by" {
    compile -O2 -DARCH=90 -gencode arch=compute_90a,code=compute_90a "$ROOT/examples/microbench/microbench.cu"
    ptx-trace --no-timing -g h200 --name chase_shared -o trace ./app 2 2048 2>launches
    IFS=, read -r _ _ loads id < <(grep '^shared latency 8-way,' launches)
    gpusim-run -g h200 trace | stat-merge -s cycles >table
    added=$(awk -F, -v id="$id" '$3 == id { print $NF - before } { before = $NF }' table)
    ((added == loads * (24 + 7 * 2)))
    [[ $(tail -1 launches) == 'peer shared load,'* ]]
}
