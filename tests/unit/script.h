/* Small kernels written in a test, run on a Quadro V100 that is cut down to one SM.
 *
 * A warp's code is trace lines from the number of destinations on, separated by ';'. A line may
 * start with "8*" to repeat it, and then with "@ff" for a mask. Only DEPBAR and BAR are written
 * with an immediate. An EXIT is added. */
#ifndef TESTS_SCRIPT_H
#define TESTS_SCRIPT_H

#include "config/settings.h"
#include "simulate.h"

#include <inttypes.h>

#define NOP "0 NOP 0 0;"
#define FADD "1 R1 FADD 2 R1 R2 0;" /* each depends on the one before */
#define BAR "0 BAR.SYNC 0 0;"
#define LDG(stride) "1 R1 LDG.E 1 R1 4 1 0x100000 " #stride ";"
#define STG(stride) "0 STG.E 2 R2 R3 4 1 0x100000 " #stride ";"
#define LDS(stride) "1 R1 LDS 1 R1 4 1 0x100 " #stride ";"

enum { SCRIPT_WARPS = 8, SCRIPT_SIZE = 8192 };

struct script_kernel {
    const char *code[SCRIPT_WARPS]; /* by warp; a warp with none runs the first's */
    uint32_t blocks, warps;         /* 0 means 1, or as many as have code */
    uint32_t shared_bytes, registers, stream;
    const char *before; /* a host copy's line */
};

static inline struct config volta_with(const char *overrides)
{
    char all[SCRIPT_SIZE];
    snprintf(all, sizeof all, "gpgpu_n_clusters=1 gpgpu_n_mem=8 gpgpu_kernel_launch_latency=0 %s",
             overrides);
    struct config config;
    struct error error;
    if (!config_from_preset(&config, "SM7_QV100", all, &error)) {
        printf("not ok - %s\n", error.text);
        exit(1);
    }
    return config;
}

static inline bool has_immediate(const char *code)
{
    static const char barrier[] = "0 BAR.SYNC 0 0 ";
    return strncmp(code, "0 DEPBAR", 8) == 0 || strncmp(code, barrier, strlen(barrier)) == 0;
}

/* With no file it only counts the instructions. */
static inline uint32_t write_code(FILE *file, const char *code)
{
    uint32_t count = 0;
    for (const char *end = NULL; (end = strchr(code, ';')); code = end + 1) {
        char *rest = NULL;
        uint64_t times = strtoull(code, &rest, 10);
        times = *rest == '*' ? times : 1;
        code = *rest == '*' ? rest + 1 : code;
        const uint64_t mask = *code == '@' ? strtoull(code + 1, &rest, 16) : UINT32_MAX;
        code = *code == '@' ? rest + 1 : code;
        for (; times; times--, count++)
            if (file)
                fprintf(file, "%04x %08" PRIx64 " %.*s%s\n", count * 16, mask, (int)(end - code),
                        code, has_immediate(code) ? "" : " 0");
    }
    if (file)
        fprintf(file, "%04x ffffffff 0 EXIT 0 0 0\n", count * 16);
    return count + 1;
}

static inline void write_script(FILE *file, const struct script_kernel *kernel, size_t id)
{
    const uint32_t blocks = kernel->blocks ? kernel->blocks : 1;
    uint32_t warps = kernel->warps;
    while (warps < SCRIPT_WARPS && kernel->code[warps])
        warps++;
    fprintf(file,
            "%s\n-kernel name = script\n-kernel id = %zu\n-grid dim = (%u,1,1)\n"
            "-block dim = (%u,1,1)\n-shmem = %u\n-nregs = %u\n-binary version = 86\n"
            "-cuda stream id = %u\n-shmem base_addr = 0x7f0010000000\n"
            "-local mem base_addr = 0x7f0012000000\n-accelsim tracer version = 4\n",
            kernel->before ? kernel->before : "", id, blocks, warps * 32, kernel->shared_bytes,
            kernel->registers, kernel->stream);
    for (uint32_t block = 0; block < blocks; block++) {
        fprintf(file, "#BEGIN_TB\nthread block = %u,0,0\n", block);
        for (uint32_t warp = 0; warp < warps; warp++) {
            const char *code = kernel->code[warp < SCRIPT_WARPS && kernel->code[warp] ? warp : 0];
            fprintf(file, "warp = %u\ninsts = %u\n", warp, write_code(NULL, code));
            write_code(file, code);
        }
        fputs("#END_TB\n", file);
    }
}

/* The result lasts until the next run. */
static inline const struct simulation *run_script(const struct config *config,
                                                  enum engine_kind engine,
                                                  const struct script_kernel *kernels, size_t count)
{
    static struct simulation run;
    char path[PATH_SIZE];
    FILE *file = create_trace_file(path);
    for (size_t i = 0; i < count; i++)
        write_script(file, &kernels[i], i + 1);
    CHECK_EQUAL(fclose(file), 0);
    simulate(&run, config, path, (struct simulator_options){.engine = engine, .threads = 1}, NULL);
    unlink(path);
    if (!CHECK_EQUAL(run.error.status, STATUS_OK))
        printf("# %s\n", run.error.text);
    return &run;
}

static inline const struct simulation *
run_kernels(const char *overrides, const struct script_kernel *kernels, size_t count)
{
    const struct config config = volta_with(overrides);
    return run_script(&config, ENGINE_FAST, kernels, count);
}

static inline const struct kernel_result *run_kernel(const char *overrides,
                                                     struct script_kernel kernel)
{
    return &run_kernels(overrides, &kernel, 1)->kernels[0];
}

static inline uint64_t stat_of(enum stat_id id, const char *overrides, const char *code)
{
    return run_kernel(overrides, (struct script_kernel){.code = {code}})->stats.count[id];
}

/* What one more round of `body` adds to a stat, once the pipelines are full. -1 if not whole. */
static inline int64_t growth(enum stat_id id, const char *overrides, uint32_t warps,
                             const char *body)
{
    enum { ROUNDS = 24 };
    char code[SCRIPT_SIZE];
    size_t length = 0;
    int64_t values[2];
    for (int half = 0; half < 2; half++) {
        for (int i = 0; i < ROUNDS && CHECK(length + strlen(body) < sizeof code); i++)
            length += (size_t)sprintf(code + length, "%s", body);
        const struct script_kernel kernel = {.code = {code}, .warps = warps};
        values[half] = (int64_t)run_kernel(overrides, kernel)->stats.count[id];
    }
    return (values[1] - values[0]) % ROUNDS ? -1 : (values[1] - values[0]) / ROUNDS;
}

/* The cycles that each round of `body` takes one warp. */
static inline int64_t period(const char *overrides, const char *body)
{
    return growth(STAT_CYCLES, overrides, 1, body);
}

#endif
