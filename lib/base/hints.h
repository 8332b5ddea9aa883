/* Hints to the compiler and to the host's cache. They change no result. */
#ifndef BASE_HINTS_H
#define BASE_HINTS_H

#include "base/region.h"

#include <stdint.h>

/* A hot function with its callees built in, so that what they share stays in registers. */
#define FLATTENED __attribute__((flatten))

/* Kept out of its callers, even flattened ones. */
#define OUT_OF_LINE __attribute__((noinline))

/* The same, for a function that is off the usual path. */
#define SELDOM_RUN OUT_OF_LINE

static inline void prefetch(const void *address)
{
    __builtin_prefetch(address, 0, 2);
    /* Without this, gcc drops any function that does nothing but prefetch. */
    __asm__ volatile("");
}

/* It may lie outside the object. */
static inline void prefetch_beyond(const void *address, size_t bytes)
{
    prefetch((const void *)((uintptr_t)address + bytes)); // NOLINT(performance-no-int-to-ptr)
}

/* The same, and takes the line from any other core that has read it, which a store would otherwise
 * wait for. gcc gives this x86 instruction only to builds for a particular processor. */
static inline void prefetch_to_write(const void *address, size_t bytes)
{
    const uintptr_t target = (uintptr_t)address + bytes;
#if defined(__x86_64__)
    __asm__ volatile("prefetchw (%0)" : : "r"(target));
#else
    __builtin_prefetch((const void *)target, 1, 2); // NOLINT(performance-no-int-to-ptr)
#endif
}

/* For writing, as a unit may last have run on another core. */
static inline void prefetch_range(const void *start, size_t bytes)
{
    for (size_t offset = 0; offset < bytes; offset += HOST_LINE_BYTES)
        prefetch_to_write(start, offset);
}

#endif
