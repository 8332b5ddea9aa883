// The latency and throughput of arithmetic: single instructions, the sequences that stand for
// divisions and functions, and matrix products.
#pragma once

#include "bench.cuh"

#include <cuda_fp16.h>

// `x` is the chain's value, and `y` one that the compiler cannot know. Both stay ordinary numbers.
#define OPERATION(Name, Type, ...)                   \
    struct Name {                                    \
        using Value = Type;                          \
        static __device__ void step(Type &x, Type y) \
        {                                            \
            __VA_ARGS__;                             \
        }                                            \
    }

constexpr uint32_t ALL_LANES = 0xffffffff;

OPERATION(Fma, float, x = fmaf(x, 0.5F, y));
OPERATION(Quotient, float, x = y / x);
OPERATION(Root, float, x = sqrtf(x) + y);
OPERATION(Exp, float, x = expf(-x));
OPERATION(Log, float, x = logf(x) + y);
OPERATION(Special, float, asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(x)));
OPERATION(Select, float, x = x > y ? x - 1.5F : x + y);
OPERATION(ToInteger, float, x = __int_as_float(int(x)));
OPERATION(ToDouble, float, x = __int_as_float(__double2hiint(x)));
OPERATION(FromDouble, float, x = float(__hiloint2double(__float_as_int(x), 0)));
OPERATION(ToHalf, float, x = __half2float(__float2half(x + y)));
OPERATION(Fma64, double, x = fma(x, 0.5, y));
OPERATION(Quotient64, double, x = y / x);
OPERATION(Root64, double, x = sqrt(x) + y);
OPERATION(Exp64, double, x = exp(-x));
OPERATION(Fma16, uint32_t, asm("fma.rn.f16x2 %0, %0, %1, %1;" : "+r"(x) : "r"(y)));
OPERATION(Rotate, uint32_t, x = __funnelshift_l(x, x, x));
OPERATION(Product, uint32_t, x = x * x + y);
OPERATION(HighProduct, uint32_t, x = __umulhi(x, x) + y);
OPERATION(Mixed, uint32_t, x = (x * x + y) ^ y);
OPERATION(FromInteger, int32_t, x = __float_as_int(float(x)));
OPERATION(IntegerQuotient, int32_t, x = 1000000 / x + y);
OPERATION(BitCount, uint32_t, x = __popc(x));
OPERATION(Product64, uint64_t, x = x * x + y);
OPERATION(IntegerQuotient64, uint64_t, x = 1000000 / x + y);
OPERATION(Shuffle, uint32_t, x = __shfl_xor_sync(ALL_LANES, x, 1));
OPERATION(Ballot, uint32_t, x = __ballot_sync(ALL_LANES, x > y));
#if ARCH >= 80
OPERATION(WarpSum, uint32_t, x = __reduce_add_sync(ALL_LANES, x) + y);
#endif

// The sums of a matrix product, in a thread's registers.
template <class Word> struct Sums {
    Word word[4];
    Sums() = default;
    __device__ explicit Sums(uint32_t seed) : word{Word(seed), Word(seed + 1), Word(seed + 2), 0}
    {
    }
    __device__ explicit operator uint64_t() const
    {
        return uint64_t(word[0] + word[1] + word[2] + word[3]);
    }
};

#define MMA(Name, Word, constraint, shape, a, b)                                         \
    OPERATION(Name, Sums<Word>,                                                          \
              asm("mma.sync.aligned." shape " {%0, %1, %2, %3}, {" a "}, {" b            \
                  "}, {%0, %1, %2, %3};"                                                 \
                  : constraint(x.word[0]), constraint(x.word[1]), constraint(x.word[2]), \
                    constraint(x.word[3])                                                \
                  : "r"(threadIdx.x), "r"(threadIdx.y), "r"(threadIdx.z), "r"(~threadIdx.x)))

#if ARCH >= 75
MMA(Mma8, float, "+f", "m16n8k8.row.col.f32.f16.f16.f32", "%4, %5", "%6");
#endif
#if ARCH >= 80
MMA(Mma16, float, "+f", "m16n8k16.row.col.f32.f16.f16.f32", "%4, %5, %6, %7", "%4, %5");
MMA(MmaTf32, float, "+f", "m16n8k8.row.col.f32.tf32.tf32.f32", "%4, %5, %6, %7", "%4, %5");
MMA(MmaInt8, int32_t, "+r", "m16n8k32.row.col.s32.s8.s8.s32", "%4, %5, %6, %7", "%4, %5");
OPERATION(Mma64, Sums<double>,
          asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%2}, {%0, %1};"
              : "+d"(x.word[0]), "+d"(x.word[1])
              : "d"(y.word[0])));
#endif

template <class Op, int chains> __global__ void __launch_bounds__(THREADS) compute(int rounds)
{
    using Value = typename Op::Value;
    const Value y(threadIdx.x + 2);
    Value x[chains];
    for (int c = 0; c < chains; c++)
        x[c] = Value(threadIdx.x + c + 1);
    repeat(rounds, [&](int i) { Op::step(x[i % chains], y); });
    uint64_t sum = 0;
    for (int c = 0; c < chains; c++)
        sum += uint64_t(x[c]);
    sink = sum;
}

template <class Op> void pipe(Bench &bench, const std::string &name)
{
    bench.measure(name + " latency", "cycles", UNROLL, 4,
                  [](int n) { compute<Op, 1><<<1, WARP>>>(n); });
    bench.measure(name + " throughput", "lanes/cycle/SM", UNROLL * THREADS, 2,
                  [](int n) { compute<Op, CHAINS><<<1, THREADS>>>(n); });
}

inline void pipes(Bench &bench)
{
    pipe<Fma>(bench, "FP32");
    pipe<Quotient>(bench, "FP32 division");
    pipe<Root>(bench, "FP32 root");
    pipe<Exp>(bench, "FP32 exp");
    pipe<Log>(bench, "FP32 log");
    pipe<Select>(bench, "FP32 selection");
    pipe<Special>(bench, "SFU");
    pipe<Fma64>(bench, "FP64");
    pipe<Quotient64>(bench, "FP64 division");
    pipe<Root64>(bench, "FP64 root");
    pipe<Exp64>(bench, "FP64 exp");
    pipe<Fma16>(bench, "FP16");
    pipe<Rotate>(bench, "integer");
    pipe<Product>(bench, "integer product");
    pipe<HighProduct>(bench, "high product");
    pipe<Mixed>(bench, "product and logic");
    pipe<IntegerQuotient>(bench, "integer division");
    pipe<BitCount>(bench, "bit count");
    pipe<Product64>(bench, "64-bit product");
    pipe<IntegerQuotient64>(bench, "64-bit division");
    pipe<ToInteger>(bench, "FP32 to integer");
    pipe<FromInteger>(bench, "integer to FP32");
    pipe<ToDouble>(bench, "FP32 to FP64");
    pipe<FromDouble>(bench, "FP64 to FP32");
    pipe<ToHalf>(bench, "FP16 and back");
    pipe<Shuffle>(bench, "shuffle");
    pipe<Ballot>(bench, "ballot");
#if ARCH >= 75
    pipe<Mma8>(bench, "FP16 mma k8");
#endif
#if ARCH >= 80
    pipe<Mma16>(bench, "FP16 mma k16");
    pipe<MmaTf32>(bench, "TF32 mma");
    pipe<MmaInt8>(bench, "INT8 mma");
    pipe<Mma64>(bench, "FP64 mma");
    pipe<WarpSum>(bench, "warp sum");
#endif
}
