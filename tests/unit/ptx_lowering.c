/* Each pass of lowering, seen in the trace of a small kernel. */
#include "ptx_traced.h"

#define LOAD_F0 "ld.global.f32 %f0, [%mine];"
#define STORE_F0 "st.global.f32 [%mine], %f0;"
#define STEP_F0 "fma.rn.f32 %f0, %f0, %f0, %f0;"
#define FOUR(text) text text text text

static struct traced traced;

static size_t count(const char *prefix)
{
    size_t total = 0;
    for (size_t i = 0; i < traced.count; i++)
        total += starts(&traced.lines[i], prefix);
    return total;
}

/* Line number `which` of those with that opcode. */
static const struct line *find(const char *prefix, size_t which)
{
    static const struct line missing = {.mask = 0xdead, .result = -1};
    for (size_t i = 0; i < traced.count; i++)
        if (starts(&traced.lines[i], prefix) && !which--)
            return &traced.lines[i];
    CHECK(!"there is such a line");
    return &missing;
}

static void repeated_and_dead_work_goes(void)
{
    trace_body(&traced, 80,
               LOAD_F0
               "mul.rn.f32 %f1, %f0, %f0; mul.rn.f32 %f2, %f0, %f0; sin.approx.f32 %f3, %f0;"
               "min.f32 %f0, %f1, %f2; add.u64 %d0, %mine, 8; st.global.f32 [%d0], %f0;");
    CHECK_EQUAL(count("FMUL"), 1);
    CHECK_EQUAL(count("MUFU") + count("IADD3"), 0);
}

static void pairs_of_operations_become_one(void)
{
    const char *body =
        LOAD_F0 "neg.f32 %f1, %f0; mul.f32 %f1, %f1, %f0; add.f32 %f0, %f1, %f0;"
                "setp.lt.u32 %p0, %t, 9; setp.gt.u32 %p1, %t, 2; and.pred %p2, %p0, %p1;"
                "@%p2 " STORE_F0;
    trace_body(&traced, 80, body);
    CHECK_EQUAL(count("FFMA"), 1);
    CHECK_EQUAL(count("FADD") + count("FMUL") + count("PLOP3"), 0);
    traced.options = "--fmad false";
    trace_body(&traced, 80, body);
    traced.options = NULL;
    CHECK_EQUAL(count("FFMA"), 0);
}

static void arithmetic_saturates_its_own_result(void)
{
    trace_body(&traced, 80, LOAD_F0 STEP_F0 "cvt.sat.f32.f32 %f0, %f0;" STORE_F0);
    CHECK(count("FFMA") == 1 && count("FADD") == 0);
    trace_body(&traced, 80, LOAD_F0 "cvt.sat.f32.f32 %f0, %f0;" STORE_F0);
    CHECK_EQUAL(count("FADD"), 1);
}

static void a_short_branch_is_predicated_and_a_long_one_has_a_barrier(void)
{
    trace_body(&traced, 80,
               LOAD_F0 "setp.gt.u32 %p0, %t, 3; @%p0 bra L;" FOUR(STEP_F0) "L:" STORE_F0);
    CHECK_EQUAL(count("BRA") + count("BSSY"), 0);
    CHECK_EQUAL(find("FFMA", 3)->mask, 0xf);
    CHECK_EQUAL(find("STG", 0)->sources[1], find("FFMA", 3)->result);

    /* It is still issued if no lane runs it. */
    trace_body(&traced, 80, LOAD_F0 "setp.lt.u32 %p0, %t, 99; @%p0 bra L;" STEP_F0 "L:" STORE_F0);
    CHECK_EQUAL(find("FFMA", 0)->mask, 0);

    trace_body(&traced, 80,
               LOAD_F0 "setp.gt.u32 %p0, %t, 3; @%p0 bra L;" FOUR(FOUR(STEP_F0)) "L:" STORE_F0);
    CHECK_EQUAL(find("BRA", 0)->mask, 0xfffffff0);
    CHECK(find("BSSY", 0) < find("BRA", 0) && find("FFMA", 15) < find("BSYNC", 0));

    trace_body(&traced, 80,
               LOAD_F0 "setp.gt.u32 %p0, %n, 99; @%p0 bra L;" FOUR(FOUR(STEP_F0)) "L:" STORE_F0);
    CHECK_EQUAL(count("BSSY"), 0);
}

static void a_branch_to_the_end_is_an_exit(void)
{
    trace_body(&traced, 80, "setp.gt.u32 %p0, %t, 3; @%p0 bra L;" LOAD_F0 STORE_F0 "L:");
    CHECK_EQUAL(count("BRA"), 0);
    CHECK_EQUAL(find("EXIT", 0)->mask, 0xfffffff0);
    CHECK_EQUAL(find("EXIT", 1)->mask, 0xf);
}

#define SUM_LOOP(pragma)                                                      \
    "mov.f32 %f0, 0.0; mov.u32 %r0, 0; mov.u64 %d0, %mine; L:" pragma         \
    "ld.global.f32 %f1, [%d0]; add.f32 %f0, %f0, %f1; add.u64 %d0, %d0, 128;" \
    "add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, %n; @%p0 bra L;" STORE_F0

static void a_counted_loop_is_unrolled_and_its_loads_overlap(void)
{
    trace_body(&traced, 80, SUM_LOOP(""));
    CHECK_EQUAL(count("LDG"), 9);
    for (size_t i = 0; i < 9; i++)
        CHECK_EQUAL(find("LDG", i)->address, traced.data + 128 * i);
    CHECK(find("LDG", 3) < find("FADD", 0));
    CHECK_EQUAL(find("LDG", 4)->pc, find("LDG", 0)->pc);
    CHECK_EQUAL(find("LDG", 3)->sources[0], find("LDG", 0)->sources[0]);

    trace_body(&traced, 80, SUM_LOOP(".pragma \"nounroll\";"));
    CHECK_EQUAL(count("BRA"), 9);
}

static void loads_go_early_but_not_past_a_store_that_may_overlap(void)
{
    trace_body(&traced, 80,
               LOAD_F0 STEP_F0 STORE_F0
               "ld.global.f32 %f1, [%mine+128]; ld.global.f32 %f2, [%data];"
               "add.f32 %f0, %f1, %f2;" STORE_F0);
    CHECK(find("LDG", 1) < find("FFMA", 0));
    CHECK(find("LDG", 2) > find("STG", 0));
}

static void aligned_neighbours_in_shared_memory_are_one_access(void)
{
    trace_body(
        &traced, 80,
        "and.b32 %r0, %t, 28; mov.u32 %r1, tile; mad.lo.u32 %r1, %r0, 4, %r1;"
        "ld.shared.f32 %f0, [%r1+12]; ld.shared.f32 %f1, [%r1]; ld.shared.f32 %f2, [%r1+8];"
        "ld.shared.f32 %f3, [%r1+4]; st.shared.f32 [%r1+260], %f1; st.shared.f32 [%r1+256], %f0;"
        "st.shared.f32 [%r1+516], %f2; st.shared.f32 [%r1+520], %f3;");
    CHECK_EQUAL(count("LDS"), 1);
    CHECK_EQUAL(find("LDS.128", 0)->address, PTX_SHARED_WINDOW);
    CHECK_EQUAL(find("LDS.128", 0)->result % 4, 0);
    CHECK_EQUAL(find("STS.64", 0)->address, PTX_SHARED_WINDOW + 256);
    CHECK_EQUAL(count("STS"), 3);
}

static void constants_are_operands_until_hopper(void)
{
    const char *body = "add.u32 %r0, %t, %n; st.global.u32 [%mine], %r0;";
    trace_body(&traced, 70, body);
    CHECK_EQUAL(count("LDC") + count("U"), 0);
    trace_body(&traced, 90, body);
    CHECK_EQUAL(find("LDC.64", 0)->result % 2, 0);
    CHECK_EQUAL(count("ULDC"), 2);
}

static void what_all_lanes_share_is_uniform_if_the_gpu_is_named(void)
{
    const char *body = "mov.u32 %r0, %ctaid.x; mad.lo.u32 %r0, %r0, 7, %n; xor.b32 %r0, %r0, %t;"
                       "st.global.u32 [%mine], %r0;";
    trace_body(&traced, 90, body);
    CHECK(find("S2UR", 0)->result >= UNIFORM);
    CHECK_EQUAL(find("LOP3", 0)->sources[0], find("UIMAD", 0)->result);
    trace_body(&traced, 0, body);
    CHECK_EQUAL(count("U") + count("S2UR"), 0);
}

static void sums_are_shared_between_the_pipes(void)
{
    trace_body(&traced, 80,
               "mov.u32 %r0, %t;" FOUR(FOUR("add.u32 %r0, %r0, %t; st.global.u32 [%mine], %r0;")));
    CHECK(count("IADD3") >= 6 && count("IMAD.IADD") >= 6);
}

static void work_sinks_to_where_it_is_needed(void)
{
    trace_body(
        &traced, 80,
        "xor.b32 %r0, %t, 5; setp.gt.u32 %p0, %t, 3; @%p0 bra L; st.global.u32 [%mine], %r0; L:");
    CHECK_EQUAL(find("LOP3", 0)->mask, 0xf);
}

static void each_architecture_has_its_own_products(void)
{
    const char *body = "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%f0,%f1,%f2,%f3},"
                       "{%t,%t,%t,%t},{%t,%t},{0.0,0.0,0.0,0.0};"
                       "st.global.v4.f32 [%data], {%f0,%f1,%f2,%f3};";
    trace_body(&traced, 80, body);
    CHECK_EQUAL(count("HMMA"), 1);
    CHECK_EQUAL(find("HMMA.16816.F32", 0)->result, find("STG", 0)->sources[1]);
    trace_body(&traced, 75, body);
    CHECK_EQUAL(count("HMMA.1688.F32"), 2);
    trace_body(&traced, 70, body);
    CHECK_EQUAL(count("HMMA.884.F32"), 8);
}

static void an_instructions_cache_operator_outranks_the_default_unless_that_is_forced(void)
{
    const char *body = LOAD_F0 "ld.global.cs.f32 %f1, [%mine+128]; add.f32 %f0, %f0, %f1;" STORE_F0;
    traced.options = "-dlcm=cg";
    trace_body(&traced, 80, body);
    CHECK(count("LDG.E.STRONG.GPU") == 1 && count("LDG.E.EF") == 1);
    traced.options = "-flcm=cg";
    trace_body(&traced, 80, body);
    traced.options = NULL;
    CHECK_EQUAL(count("LDG.E.STRONG.GPU"), 2);
}

static void a_division_takes_its_slow_path_for_a_zero(void)
{
    const char *body = "cvt.rn.f32.u32 %f0, %r0; div.rn.f32 %f0, %f0, 3.0;" STORE_F0;
    char text[256];
    snprintf(text, sizeof text, "add.u32 %%r0, %%t, 1; %s", body);
    trace_body(&traced, 80, text);
    CHECK(count("CALL") == 0 && find("BRA", 0)->mask == UINT32_MAX);
    snprintf(text, sizeof text, "and.b32 %%r0, %%t, 30; %s", body);
    trace_body(&traced, 80, text);
    CHECK_EQUAL(find("CALL", 0)->mask, 3);
    CHECK_EQUAL(find("BRA", 0)->mask, ~3U);
}

static void one_lane_does_an_integer_atomic_on_one_word(void)
{
    trace_body(&traced, 80,
               "setp.gt.u32 %p0, %t, 3; @%p0 red.global.add.u32 [%data], 1;"
               "red.global.add.u32 [%mine], 1; red.global.add.f32 [%data+4], 1.0;");
    CHECK_EQUAL(find("RED.E", 0)->mask, 0x10);
    CHECK_EQUAL(find("RED.E", 0)->address, traced.data);
    CHECK(find("RED.E", 1)->mask == UINT32_MAX && find("RED.E", 2)->mask == UINT32_MAX);
}

static void lanes_that_skip_the_last_barrier_wait_for_the_others(void)
{
    trace_body(&traced, 80,
               "mov.u32 %r0, 0; L: setp.le.u32 %p0, %t, %r0; @%p0 bra M; bar.sync 0;"
               "M: add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, 4; @%p0 bra L;"
               "st.global.u32 [%mine], %r0;");
    CHECK_EQUAL(count("BAR"), 4);
    CHECK_EQUAL(find("STG", 0)->mask, UINT32_MAX);
}

int main(void)
{
    RUN(repeated_and_dead_work_goes);
    RUN(pairs_of_operations_become_one);
    RUN(arithmetic_saturates_its_own_result);
    RUN(a_short_branch_is_predicated_and_a_long_one_has_a_barrier);
    RUN(a_branch_to_the_end_is_an_exit);
    RUN(a_counted_loop_is_unrolled_and_its_loads_overlap);
    RUN(loads_go_early_but_not_past_a_store_that_may_overlap);
    RUN(aligned_neighbours_in_shared_memory_are_one_access);
    RUN(constants_are_operands_until_hopper);
    RUN(what_all_lanes_share_is_uniform_if_the_gpu_is_named);
    RUN(sums_are_shared_between_the_pipes);
    RUN(work_sinks_to_where_it_is_needed);
    RUN(each_architecture_has_its_own_products);
    RUN(an_instructions_cache_operator_outranks_the_default_unless_that_is_forced);
    RUN(a_division_takes_its_slow_path_for_a_zero);
    RUN(one_lane_does_an_integer_atomic_on_one_word);
    RUN(lanes_that_skip_the_last_barrier_wait_for_the_others);
    forget(&traced);
    return TESTS_STATUS;
}
