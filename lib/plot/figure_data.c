/* From the totals of each application to the numbers of a figure. */
#include "plot/figure.h"

#include "base/span.h"
#include "stat/baseline.h"
#include "stat/merge.h"
#include "stat/view.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MEAN_LABEL "geomean"

enum { LONGEST_LABEL = 1024 };

struct filling {
    struct figure *figure;
    const struct stat_query *query;
    const struct stat_table *table;
    uint32_t column;
    struct intern items, series; /* what each stands for */
    struct intern apps, others; /* of lines: applications, and their labels less the swept option */
    char swept[LONGEST_LABEL];
    struct error *error;
};

/* The baseline's own ratios are all 1, which bars show as a line. */
static bool is_drawn(const struct filling *filling, const struct stat_row *row)
{
    const char *baseline = filling->query->baseline;
    return !row->hidden && !row->is_mean &&
           (filling->figure->options->as_lines || !baseline ||
            strcmp(row->key->config, baseline) != 0);
}

/* "SM7_QV100+gpgpu_scheduler=gto" is just its override, if every label has that start. */
static size_t shared_start(const struct intern *labels)
{
    const char *first = intern_text(labels, 0);
    size_t shared = 0;
    for (size_t end = 0; first[end]; end++) {
        for (uint32_t i = 1; i < labels->count; i++)
            if (intern_text(labels, i)[end] != first[end])
                return shared;
        shared = first[end] == '+' ? end + 1 : shared;
    }
    return shared;
}

/* The length of the "+OPTION=VALUE" parts that all of several labels end with. */
static size_t shared_end(const struct intern *labels)
{
    const char *first = intern_text(labels, 0);
    const size_t start = shared_start(labels);
    for (const char *end = strchr(first + start, '+'); end; end = strchr(end + 1, '+')) {
        bool is_shared = true;
        for (uint32_t i = 1; i < labels->count; i++) {
            const char *other = intern_text(labels, i) + start;
            is_shared &= strlen(other) > strlen(end) &&
                         strcmp(other + strlen(other) - strlen(end), end) == 0;
        }
        if (is_shared)
            return strlen(end);
    }
    return 0;
}

/* Leaves out what the name shares with all its `fellows`, which may be null. A new name may be
 * given for the whole of a name, or for what would be shown of it. */
static struct plot_label label_of(const struct filling *filling, const char *name,
                                  const struct intern *fellows)
{
    const struct figure_options *options = filling->figure->options;
    const char *renamed = figure_rename(options, name);
    const size_t start = fellows ? shared_start(fellows) : 0;
    const size_t end = strlen(name) - (fellows ? shared_end(fellows) : 0);
    char shown[LONGEST_LABEL];
    snprintf(shown, sizeof shown, "%.*s", (int)(end - start), name + start);
    return plot_shorten(renamed != name ? renamed : figure_rename(options, shown),
                        PLOT_LABEL_LENGTH);
}

static bool put_value(struct filling *filling, const char *item, const char *series,
                      const struct stat_row *row)
{
    uint32_t across = 0;
    uint32_t down = 0;
    if (!intern_add(&filling->items, item, strlen(item), &down) ||
        !intern_add(&filling->series, series, strlen(series), &across))
        return FAIL_NO_MEMORY(filling->error);
    if (down + 1 >= PLOT_MAX_ITEMS || across >= PLOT_MAX_SERIES)
        return FAIL(filling->error, STATUS_USAGE, NOWHERE,
                    "there is too much for one figure; pick with --only-app or --only-config");
    const struct stat_value *value = stat_row_value(row, filling->column);
    filling->figure->grid.values[down][across] = stat_is_number(value) ? stat_as_real(value) : NAN;
    return true;
}

static bool check_series_count(const struct filling *filling, const char *what)
{
    return filling->figure->grid.series_count <= FIGURE_MAX_SERIES ||
           FAIL(filling->error, STATUS_USAGE, NOWHERE,
                "%zu %s cannot be told apart in grey; pick up to %d with --only-app or "
                "--only-config",
                filling->figure->grid.series_count, what, FIGURE_MAX_SERIES);
}

/* The geometric means of the rows of a matrix, over the columns that are above 0 in every row, so
 * that they compare. They go in the column after the last. Returns how many columns that is. */
static size_t add_means(struct plot_grid *grid, bool over_items)
{
    const size_t terms = over_items ? grid->item_count : grid->series_count;
    const size_t means = over_items ? grid->series_count : grid->item_count;
    double logarithms[PLOT_MAX_ITEMS] = {0};
    size_t used = 0;
    for (size_t term = 0; term < terms; term++) {
        bool is_whole = true;
        for (size_t i = 0; i < means; i++)
            is_whole &= (over_items ? grid->values[term][i] : grid->values[i][term]) > 0;
        for (size_t i = 0; is_whole && i < means; i++)
            logarithms[i] += log(over_items ? grid->values[term][i] : grid->values[i][term]);
        used += is_whole;
    }
    for (size_t i = 0; used && i < means; i++)
        *(over_items ? &grid->values[terms][i] : &grid->values[i][terms]) =
            exp(logarithms[i] / (double)used);
    return used;
}

static struct plot_label mean_label(const struct filling *filling, size_t used, size_t apps)
{
    struct plot_label label = label_of(filling, MEAN_LABEL, NULL);
    if (used < apps) {
        plot_append(&label, " of %zu", used);
        warn_at(filling->query->read.warnings, "uneven-mean", NOWHERE,
                "the " MEAN_LABEL " is of the %zu of %zu applications that have a value above 0 "
                "everywhere",
                used, apps);
    }
    return label;
}

/* ---- Bars ---- */

static bool fill_bars(struct filling *filling)
{
    struct plot_grid *grid = &filling->figure->grid;
    const struct stat_table *table = filling->table;
    for (const struct stat_row *row = table->rows; row < table->rows + table->count; row++)
        if (is_drawn(filling, row) && !put_value(filling, row->key->app, row->key->config, row))
            return false;
    for (uint32_t i = 0; i < filling->items.count; i++)
        plot_add_item(grid, "%s", label_of(filling, intern_text(&filling->items, i), NULL).text);
    for (uint32_t i = 0; i < filling->series.count; i++)
        plot_add_series(grid, NULL, "%s",
                        label_of(filling, intern_text(&filling->series, i), &filling->series).text);
    const size_t apps = grid->item_count;
    const size_t used = apps > 1 ? add_means(grid, true) : 0;
    filling->figure->has_mean = used > 0;
    if (used)
        plot_add_item(grid, "%s", mean_label(filling, used, apps).text);
    return check_series_count(filling, "configurations");
}

/* ---- Lines ---- */

/* A label is parts joined by +. Splits it into the value of `option` and the other parts. False if
 * it does not set the option. */
static bool split_label(const char *label, const char *option, char value[LONGEST_LABEL],
                        char others[LONGEST_LABEL])
{
    *value = *others = '\0';
    for (struct span rest = span_of(label); !span_is_empty(rest);) {
        const struct span part = span_field(&rest, '+');
        struct span setting = part;
        const size_t used = strlen(others);
        if (span_skip(&setting, option) && span_skip(&setting, "="))
            snprintf(value, LONGEST_LABEL, "%.*s", (int)span_size(setting), setting.start);
        else
            snprintf(others + used, LONGEST_LABEL - used, "%s%.*s", used ? "+" : "",
                     (int)span_size(part), part.start);
    }
    return *value != '\0';
}

static bool varies(const struct stat_table *table, const char *option)
{
    char first[LONGEST_LABEL] = "";
    char value[LONGEST_LABEL];
    char others[LONGEST_LABEL];
    for (size_t i = 0; i < table->count; i++) {
        if (!split_label(table->rows[i].key->config, option, value, others))
            continue;
        if (*first && strcmp(first, value) != 0)
            return true;
        memcpy(first, value, sizeof first);
    }
    return false;
}

/* Without --x, the last option of a label that takes several values. */
static bool choose_swept(struct filling *filling)
{
    const struct stat_table *table = filling->table;
    const char *given = filling->figure->options->swept;
    if (given)
        snprintf(filling->swept, sizeof filling->swept, "%s", given);
    for (size_t i = 0; !*filling->swept && i < table->count; i++) {
        for (struct span rest = span_of(table->rows[i].key->config); !span_is_empty(rest);) {
            struct span part = span_field(&rest, '+');
            const struct span name = span_field(&part, '=');
            char option[LONGEST_LABEL];
            snprintf(option, sizeof option, "%.*s", (int)span_size(name), name.start);
            if (!span_is_empty(part) && varies(table, option))
                memcpy(filling->swept, option, sizeof option);
        }
    }
    return varies(table, filling->swept) ||
           FAIL(filling->error, STATUS_INPUT, NOWHERE,
                "the configurations' labels do not give %s several values; run with -s "
                "OPTION=VALUE or SWEEP, which put it there, or draw --bars",
                given ? given : "any option");
}

static bool put_point(struct filling *filling, const struct stat_row *row)
{
    char value[LONGEST_LABEL];
    char others[LONGEST_LABEL];
    char series[2 * sizeof "4294967295"];
    uint32_t app = 0;
    uint32_t other = 0;
    const char *baseline = filling->query->baseline;
    if (!split_label(row->key->config, filling->swept, value, others)) {
        if (!baseline || strcmp(row->key->config, baseline) != 0)
            warn_at(filling->query->read.warnings, "not-swept", row->where,
                    "'%.200s' is left out, as its label does not set %.200s", row->key->config,
                    filling->swept);
        return true;
    }
    if (!intern_add(&filling->apps, row->key->app, strlen(row->key->app), &app) ||
        !intern_add(&filling->others, others, strlen(others), &other))
        return FAIL_NO_MEMORY(filling->error);
    snprintf(series, sizeof series, "%u %u", app, other);
    return put_value(filling, value, series, row);
}

static void add_line_labels(struct filling *filling)
{
    for (uint32_t i = 0; i < filling->series.count; i++) {
        char *rest = NULL;
        const uint32_t app = (uint32_t)strtoul(intern_text(&filling->series, i), &rest, 10);
        const char *others = intern_text(&filling->others, (uint32_t)strtoul(rest, NULL, 10));
        const bool names_app = filling->apps.count > 1 || filling->others.count == 1;
        struct plot_label *label =
            &plot_add_series(
                 &filling->figure->grid, NULL, "%s",
                 names_app ? label_of(filling, intern_text(&filling->apps, app), NULL).text : "")
                 ->label;
        if (filling->others.count > 1)
            plot_append(label, "%s%s", names_app ? ", " : "",
                        label_of(filling, others, &filling->others).text);
    }
}

static void swap_items(struct figure *figure, size_t a, size_t b)
{
    struct plot_grid *grid = &figure->grid;
    const struct plot_item item = grid->items[a];
    const double place = figure->places[a];
    double values[PLOT_MAX_SERIES];
    memcpy(values, grid->values[a], sizeof values);
    grid->items[a] = grid->items[b];
    figure->places[a] = figure->places[b];
    memcpy(grid->values[a], grid->values[b], sizeof values);
    grid->items[b] = item;
    figure->places[b] = place;
    memcpy(grid->values[b], values, sizeof values);
}

/* Numbers go in order on a linear scale, or a logarithmic one if that spreads them more evenly, as
 * it does for sizes that double. Words are evenly spaced, in the order of the input. */
static void place_items(struct figure *figure, const struct intern *values)
{
    double *places = figure->places;
    const size_t count = values->count;
    bool are_numbers = true;
    for (uint32_t i = 0; i < count; i++) {
        char *end = NULL;
        places[i] = strtod(intern_text(values, i), &end);
        are_numbers &= !*end && isfinite(places[i]);
    }
    for (size_t i = 0; i < count; i++) {
        places[i] = are_numbers ? places[i] : (double)i;
        for (size_t j = i; j > 0 && places[j] < places[j - 1]; j--)
            swap_items(figure, j, j - 1);
    }
    const double first = places[0];
    const double last = places[count - 1];
    const size_t half = count / 2;
    const double even = (double)half / (double)(count - 1);
    const bool is_logarithmic =
        first > 0 && fabs(log(places[half] / first) / log(last / first) - even) <
                         fabs((places[half] - first) / (last - first) - even);
    for (size_t i = 0; i < count; i++)
        places[i] = last == first    ? 0
                    : is_logarithmic ? log(places[i] / first) / log(last / first)
                                     : (places[i] - first) / (last - first);
}

static bool fill_lines(struct filling *filling)
{
    struct figure *figure = filling->figure;
    const struct stat_table *table = filling->table;
    if (!choose_swept(filling))
        return false;
    for (const struct stat_row *row = table->rows; row < table->rows + table->count; row++)
        if (is_drawn(filling, row) && !put_point(filling, row))
            return false;
    if (!filling->items.count)
        return true;
    for (uint32_t i = 0; i < filling->items.count; i++)
        plot_add_item(&figure->grid, "%s",
                      label_of(filling, intern_text(&filling->items, i), NULL).text);
    add_line_labels(filling);
    place_items(figure, &filling->items);
    figure->x_label = plot_shorten(filling->swept, PLOT_LABEL_LENGTH);
    if (!check_series_count(filling, "lines"))
        return false;
    const size_t apps = figure->grid.series_count;
    const bool wants_mean = figure->is_ratio && apps > 1 && filling->others.count == 1;
    const size_t used = wants_mean ? add_means(&figure->grid, false) : 0;
    figure->has_mean = used > 0;
    if (used)
        plot_add_series(&figure->grid, NULL, "%s", mean_label(filling, used, apps).text);
    return true;
}

/* ---- Both ---- */

static void label_vertical_axis(const struct filling *filling)
{
    struct figure *figure = filling->figure;
    const char *stat = figure->options->stat;
    const struct stat_info *info = stat_find(stat);
    static const char *const words[STAT_ID_COUNT] = {[STAT_SPEEDUP] = "speed-up",
                                                     [STAT_IPC] = "IPC",
                                                     [STAT_JOULES] = "energy",
                                                     [STAT_WATTS] = "power"};
    figure->y_label =
        plot_shorten(info && info->id < STAT_ID_COUNT && words[info->id] ? words[info->id] : stat,
                     PLOT_LABEL_LENGTH);
    if (figure->is_ratio && filling->column != STAT_SPEEDUP)
        plot_append(&figure->y_label, ", normalised");
    else if (info && strcmp(info->unit, "ratio") != 0 && !strstr(stat, info->unit))
        plot_append(&figure->y_label, " (%s)", info->unit);
}

static bool has_values(const struct plot_grid *grid)
{
    for (size_t item = 0; item < grid->item_count; item++)
        for (size_t series = 0; series < grid->series_count; series++)
            if (!isnan(grid->values[item][series]))
                return true;
    return false;
}

static const char *why_empty(const struct filling *filling)
{
    if (stat_is_of_power(filling->figure->options->stat) &&
        !filling->table->names->columns[filling->column].appearance)
        return "pipe the records through stat-power first";
    if (filling->figure->is_ratio)
        return "that takes the stat on the baseline and on another configuration";
    return filling->column == STAT_SPEEDUP
               ? "it needs --baseline"
               : "stat-merge --by app shows the stats that the records have";
}

static bool fill(struct filling *filling)
{
    struct figure *figure = filling->figure;
    const char *stat = figure->options->stat;
    if (!stat_names_column(filling->table->names, stat, &filling->column, filling->error))
        return false;
    for (size_t item = 0; item < PLOT_MAX_ITEMS; item++)
        for (size_t series = 0; series < PLOT_MAX_SERIES; series++)
            figure->grid.values[item][series] = NAN;
    figure->is_ratio = filling->query->baseline != NULL;
    label_vertical_axis(filling);
    if (!(figure->options->as_lines ? fill_lines : fill_bars)(filling))
        return false;
    return has_values(&figure->grid) ||
           FAIL(filling->error, STATUS_INPUT, NOWHERE, "there is no value of '%s' to draw; %s",
                stat, why_empty(filling));
}

struct figure *figure_read(const struct figure_options *options, struct stat_query *query,
                           char *const *paths, size_t path_count, struct error *error)
{
    struct stat_names names;
    struct stat_table table = {.names = &names};
    struct filling filling = {calloc(1, sizeof *filling.figure), query, &table, .error = error};
    query->by = BY_APP;
    if (filling.figure)
        filling.figure->options = options;
    const bool ok = stat_names_init(&names, error) && (filling.figure || FAIL_NO_MEMORY(error)) &&
                    stat_globs_add(&query->stats, options->stat, error) &&
                    stat_merge(&table, query, paths, path_count, error) &&
                    (!query->baseline || stat_divide_by_baseline(&table, query, error)) &&
                    fill(&filling);
    intern_free(&filling.items);
    intern_free(&filling.series);
    intern_free(&filling.apps);
    intern_free(&filling.others);
    stat_table_free(&table);
    stat_names_free(&names);
    if (ok)
        return filling.figure;
    free(filling.figure);
    return NULL;
}
