/* The order in which each policy issues from the warps of one scheduler. */
#include "script.h"

/* Eight warp slots, and an integer pipe that keeps its order and never stalls. */
#define ONE_SCHEDULER                                                                      \
    "gpgpu_sub_core_model=0 gpgpu_num_sched_per_core=1 gpgpu_shader_core_pipeline=256:32 " \
    "trace_opcode_latency_initiation_int=1,1 gpgpu_perfect_mem=1 gpgpu_scheduler="

/* Warp w runs on w + 1 lanes, which tells whose instruction has completed. */
static const struct script_kernel three_ready = {
    .code = {"4*@1 " NOP, "4*@3 " NOP, "4*@7 " NOP},
};
/* Warp 0 can issue its second instruction five cycles after its first. */
static const struct script_kernel one_waits = {.code = {"2*@1 1 R1 S2R 0 0;", "8*@3 " NOP}};

/* `want` has a letter a cycle, from the first issue on: a warp's number, x for an EXIT or '.'. */
static void check_order(const char *overrides, struct script_kernel kernel, const char *want)
{
    enum { FIRST_COMPLETION = 8 };
    struct config config = volta_with(overrides);
    struct counters before = {0};
    char got[64] = {0};
    for (size_t i = 0; want[i]; i++) {
        config.max_cycles = FIRST_COMPLETION + i;
        const struct counters *now =
            &run_script(&config, ENGINE_FAST, &kernel, 1)->kernels[0].total[UNITS_SM];
        got[i] = now->lanes[32] > before.lanes[32] ? 'x' : '.';
        for (int warp = 0; warp < SCRIPT_WARPS; warp++)
            if (now->lanes[warp + 1] > before.lanes[warp + 1])
                got[i] = "01234567"[warp];
        before = *now;
    }
    if (!CHECK(strcmp(got, want) == 0))
        printf("# got %s, want %s\n", got, want);
}

static void lrr_takes_the_next_warp_that_can_issue(void)
{
    check_order(ONE_SCHEDULER "lrr", three_ready, "012012012012xxx");
    check_order(ONE_SCHEDULER "lrr", one_waits, "0111101x111x");
}

static void gto_stays_with_a_warp_until_it_stalls(void)
{
    check_order(ONE_SCHEDULER "gto", three_ready, "0000x1111x2222x");
    check_order(ONE_SCHEDULER "gto", one_waits, "011111111x0x");
}

static void old_goes_back_to_the_oldest_at_once(void)
{
    check_order(ONE_SCHEDULER "old", one_waits, "011110x1111x");
}

static void rrr_waits_for_the_warp_whose_turn_it_is(void)
{
    check_order(ONE_SCHEDULER "rrr", three_ready, "012012012012xxx");
    check_order(ONE_SCHEDULER "rrr", one_waits, "01...01x111111x");
    CHECK_EQUAL(run_kernel(ONE_SCHEDULER "rrr", one_waits)->stats.count[STAT_STALL_POLICY], 3);
}

/* Scheduler 1 goes first in cycle 3, and spends its first turn on both halves of warp 0's pair. */
static void rrr_gives_every_schedulers_first_turn_to_warp_0(void)
{
    const char *dual = "gpgpu_scheduler=rrr gpgpu_sub_core_model=0 gpgpu_max_insn_issue_per_warp=2";
    const struct script_kernel kernel = {.code = {"0 FSETP 0 0;"}};
    CHECK_EQUAL(run_kernel(dual, kernel)->stats.count[STAT_ISSUE_USED], 1);
    /* One at a time, schedulers 1 and 2 issue them. The warp's own has nothing from cycle 3 to 9.
     */
    CHECK_EQUAL(stat_of(STAT_STALL_DRAIN, "gpgpu_scheduler=rrr", "0 FSETP 0 0;"), 9 - 3 + 1);
}

static void warp_limiting_counts_a_stalled_warp(void)
{
    check_order(ONE_SCHEDULER "warp_limiting:2:1", one_waits, "0....0x11111111x");
    check_order(ONE_SCHEDULER "warp_limiting:2:2", one_waits, "011111111x0x");
}

/* A warp that waits for arithmetic keeps its place. */
static void two_level_promotes_a_warp_when_a_place_falls_free(void)
{
    check_order(ONE_SCHEDULER "two_level_active:2:0:1", three_ready, "01010101xx2222x");
    check_order(ONE_SCHEDULER "two_level_active:1:0:1", one_waits, "0....0x11111111x");
}

static uint64_t cycles_for_ten_readers(const char *overrides, const char *between)
{
    uint64_t cycles[2];
    for (int i = 0; i < 2; i++) {
        char code[SCRIPT_SIZE];
        sprintf(code, LDG(0) "%s%d*0 ISETP 1 R1 0;", between, 10 + 10 * i);
        cycles[i] = stat_of(STAT_CYCLES, overrides, code);
    }
    return cycles[1] - cycles[0];
}

/* With a stale mark each reader sends the warp round all eight slots. */
static void a_long_operations_mark_goes_stale_unless_it_is_exact(void)
{
#define TWO_LEVEL ONE_SCHEDULER "two_level_active:1:0:1 "
    CHECK_EQUAL(cycles_for_ten_readers(TWO_LEVEL, ""), 10 * 8);
    CHECK_EQUAL(cycles_for_ten_readers(TWO_LEVEL, FADD), 10);
    CHECK_EQUAL(cycles_for_ten_readers(TWO_LEVEL "gpusim_exact_long_operations=1", ""), 10);
}

/* The load issues in cycle 3 and releases its register in 7. A demoted warp is back in 11. */
static void a_generic_load_with_no_lane_is_no_long_operation(void)
{
    CHECK_EQUAL(stat_of(STAT_CYCLES, TWO_LEVEL, "@0 1 R1 LD.E 1 R1 4 0;" FADD), 7 + 7);
    CHECK_EQUAL(stat_of(STAT_CYCLES, TWO_LEVEL, "@0 1 R1 LDG.E 1 R1 4 0;" FADD), 11 + 7);
}

/* Warp 1 needs the only place, which warp 0 gives up while its load is out. */
static void an_exact_mark_still_demotes_a_waiting_warp(void)
{
    const struct script_kernel kernel = {.code = {LDG(0) FADD, "8*@3 " NOP}};
    check_order(TWO_LEVEL "gpusim_exact_long_operations=1", kernel, ".11111111x");
}

int main(void)
{
    RUN(lrr_takes_the_next_warp_that_can_issue);
    RUN(gto_stays_with_a_warp_until_it_stalls);
    RUN(old_goes_back_to_the_oldest_at_once);
    RUN(rrr_waits_for_the_warp_whose_turn_it_is);
    RUN(rrr_gives_every_schedulers_first_turn_to_warp_0);
    RUN(warp_limiting_counts_a_stalled_warp);
    RUN(two_level_promotes_a_warp_when_a_place_falls_free);
    RUN(a_long_operations_mark_goes_stale_unless_it_is_exact);
    RUN(a_generic_load_with_no_lane_is_no_long_operation);
    RUN(an_exact_mark_still_demotes_a_waiting_warp);
    return TESTS_STATUS;
}
