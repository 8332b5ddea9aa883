/* The compact form stands for any text byte for byte, is read just as that text is, and lets no
 * damage past. The texts repeat themselves as real ones do, and so try text's fast paths too. */
#include "base/compress.h"
#include "check.h"
#include "trace/compact/chunk.h"
#include "trace/compact/decode.h"
#include "trace/compact/encode.h"
#include "trace/compact/format.h"
#include "trace_digest.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum { BLOCKS = 12, WARPS = 3, LONG_RUN_START = 1900, ROOM = 16 << 20 };

static char path[] = P_tmpdir "/gpusim-test-XXXXXX";
static char text[ROOM];
static uint64_t state;

static uint32_t pick(uint32_t limit)
{
    return (uint32_t)random_below(&state, limit);
}

/* ---- Texts ---- */

/* What comes after a line's PC. */
static const char *const usual_lines[] = {
    "ffffffff 1 R1 MOV 0 0 -7",
    "ffffffff 1 UR4 UIADD3 3 UR10 UP0 R255 0 18446744073709551615",
    "0000ff00 1 P1 ISETP.GE.AND 3 R100 R9 R100 0 0",
    "ffffffff 0 BAR.SYNC 0 0 0",
    "0000ffff 1 R4 LDG.E 1 R2 4 1 0x7f1000000000 4 0",
    "00000007 0 STG.E 2 R2 R4 4 2 0x7f1000000100 -128 123456789012 0",
    "0000000d 0 STG.E 2 R2 R4 4 2 0x7f1000000100 64 64 0",
    "00000013 1 R5 LDS 1 R2 4 0 0x00007f0010000010 0x00007f0010000000 0x00007f0010000400 0",
    "00000000 1 R5 LDG.E 1 R2 4 1 0x0 0 0",
    "00000100 1 R5 LDG.E 1 R2 4 1 0x7f1000000abc 8 0",
    "ffffffff 0 LDGSTS.E 2 R3 R8 4 1 0x7f1000000000 4 0",
    "ffffffff 0 STG.E 2 R2 R4 4 1 0x7f1000000000 4 0 STORE_DATA 17",
};

/* Each of these needs the reader's care, or is spelt as no form can be. */
static const char *const odd_lines[] = {
    "00000005 1 R7 LDG.E 1 R2 4 1 0x7f1000000000 -8 0",
    "ffffffff 1 R7 LDG.E 1 R2 4 1 0x0 0 0",
    "ffffffff 0 LDGSTS.E 2 R3 R8 4 1 0x100 4 0",
    "ffffffff 1 R7 LDG.E 1 R2 0 0",
    "ffffffff 0 CCTL 1 R2 4 1 0x7f1000000000 4 0",
    "ffffffff 0 NOVEL 0 0 0",
    "ffffffff 0 UCGABAR_ARV 0 0 0",
    "00000001 0 SYNCS.ARRIVE.TRANS64.A1T0 1 R2 8 1 0x400 0 0",
    "ffffffff 1 R3 BAR.SYNC 0 0 64 Val 1 2",
    "00000003 1 R6 LDG.E 1 R2 4 0 0xffffffffffffffff 0x10 0",
    "ffffffff 1 R01 MOV  0 0 0",
    "ffffffff 0 REPLAY_START 0 0 0",
};

struct style {
    const char *blank, *line_end;
    bool has_columns, has_source_lines, has_clusters;
    uint32_t oddness; /* of a thousand lines */
    uint32_t length;
};

static char *write_line(char *at, const struct style *style, uint32_t block, uint32_t warp,
                        uint32_t pc, const char *rest)
{
    if (style->has_columns)
        at += sprintf(at, "%u 0 0 %u ", block, warp);
    if (style->has_source_lines && !strstr(rest, "REPLAY"))
        at += sprintf(at, "%u ", pc / 3);
    char *const start = at;
    at += sprintf(at, "%04x %s%s", pc * 16, rest, style->line_end);
    char *address = strstr(start, "7f1");
    if (address)
        address[6 + pick(3)] = (char)('0' + warp);
    return at;
}

/* Most warps take the same way through the program. */
static char *write_warp(char *at, const struct style *style, uint32_t block, uint32_t warp)
{
    const uint32_t count = pick(8) ? style->length : pick(style->length);
    at += sprintf(at, "%swarp = %u\ninsts = %u\n", style->blank, warp, count);
    for (uint32_t i = 0, pc = 0; i < count; i++, pc += pick(200) ? 1 : 9) {
        const char *rest = usual_lines[pc < LONG_RUN_START ? pc % 20 % COUNT_OF(usual_lines) : 0];
        if (i + 1 == count) {
            rest = "ffffffff 0 EXIT 0 0 0";
        } else if (pick(1000) < style->oddness) {
            rest = odd_lines[pick(COUNT_OF(odd_lines))];
            pc -= pc && pick(2);
        }
        at = write_line(at, style, block, warp, pc, rest);
    }
    return at;
}

static char *write_kernel(char *at, uint32_t id, uint32_t length)
{
    const struct style style = {pick(2) ? "\n" : "",
                                pick(2) ? " \n" : "\n",
                                !pick(4),
                                !pick(4),
                                !pick(4),
                                pick(2) * pick(12),
                                length};
    at += sprintf(at,
                  "-kernel id = %u\n-grid dim = (%d,1,1)\n-block dim = (%d,1,1)\n"
                  "-binary version = 90\n-accelsim tracer version = 5\n-enable lineinfo = %d\n#\n",
                  id, BLOCKS, WARPS * WARP_SIZE, style.has_source_lines);
    for (uint32_t block = 0; block < BLOCKS; block++) {
        at +=
            sprintf(at, "%s#BEGIN_TB\n%sthread block = %u,0,0\n", style.blank, style.blank, block);
        if (style.has_clusters)
            at += sprintf(at, "cluster id = %u,0,0\ncluster cta = %u,0,0\ncluster rank = %u\n",
                          block / 2, block % 2, block % 2);
        for (uint32_t warp = 0; warp < WARPS; warp++)
            at = write_warp(at, &style, block, warp);
        at += sprintf(at, "%s#END_TB\n", style.blank);
    }
    return at;
}

/* Two kernels, with so many bytes then spoilt. Returns the size. */
static size_t make_text(uint64_t seed, uint32_t length, uint32_t strays)
{
    static const char stray_bytes[] = "0123459afAx-=# \n\r\0\xff";
    state = seed;
    char *end = stpcpy(write_kernel(text, 1, length), "MemcpyHtoD,0x7f1000000000,4096\n");
    const uint32_t size = (uint32_t)(write_kernel(end, 2, length) - text);
    for (; strays; strays--)
        text[pick(size)] = stray_bytes[pick(sizeof stray_bytes - 1)];
    return size;
}

/* ---- Files ---- */

static FILE *create_file(void)
{
    unlink(path); /* some file systems wait for the disk when a file is rewritten */
    return fopen(path, "wx");
}

static void write_file(const char *bytes, size_t size)
{
    FILE *file = create_file();
    fwrite(bytes, 1, size, file);
    fclose(file);
}

static void write_compact(size_t size)
{
    FILE *file = create_file();
    FILE *encoder = compress_into(file, trace_codec_for_name(".tracec"));
    fwrite(text, 1, size, encoder);
    CHECK(fclose(encoder) == 0);
    fclose(file);
}

/* Takes over `input`. The result lasts until the next call. */
static char *read_all(struct input *input, size_t *size)
{
    static char bytes[ROOM];
    *size = 0;
    for (size_t got = 1; got; *size += got)
        got = input->source.read(input, input->source.state, bytes + *size, 64 << 10);
    CHECK(!input->failure[0]);
    input_close(input);
    return bytes;
}

static void check_round_trip(size_t size)
{
    struct compact_cache cache = {0};
    size_t got = 0;
    write_compact(size);
    const char *back = read_all(trace_input_from_fd(open(path, O_RDONLY), &cache), &got);
    CHECK(got == size && memcmp(back, text, size) == 0);
    compact_cache_free(&cache);
}

/* ---- Readings ---- */

static void digest_finding(void *digest, const char *check, struct position where,
                           const char *words)
{
    digest_text(digest, check);
    digest_number(digest, where.line);
    digest_text(digest, words);
}

static void digest_run(void *digest, const struct trace_run *run)
{
    const uint64_t *words = run->ops.addresses;
    for (size_t i = 0; i < run->ops.op_count; i++) {
        digest_number(digest, run->lines[i]);
        digest_op(digest, &run->insts[run->ops.ops[i].inst], run->ops.ops[i].mask, NULL);
        for (uint32_t k = trace_address_words(run->ops.ops[i]); k; k--)
            digest_number(digest, *words++);
    }
}

/* What digest_block leaves out. */
static void digest_details(uint64_t *digest, const struct trace_block *block)
{
    const uint64_t numbers[] = {block->line,        block->op_count,
                                block->has_cluster, block->cluster[0],
                                block->is_async,    block->cluster[TRACE_CLUSTER_RANK]};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        digest_number(digest, numbers[i]);
    for (const struct trace_inst *inst = block->insts; inst < block->insts + block->inst_count;
         inst++) {
        for (size_t at = 0; at <= offsetof(struct trace_inst, uniform_sources); at++)
            digest_number(digest, ((const uint8_t *)inst)[at]);
        digest_number(digest, inst->first_line);
        digest_text(digest, inst->opcode);
    }
}

static bool digest_in_detail(uint64_t *digest, struct trace_kernel *kernel, struct error *error)
{
    struct trace_block *block = NULL;
    bool ok = true;
    while ((ok = trace_next_block(kernel, &block, error)) && block) {
        digest_block(digest, block);
        digest_details(digest, block);
        trace_block_free(block);
    }
    trace_kernel_close(kernel);
    return ok;
}

enum manner { AS_A_SIMULATOR, AS_LINT, MANNERS };

/* The blocks, and every message with its line. */
static uint64_t digest_reading(enum manner manner, bool is_plain)
{
    uint64_t blocks = 0;
    uint64_t runs = 0;
    uint64_t messages = 0;
    const struct warnings findings = {digest_finding, &messages};
    struct trace_options options = {.warnings = &findings, .plain = is_plain, .context = &runs};
    if (manner == AS_LINT) {
        options.errors = &findings;
        options.scan = digest_run;
    }
    struct error error = {0};
    struct trace_reader *reader = trace_open_with(path, &options, &error);
    struct trace_command command;
    while (trace_next_command(reader, &command, &error) && command.kind != TRACE_END &&
           (!command.kernel || digest_in_detail(&blocks, command.kernel, &error)))
        continue;
    trace_close(reader);
    digest_text(&messages, error.text);
    return blocks ^ runs ^ messages;
}

static bool is_refused(bool is_plain)
{
    uint64_t digest = 0;
    struct error error;
    return !digest_trace(&digest, path, (struct trace_options){.plain = is_plain}, &error);
}

/* ---- Tests ---- */

static void any_text_comes_back_as_it_was(void)
{
    for (uint32_t seed = 0; seed < 80; seed++)
        check_round_trip(make_text(seed, 30, seed * seed / 4) - seed % 3);
    check_round_trip(0);
}

static void check_readings(size_t size)
{
    uint64_t expected[MANNERS];
    write_file(text, size);
    for (enum manner manner = 0; manner < MANNERS; manner++) {
        expected[manner] = digest_reading(manner, true);
        CHECK(digest_reading(manner, false) == expected[manner]);
    }
    write_compact(size);
    for (enum manner manner = 0; manner < MANNERS; manner++)
        CHECK(digest_reading(manner, false) == expected[manner]);
}

static void it_is_read_as_its_text_is(void)
{
    for (uint32_t seed = 0; seed < 100; seed++)
        check_readings(make_text(seed, 30, seed % 2 * seed % 5));
}

/* It has several chunks, long runs, and more instructions with addresses than there are guesses. */
static void so_is_a_long_one(void)
{
    const size_t size = make_text(1, 2200, 0);
    check_round_trip(size);
    check_readings(size);
    size_t packed_size = 0;
    const char *packed = read_all(input_from_fd(open(path, O_RDONLY)), &packed_size);
    const bool first_chunk_is_last = packed[strlen(COMPACT_FIRST_LINE)];
    CHECK(!first_chunk_is_last);
}

static void *finish_claim(void *claim)
{
    struct error error;
    return trace_finish_block(claim, &error) ? claim : NULL;
}

/* Returns how many blocks had something left to do. */
static uint32_t digest_on_threads(uint64_t *digest, struct trace_kernel *kernel)
{
    struct trace_claim claims[BLOCKS + 1];
    pthread_t threads[BLOCKS];
    struct error error;
    uint32_t count = 0;
    uint32_t unfinished = 0;
    for (; trace_claim_block(kernel, &claims[count], &error) && claims[count].block; count++) {
        unfinished += claims[count].rest != NULL;
        CHECK(pthread_create(&threads[count], NULL, finish_claim, &claims[count]) == 0);
    }
    digest_number(digest, trace_kernel_header(kernel)->id);
    for (uint32_t i = 0; i < count; i++) {
        void *result = NULL;
        CHECK(pthread_join(threads[i], &result) == 0 && result);
        digest_block(digest, claims[i].block);
        trace_block_free(claims[i].block);
    }
    trace_kernel_close(kernel);
    return unfinished;
}

static void threads_can_finish_its_blocks(void)
{
    uint32_t unfinished = 0;
    for (uint32_t seed = 0; seed < 6; seed++) {
        state = seed;
        write_compact((size_t)(write_kernel(text, 1, 30) - text));
        struct error error;
        uint64_t expected = 0;
        uint64_t digest = 0;
        CHECK(digest_trace(&expected, path, (struct trace_options){.plain = true}, &error));
        struct trace_reader *reader = trace_open(path, NULL, &error);
        struct trace_command command;
        while (trace_next_command(reader, &command, &error) && command.kind != TRACE_END)
            unfinished += command.kernel ? digest_on_threads(&digest, command.kernel) : 0;
        trace_close(reader);
        CHECK(digest == expected);
    }
    CHECK(unfinished > BLOCKS);
}

static void every_cut_and_every_changed_byte_is_refused(void)
{
    size_t size = 0;
    write_compact(make_text(2, 14, 0));
    CHECK(!is_refused(false));
    char *bytes = read_all(input_from_fd(open(path, O_RDONLY)), &size);
    for (size_t at = strlen(COMPACT_MARKER); at < size; at++) {
        write_file(bytes, at);
        CHECK(is_refused(false));
        const char old = bytes[at];
        bytes[at] = (char)(old ^ 1 << at % 8);
        write_file(bytes, size);
        CHECK(is_refused(false));
        bytes[at] = old;
    }
}

/* Changes the items of a file's only chunk, and gives that a new checksum. */
static void change_beneath_checksum(ZSTD_CCtx *packer, ZSTD_DCtx *unpacker)
{
    struct input *input = input_from_fd(open(path, O_RDONLY));
    struct bytes file = {0};
    struct chunk chunk = {0};
    struct span line;
    CHECK(input_peek(input, &line));
    input_take(input);
    CHECK(chunk_read(&chunk, input) && chunk_unpack_items(&chunk, unpacker, input) &&
          chunk_unpack_remarks(&chunk, unpacker, input));
    char *byte = &chunk.items.data[pick((uint32_t)chunk.items.size)];
    *byte = (char)(pick(2) ? *byte ^ 1 << pick(8) : (int)pick(256));
    chunk.checksum = 0;
    put_span(&file, span_of(COMPACT_FIRST_LINE));
    CHECK(chunk_write(&chunk, packer, &file));
    write_file(file.data, file.size);
    input_close(input);
    chunk_free(&chunk);
    free(file.data);
}

/* As a faulty writer would leave it. That may be another sound trace, so the main thing is that
 * the sanitizers see nothing. */
static void damage_beneath_the_checksum_does_no_harm(void)
{
    enum { TRIALS = 400 };
    ZSTD_CCtx *packer = ZSTD_createCCtx();
    ZSTD_DCtx *unpacker = ZSTD_createDCtx();
    uint32_t refused = 0;
    for (uint32_t seed = 0; seed < TRIALS; seed++) {
        write_compact(make_text(seed, 14, 0));
        change_beneath_checksum(packer, unpacker);
        refused += is_refused(false) && is_refused(true);
    }
    CHECK(refused > TRIALS / 4);
    ZSTD_freeCCtx(packer);
    ZSTD_freeDCtx(unpacker);
}

int main(void)
{
    close(mkstemp(path));
    RUN(any_text_comes_back_as_it_was);
    RUN(it_is_read_as_its_text_is);
    RUN(so_is_a_long_one);
    RUN(threads_can_finish_its_blocks);
    RUN(every_cut_and_every_changed_byte_is_refused);
    RUN(damage_beneath_the_checksum_does_no_harm);
    unlink(path);
    return TESTS_STATUS;
}
