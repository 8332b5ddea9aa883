/* The DRAM command bus: which commands the timing rules allow, and which of those go. */
#include "base/hints.h"
#include "mem/dram.h"

static inline void extend(uint64_t *timer, uint64_t until)
{
    *timer = max_u64(*timer, until);
}

static inline void record(const struct dram *dram, uint64_t cycle, enum dram_command command,
                          uint32_t bank)
{
    PROBE(dram, dram_command, cycle, command, bank, dram->banks[bank].row,
          &dram_request(dram, dram->banks[bank].request)->packet);
}

/* ---- Column commands ---- */

/* Those that only their own timers and their group's can hold back. */
static inline uint64_t banks_wanting_column(const struct dram *dram, uint64_t cycle)
{
    const uint64_t pipeline_end = cycle - dram->frozen_cycles + dram->config->timing.cl;
    const uint64_t turned = only_if(dram->next_read <= cycle, ~dram->writing) |
                            only_if(dram->next_write <= cycle, dram->writing);
    return only_if(dram->next_column <= cycle, only_if(dram->last_data_due <= pipeline_end,
                                                       dram->on_row & turned & ~dram->refreshing));
}

static inline bool can_take_column(const struct dram *dram, uint64_t number, uint64_t cycle)
{
    const struct dram_bank *bank = &dram->banks[number];
    const uint64_t opened = bank->next_column[dram->writing >> number & 1];
    return max_u64(opened, dram->groups[bank->group].next_column) <= cycle;
}

static inline uint64_t banks_ready_for_column(const struct dram *dram, uint64_t cycle)
{
    uint64_t ready = 0;
    FOR_EACH_BIT (number, banks_wanting_column(dram, cycle))
        ready |= (uint64_t)can_take_column(dram, number, cycle) << number;
    return ready;
}

static inline void finish_request(struct dram *dram, uint32_t number)
{
    const uint32_t request = dram->banks[number].request;
    queue_push(&dram->data, &dram_request(dram, request)->packet)->due = dram->last_data_due;
    pool_give_back(&dram->requests, request);
    pool_give_back(&dram->listings, request);
    dram->busy &= ~bit(number);
    dram->on_row &= ~bit(number);
}

static inline void issue_column(struct dram *dram, uint32_t number, uint64_t cycle)
{
    const struct dram_timing *timing = &dram->config->timing;
    struct dram_bank *bank = &dram->banks[number];
    struct dram_group *group = &dram->groups[bank->group];
    struct dram_request *request = dram_request(dram, bank->request);
    const bool is_write = dram->writing & bit(number);

    dram->next_column = cycle + timing->ccd;
    group->next_column = cycle + timing->ccdl;
    if (is_write) {
        dram->next_read = cycle + dram->delays.write_to_read;
        extend(&bank->next_precharge, cycle + dram->delays.write_to_precharge);
    } else {
        dram->next_write = cycle + dram->delays.read_to_write;
        extend(&bank->next_precharge, cycle + dram->delays.burst);
        group->next_precharge = cycle + timing->rtpl;
    }
    record(dram, cycle, is_write ? DRAM_WRITE : DRAM_READ, number);
    dram->counters[request->packet.kernel_slot].stat[STAT_DRAM_BUSY_CYCLES] += dram->delays.burst;

    /* Data comes out in the order of the commands. */
    const uint64_t due = cycle - dram->frozen_cycles + (is_write ? timing->wl : timing->cl);
    dram->last_data_due = max_u64(due, dram->last_data_due + 1);
    if (--request->columns_left == 0)
        finish_request(dram, number);
}

/* ---- Row commands ---- */

static inline uint64_t banks_ready_for_row(const struct dram *dram, uint64_t cycle)
{
    const uint64_t able = dram->busy & ~dram->refreshing;
    uint64_t ready = 0;
    FOR_EACH_BIT (number, able & dram->open & ~dram->on_row) {
        const struct dram_bank *bank = &dram->banks[number];
        const uint64_t due =
            max_u64(bank->next_precharge, dram->groups[bank->group].next_precharge);
        ready |= (uint64_t)(due <= cycle) << number;
    }
    FOR_EACH_BIT (number, only_if(dram->next_activate <= cycle, able & ~dram->open))
        ready |= (uint64_t)(dram->banks[number].next_activate <= cycle) << number;
    return ready;
}

static inline void issue_row(struct dram *dram, uint32_t number, uint64_t cycle)
{
    const struct dram_timing *timing = &dram->config->timing;
    struct dram_bank *bank = &dram->banks[number];
    if (dram->open & bit(number)) {
        extend(&bank->next_activate, cycle + timing->rp);
        record(dram, cycle, DRAM_PRECHARGE, number);
    } else {
        bank->row = dram_request(dram, bank->request)->row;
        bank->next_column[0] = cycle + timing->rcd;
        bank->next_column[1] = cycle + dram->delays.activate_to_write;
        bank->next_activate = cycle + timing->rc;
        extend(&bank->next_precharge, cycle + timing->ras);
        dram->next_activate = cycle + timing->rrd;
        dram->on_row |= bit(number);
        record(dram, cycle, DRAM_ACTIVATE, number);
    }
    dram->open ^= bit(number);
    dram->pointer = number + 1 < timing->banks ? number + 1 : 0;
}

/* ---- The buses ---- */

static inline void issue_on_dual_bus(struct dram *dram, uint64_t cycle)
{
    for (uint64_t untried = banks_wanting_column(dram, cycle); untried;) {
        const uint32_t number = next_bit_from(untried, dram->pointer);
        if (can_take_column(dram, number, cycle)) {
            issue_column(dram, number, cycle);
            break;
        }
        untried &= ~bit(number);
    }
    const uint64_t rows = banks_ready_for_row(dram, cycle);
    if (rows)
        issue_row(dram, next_bit_from(rows, dram->pointer), cycle);
}

/* The set as seen from the pointer: bit i is the bank that step i of a search examines. */
static inline uint64_t by_step(const struct dram *dram, uint64_t banks)
{
    const uint32_t count = dram->config->timing.banks;
    if (dram->pointer == 0)
        return banks;
    return (banks >> dram->pointer | banks << (count - dram->pointer)) & low_bits(count);
}

static inline uint32_t bank_at_step(const struct dram *dram, uint32_t step)
{
    const uint32_t count = dram->config->timing.banks;
    return dram->pointer + step - (dram->pointer + step < count ? 0 : count);
}

/* As in GPGPU-Sim, a row command does not end the search. It moves the pointer, and the remaining
 * steps go on from there, so a column command can share its cycle and some banks are skipped. */
static inline void issue_on_single_bus(struct dram *dram, uint64_t cycle)
{
    uint64_t columns = by_step(dram, banks_ready_for_column(dram, cycle));
    const uint64_t rows = by_step(dram, banks_ready_for_row(dram, cycle));
    if (rows && (!columns || lowest_bit(rows) < lowest_bit(columns))) {
        const uint32_t step = lowest_bit(rows);
        issue_row(dram, bank_at_step(dram, step), cycle);
        columns = by_step(dram, banks_ready_for_column(dram, cycle)) & ~low_bits(step + 1);
    }
    if (columns)
        issue_column(dram, bank_at_step(dram, lowest_bit(columns)), cycle);
}

/* Finds the banks that are being refreshed, and when that will next change. They refresh together
 * at the end of each interval, or else in turn, at even steps through it. Their rows stay open. */
SELDOM_RUN static void find_refreshing(struct dram *dram, uint64_t cycle)
{
    const struct dram_config *config = dram->config;
    const uint64_t banks = config->timing.banks;
    const uint64_t interval = config->refresh_interval;
    const uint64_t rest = interval - config->refresh_cycles;
    const uint64_t phase = cycle % interval;
    if (!config->refreshes_by_bank || !config->refresh_cycles) {
        dram->refreshing = phase >= rest ? UINT64_MAX : 0;
        dram->next_refresh_change = cycle - phase + (phase >= rest ? interval : rest);
        return;
    }
    /* Bank b starts at b * interval / banks. Those that have ended are counted from the interval
     * before, since a refresh can run on into the next. */
    const uint64_t started = phase * banks / interval + 1;
    const uint64_t ended = (phase + rest) * banks / interval + 1;
    dram->refreshing = ended > banks ? low_bits(started) & ~low_bits(ended - banks)
                                     : low_bits(started) | ~low_bits(ended);
    dram->next_refresh_change =
        cycle - phase +
        min_u64(divide_up(started * interval, banks), divide_up(ended * interval, banks) - rest);
}

void dram_issue_commands(struct dram *dram, uint64_t cycle)
{
    PROBE(dram, dram_busy, cycle);
    if (cycle >= dram->next_refresh_change)
        find_refreshing(dram, cycle);
    if (!(dram->busy & ~dram->refreshing))
        return;
    if (dram->config->dual_bus)
        issue_on_dual_bus(dram, cycle);
    else
        issue_on_single_bus(dram, cycle);
}
