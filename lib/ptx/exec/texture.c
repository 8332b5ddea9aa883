/* Texture and surface objects, sampled as the CUDA programming guide describes. */
#include "base/array.h"
#include "ptx/exec/scalar.h"

#include <inttypes.h>
#include <math.h>

enum { MAX_COORDINATES = 4, CUBE_FACES = 6, WEIGHT_STEPS = 256 };

struct view {
    const struct ptx_texture *texture;
    uint8_t *texels;
    uint32_t texel_bytes;
};

struct texel {
    uint32_t channels[4]; /* as floats, unless the texture gives integers */
};

static uint32_t dimensions(const struct ptx_inst *inst)
{
    if (inst->mode == DOT_1D || inst->mode == DOT_A1D)
        return 1;
    return inst->mode == DOT_2D || inst->mode == DOT_A2D ? 2 : 3;
}

static bool is_layered(const struct ptx_inst *inst)
{
    return inst->mode == DOT_A1D || inst->mode == DOT_A2D || inst->mode == DOT_ACUBE;
}

static bool open_view(struct ptx_warp *warp, const struct ptx_step *step, uint64_t lane,
                      uint64_t handle, struct view *view)
{
    const struct ptx_device *device = warp->grid->device;
    if (handle - 1 >= device->texture_count || !device->textures[handle - 1].address)
        return PTX_FAULT(warp, step, lane, PTX_BAD_ADDRESS,
                         "%" PRIu64 " is not a texture or surface object", handle);
    const struct ptx_texture *texture = view->texture = &device->textures[handle - 1];
    view->texel_bytes = texture->channels * texture->channel_bytes;
    const uint64_t rows = texture->extent[1] * texture->extent[2];
    view->texels =
        ptx_host_view(device, texture->address,
                      (rows - 1) * texture->pitch + texture->extent[0] * view->texel_bytes);
    return view->texels ||
           PTX_FAULT(warp, step, lane, PTX_BAD_ADDRESS, "the texture's memory has been freed");
}

static uint8_t *row_at(const struct view *view, int64_t y, int64_t z)
{
    return view->texels +
           ((uint64_t)z * view->texture->extent[1] + (uint64_t)y) * view->texture->pitch;
}

static int64_t clamp_index(int64_t index, int64_t last)
{
    return index < 0 ? 0 : (int64_t)min_u64((uint64_t)index, (uint64_t)last);
}

/* Brings an index into range, or to -1 for the border. */
static int64_t fold_index(int64_t index, int64_t size, enum ptx_edge edge)
{
    if (edge == PTX_EDGE_BORDER)
        return index < size && index >= 0 ? index : -1;
    if (edge == PTX_EDGE_CLAMP)
        return clamp_index(index, size - 1);
    const int64_t period = edge == PTX_EDGE_WRAP ? size : 2 * size;
    index = (index % period + period) % period;
    return index < size ? index : period - 1 - index;
}

static uint32_t read_channel(const struct ptx_texture *texture, const uint8_t *bytes)
{
    const uint32_t bits = 8 * texture->channel_bytes;
    uint32_t value = 0;
    memcpy(&value, bytes, texture->channel_bytes);
    if (texture->channel == PTX_CHANNEL_FLOAT)
        return bits == 16 ? from_f32((float)ptx_decode(value, PTX_F16)) : value;
    if (texture->channel == PTX_CHANNEL_UNSIGNED)
        return texture->unit_values ? from_f32((float)value / (float)low_bits(bits)) : value;
    const int32_t extended = (int32_t)(value << (32 - bits)) >> (32 - bits);
    return texture->unit_values ? from_f32(fmaxf(-1, (float)extended / (float)low_bits(bits - 1)))
                                : (uint32_t)extended;
}

static double linear_from_srgb(double value)
{
    return value <= 0.04045 ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4);
}

static struct texel fetch(const struct view *view, const int64_t index[3],
                          const enum ptx_edge edges[3])
{
    const struct ptx_texture *texture = view->texture;
    struct texel texel = {{0}};
    int64_t at[3];
    for (size_t axis = 0; axis < 3; axis++)
        at[axis] = fold_index(index[axis], (int64_t)texture->extent[axis], edges[axis]);
    if (at[0] < 0 || at[1] < 0 || at[2] < 0) {
        memcpy(texel.channels, texture->border, sizeof texel.channels);
        return texel;
    }
    const uint8_t *bytes = row_at(view, at[1], at[2]) + at[0] * view->texel_bytes;
    for (size_t i = 0; i < texture->channels; i++)
        texel.channels[i] = read_channel(texture, bytes + i * texture->channel_bytes);
    /* The fourth channel, alpha, is linear already. */
    if (texture->srgb && texture->unit_values && texture->channel == PTX_CHANNEL_UNSIGNED &&
        texture->channel_bytes == 1)
        for (size_t i = 0; i < 3; i++)
            texel.channels[i] = from_f32((float)linear_from_srgb(as_f32(texel.channels[i])));
    return texel;
}

/* Turns a direction into a face, and a place from 0 to 1 on that face. */
static int64_t project_on_cube(float *point)
{
    const float x = point[0];
    const float y = point[1];
    const float z = point[2];
    const float major = fmaxf(fabsf(x), fmaxf(fabsf(y), fabsf(z)));
    int64_t face = 4 + (z < 0);
    if (fabsf(z) < major)
        face = fabsf(y) < major ? x < 0 : 2 + (y < 0);
    const float places[CUBE_FACES][2] = {{-z, -y}, {z, -y}, {x, z}, {x, -z}, {x, -y}, {-x, -y}};
    point[0] = (places[face][0] / major + 1) / 2;
    point[1] = (places[face][1] / major + 1) / 2;
    return face;
}

/* The lowest of the texels that a sample draws on, and the weight of the next along each axis. */
struct footprint {
    int64_t index[3];
    float weight[3];
    enum ptx_edge edges[3];
};

static struct footprint find_footprint(const struct ptx_inst *inst,
                                       const struct ptx_texture *texture,
                                       const uint32_t *coordinates)
{
    struct footprint print = {.edges = {PTX_EDGE_CLAMP, PTX_EDGE_CLAMP, PTX_EDGE_CLAMP}};
    if (is_layered(inst))
        print.index[2] = *coordinates++;
    float point[3] = {as_f32(coordinates[0]), as_f32(coordinates[1]), as_f32(coordinates[2])};
    const bool is_cube = inst->mode == DOT_CUBE || inst->mode == DOT_ACUBE;
    if (is_cube)
        print.index[2] = print.index[2] * CUBE_FACES + project_on_cube(point);
    const bool blends = texture->filtered || inst->op == PTX_TLD4;
    for (size_t axis = 0; axis < (is_cube ? 2 : dimensions(inst)); axis++) {
        if (inst->types[1] != PTX_F32) {
            print.index[axis] = (int32_t)coordinates[axis];
            print.edges[axis] = PTX_EDGE_BORDER;
            continue;
        }
        if (!is_cube && (texture->unit_coordinates || texture->edges[axis] == PTX_EDGE_BORDER))
            print.edges[axis] = texture->edges[axis];
        const double scale =
            texture->unit_coordinates || is_cube ? (double)texture->extent[axis] : 1;
        const double x = fmin(fmax(point[axis] * scale - (blends ? 0.5 : 0), -0x1p40), 0x1p40);
        print.index[axis] = (int64_t)floor(x);
        if (blends)
            print.weight[axis] = (float)(round((x - floor(x)) * WEIGHT_STEPS) / WEIGHT_STEPS);
    }
    return print;
}

static struct texel corner(const struct view *view, const struct footprint *print, uint32_t which)
{
    const int64_t index[3] = {print->index[0] + (which & 1), print->index[1] + (which >> 1 & 1),
                              print->index[2] + (which >> 2)};
    return fetch(view, index, print->edges);
}

static struct texel blend(const struct view *view, const struct footprint *print)
{
    double sums[4] = {0};
    struct texel texel;
    for (uint32_t which = 0; which < 8; which++) {
        double weight = 1;
        for (uint32_t axis = 0; axis < 3; axis++)
            weight *= which >> axis & 1 ? print->weight[axis] : 1 - print->weight[axis];
        if (weight == 0)
            continue;
        texel = corner(view, print, which);
        for (size_t i = 0; i < 4; i++)
            sums[i] += weight * as_f32(texel.channels[i]);
    }
    for (size_t i = 0; i < 4; i++)
        texel.channels[i] = from_f32((float)sums[i]);
    return texel;
}

/* The lowest texel of a footprint, or the nearest one inside the texture. */
static const uint8_t *first_texel(const struct view *view, const struct footprint *print)
{
    int64_t at[3];
    for (size_t axis = 0; axis < 3; axis++)
        at[axis] =
            fold_index(print->index[axis], (int64_t)view->texture->extent[axis],
                       print->edges[axis] == PTX_EDGE_BORDER ? PTX_EDGE_CLAMP : print->edges[axis]);
    return row_at(view, at[1], at[2]) + at[0] * view->texel_bytes;
}

static struct texel sample(const struct ptx_inst *inst, const struct view *view,
                           const struct footprint *print)
{
    if (inst->op == PTX_TEX)
        return view->texture->filtered ? blend(view, print) : corner(view, print, 0);
    static const uint32_t anticlockwise[4] = {2, 3, 1, 0};
    const int channel = ptx_has(inst, DOT_A) ? 3 : ptx_has(inst, DOT_G) + 2 * ptx_has(inst, DOT_B);
    struct texel gathered;
    for (size_t i = 0; i < 4; i++)
        gathered.channels[i] = corner(view, print, anticlockwise[i]).channels[channel];
    return gathered;
}

/* Three coordinates are written as a vector of four. */
static uint32_t written_coordinates(const struct ptx_inst *inst)
{
    const uint32_t count = dimensions(inst) + is_layered(inst);
    return count == 3 ? 4 : count;
}

/* x counts bytes. Null if the access is out of range and the instruction does not clamp it. */
static uint8_t *surface_bytes(const struct ptx_step *step, const struct view *view,
                              const uint32_t *coordinates)
{
    const struct ptx_texture *texture = view->texture;
    int64_t at[3] = {0, 0, is_layered(step->inst) ? *coordinates++ : 0};
    const int64_t last[3] = {(int64_t)(texture->extent[0] * view->texel_bytes) - step->bytes,
                             (int64_t)texture->extent[1] - 1, (int64_t)texture->extent[2] - 1};
    for (size_t axis = 0; axis < 3; axis++) {
        if (axis < dimensions(step->inst))
            at[axis] = (int32_t)coordinates[axis];
        if (ptx_has(step->inst, DOT_CLAMP))
            at[axis] = clamp_index(at[axis], last[axis]);
        if (at[axis] < 0 || at[axis] > last[axis])
            return NULL;
    }
    return row_at(view, at[1], at[2]) + at[0];
}

static bool use_surface(struct ptx_warp *warp, const struct ptx_step *step, uint64_t lane,
                        uint8_t *bytes, uint64_t (*data)[PTX_LANES])
{
    const uint32_t size = ptx_bits(step->inst->types[0]) / 8;
    if (!bytes)
        return ptx_has(step->inst, DOT_ZERO) ||
               PTX_FAULT(warp, step, lane, PTX_BAD_ADDRESS, "out-of-bounds surface access");
    for (uint32_t i = 0; i < ptx_vector_length(step->inst); i++, bytes += size) {
        if (step->inst->op == PTX_SUST)
            memcpy(bytes, &data[i][lane], size);
        else
            memcpy(&data[i][lane], bytes, size);
    }
    return true;
}

/* For the trace, which shows a word for each lane. */
static void note_address(struct ptx_warp *warp, const struct ptx_step *step, uint64_t lane,
                         const struct view *view, const uint8_t *texel)
{
    const uint64_t address =
        view->texture->address + (texel ? (uint64_t)(texel - view->texels) : 0);
    warp->grid->addresses[step->access][lane] = address - address % sizeof(uint32_t);
}

static bool use_object(struct ptx_warp *warp, const struct ptx_step *step, uint32_t mask)
{
    const struct ptx_inst *inst = step->inst;
    uint64_t sources[1 + MAX_COORDINATES + 4][PTX_LANES] = {{0}};
    uint64_t results[4][PTX_LANES] = {{0}};
    for (uint32_t i = 0; i < min_u64(inst->source_count, COUNT_OF(sources)); i++)
        ptx_read(warp, &step->sources[i], sources[i]);
    FOR_EACH_BIT (lane, mask) {
        struct view view;
        if (!open_view(warp, step, lane, sources[0][lane], &view))
            return false;
        uint32_t coordinates[MAX_COORDINATES];
        for (size_t i = 0; i < MAX_COORDINATES; i++)
            coordinates[i] = (uint32_t)sources[1 + i][lane];
        if (!ptx_uses_texels(inst)) {
            results[0][lane] = view.texture->extent[inst->mode - DOT_WIDTH];
        } else if (inst->op == PTX_TEX || inst->op == PTX_TLD4) {
            const struct footprint print = find_footprint(inst, view.texture, coordinates);
            const struct texel texel = sample(inst, &view, &print);
            note_address(warp, step, lane, &view, first_texel(&view, &print));
            for (size_t i = 0; i < 4; i++)
                results[i][lane] = texel.channels[i];
        } else {
            uint8_t *bytes = surface_bytes(step, &view, coordinates);
            note_address(warp, step, lane, &view, bytes);
            if (!use_surface(warp, step, lane, bytes,
                             inst->op == PTX_SUST ? sources + 1 + written_coordinates(inst)
                                                  : results))
                return false;
        }
    }
    for (uint32_t i = 0; i < inst->destination_count; i++)
        ptx_write(warp, &step->destinations[i], results[i], mask);
    return true;
}

ptx_handler *ptx_texture_handler(const struct ptx_inst *inst)
{
    if (!ptx_uses_texels(inst))
        return use_object;
    /* No texture has mipmaps, so any level or gradient picks the base. */
    uint32_t extra = inst->op == PTX_SUST ? ptx_vector_length(inst) : ptx_has(inst, DOT_LEVEL);
    if (ptx_has(inst, DOT_GRAD))
        extra = 2 * (dimensions(inst) == 3 ? 4 : dimensions(inst));
    return inst->source_count == 1 + written_coordinates(inst) + extra ? use_object : NULL;
}
