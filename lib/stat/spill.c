#include "stat/spill.h"

#include "base/scratch.h"

#include <string.h>

/* Kernels with neighbouring ids stay together, so that their times can be joined as they come. */
enum { KERNELS_TOGETHER = 64 };

/* What precedes a row's values. Its strings are shared ones, which stay in memory. */
struct heading {
    struct stat_key key;
    struct position where;
    uint64_t place;
    uint32_t run;
    uint32_t value_count;
};

static FILE *batch_for(struct stat_spill *spill, const struct stat_key *key)
{
    const uint64_t number =
        intern_hash(key->app, strlen(key->app)) + key->kernel / KERNELS_TOGETHER;
    FILE **file = &spill->batches[number % STAT_SPILL_BATCHES];
    if (!*file)
        *file = scratch_open_stream();
    return *file;
}

bool stat_spill_put(struct stat_spill *spill, struct stat_table *table, struct error *error)
{
    for (size_t i = 0; i < table->count; i++) {
        const struct stat_row *row = &table->rows[i];
        const struct heading heading = {*row->key, row->where, row->place, row->run,
                                        (uint32_t)row->count};
        FILE *file = batch_for(spill, row->key);
        if (!file || fwrite(&heading, sizeof heading, 1, file) != 1 ||
            (row->count &&
             fwrite(row->values, sizeof *row->values, row->count, file) != row->count))
            return FAIL_SCRATCH(error);
    }
    stat_table_free(table);
    return true;
}

static bool take_row(FILE *file, const struct heading *heading, struct stat_table *table,
                     struct error *error)
{
    struct stat_row *row = stat_table_row(table, &heading->key, error);
    if (!row)
        return false;
    if (!row->where.file) {
        row->where = heading->where;
        row->place = heading->place;
        row->run = heading->run;
    }
    for (uint32_t i = 0; i < heading->value_count; i++) {
        struct stat_value value;
        if (fread_unlocked(&value, sizeof value, 1, file) != 1)
            return FAIL_SCRATCH(error);
        if (!stat_row_take(table, row, value, heading->where, error))
            return false;
    }
    return true;
}

bool stat_spill_take(struct stat_spill *spill, size_t batch, struct stat_table *table,
                     struct error *error)
{
    FILE *file = spill->batches[batch];
    if (!file)
        return true;
    if (fflush(file) != 0 || fseek(file, 0, SEEK_SET) != 0)
        return FAIL_SCRATCH(error);
    for (struct heading heading; fread(&heading, sizeof heading, 1, file) == 1;)
        if (!take_row(file, &heading, table, error))
            return false;
    return !ferror(file) || FAIL_SCRATCH(error);
}

void stat_spill_free(struct stat_spill *spill)
{
    for (size_t i = 0; i < STAT_SPILL_BATCHES; i++)
        if (spill->batches[i])
            fclose(spill->batches[i]);
    *spill = (struct stat_spill){0};
}
