#include "run/checkpoint/checkpoint.h"

#include "base/array.h"
#include "base/region_image.h"
#include "base/scratch.h"
#include "base/staging.h"
#include "run/checkpoint/identity.h"
#include "run/checkpoint/saver.h"
#include "trace/digest.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum { TRANSCRIPT_PIECE = 1 << 20 };

struct checkpoint {
    const struct run_options *options;
    struct saver *saver;
    struct snapshot_head now;
    struct snapshot saved; /* it has a state until the run has resumed from it */
    struct trace_kernel *queued[MAX_KERNEL_SLOTS];

    struct simulator *simulator; /* null if its state cannot be saved */
    struct region_image built;

    struct output *output;
    struct output tee; /* to `output` and, through `text`, to the transcript */
    struct transcript transcript;
    char *text;
    size_t text_size, text_capacity;
};

static struct position place_of(const struct checkpoint *checkpoint)
{
    return (struct position){checkpoint->options->checkpoint, 0};
}

static bool refuse(const struct checkpoint *checkpoint, const char *what, struct error *error)
{
    return FAIL(error, STATUS_USAGE, place_of(checkpoint),
                "this checkpoint is from a run with %s; give that run's arguments, or remove the "
                "checkpoint to start again",
                what);
}

bool checkpoint_is_ahead(const struct checkpoint *checkpoint)
{
    return checkpoint && checkpoint->saved.state;
}

/* ---- The output ---- */

static bool store_text(struct checkpoint *checkpoint)
{
    const size_t size = checkpoint->text_size;
    checkpoint->text_size = 0;
    return !size || transcript_add(&checkpoint->transcript,
                                   (struct span){checkpoint->text, checkpoint->text + size});
}

static ssize_t write_tee(void *context, const char *bytes, size_t size)
{
    struct checkpoint *checkpoint = context;
    if (checkpoint_is_ahead(checkpoint))
        return (ssize_t)size;
    FILE *file = checkpoint->output->file;
    if (fwrite(bytes, 1, size, file) != size || fflush(file) != 0 ||
        !ARRAY_RESERVE(checkpoint->text, checkpoint->text_capacity, checkpoint->text_size + size))
        return 0;
    memcpy(checkpoint->text + checkpoint->text_size, bytes, size);
    checkpoint->text_size += size;
    return checkpoint->text_size < TRANSCRIPT_PIECE || store_text(checkpoint) ? (ssize_t)size : 0;
}

struct output *checkpoint_output(struct checkpoint *checkpoint)
{
    return &checkpoint->tee;
}

/* ---- Opening and closing ---- */

static bool check_writable(const struct checkpoint *checkpoint, struct error *error)
{
    const int fd = staging_open(checkpoint->options->checkpoint);
    return (fd >= 0 && close(fd) == 0) ||
           FAIL(error, STATUS_INPUT, place_of(checkpoint), "cannot write: %s", strerror(errno));
}

static bool load(struct checkpoint *checkpoint, struct error *error)
{
    const struct identity *now = &checkpoint->now.identity;
    const struct identity *then = &checkpoint->saved.head.identity;
    checkpoint->transcript.fd = scratch_open();
    if (checkpoint->transcript.fd < 0)
        return FAIL_SCRATCH(error);
    if (!snapshot_read(&checkpoint->saved, &checkpoint->transcript, checkpoint->options->checkpoint,
                       now->build, error))
        return false;
    if (checkpoint_is_ahead(checkpoint) && now->options != then->options)
        return refuse(checkpoint, "other options", error);
    return !checkpoint_is_ahead(checkpoint) || now->trace_size == then->trace_size ||
           refuse(checkpoint, "another trace", error);
}

struct checkpoint *checkpoint_open(const struct run_options *options, char *const *inputs,
                                   size_t count, struct output *output, struct error *error)
{
    struct checkpoint *checkpoint = calloc(1, sizeof *checkpoint);
    if (!checkpoint) {
        (void)FAIL_NO_MEMORY(error);
        return NULL;
    }
    checkpoint->options = options;
    checkpoint->output = output;
    checkpoint->transcript.fd = -1;
    checkpoint->tee.name = output->name;
    checkpoint->tee.file =
        fopencookie(checkpoint, "w", (cookie_io_functions_t){.write = write_tee});
    if ((checkpoint->tee.file || FAIL_NO_MEMORY(error)) &&
        identity_of_run(&checkpoint->now.identity, options, inputs, count, error) &&
        load(checkpoint, error) && check_writable(checkpoint, error))
        checkpoint->saver = saver_start(options->checkpoint, checkpoint->transcript.fd,
                                        options->checkpoint_seconds, error);
    if (checkpoint->saver)
        return checkpoint;
    checkpoint_close(checkpoint);
    return NULL;
}

void checkpoint_close(struct checkpoint *checkpoint)
{
    if (!checkpoint)
        return;
    if (checkpoint->tee.file)
        fclose(checkpoint->tee.file);
    saver_stop(checkpoint->saver);
    if (checkpoint->transcript.fd >= 0)
        close(checkpoint->transcript.fd);
    free(checkpoint->saved.state);
    free(checkpoint->text);
    free(checkpoint);
}

/* ---- Following the run ---- */

uint64_t *checkpoint_digest(struct checkpoint *checkpoint)
{
    return &checkpoint->now.identity.kernels;
}

bool checkpoint_begin_app(struct checkpoint *checkpoint, struct simulator *simulator,
                          const struct run_application *app, struct error *error)
{
    if (!checkpoint)
        return true;
    struct identity *now = &checkpoint->now.identity;
    const uint64_t config = trace_digest_text(app->config->hash, app->label);
    now->config = now->config ? now->config : config;
    now->commands = trace_digest_bytes(now->commands, &config, sizeof config);
    if (checkpoint_is_ahead(checkpoint) && now->config != checkpoint->saved.head.identity.config)
        return refuse(checkpoint, "another configuration or plug-in", error);
    const char *obstacle = identity_obstacle(checkpoint->options, simulator);
    if (obstacle) {
        warn_at(checkpoint->options->warnings, "no-checkpoint", place_of(checkpoint),
                "no checkpoint will be saved, since one cannot hold the state of %s", obstacle);
        return true;
    }
    checkpoint->simulator = simulator;
    if (!region_image_take(&checkpoint->built, &simulator->gpu->region))
        return FAIL_NO_MEMORY(error);
    now->layout = checkpoint->built.layout;
    return true;
}

void checkpoint_end_app(struct checkpoint *checkpoint)
{
    if (!checkpoint)
        return;
    checkpoint->simulator = NULL;
    region_image_free(&checkpoint->built);
    for (size_t i = 0; i < MAX_KERNEL_SLOTS; i++) {
        trace_kernel_close(checkpoint->queued[i]);
        checkpoint->queued[i] = NULL;
    }
}

void checkpoint_see(struct checkpoint *checkpoint, const struct trace_command *command)
{
    if (!checkpoint)
        return;
    const char *text = command->kind == TRACE_APP ? command->app : command->text;
    if (command->kind == TRACE_KERNEL)
        text = trace_kernel_header(command->kernel)->text;
    checkpoint->now.identity.commands =
        trace_digest_text(checkpoint->now.identity.commands, text ? text : "");
    checkpoint->now.position++;
    checkpoint->now.launches += command->kind == TRACE_KERNEL;
    checkpoint->now.apps += command->kind == TRACE_APP;
}

void checkpoint_keep_warning(struct checkpoint *checkpoint, struct position where, const char *text)
{
    if (checkpoint && !checkpoint->now.warning[0])
        snprintf(checkpoint->now.warning, sizeof checkpoint->now.warning, "%s%s%s",
                 where.file ? where.file : "", where.file ? ": " : "", text);
}

bool checkpoint_finish(const struct checkpoint *checkpoint, struct error *error)
{
    return !checkpoint_is_ahead(checkpoint) || refuse(checkpoint, "another trace", error);
}

/* ---- Resuming ---- */

bool checkpoint_pass_kernel(struct checkpoint *checkpoint, struct trace_kernel *kernel,
                            bool *is_kept, struct error *error)
{
    const struct snapshot_head *then = &checkpoint->saved.head;
    for (size_t i = 0; then->apps == checkpoint->now.apps && i < then->queued; i++)
        if (then->queued_ids[i] == trace_kernel_header(kernel)->id) {
            checkpoint->queued[i] = kernel;
            *is_kept = true;
            return true;
        }
    struct trace_block *block = NULL;
    bool ok = true;
    while ((ok = trace_next_block(kernel, &block, error)) && block)
        trace_block_free(block);
    trace_kernel_close(kernel);
    return ok;
}

static bool restore_gpu(struct checkpoint *checkpoint, struct error *error)
{
    const struct snapshot *saved = &checkpoint->saved;
    struct gpu *gpu = checkpoint->simulator->gpu;
    uint64_t size = 0;
    char *changes = checkpoint_unpack(
        (struct span){saved->state, saved->state + saved->head.state_bytes}, &size);
    bool ok =
        (changes && region_apply_changes(&gpu->region, (struct span){changes, changes + size})) ||
        FAIL_NO_MEMORY(error);
    free(changes);
    gpu->queued = 0; /* those were another process's */
    for (size_t i = 0; ok && i < saved->head.queued; i++) {
        ok = gpu_enqueue(gpu, checkpoint->queued[i], error);
        checkpoint->queued[i] = NULL;
    }
    return ok;
}

static bool resume(struct checkpoint *checkpoint, struct error *error)
{
    const struct run_options *options = checkpoint->options;
    const struct snapshot_head *then = &checkpoint->saved.head;
    const struct identity *now = &checkpoint->now.identity;
    if (now->commands != then->identity.commands || now->kernels != then->identity.kernels)
        return refuse(checkpoint, "another trace", error);
    if (!checkpoint->simulator || now->layout != then->identity.layout)
        return refuse(checkpoint, "other options, or on another kind of host", error);
    fflush(checkpoint->tee.file);
    watch_pause(checkpoint->simulator->watch);
    const bool is_restored = restore_gpu(checkpoint, error);
    watch_resume(checkpoint->simulator->watch);
    if (!is_restored || !transcript_play(&checkpoint->transcript, checkpoint->output->file, error))
        return false;
    free(checkpoint->saved.state);
    checkpoint->saved.state = NULL;
    if (options->notes)
        fprintf(options->notes, "gpusim-run: resuming after %" PRIu64 " kernels\n",
                then->launches - then->queued);
    if (then->warning[0])
        warn_at(options->warnings, "before-checkpoint", NOWHERE, "%s", then->warning);
    memcpy(checkpoint->now.warning, then->warning, sizeof then->warning);
    return output_flush(checkpoint->output, error);
}

/* ---- Saving ---- */

static char *pack_gpu(const struct checkpoint *checkpoint, uint64_t *size)
{
    char *changes = NULL;
    size_t plain_size = 0;
    FILE *file = open_memstream(&changes, &plain_size);
    if (!file)
        return NULL;
    region_write_changes(&checkpoint->simulator->gpu->region, &checkpoint->built, file);
    const bool is_whole = !ferror(file);
    char *packed = fclose(file) == 0 && is_whole
                       ? checkpoint_pack((struct span){changes, changes + plain_size}, size)
                       : NULL;
    free(changes);
    return packed;
}

static bool save(struct checkpoint *checkpoint, struct error *error)
{
    const struct gpu *gpu = checkpoint->simulator->gpu;
    if (!output_flush(&checkpoint->tee, error))
        return false;
    if (!store_text(checkpoint))
        return FAIL_SCRATCH(error);
    struct snapshot snapshot = {.head = checkpoint->now};
    snapshot.head.transcript_bytes = checkpoint->transcript.bytes;
    snapshot.head.queued = gpu->queued;
    for (uint32_t i = 0; i < gpu->queued; i++)
        snapshot.head.queued_ids[i] = gpu->queue[i]->launch.header->id;
    snapshot.state = pack_gpu(checkpoint, &snapshot.head.state_bytes);
    if (!snapshot.state)
        return FAIL_NO_MEMORY(error);
    saver_take(checkpoint->saver, &snapshot);
    return true;
}

bool checkpoint_after_kernel(struct checkpoint *checkpoint, struct error *error)
{
    if (!checkpoint)
        return true;
    if (checkpoint_is_ahead(checkpoint))
        return checkpoint->now.position < checkpoint->saved.head.position ||
               resume(checkpoint, error);
    const int failure = saver_failure(checkpoint->saver);
    if (failure)
        warn_at(checkpoint->options->warnings, "checkpoint-lost", place_of(checkpoint),
                "cannot write: %s; the run goes on, and will try again", strerror(failure));
    struct simulator *simulator = checkpoint->simulator;
    if (!simulator || !saver_wants_snapshot(checkpoint->saver) ||
        !engine_come_to_rest(simulator->engine) || !watch_pause(simulator->watch))
        return true;
    const bool ok = save(checkpoint, error);
    watch_resume(simulator->watch);
    return ok;
}
