#include "ptx/host/launcher.h"

#include "base/packer.h"
#include "ptx/host/diagnosis.h"
#include "stat/writer.h"
#include "trace/compact/encode.h"
#include "trace/writer.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* Relative to bin/, in the build tree as when installed. */
#define RUNTIME_DIRECTORY "../lib/gpusim"

enum {
    LOADER_FAILED = 127, /* the status with which a missing function ends a program */
    SIGNALLED = 128,
    FIRST_PASSED_FD = 200, /* out of the way of a shell script's redirections */
    PIPE_BYTES = 1 << 20,
};

struct run {
    const struct ptx_job *job;
    const struct warnings *warnings;
    struct error *error;
    char simulator[PATH_MAX];
    char directory[PATH_MAX];
    char runtime[PATH_MAX + sizeof PTX_RUNTIME_NAME];
    struct output trace;
    struct output stats;
    struct stat_writer writer;
    int session_fd;
    struct shared {
        struct ptx_session session;
        int exec_errno;
    } * shared;
    int status;
};

static bool system_failure(struct error *error, const char *what)
{
    return FAIL(error, STATUS_INPUT, NOWHERE, "cannot %s: %s", what, strerror(errno));
}

static bool find_runtime(struct run *run)
{
    char self[PATH_MAX];
    char place[PATH_MAX + sizeof RUNTIME_DIRECTORY];
    if (!realpath("/proc/self/exe", self))
        return system_failure(run->error, "find where ptx-trace is");
    const char *bin = dirname(self);
    snprintf(run->simulator, sizeof run->simulator, "%s/gpusim-run", bin);
    snprintf(place, sizeof place, "%s/" RUNTIME_DIRECTORY, bin);
    const bool found = realpath(place, run->directory);
    snprintf(run->runtime, sizeof run->runtime, "%s/" PTX_RUNTIME_NAME, run->directory);
    if (!found || access(run->runtime, R_OK) != 0)
        return FAIL(run->error, STATUS_INPUT, (struct position){place, 0},
                    PTX_RUNTIME_NAME " is missing; run `make` or `make install` again");
    return !strpbrk(run->directory, ":;") ||
           FAIL(run->error, STATUS_INPUT, (struct position){run->directory, 0},
                "the loader cannot use a path with ':' or ';' in it; move gpusim");
}

static bool prepend(const char *variable, const char *entry)
{
    const char *old = getenv(variable);
    char *value = NULL;
    if (asprintf(&value, "%s%s%s", entry, old && *old ? ":" : "", old ? old : "") < 0)
        return false;
    const bool done = setenv(variable, value, 1) == 0;
    free(value);
    return done;
}

/* A copy of the descriptor that outlives exec. */
static bool pass_on(int fd, int *passed)
{
    *passed = fd < 0 ? -1 : fcntl(fd, F_DUPFD, FIRST_PASSED_FD);
    return fd < 0 || *passed >= 0;
}

static void run_bare_kernel(const struct run *run)
{
    void *runtime = dlopen(run->runtime, RTLD_NOW);
    int (*start)(const struct ptx_bare *) = NULL;
    *(void **)&start = runtime ? dlsym(runtime, "gpusim_run_bare_kernel") : NULL;
    if (start)
        _exit(start(&run->job->bare));
    errno = ELIBBAD;
}

/* In the child. Returns only on failure. */
static void become_program(const struct run *run, int stats_fd)
{
    struct ptx_session *session = &run->shared->session;
    int session_fd = -1;
    char number[16];
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (!pass_on(run->trace.file ? fileno(run->trace.file) : -1, &session->trace_fd) ||
        !pass_on(stats_fd, &session->stats_fd) || !pass_on(run->session_fd, &session_fd) ||
        dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
        return;
    snprintf(number, sizeof number, "%d", session_fd);
    if (setenv(PTX_SESSION_VARIABLE, number, 1) != 0)
        return;
    /* LD_PRELOAD takes a space for a separator; a name alone is looked for in LD_LIBRARY_PATH. */
    if (run->job->bare.path)
        run_bare_kernel(run);
    else if (prepend("LD_LIBRARY_PATH", run->directory) &&
             prepend("LD_PRELOAD", strchr(run->runtime, ' ') ? PTX_RUNTIME_NAME : run->runtime))
        execvp(run->job->command[0], run->job->command);
}

static bool relay_stats(struct run *run, FILE *from)
{
    char *line = NULL;
    size_t capacity = 0;
    bool written = true;
    while (written && getline(&line, &capacity, from) > 0) {
        line[strcspn(line, "\n")] = '\0';
        char *rest = strchr(line, ' ');
        if (!rest) {
            written = stat_writer_flush(&run->writer, run->error);
            continue;
        }
        *rest++ = '\0';
        const uint64_t number = strtoull(rest, &rest, 10);
        if (strcmp(line, "kernel") == 0)
            stat_writer_scope(&run->writer, number, rest + (*rest == ' '), "gpu");
        else
            stat_write_count(&run->writer, line, number);
    }
    free(line);
    return written;
}

/* Whether the program ended of its own accord, with nothing left half done. */
static bool judge(struct run *run, int wait_status)
{
    const struct ptx_session *session = &run->shared->session;
    const struct position program = {run->job->command[0], 0};
    run->status =
        WIFSIGNALED(wait_status) ? SIGNALLED + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
    if (run->shared->exec_errno)
        return FAIL(run->error, STATUS_INPUT, program, "cannot run it: %s%s",
                    strerror(run->shared->exec_errno),
                    strchr(program.file, '/') ? ""
                                              : "; write ./ before a program in this directory");
    if (WIFSIGNALED(wait_status))
        return WTERMSIG(wait_status) != SIGPIPE &&
               FAIL(run->error, STATUS_INPUT, program, "ended by a signal: %s",
                    strsignal(WTERMSIG(wait_status)));
    if (run->status == LOADER_FAILED) {
        if (ptx_check_imports(program.file, run->runtime, run->error))
            error_set(run->error, STATUS_INPUT, program,
                      "status 127 means that a command, library or function was not found");
        return false;
    }
    if (session->is_busy)
        return FAIL(run->error, STATUS_INPUT, program, "it exited while a kernel was running");
    if (session->reached_nvidia_runtime)
        return ptx_check_imports(program.file, run->runtime, run->error) && !session->failed;
    if (!session->failed && !session->watched && (*session->kernels || *session->name))
        warn_at(run->warnings, "no-kernels", program,
                "--kernels and --name select none of its %" PRIu64 " launches", session->launches);
    if (session->has_races && !run->status)
        run->status = STATUS_INPUT;
    return !session->failed;
}

static bool run_program(struct run *run)
{
    int ends[2] = {-1, -1};
    if (run->stats.file && pipe2(ends, O_CLOEXEC) != 0)
        return system_failure(run->error, "make a pipe");
    const pid_t child = packer_fork();
    if (child == 0) {
        become_program(run, ends[1]);
        run->shared->exec_errno = errno;
        _exit(STATUS_INPUT);
    }
    bool whole = child > 0 || system_failure(run->error, "start a process");
    if (run->stats.file) {
        close(ends[1]);
        FILE *from = fdopen(ends[0], "r");
        whole = whole && (from ? relay_stats(run, from) : FAIL_NO_MEMORY(run->error));
        (void)(from ? fclose(from) : close(ends[0]));
    }
    int wait_status = 0;
    if (child > 0 && waitpid(child, &wait_status, 0) < 0)
        return system_failure(run->error, "wait for the program");
    return whole && judge(run, wait_status);
}

static bool run_in_session(struct run *run)
{
    run->session_fd = memfd_create("ptx-trace", MFD_CLOEXEC);
    if (run->session_fd < 0)
        return system_failure(run->error, "share memory with the program");
    run->shared = ftruncate(run->session_fd, sizeof *run->shared) == 0
                      ? mmap(NULL, sizeof *run->shared, PROT_READ | PROT_WRITE, MAP_SHARED,
                             run->session_fd, 0)
                      : MAP_FAILED;
    bool whole =
        run->shared != MAP_FAILED || system_failure(run->error, "share memory with the program");
    if (whole) {
        run->shared->session = run->job->session;
        if (run->job->times_events)
            snprintf(run->shared->session.simulator, PTX_SESSION_TEXT, "%s", run->simulator);
        whole = run_program(run);
        munmap(run->shared, sizeof *run->shared);
    }
    close(run->session_fd);
    return whole;
}

static bool open_outputs(struct run *run)
{
    const struct ptx_job *job = run->job;
    struct output output;
    if (job->writes_trace) {
        if (!trace_output_open(&output, job->trace_path, run->error))
            return false;
        run->trace = output;
        fcntl(fileno(output.file), F_SETPIPE_SZ, PIPE_BYTES);
        trace_write_begin(output.file, job->app, true);
        if (!output_flush(&run->trace, run->error))
            return false;
    }
    if (!job->stats_path)
        return true;
    if (!output_open(&output, job->stats_path, run->error))
        return false;
    run->stats = output;
    stat_writer_open(&run->writer, &run->stats);
    stat_writer_begin(&run->writer, job->app, "");
    return stat_writer_flush(&run->writer, run->error);
}

int ptx_run_job(const struct ptx_job *job, const struct warnings *warnings, struct error *error)
{
    struct run run = {.job = job, .warnings = warnings, .error = error};
    bool whole = find_runtime(&run) && ptx_check_linkage(job->command[0], error) &&
                 open_outputs(&run) && run_in_session(&run);
    if (run.stats.file) {
        whole = output_close(&run.stats, whole && stat_writer_end(&run.writer, error), error);
        stat_writer_close(&run.writer);
    }
    if (run.trace.file) {
        if (whole)
            trace_write_end(run.trace.file);
        whole = output_close(&run.trace, whole, error);
    }
    return whole || run.status ? run.status : STATUS_INPUT;
}
