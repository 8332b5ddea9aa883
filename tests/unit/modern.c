/* The modern pipeline, against the measurements that it was built from. */
#include "base/array.h"
#include "isa/hardware.h"
#include "script.h"

#define MODERN                                                                              \
    "gpusim_pipeline=modern gpgpu_scheduler=gty gpgpu_l1_latency=32 gpgpu_smem_latency=24 " \
    "gpusim_port_speedup=2 trace_opcode_latency_initiation_int=4,2 "                        \
    "trace_opcode_latency_initiation_sp=4,2 "
#define WIDE_FP32 MODERN "trace_opcode_latency_initiation_sp=4,1 "
#define UNIFORM "specialized_unit_4=1,4,4,4,4,UDP trace_opcode_latency_initiation_spec_op_4=4,2 "
#define ISETP "0 ISETP 0 0;"
#define SLOW "1 R9 TEX 0 0;0 FSETP 1 R9 0;" /* about 200 cycles */

static uint64_t cycles(const char *overrides, const char *code)
{
    return stat_of(STAT_CYCLES, overrides, code);
}

/* ---- Occupancy ---- */

static uint32_t blocks_that_fit(const char *overrides, uint32_t threads, uint32_t registers,
                                uint32_t shared_bytes)
{
    const struct config config = volta_with(overrides);
    const struct trace_header header = {.grid = {100, 1, 1},
                                        .block = {threads, 1, 1},
                                        .registers = registers,
                                        .shared_bytes = shared_bytes,
                                        .binary_version = 80};
    struct launch launch = {0};
    struct error error;
    CHECK(launch_plan(&launch, &config, &header, &error));
    return launch.blocks_per_sm;
}

static void occupancy_is_that_of_a_card(void)
{
    CHECK_EQUAL(blocks_that_fit("", 256, 36, 0), 7);
    CHECK_EQUAL(blocks_that_fit(MODERN, 256, 36, 0), 6);
    CHECK_EQUAL(blocks_that_fit("", 64, 88, 0), 11);
    CHECK_EQUAL(blocks_that_fit(MODERN, 64, 88, 0), 10);
    CHECK_EQUAL(blocks_that_fit("", 64, 16, 48 << 10), 2);
    CHECK_EQUAL(blocks_that_fit(MODERN, 64, 16, 48 << 10), 1);
    CHECK_EQUAL(blocks_that_fit(MODERN, 64, 16, 96 << 10), 1);
}

/* ---- Dependences ---- */

static void a_result_takes_a_cycle_more_to_reach_another_pipe(void)
{
    CHECK_EQUAL(period(MODERN, FADD), 4);
    CHECK_EQUAL(period(MODERN, "1 R1 IADD3 1 R1 0;"), 4);
    CHECK_EQUAL(period(MODERN, "1 R1 IADD3 1 R1 0;" FADD), 5 + 5);
    CHECK_EQUAL(period(MODERN, "1 R1 IMAD 1 R1 0;" FADD), 4 + 4);
    CHECK_EQUAL(period(MODERN, "1 R1 MUFU.RCP 1 R1 0;" FADD), 20 + 5);
    CHECK_EQUAL(period(MODERN, "1 R2 DADD 1 R2 0;"), 8);
    CHECK_EQUAL(period(MODERN, "1 R1 LDC 1 R1 0;"), 26);
    CHECK_EQUAL(period(MODERN UNIFORM, "1 UR4 UIADD3 1 UR4 0;"), 4);
}

static void times_survive_a_long_run(void)
{
    CHECK_EQUAL(cycles(MODERN, "9000*" FADD) - cycles(MODERN, "1000*" FADD), 8000 * 4);
}

static void the_zero_register_makes_no_dependence(void)
{
    CHECK_EQUAL(period(MODERN, "1 R255 FADD 1 R255 0;"), 2);
}

static void upper_registers_make_dependences(void)
{
    /* Two operations of 200 cycles overlap, unless one has to wait for the other. */
    static const struct {
        const char *code;
        bool waits;
    } cases[] = {
        {"1 R4 DADD 0 0;1 R9 TEX 1 R5 0;0 FSETP 1 R9 0;", true},
        {"1 R4 DADD 0 0;1 R9 TEX 1 R6 0;0 FSETP 1 R9 0;", false},
        {"1 R5 TEX 0 0;1 R8 DMUL 1 R4 0;0 FSETP 1 R8 0;", true},
        {"1 R3 TEX 0 0;0 STG.E 2 R2 R8 4 1 0x100 4;" SLOW, true},
        {"1 R11 TEX 0 0;0 STS.128 2 R2 R8 16 1 0x100 16;" SLOW, true},
        {"1 R3 TEX 0 0;0 STS.128 2 R2 R8 16 1 0x100 16;" SLOW, false},
    };
    const char *slow_dp = MODERN "trace_opcode_latency_initiation_dp=200,4";
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        CHECK_EQUAL(cycles(slow_dp, cases[i].code) > 400, cases[i].waits);
}

static void opcodes_give_their_operands_widths(void)
{
    static const struct {
        const char *opcode;
        struct isa_operands want;
    } cases[] = {
        {"LDG.E.128", {4, 2, 1, 1}},     {"LDS.U8", {1, 1, 1, 1}},
        {"LDSM.16.M88.2", {2, 1, 1, 1}}, {"LDGSTS.E.128", {1, 1, 1, 2}},
        {"F2F.F64.F32", {2, 1, 1, 1}},   {"F2F.F32.F64", {1, 2, 1, 1}},
        {"F2I.U64.TRUNC", {2, 1, 1, 1}}, {"I2F.S64", {1, 2, 1, 1}},
        {"IMAD.WIDE.U32", {2, 1, 1, 1}}, {"HMMA.16816.F32", {4, 4, 2, 4}},
        {"HMMA.1688.F16", {2, 2, 1, 2}}, {"CS2R.32", {1, 1, 1, 1}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *opcode = cases[i].opcode;
        const struct isa_operands got = isa_operands(opcode, isa_decode(opcode, 86).nature);
        if (!CHECK(memcmp(&got, &cases[i].want, sizeof got) == 0))
            printf("# in %s\n", opcode);
    }
}

static void a_source_is_kept_until_a_store_has_read_it(void)
{
    const char *store = "0 STS 2 R2 R3 4 1 0x100 4;";
    char code[SCRIPT_SIZE];
    snprintf(code, sizeof code, "%s1 R3 MOV 0 0;", store);
    CHECK_EQUAL(period(MODERN, code), 9 + 5);
    snprintf(code, sizeof code, "%s1 R4 MOV 0 0;", store);
    CHECK_EQUAL(period(MODERN, code), 4); /* its 256 bytes take as long to send */
}

/* ---- Pipes and banks ---- */

static void each_pipe_has_its_rate(void)
{
    CHECK_EQUAL(period(MODERN, "0 F2I 0 0;"), 8);
    CHECK_EQUAL(period(MODERN, "0 IMAD 0 0;" ISETP), 2);
    CHECK_EQUAL(period(MODERN, "0 FSETP 0 0;" ISETP), 4);
    CHECK_EQUAL(period(MODERN, "0 IMAD 0 0;0 FADD 0 0;"), 4);
    CHECK_EQUAL(period(WIDE_FP32, "0 FADD 0 0;"), 1);
    CHECK_EQUAL(period(WIDE_FP32, "0 IMAD 0 0;"), 2);
    CHECK_EQUAL(period(WIDE_FP32, "0 IMAD 0 0;0 FADD 0 0;"), 2);
}

static void an_mma_takes_time_by_its_shape_and_type(void)
{
#define TENSOR MODERN "trace_opcode_latency_initiation_spec_op_3=24,8 "
    CHECK_EQUAL(period(TENSOR, "0 HMMA.16816.F32 0 0;"), 8);
    CHECK_EQUAL(period(TENSOR, "0 HMMA.1688.F32 0 0;"), 4);
    CHECK_EQUAL(period(TENSOR, "0 HMMA.1688.F32.TF32 0 0;"), 8);
    CHECK_EQUAL(period(TENSOR, "0 IMMA.16832.S8.S8 0 0;"), 8);
    CHECK_EQUAL(period(TENSOR, "0 DMMA.884 0 0;"), 16);
    CHECK_EQUAL(period(TENSOR, "1 R4 HMMA.16816.F32 1 R4 0;"), 24);
    CHECK_EQUAL(isa_mma_size("HMMA.884.F32.F32.STEP0"), 32);
    CHECK_EQUAL(isa_mma_size("HGMMA.64x64x16.F32"), 64);
    CHECK_EQUAL(isa_mma_size("HGMMA.64x"), 256);
}

static void sources_in_one_bank_cost_bubbles_unless_they_are_reused(void)
{
    CHECK_EQUAL(period(WIDE_FP32, "0 FMUL 2 R2 R3 0;0 FMUL 2 R4 R5 0;"), 2);
    CHECK_EQUAL(period(WIDE_FP32, "0 FMUL 2 R2 R4 0;0 FMUL 2 R6 R8 0;"), 4);
    CHECK_EQUAL(period(WIDE_FP32, "0 FFMA 3 R2 R4 R6 0;0 FFMA 3 R8 R10 R12 0;"), 6);
    CHECK_EQUAL(period(WIDE_FP32, "0 FFMA 3 R2 R4 R6 0;0 FFMA 3 R2 R4 R12 0;"), 2);
    CHECK(growth(STAT_STALL_COLLECTOR, WIDE_FP32, 1, "0 FMUL 2 R2 R4 0;0 FMUL 2 R6 R8 0;") == 2);
}

/* ---- Control ---- */

static void a_branch_waits_for_its_comparison_and_its_target(void)
{
    CHECK_EQUAL(period(MODERN, "0 BRA 0 0;"), 12);
    CHECK_EQUAL(period(MODERN, "@0 0 BRA 0 0;"), 5);
    CHECK_EQUAL(period(MODERN, ISETP "@0 0 BRA 0 0;"), 13 + 5);
    CHECK_EQUAL(period(MODERN, ISETP "@ff 0 FADD 0 0;"), 13 + 1);
    CHECK_EQUAL(period(MODERN, ISETP "0 SEL 0 0;"), 4 + 2);
}

static void a_barrier_delays_every_warp(void)
{
    CHECK_EQUAL(growth(STAT_CYCLES, MODERN, 1, BAR), 20);
    const struct script_kernel early_then_slow = {.code = {BAR SLOW, SLOW BAR}};
    CHECK(run_kernel(MODERN, early_then_slow)->stats.count[STAT_CYCLES] > 200 + 20 + 200);
}

/* Eight lines ahead cover 64 instructions, which is 256 cycles of this code. */
static void code_streams_in_ahead_of_its_warp(void)
{
#define CACHED MODERN "gpgpu_perfect_inst_const_cache=0 gpusim_icache_miss_latency=200 "
    const uint64_t perfect = cycles(MODERN, "800*" FADD);
    CHECK_EQUAL(cycles(CACHED, "800*" FADD), perfect + 200 + 40);
    CHECK(cycles(CACHED "gpusim_l0_icache_prefetch=0 gpusim_l1_icache_prefetch=0", "800*" FADD) >
          100 * (200 + 40));

    const struct script_kernel twice[] = {{.code = {"800*" FADD}}, {.code = {"800*" FADD}}};
    CHECK_EQUAL(run_kernels(CACHED, twice, 2)->kernels[1].stats.count[STAT_CYCLES], perfect);
    CHECK_EQUAL(
        run_kernels(CACHED "gpusim_profiler=ncu", twice, 2)->kernels[1].stats.count[STAT_CYCLES],
        perfect + 200 + 40);
}

static void both_engines_fetch_again_the_code_that_was_evicted(void)
{
    static const char *const sizes[] = {CACHED "gpusim_l0_icache_kib=4",
                                        CACHED "gpusim_l0_icache_kib=4 gpusim_l1_icache_kib=16"};
    const struct script_kernel kernel = {.code = {"1500*" FADD}, .blocks = 3};
    uint64_t with_larger_caches =
        run_kernel(CACHED "gpusim_l0_icache_kib=64 gpgpu_shader_cta=1", kernel)
            ->stats.count[STAT_STALL_FETCH];
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        char overrides[SCRIPT_SIZE];
        snprintf(overrides, sizeof overrides, "%s gpgpu_shader_cta=1", sizes[i]);
        const struct config config = volta_with(overrides);
        const uint64_t fast =
            run_script(&config, ENGINE_FAST, &kernel, 1)->kernels[0].stats.count[STAT_STALL_FETCH];
        CHECK_EQUAL(fast, run_script(&config, ENGINE_PLAIN, &kernel, 1)
                              ->kernels[0]
                              .stats.count[STAT_STALL_FETCH]);
        CHECK(fast > with_larger_caches);
        with_larger_caches = fast;
    }
}

/* ---- Memory ---- */

static void each_wavefront_adds_two_cycles_to_a_load(void)
{
    CHECK_EQUAL(period(MODERN, LDS(4)), 24);
    CHECK_EQUAL(period(MODERN, LDS(128)), 24 + 2 * 31);
    CHECK_EQUAL(period(MODERN, "0 SHFL.IDX 2 R1 R2 0;0 SHFL.IDX 2 R2 R1 0;"), 2 * 24);
    CHECK_EQUAL(period(MODERN, "1 R4 LDG.E 1 R4 4 1 0x100000 4;"), 32);
    CHECK_EQUAL(period(MODERN, "1 R4 LDG.E.64 1 R4 8 1 0x100000 8;"), 34);
    CHECK_EQUAL(period(MODERN, "1 R4 LDG.E.128 1 R4 16 1 0x100000 16;"), 38);
}

/* The steady interval of each sub-core, with one to four of them active. */
static void sub_cores_share_the_load_store_unit(void)
{
    static const int64_t intervals[] = {4, 4, 6, 8};
    for (uint32_t warps = 1; warps <= 4; warps++)
        CHECK_EQUAL(growth(STAT_CYCLES, MODERN "gpusim_ldst_interval=2", warps,
                           "0 STS 2 R2 R3 4 1 0x100 4;"),
                    intervals[warps - 1]);
}

static void a_sub_core_sends_only_the_quarters_of_a_warp_that_are_active(void)
{
#define WIDE_STORE "0 STS.128 2 R2 R4 16 1 0x100 16;"
    CHECK_EQUAL(period(MODERN, WIDE_STORE), 10);
    CHECK_EQUAL(period(MODERN, "@ffff " WIDE_STORE), 5);
    CHECK_EQUAL(period(MODERN, "@3c0 " WIDE_STORE), 5);
    CHECK_EQUAL(period(MODERN, "@1 " WIDE_STORE), 2);
}

static void the_l1_is_bound_by_its_banks_or_its_tags(void)
{
    static const struct {
        uint32_t stride;
        int64_t quarters;
    } cases[] = {{0, 4}, {4, 4}, {8, 8}, {12, 6}, {28, 10}, {64, 64}, {124, 34}, {128, 128}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char code[SCRIPT_SIZE];
        uint64_t took[2];
        for (int k = 0; k < 2; k++) {
            snprintf(code, sizeof code, "%d*0 LDG.E 1 R2 4 1 0x100000 %u;", 1000 + k * 100,
                     cases[i].stride);
            took[k] = run_kernel(MODERN, (struct script_kernel){.code = {code}, .warps = 4})
                          ->stats.count[STAT_CYCLES];
        }
        CHECK_EQUAL(took[1] - took[0], 100 * cases[i].quarters);
    }
}

static void only_avoidable_passes_are_conflicts(void)
{
    CHECK_EQUAL(stat_of(STAT_SHMEM_CONFLICTS, MODERN, "1 R4 LDS.128 1 R2 16 1 0x100 16;"), 0);
    CHECK_EQUAL(stat_of(STAT_SHMEM_CONFLICTS, MODERN, "1 R4 LDS.128 1 R2 16 1 0x100 32;"), 4);
    CHECK_EQUAL(stat_of(STAT_SHMEM_CONFLICTS, MODERN, "1 R4 ATOMS.ADD 2 R2 R3 4 1 0x100 0;"), 31);
}

static void a_copy_can_go_round_the_l1(void)
{
#define COPY(how) "5*0 LDGSTS.E" how ".128 2 R3 R8 16 1 0x100000 16;"
    CHECK_EQUAL(stat_of(STAT_L2_ACCESSES, MODERN, COPY("")), 16);
    CHECK_EQUAL(stat_of(STAT_L2_ACCESSES, MODERN, COPY(".BYPASS")), 5 * 16);
}

static void stores_hold_their_kernel_but_not_their_block(void)
{
    const char *one_slot = MODERN "gpgpu_shader_cta=1";
    const uint64_t one = cycles(one_slot, STG(4));
    const struct kernel_result *ten =
        run_kernel(one_slot, (struct script_kernel){.code = {STG(4)}, .blocks = 10});
    CHECK(one > 160);
    CHECK(ten->stats.count[STAT_CYCLES] < one + 9 * 50);
    CHECK_EQUAL(ten->stats.count[STAT_L2_ACCESSES], 10 * 4);
}

static void a_fence_waits_for_stores_to_be_acknowledged(void)
{
    const char *const fenced = STG(4) "0 MEMBAR.SC.GPU 0 0;";
    const int64_t near = period(MODERN "gpgpu_l2_rop_latency=300", fenced);
    CHECK(near > 300);
    CHECK_EQUAL(period(MODERN "gpgpu_l2_rop_latency=400", fenced), near + 100);
    CHECK_EQUAL(period(MODERN "gpgpu_l2_rop_latency=400", "0 MEMBAR.SC.GPU 0 0;"), 186);
    CHECK(period(MODERN "gpgpu_l2_rop_latency=400", STG(4) "0 MEMBAR.SC.CTA 0 0;") < 60);
}

static void a_store_is_acknowledged_once_for_each_line(void)
{
    enum { SECTOR_FLITS = 1, ACKNOWLEDGEMENT_FLITS = 1 };
    CHECK_EQUAL(stat_of(STAT_NOC_FLITS, MODERN, STG(4)), 4 * SECTOR_FLITS + ACKNOWLEDGEMENT_FLITS);
    CHECK_EQUAL(stat_of(STAT_NOC_FLITS, MODERN, STG(64)),
                32 * SECTOR_FLITS + 16 * ACKNOWLEDGEMENT_FLITS);
}

static void an_atomic_holds_only_the_reader_of_its_result(void)
{
#define ATOM "1 R1 ATOMG.E.ADD 2 R2 R4 4 1 0x100000 4;"
    CHECK(cycles(MODERN, ATOM SLOW) + 150 < cycles(MODERN, ATOM "0 FSETP 1 R1 0;" SLOW));
}

int main(void)
{
    RUN(occupancy_is_that_of_a_card);
    RUN(a_result_takes_a_cycle_more_to_reach_another_pipe);
    RUN(times_survive_a_long_run);
    RUN(the_zero_register_makes_no_dependence);
    RUN(upper_registers_make_dependences);
    RUN(opcodes_give_their_operands_widths);
    RUN(a_source_is_kept_until_a_store_has_read_it);
    RUN(each_pipe_has_its_rate);
    RUN(an_mma_takes_time_by_its_shape_and_type);
    RUN(sources_in_one_bank_cost_bubbles_unless_they_are_reused);
    RUN(a_branch_waits_for_its_comparison_and_its_target);
    RUN(a_barrier_delays_every_warp);
    RUN(code_streams_in_ahead_of_its_warp);
    RUN(both_engines_fetch_again_the_code_that_was_evicted);
    RUN(each_wavefront_adds_two_cycles_to_a_load);
    RUN(sub_cores_share_the_load_store_unit);
    RUN(a_sub_core_sends_only_the_quarters_of_a_warp_that_are_active);
    RUN(the_l1_is_bound_by_its_banks_or_its_tags);
    RUN(only_avoidable_passes_are_conflicts);
    RUN(a_copy_can_go_round_the_l1);
    RUN(stores_hold_their_kernel_but_not_their_block);
    RUN(a_fence_waits_for_stores_to_be_acknowledged);
    RUN(a_store_is_acknowledged_once_for_each_line);
    RUN(an_atomic_holds_only_the_reader_of_its_result);
    return TESTS_STATUS;
}
