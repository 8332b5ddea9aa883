/* The records are read twice. The first time they go to a temporary file, while the counts of each
 * row gather, since a sorted file has those far apart. The second time they go to the output, and
 * each row's power follows its last record. */
#include "power/filter.h"

#include "base/array.h"
#include "base/scratch.h"
#include "power/rows.h"
#include "stat/gather.h"
#include "stat/writer.h"

#include <stdlib.h>
#include <string.h>

#define POWER_COUNTERS                                                                             \
    "cycles,start_cycle,launch_cycles,*_insts,occupancy.slot_cycles,math.*,flops.tensor,regbank.*" \
    "s,requests.load,"                                                                             \
    "sectors.atomic,shmem.passes,l1d.*s,l2.*s,noc.flits,dram.*s"

struct ending {
    uint64_t offset; /* in the copy, after the last record of a row */
    size_t row;
};

struct filter {
    const struct power_options *options;
    struct stat_names names;
    struct stat_table table;
    struct power_rows rows;
    FILE *copy;
    struct ending *endings; /* one for each row */
    size_t ending_count, ending_capacity;
};

/* What an earlier stat-power wrote gives way, so that a study can be evaluated again. */
static bool is_of_power(const char *stat)
{
    const struct stat_info *info =
        stat[0] == 'j' || stat[0] == 'w' || stat[0] == 'p' ? stat_find(stat) : NULL;
    return info && (info->id == STAT_POWER_MODEL ||
                    power_is_energy(info->merge == MERGE_RATE ? info->numerator : info->id));
}

static bool copy_record(void *context, const struct stat_record *record, const struct stat_row *row,
                        struct error *error)
{
    struct filter *filter = context;
    if (!is_of_power(record->stat))
        stat_put_record(filter->copy, record);
    if (!row)
        return true;
    const size_t index = (size_t)(row - filter->table.rows);
    if (!ARRAY_RESERVE(filter->endings, filter->ending_capacity, filter->table.count))
        return FAIL_NO_MEMORY(error);
    /* A run's own facts stay ahead of its end marker. */
    if (index == filter->ending_count || strcmp(record->stat, "end") != 0)
        filter->endings[index] = (struct ending){(uint64_t)ftello(filter->copy), index};
    filter->ending_count = filter->table.count;
    return true;
}

/* Hides the rows that are to get no power. */
static bool check_rows(struct filter *filter, struct error *error)
{
    bool has_any = false;
    for (size_t i = 0; i < filter->table.count; i++) {
        struct stat_row *row = &filter->table.rows[i];
        struct error passed_over;
        const bool is_optional = filter->options->optional;
        row->hidden = !power_applies_to(row) ||
                      !power_check_row(&filter->rows, row, is_optional ? &passed_over : error);
        if (row->hidden && power_applies_to(row) && !is_optional)
            return false;
        has_any |= !row->hidden;
    }
    return has_any || filter->options->optional ||
           FAIL(error, STATUS_INPUT, NOWHERE,
                "the input has no simulated kernel; give the records of gpusim-run");
}

static void write_additions(struct filter *filter, struct stat_writer *writer,
                            const struct stat_row *row)
{
    const char *model =
        strcmp(row->key->scope, "run") == 0 ? power_model_name(&filter->rows, row->key) : NULL;
    stat_writer_resume(writer, row->key->app, row->key->config);
    if (model)
        stat_write_text(writer, stat_info(STAT_POWER_MODEL)->name, model);
    if (row->hidden)
        return;
    struct stat_value values[POWER_MOST_VALUES];
    const size_t count = power_of_row(&filter->rows, row, values);
    stat_writer_scope(writer, row->key->kernel, row->key->name, row->key->scope);
    for (size_t i = 0; i < count; i++)
        stat_write_value(writer, stat_info(values[i].column)->name, &values[i]);
}

static bool copy_bytes(FILE *from, FILE *to, uint64_t count, struct error *error)
{
    char buffer[BUFSIZ];
    for (size_t size = 0; count > 0; count -= size) {
        size = fread(buffer, 1, count < sizeof buffer ? count : sizeof buffer, from);
        if (size == 0)
            return FAIL_SCRATCH(error);
        fwrite(buffer, 1, size, to);
    }
    return true;
}

static int compare_endings(const void *first, const void *second)
{
    const struct ending *a = first;
    const struct ending *b = second;
    if (a->offset != b->offset)
        return a->offset < b->offset ? -1 : 1;
    return (a->row > b->row) - (a->row < b->row);
}

static bool write_records(struct filter *filter, struct output *output, struct error *error)
{
    FILE *copy = filter->copy;
    const uint64_t size = (uint64_t)ftello(copy);
    if (fflush(copy) != 0 || ferror(copy) || fseeko(copy, 0, SEEK_SET) != 0)
        return FAIL_SCRATCH(error);
    if (filter->ending_count)
        qsort(filter->endings, filter->ending_count, sizeof *filter->endings, compare_endings);
    struct stat_writer writer;
    stat_writer_open(&writer, output);
    stat_writer_header(&writer);
    uint64_t copied = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < filter->ending_count && !ferror(output->file); i++) {
        ok = copy_bytes(copy, output->file, filter->endings[i].offset - copied, error);
        copied = filter->endings[i].offset;
        write_additions(filter, &writer, &filter->table.rows[filter->endings[i].row]);
    }
    ok = ok && copy_bytes(copy, output->file, size - copied, error) &&
         stat_writer_flush(&writer, error);
    stat_writer_close(&writer);
    return ok;
}

bool power_filter(const struct power_options *options, char *const *paths, size_t path_count,
                  struct output *output, struct error *error)
{
    struct filter filter = {.options = options,
                            .table.names = &filter.names,
                            .rows = {&filter.names, options->coefficients, options->voltage}};
    struct stat_query query = {.read = {.partial = options->partial, .warnings = options->warnings},
                               .known_scopes_only = true,
                               .tap = copy_record,
                               .tap_context = &filter};
    const bool ok = stat_names_init(&filter.names, error) &&
                    ((filter.copy = scratch_open_stream()) || FAIL_SCRATCH(error)) &&
                    stat_globs_add(&query.scopes, "run,gpu*,sm*", error) &&
                    stat_globs_add(&query.stats, POWER_COUNTERS, error) &&
                    stat_gather(&filter.table, &query, paths, path_count, NULL, error) &&
                    check_rows(&filter, error) &&
                    power_rows_index(&filter.rows, &filter.table, error) &&
                    write_records(&filter, output, error);
    if (filter.copy)
        fclose(filter.copy);
    free(filter.endings);
    power_rows_free(&filter.rows);
    stat_query_free(&query);
    stat_table_free(&filter.table);
    stat_names_free(&filter.names);
    return ok;
}
