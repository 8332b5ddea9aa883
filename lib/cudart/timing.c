#include "cudart/timing.h"

#include "base/array.h"
#include "base/bits.h"
#include "base/scratch.h"
#include "cudart/run.h"
#include "ptx/host/elf_file.h"

#include <errno.h>
#include <link.h>
#include <poll.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    LAUNCH_NANOSECONDS = 5000,
    BLOCK_BYTES = 1 << 16,
    MAX_KEPT_BYTES = 1 << 30, /* past this, simulating is better than filling the disk */
    LINE_END_BYTES = 64,
    STATS_A_KERNEL = 2, /* its start and its length */
};

static struct timing {
    bool is_on;
    int kept; /* the file with the trace that the simulator has not had yet */
    uint64_t kept_bytes;

    bool has_simulator;
    int socket;                /* to its input and from its output */
    int messages;              /* a file with its standard error */
    char line[LINE_END_BYTES]; /* the last bytes that it wrote */
    size_t stats_read;

    struct timed_kernel {
        uint64_t id;
        uint64_t end_cycle;
    } * kernels;
    size_t count, capacity;
} timing;

struct imports {
    uint64_t loads; /* that the loader had made when they were last looked at */
    bool creates_events;
    bool asks_time;
};

static int note_imports(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    struct imports *imports = context;
    const bool is_program = !*object->dlpi_name; /* which comes first */
    if (is_program && object->dlpi_adds == imports->loads)
        return 1;
    imports->loads = object->dlpi_adds;
    Elf *file = ptx_elf_open(is_program ? "/proc/self/exe" : object->dlpi_name);
    imports->creates_events |= ptx_elf_imports(file, "cu*EventCreate*");
    imports->asks_time |= ptx_elf_imports(file, "cu*EventElapsedTime*");
    elf_end(file);
    return 0;
}

bool cudart_prepare_timing(bool has_event, struct error *error)
{
    static struct imports imports;
    if (timing.is_on || !*cudart.session->simulator)
        return true;
    dl_iterate_phdr(note_imports, &imports);
    /* A program that made an event without importing the call finds its calls by name. */
    if (!imports.asks_time && (!has_event || imports.creates_events))
        return true;
    timing.kept = scratch_open();
    timing.is_on = timing.kept >= 0;
    return timing.is_on ? cudart_start_tracing(error) : FAIL_SCRATCH(error);
}

/* With concurrent kernels it would wait for the next launch before it finished this one. Its
 * environment is empty, so that this library is not preloaded into it. */
static bool spawn_simulator(int socket)
{
    char *const command[] = {cudart.session->simulator,      "-g",
                             (char *)cudart_card()->preset,  "-s",
                             "gpgpu_concurrent_kernel_sm=0", NULL};
    posix_spawn_file_actions_t actions;
    if (posix_spawn_file_actions_init(&actions) != 0)
        return false;
    const bool is_ready =
        posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO) == 0 &&
        posix_spawn_file_actions_adddup2(&actions, socket, STDOUT_FILENO) == 0 &&
        posix_spawn_file_actions_adddup2(&actions, timing.messages, STDERR_FILENO) == 0 &&
        posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1) == 0;
    const int failure =
        is_ready ? posix_spawn(NULL, command[0], &actions, NULL, command, (char *[]){NULL})
                 : ENOMEM;
    posix_spawn_file_actions_destroy(&actions);
    errno = failure;
    return !failure;
}

static bool start_simulator(void)
{
    int ends[2];
    timing.messages = memfd_create("messages", MFD_CLOEXEC);
    if (timing.messages < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    timing.has_simulator = spawn_simulator(ends[1]);
    timing.socket = ends[0];
    close(ends[1]);
    return timing.has_simulator;
}

/* A record ends in SCOPE,STAT,VALUE, and kernels are reported in order. */
static void take_record(const char *line)
{
    static const char *const stats[STATS_A_KERNEL] = {",gpu,start_cycle,", ",gpu,cycles,"};
    for (size_t i = 0; i < STATS_A_KERNEL; i++) {
        const char *stat = strstr(line, stats[i]);
        if (stat && timing.stats_read < timing.count * STATS_A_KERNEL)
            timing.kernels[timing.stats_read++ / STATS_A_KERNEL].end_cycle +=
                strtoull(stat + strlen(stats[i]), NULL, 10);
    }
}

/* False once the simulator has ended. */
static bool read_records(void)
{
    char block[BLOCK_BYTES];
    const ssize_t size = TEMP_FAILURE_RETRY(read(timing.socket, block, sizeof block));
    size_t length = strlen(timing.line);
    for (ssize_t i = 0; i < size; i++) {
        if (length == LINE_END_BYTES - 1)
            memmove(timing.line, timing.line + 1, length--);
        timing.line[length++] = block[i];
        timing.line[length] = '\0';
        if (block[i] == '\n') {
            take_record(timing.line);
            timing.line[length = 0] = '\0';
        }
    }
    return size > 0;
}

/* Sends all that is kept, reading meanwhile, or else each side could wait for the other. */
static bool feed_simulator(void)
{
    if (!timing.has_simulator && !start_simulator())
        return false;
    char block[BLOCK_BYTES];
    for (uint64_t sent = 0; sent < timing.kept_bytes;) {
        struct pollfd ready = {timing.socket, POLLIN | POLLOUT, 0};
        if (TEMP_FAILURE_RETRY(poll(&ready, 1, -1)) < 0 ||
            (ready.revents & ~POLLOUT && !read_records()))
            return false;
        if (!(ready.revents & POLLOUT))
            continue;
        const ssize_t size = pread(timing.kept, block, sizeof block, (off_t)sent);
        const ssize_t taken =
            size > 0 ? send(timing.socket, block, (size_t)size, MSG_DONTWAIT | MSG_NOSIGNAL) : -1;
        if (taken < 0 && (size <= 0 || errno != EAGAIN))
            return false;
        sent += taken > 0 ? (uint64_t)taken : 0;
    }
    timing.kept_bytes = 0;
    return ftruncate(timing.kept, 0) == 0;
}

bool cudart_keep_for_timing(const char *bytes, size_t size)
{
    if (!timing.is_on)
        return true;
    if (!scratch_write(timing.kept, bytes, size, timing.kept_bytes))
        return false;
    timing.kept_bytes += size;
    return timing.kept_bytes < MAX_KEPT_BYTES || feed_simulator();
}

bool cudart_will_time(uint64_t kernel, struct error *error)
{
    if (!timing.is_on)
        return true;
    if (!ARRAY_RESERVE(timing.kernels, timing.capacity, timing.count + 1))
        return FAIL_NO_MEMORY(error);
    timing.kernels[timing.count++] = (struct timed_kernel){kernel, 0};
    return true;
}

static enum cuda_status simulator_failed(void)
{
    char cause[ERROR_TEXT_SIZE / 2] = "";
    snprintf(cause, sizeof cause, "%.1000s: %s", cudart.session->simulator, strerror(errno));
    const ssize_t size =
        timing.has_simulator ? pread(timing.messages, cause, sizeof cause - 1, 0) : 0;
    if (size > 0)
        cause[size - 1] = '\0';
    struct error error;
    error_set(&error, STATUS_INPUT, NOWHERE,
              "cannot simulate the time between two events, and --no-timing would do without: %s",
              cause);
    return cudart.fault = cudart_fail(CUDA_UNKNOWN, &error);
}

enum cuda_status cudart_simulated_time(const struct cudart_order *order, double *nanoseconds)
{
    /* The simulator takes a kernel to have ended when another command follows it. */
    static const char empty_copy[] = "MemcpyHtoD,0x0,0\n";
    const uint64_t last = order->count ? order->latest[order->count - 1].kernel : order->all_until;
    if (!timing.is_on)
        return cudart_unsupported("cudaEventElapsedTime by name alone, and so needs --no-timing");
    if (cudart.session->watched < cudart.session->launches)
        warn_at(&cudart.cli.warnings, "event-time", NOWHERE,
                "the program's own timings leave out the launches that are not selected");
    size_t needed = timing.count;
    while (needed && timing.kernels[needed - 1].id > last)
        needed--;
    if (timing.stats_read < needed * STATS_A_KERNEL &&
        !(cudart_keep_for_timing(empty_copy, strlen(empty_copy)) && feed_simulator()))
        return simulator_failed();
    while (timing.stats_read < needed * STATS_A_KERNEL)
        if (!read_records())
            return simulator_failed();
    const uint64_t cycles = needed ? timing.kernels[needed - 1].end_cycle : 0;
    *nanoseconds = (double)cycles * 1e6 / cudart_card()->core_khz;
    return CUDA_SUCCESS;
}

uint64_t cudart_instruction_clock(void)
{
    const struct ptx_device *device = &cudart.device;
    return device->launches * LAUNCH_NANOSECONDS + device->clock / device->sm_count;
}

/* What 16 lanes of PCIe 3, 4 and 5 deliver, in bytes a nanosecond. */
uint64_t cudart_bus_nanoseconds(uint64_t bytes)
{
    const uint32_t architecture = cudart.card.architecture;
    if (architecture < ISA_AMPERE)
        return divide_up(bytes, 12);
    return divide_up(bytes, architecture < ISA_HOPPER ? 25 : 50);
}

uint64_t cudart_dram_nanoseconds(uint64_t bytes)
{
    const uint64_t bytes_a_millisecond =
        2 * (uint64_t)cudart.card.memory_khz * cudart.card.bus_bits / 8;
    return bytes_a_millisecond ? divide_up(bytes * 1000000, bytes_a_millisecond) : 0;
}
