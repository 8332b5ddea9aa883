/* Reading the compact form as the text that it stands for. */
#ifndef TRACE_COMPACT_DECODE_H
#define TRACE_COMPACT_DECODE_H

#include "base/input.h"

/* What is too dear to make again for each of a trace's files. Zeroed, it is empty. */
struct compact_cache {
    struct ZSTD_DCtx_s *_Atomic zstd; /* null while an input has borrowed it */
};

/* As input_from_fd, but the compact form is presented as text. The cache must outlast the input. */
struct input *trace_input_from_fd(int fd, struct compact_cache *cache);

void compact_cache_free(struct compact_cache *cache);

#endif
