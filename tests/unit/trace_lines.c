/* What single instruction lines mean. */
#include "check.h"
#include "trace/reader.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static struct trace_reader *reader;
static struct trace_command command;
static struct trace_block *block;
static struct error error;

static void forget(void)
{
    trace_block_free(block);
    trace_kernel_close(command.kernel);
    trace_close(reader);
    block = NULL;
    command.kernel = NULL;
    reader = NULL;
}

/* Reads a raw kernel of one block. */
static bool read_block(int version, int warps, const char *lines)
{
    forget();
    char path[32];
    const int fd = memfd_create("trace", 0);
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    dprintf(fd,
            "-grid dim = (1,1,1)\n-block dim = (%d,1,1)\n-binary version = 90\n"
            "-accelsim tracer version = %d\n#\n%s",
            warps * WARP_SIZE, version, lines);
    reader = trace_open(path, NULL, &error);
    const bool ok = trace_next_command(reader, &command, &error) && command.kind == TRACE_APP &&
                    trace_next_command(reader, &command, &error) &&
                    trace_next_block(command.kernel, &block, &error);
    close(fd);
    return ok;
}

/* In one warp, where the line comes twice so that both paths see it. */
static bool read_line(int version, const char *line, const char *exit_ending)
{
    char lines[4096];
    snprintf(lines, sizeof lines, "0 0 0 0 %s\n0 0 0 0 %s\n0 0 0 0 0ff0 ffffffff 0 EXIT 0 0%s\n",
             line, line, exit_ending);
    return read_block(version, 1, lines) && CHECK_EQUAL(block->warps[0].op_count, 3);
}

static void check_addresses(int version, const char *line, enum trace_addressing addressing,
                            const uint64_t *wanted)
{
    if (!CHECK(read_line(version, line, version > 3 ? " 0" : "")))
        return;
    const uint64_t *words = block->warps[0].addresses;
    for (int i = 0; i < 2; i++) {
        const struct trace_op op = block->warps[0].ops[i];
        CHECK_EQUAL(op.addressing, addressing);
        for (uint32_t k = 0; k < (uint32_t)__builtin_popcount(op.mask); k++)
            CHECK_EQUAL(trace_address(op, words, k), wanted[k]);
        words += trace_address_words(op);
    }
}

#define AT(...) ((const uint64_t[]){__VA_ARGS__})

static void each_mode_gives_its_addresses_and_even_ones_are_strided(void)
{
    check_addresses(4, "0 00000700 1 R8 LDS 1 R3 4 1 0x100 -4 0", ADDRESSES_STRIDED,
                    AT(256, 252, 248));
    check_addresses(4, "0 00000085 0 STS 1 R3 4 2 0x80 64 -128 0", ADDRESSES_LISTED,
                    AT(128, 192, 64));
    check_addresses(4, "0 00000085 0 STS 1 R3 4 2 0x80 8 8 0", ADDRESSES_STRIDED,
                    AT(128, 136, 144));
    check_addresses(4, "0 00000400 0 STS 1 R3 4 2 0x80 77", ADDRESSES_STRIDED, AT(128));
    check_addresses(4, "0 00000007 0 STS 1 R3 4 0 0x8 0x4 0x0 0", ADDRESSES_STRIDED, AT(8, 4, 0));
    check_addresses(4, "0 00000003 0 STS 1 R3 4 1 0x0 -1 0", ADDRESSES_STRIDED, AT(0, UINT64_MAX));
    check_addresses(4, "0 00000000 0 STS 1 R3 4 1 0x0 0 0", ADDRESSES_NONE, AT(0));
    check_addresses(4, "0 00000000 0 STS 1 R3 4 0 0", ADDRESSES_NONE, AT(0));
    check_addresses(4, "0 00000003 0 STS.4 1 R3 0 1 0x10 1 0", ADDRESSES_STRIDED, AT(16, 17));
}

static void addresses_made_for_other_lanes_are_used_as_accel_sim_does(void)
{
    check_addresses(1, "0 00000006 0 STS 1 R3 4 0 0x8 0x20 0x30", ADDRESSES_STRIDED, AT(8, 32));
    check_addresses(3, "0 00000006 0 STS 1 R3 4 2 0x8 4 4 4", ADDRESSES_STRIDED, AT(8, 12));
    check_addresses(3, "0 0000000b 0 STS 1 R3 4 1 0x10 4", ADDRESSES_LISTED, AT(16, 20, 0));
    CHECK(!read_line(4, "0 00000006 0 STS 1 R3 4 0 0x8 0x20 0x30 0", " 0"));
    CHECK(strstr(error.text, "[address-count]"));
    CHECK(!read_line(3, "0 00000007 0 STS 1 R3 4 2 0x8 4", ""));
    CHECK(strstr(error.text, "[address-count]"));
}

static void any_line_may_say_that_it_has_no_values(void)
{
    CHECK(read_line(6, "0 ffffffff 0 NOP 0 0 0 0", " 0 0 NoVal"));
    CHECK(read_line(6, "0 ffffffff 0 NOP 0 0 0 0 NoVal", " 0 0"));
}

static void uniform_registers_are_kept_apart_and_each_register_once(void)
{
    if (!CHECK(read_line(6, "0 ffffffff 1 UR4 R2UR 4 R7 UR7 R255 R7 0 -1 5 NoVal", " 0 0 NoVal")))
        return;
    const struct trace_inst *inst = block->insts;
    CHECK(!inst->has_destination);
    CHECK_EQUAL(inst->source_count, 2);
    CHECK_EQUAL(inst->sources[0], 7);
    CHECK_EQUAL(inst->sources[1], 255);
    CHECK(inst->has_uniform_destination && inst->uniform_destination == 4);
    CHECK(inst->uniform_source_count == 1 && inst->uniform_sources[0] == 7);
    CHECK_EQUAL(inst->immediates[0], -1);
    CHECK_EQUAL(inst->immediates[1], 5);
    CHECK(strcmp(inst->text, "R2UR UR4, R7, UR7, R255, R7") == 0);
}

static void one_pc_can_carry_two_instructions(void)
{
    if (!CHECK(read_line(3, "0ff0 ffffffff 0 NOP 0 0", "")))
        return;
    CHECK_EQUAL(block->inst_count, 2);
    CHECK(block->insts[block->warps[0].ops[2].inst].flags & ISA_EXIT);
}

static void the_commit_flag_is_told_from_the_width(void)
{
    if (CHECK(read_line(5, "0 ffffffff 1 R24 HGMMA.64x8x16.F32 1 R24 1 0 3 4", " 0 0")))
        CHECK(block->insts->immediates[0] == 3 && block->insts->closes_group);
    if (CHECK(read_line(5, "0 ffffffff 1 R24 HGMMA.64x8x16.F32 1 R24 0 3", " 0")))
        CHECK(block->insts->immediates[0] == 3 && !block->insts->closes_group);
}

static void addresses_and_memory_timing_go_together(void)
{
    if (CHECK(read_line(3, "0 ffffffff 1 R1 LDG.E 1 R2 0", "")))
        CHECK(block->insts->unit == UNIT_INT && !block->insts->flags);
    if (CHECK(read_line(3, "0 ffffffff 0 CCTL.IV 1 R2 4 1 0x100 4", "")))
        CHECK_EQUAL(block->warps[0].ops[1].addressing, ADDRESSES_NONE);
}

#define NEWEST " 0 0 NoVal"

/* The second of the line's two records. */
static const struct trace_record *record_of(const char *line, const char *exit_ending)
{
    static const struct trace_record none[3];
    return CHECK(read_line(6, line, exit_ending)) ? trace_record_next(block->warps[0].records)
                                                  : none;
}

static bool has_rows(const struct trace_record *record, uint32_t place, struct trace_rows want)
{
    const struct trace_rows *got = trace_record_rows(record) + place;
    return place < record->item_count && got->address == want.address && got->bytes == want.bytes &&
           got->count == want.count && (want.count == 1 || got->pitch == want.pitch);
}

#define LOAD "0 00000001 0 UTMALDG.2D 0 "

static void a_transfers_elements_become_rows(void)
{
    const struct trace_record *record = record_of(
        LOAD "4 0x01000408 1 0x0005 28 0 4 0x1000 7 4 252 4 252 4 -1000 9 9 NoVal", NEWEST);
    CHECK(record->has_barrier && record->barrier == 0x1000408 && record->multicast == 5);
    CHECK(record->bytes == 28 && record->item_count == 2 && block->reaches_peers);
    CHECK(has_rows(record, 0, (struct trace_rows){0x1000, 256, 8, 3}));
    CHECK(has_rows(record, 1, (struct trace_rows){0x1204 - 1000, 0, 4, 1}));

    record = record_of(LOAD "16 0x408 0 32 0 3 2 0x2000 0x2010 0 0 NoVal", NEWEST);
    CHECK(!record->multicast && record->item_count == 1 && !block->reaches_peers);
    CHECK(has_rows(record, 0, (struct trace_rows){0x2000, 0, 32, 1}));
}

static void bytes_out_of_bounds_count_once_however_they_are_declared(void)
{
    CHECK_EQUAL(record_of(LOAD "16 0x408 0 64 32 4 0x1000 4 16 0 0 NoVal", NEWEST)->bytes, 64);
    CHECK_EQUAL(record_of(LOAD "16 0x408 0 32 32 4 0x1000 2 16 0 0 NoVal", NEWEST)->bytes, 64);
    CHECK_EQUAL(record_of(LOAD "16 0x408 0 64 64 4 0x0 4 0 0 NoVal", NEWEST)->bytes, 64);
    const struct trace_record *record = record_of(LOAD "16 0x408 0 0 64 3 0 0 0 NoVal", NEWEST);
    CHECK(record->bytes == 64 && record->item_count == 0);
}

static void older_layouts_of_a_transfer_are_read(void)
{
    const struct trace_record *record = record_of(LOAD "8 4 0x1000 3 8 8 7 NoVal", " 0 NoVal");
    CHECK(!record->has_barrier && has_rows(record, 0, (struct trace_rows){0x1000, 0, 24, 1}));
    record = record_of(LOAD "8 0x408 40 3 4 0x1000 0 0 NoVal", NEWEST);
    CHECK(record->bytes == 40 && has_rows(record, 0, (struct trace_rows){0x1000, 0, 8, 1}));
    CHECK_EQUAL(record_of(LOAD "0 3", " 0")->item_count, 0);
}

static void a_damaged_transfer_is_refused(void)
{
    CHECK(!read_line(6, LOAD "8 0x408 0 16 0 5 0x1000 2 8 0 0 NoVal", NEWEST));
    CHECK(strstr(error.text, "neither mode 3"));
    CHECK(!read_line(6, LOAD "8 0x408 0 16 0 4 0x1000 2 8q 0 0 NoVal", NEWEST));
    CHECK(strstr(error.text, "not '8q'"));
    CHECK(!read_line(6, LOAD "99999999 0x408 0 16 0 4 0x1000 2 8 0 0 NoVal", NEWEST));
    CHECK(strstr(error.text, "[limit]"));
}

static void an_mbarrier_operation_keeps_each_lanes_address_and_value(void)
{
    const struct trace_record *record = record_of(
        "0 00000001 1 UR63 SYNCS.EXCH.64 2 UR4 UR6 8 2 0x400 0 0 Val 1 0 1 400 1 7fff0000001fffc0",
        NEWEST);
    CHECK(record->kind == ASYNC_INIT && trace_record_targets(record)->value == 32);
    record = record_of("0 ffffffff 0 SYNCS.PHASECHK.TRANS64.TRYWAIT 2 R0 R4 4 1 0x430 0 0 0 Val "
                       "1 00000430 1 80000000",
                       NEWEST);
    const struct trace_target *targets = trace_record_targets(record);
    CHECK(record->item_count == 1 && targets->lanes == 32 && targets->value == 1);
    record = record_of("0 01000001 1 R255 SYNCS.ARRIVE.TRANS64.RED.A1T0 2 R0 R255 4 2 0x430 "
                       "33554432 0 0 NoVal",
                       NEWEST);
    targets = trace_record_targets(record);
    CHECK(record->item_count == 2 && targets[1].address == 0x2000430 && !block->lacks_values);
}

static void a_barriers_registers_become_its_immediates(void)
{
    if (CHECK(read_line(6, "0 ffffffff 1 R6 BAR.ARV 0 0 256 0 Val 1 00000003", NEWEST)))
        CHECK(block->insts->immediates[0] == 3 && block->insts->immediates[1] == 256);
    if (CHECK(read_line(6, "0 ffffffff 0 BAR.SYNC 1 R7 0 2 0 Val 1 00000080", NEWEST)))
        CHECK(block->insts->immediates[0] == 2 && block->insts->immediates[1] == 128);
}

static void warps_that_ran_alike_share_their_ops_but_not_their_addresses(void)
{
    if (!CHECK(read_block(
            3, 3,
            "0 0 0 0 00 ffffffff 0 STS 0 4 1 0x000 4\n0 0 0 0 10 ffffffff 0 EXIT 0 0\n"
            "0 0 0 1 00 ffffffff 0 STS 0 4 1 0x100 4\n0 0 0 1 10 ffffffff 0 EXIT 0 0\n"
            "0 0 0 2 00 0000ffff 0 STS 0 4 1 0x200 4\n0 0 0 2 10 ffffffff 0 EXIT 0 0\n")))
        return;
    CHECK(block->warps[1].ops == block->warps[0].ops);
    CHECK_EQUAL(block->warps[2].ops[0].mask, 0xffff);
    CHECK_EQUAL(block->op_count, 6);
    for (uint64_t i = 0; i < 3; i++)
        CHECK_EQUAL(block->warps[i].addresses[0], 0x100 * i);
}

int main(void)
{
    RUN(each_mode_gives_its_addresses_and_even_ones_are_strided);
    RUN(addresses_made_for_other_lanes_are_used_as_accel_sim_does);
    RUN(any_line_may_say_that_it_has_no_values);
    RUN(uniform_registers_are_kept_apart_and_each_register_once);
    RUN(one_pc_can_carry_two_instructions);
    RUN(the_commit_flag_is_told_from_the_width);
    RUN(addresses_and_memory_timing_go_together);
    RUN(a_transfers_elements_become_rows);
    RUN(bytes_out_of_bounds_count_once_however_they_are_declared);
    RUN(older_layouts_of_a_transfer_are_read);
    RUN(a_damaged_transfer_is_refused);
    RUN(an_mbarrier_operation_keeps_each_lanes_address_and_value);
    RUN(a_barriers_registers_become_its_immediates);
    RUN(warps_that_ran_alike_share_their_ops_but_not_their_addresses);
    forget();
    return TESTS_STATUS;
}
