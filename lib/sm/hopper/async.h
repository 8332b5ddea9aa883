/* Hopper's asynchronous machinery, as the rest of the SM sees it: transfers, mbarriers, wgmma and
 * the signals between the blocks of a thread block cluster. Only the blocks that have such
 * instructions get any state, and only for them are these called. */
#ifndef SM_HOPPER_ASYNC_H
#define SM_HOPPER_ASYNC_H

#include "sm/hopper/tb_cluster.h"
#include "sm/state.h"

void async_block_placed(struct sm *sm, uint32_t block);
void async_block_ended(struct sm *sm, uint32_t block);

/* For an instruction that is one of enum isa_async, a BAR or a DEPBAR. */
void async_issue(struct sm *sm, const struct warp_inst *inst);
void async_warp_ended(struct sm *sm, uint32_t slot);
void async_copy_done(struct sm *sm, const struct warp_inst *copy);
void async_take_reply(struct sm *sm, const struct packet *reply, uint64_t now);

/* Something other than wgmma has used shared memory for that long, and so may have set wgmma back.
 */
void async_use_shared(struct sm *sm, uint64_t cycles);

/* For an access to shared memory: the cycles for which it needs the link to the cluster's other
 * SMs, which is 0 if it stays within its own block. */
uint32_t async_remote_cycles(const struct sm *sm, const struct warp_inst *inst);

/* The first stage of a cycle. Returns the GPU's cycle in which it next has work. */
uint64_t async_cycle(struct sm *sm);

/* Of the warps in `async_held`, those whose stall is STAT_STALL_MEM_GLOBAL or STAT_STALL_ALU. */
uint64_t async_awaiting_memory(const struct sm *sm);
uint64_t async_awaiting_wgmma(const struct sm *sm);

/* How much of a warp's `unfinished` is work of these units. */
uint32_t async_unfinished(const struct sm *sm, uint64_t slot);

/* What a warp in `async_held` waits for, as a constant string. */
const char *async_warp_wait(const struct sm *sm, uint64_t slot);

#endif
