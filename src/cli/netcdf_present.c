/* NetCDF variables through libnetcdf, under the CF conventions for missing and packed data. */
#define _XOPEN_SOURCE 700 /* for realpath */

#include "config.h"

#include "classic.h"
#include "input.h"
#include "message.h"

#include <math.h>
#include <netcdf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    MAX_VALUES = 32,         /* in an attribute that samesum interprets */
    CHUNK_CACHE = 256 << 20, /* a block may cross many chunks, each to be inflated only once */
    CHUNK_SLOTS = 16381
};

static const struct stored_type {
    enum element_kind kind;
    int size;
    union {
        int16_t i16;
        uint16_t u16;
        int32_t i32;
        uint32_t u32;
        int64_t i64;
        uint64_t u64;
        float f32;
        double f64;
    } fill; /* the default; bytes have none, since all their values are in use */
} types[] = {
    [NC_BYTE] = {ELEMENT_SIGNED, 1, {0}},
    [NC_UBYTE] = {ELEMENT_UNSIGNED, 1, {0}},
    [NC_SHORT] = {ELEMENT_SIGNED, 2, {.i16 = NC_FILL_SHORT}},
    [NC_USHORT] = {ELEMENT_UNSIGNED, 2, {.u16 = NC_FILL_USHORT}},
    [NC_INT] = {ELEMENT_SIGNED, 4, {.i32 = NC_FILL_INT}},
    [NC_UINT] = {ELEMENT_UNSIGNED, 4, {.u32 = NC_FILL_UINT}},
    [NC_INT64] = {ELEMENT_SIGNED, 8, {.i64 = NC_FILL_INT64}},
    [NC_UINT64] = {ELEMENT_UNSIGNED, 8, {.u64 = NC_FILL_UINT64}},
    [NC_FLOAT] = {ELEMENT_FLOAT, 4, {.f32 = NC_FILL_FLOAT}},
    [NC_DOUBLE] = {ELEMENT_FLOAT, 8, {.f64 = NC_FILL_DOUBLE}},
};

struct attribute {
    nc_type type;
    size_t length; /* 0 if it is absent */
    double value[MAX_VALUES];
    unsigned char bytes[MAX_VALUES * sizeof(double)];
    bool unpacked; /* it describes the values after unpacking */
};

struct variable {
    int file, group, id;
    nc_type type, unpacked_type; /* the second is NC_NAT if it is not packed */
    struct element element;
    struct attribute scale, offset, fill, missing, min, max;
    unsigned char bytes[BLOCK * sizeof(double)];
};

const char *netcdf_library(void)
{
    static char version[32];
    const char *full = nc_inq_libvers();
    (void)snprintf(version, sizeof version, "%.*s", (int)strcspn(full, " "), full);
    return version;
}

static bool check(const struct input *input, int status)
{
    return status == NC_NOERR ||
           fail("%s: %s%s", input->name, nc_strerror(status),
                status == NC_EHDFERR ? "; the file may be truncated or damaged" : "");
}

static bool is_number(nc_type type)
{
    return type >= 0 && type <= NC_UINT64 && types[type].size > 0;
}

static bool is_floating(nc_type type)
{
    return type == NC_FLOAT || type == NC_DOUBLE;
}

/* ---- Attributes ----------------------------------------------------------------------------- */

/* `length` is the number of values that it must have, or 0 for any. */
static bool get_attribute(const struct input *input, const char *name, size_t length,
                          struct attribute *attribute)
{
    const struct variable *v = input->state;
    int status = nc_inq_att(v->group, v->id, name, &attribute->type, &attribute->length);
    if (status != NC_NOERR)
        return status == NC_ENOTATT || check(input, status);
    if (!is_number(attribute->type))
        return fail("%s: its %s attribute is not a number", input->name, name);
    if (length ? attribute->length != length : attribute->length > MAX_VALUES)
        return fail("%s: its %s attribute has %zu values", input->name, name, attribute->length);
    if (!check(input, nc_get_att(v->group, v->id, name, attribute->bytes)) ||
        !check(input, nc_get_att_double(v->group, v->id, name, attribute->value)))
        return false;
    /* Under _Unsigned, an attribute of the variable's type is unsigned too. */
    if (attribute->type == v->type && v->element.size < 8)
        element_widen(v->element, attribute->bytes, (int64_t)attribute->length, attribute->value);
    return true;
}

/* CF wants these attributes in the stored type. Files also give a double for a float variable,
   and, like NCEP's reanalyses, floating-point limits in real units for packed integers. */
static bool get_limit(const struct input *input, const char *name, size_t length,
                      struct attribute *attribute)
{
    const struct variable *v = input->state;
    if (!get_attribute(input, name, length, attribute))
        return false;
    attribute->unpacked =
        !is_floating(v->type) && is_floating(v->unpacked_type) && is_floating(attribute->type);
    if ((attribute->unpacked ? v->unpacked_type : v->type) == NC_FLOAT)
        for (size_t i = 0; i < attribute->length; i++)
            attribute->value[i] = (double)(float)attribute->value[i];
    return true;
}

static bool marked_unsigned(const struct variable *v)
{
    nc_type type;
    size_t length;
    char text[8] = "", *string = NULL;
    if (nc_inq_att(v->group, v->id, "_Unsigned", &type, &length) != NC_NOERR)
        return false;
    if (type == NC_CHAR && length < sizeof text)
        (void)nc_get_att_text(v->group, v->id, "_Unsigned", text);
    if (type == NC_STRING && length == 1 &&
        nc_get_att_string(v->group, v->id, "_Unsigned", &string) == NC_NOERR) {
        (void)snprintf(text, sizeof text, "%s", string ? string : "");
        nc_free_string(1, &string);
    }
    return strcasecmp(text, "true") == 0;
}

/* Values unpack in the type of the two attributes, but a double is never narrowed. */
static bool get_packing(struct input *input, struct variable *v)
{
    if (!get_attribute(input, "scale_factor", 1, &v->scale) ||
        !get_attribute(input, "add_offset", 1, &v->offset))
        return false;
    if (!v->scale.length && !v->offset.length)
        return true;
    if (!isfinite(v->scale.value[0]) || !isfinite(v->offset.value[0]))
        return fail("%s: its scale_factor or add_offset is not finite", input->name);
    const nc_type present[] = {v->type, v->scale.type, v->offset.type};
    v->unpacked_type = NC_INT64;
    for (size_t i = 0; i < sizeof present / sizeof *present; i++)
        if (is_floating(present[i]) && v->unpacked_type != NC_DOUBLE)
            v->unpacked_type = present[i];
    input->kind = is_floating(v->unpacked_type) ? ELEMENT_FLOAT : ELEMENT_SIGNED;
    return true;
}

static bool get_validity(const struct input *input, struct variable *v)
{
    struct attribute range = {0};
    if (!get_limit(input, "_FillValue", 1, &v->fill) ||
        !get_limit(input, "missing_value", 0, &v->missing) ||
        !get_limit(input, "valid_min", 1, &v->min) || !get_limit(input, "valid_max", 1, &v->max) ||
        !get_limit(input, "valid_range", 2, &range))
        return false;
    if (range.length) {
        v->min = v->max = range;
        v->max.value[0] = range.value[1];
    }
    if (v->min.length && v->max.length && v->min.unpacked == v->max.unpacked &&
        v->min.value[0] > v->max.value[0])
        return fail("%s: its valid range, from %g to %g, is empty", input->name, v->min.value[0],
                    v->max.value[0]);
    if (!v->fill.length && v->element.size > 1) {
        v->fill = (struct attribute){.type = v->type, .length = 1};
        memcpy(v->fill.bytes, &types[v->type].fill, sizeof types[v->type].fill);
        element_widen(v->element, v->fill.bytes, 1, v->fill.value);
    }
    return true;
}

/* ---- Values --------------------------------------------------------------------------------- */

/* The product and the sum are rounded in turn, as NumPy and Fortran readers round them. */
static double unpack(const struct variable *v, double stored)
{
    /* Adding -0 changes no value. */
    double scale = v->scale.length ? v->scale.value[0] : 1;
    double offset = v->offset.length ? v->offset.value[0] : -0.0;
    if (v->unpacked_type == NC_FLOAT) {
        float scaled = (float)stored * (float)scale;
        return (double)(scaled + (float)offset);
    }
    double scaled = stored * scale, value = scaled + offset;
    if (v->unpacked_type == NC_DOUBLE)
        return value;
    bool exact = fabs(scaled) < 0x1p53 && fabs(offset) < 0x1p53 && fabs(value) < 0x1p53;
    return exact ? value + 0.0 : (double)NAN;
}

static bool is_marker(const struct variable *v, const struct attribute *markers, int64_t i,
                      double stored, double value)
{
    const size_t size = (size_t)v->element.size;
    for (size_t k = 0; k < markers->length; k++) {
        double marker = markers->value[k];
        if (is_floating(v->type)) {
            if (stored == marker || (isnan(stored) && isnan(marker)))
                return true;
        } else if (markers->type == v->type) { /* 64-bit markers are seldom doubles */
            if (memcmp(v->bytes + ((size_t)i * size), markers->bytes + (k * size), size) == 0)
                return true;
        } else if (stored == marker || (markers->unpacked && value == marker)) {
            return true;
        }
    }
    return false;
}

static void decode(const struct variable *v, int64_t n, struct block block)
{
    element_widen(v->element, v->bytes, n, block.value);
    for (int64_t i = 0; i < n; i++) {
        double stored = block.value[i], value = v->unpacked_type ? unpack(v, stored) : stored;
        block.value[i] = value;
        block.fill[i] = is_marker(v, &v->fill, i, stored, value) ||
                        is_marker(v, &v->missing, i, stored, value) ||
                        (v->min.length && (v->min.unpacked ? value : stored) < v->min.value[0]) ||
                        (v->max.length && (v->max.unpacked ? value : stored) > v->max.value[0]);
    }
}

/* The largest hyperslab that starts at element `first` and has at most n. Returns its size. */
static int64_t hyperslab(const struct input *input, int64_t first, int64_t n, size_t *start,
                         size_t *count)
{
    int64_t size = 1;
    bool whole = true;
    for (int d = input->rank - 1; d >= 0; d--) {
        int64_t extent = input->extent[d], index = first % extent;
        int64_t taken = whole ? n / size : 1;
        if (taken > extent - index)
            taken = extent - index;
        start[d] = (size_t)index;
        count[d] = (size_t)taken;
        whole = whole && taken == extent;
        size *= taken;
        first /= extent;
    }
    return size;
}

static int64_t netcdf_read(struct input *input, int64_t first, int64_t n, struct block block)
{
    struct variable *v = input->state;
    if (n > input->count - first)
        n = input->count - first;
    for (int64_t done = 0; done < n;) {
        size_t start[MAX_DIMENSIONS], count[MAX_DIMENSIONS];
        unsigned char *bytes = v->bytes + (done * v->element.size);
        done += hyperslab(input, first + done, n - done, start, count);
        if (!check(input, nc_get_vara(v->group, v->id, start, count, bytes)))
            return -1;
    }
    decode(v, n, block);
    return n;
}

/* ---- Opening -------------------------------------------------------------------------------- */

static bool fail_with_names(const struct input *input, int group)
{
    char names[1024] = "", name[NC_MAX_NAME + 1];
    size_t used = 0;
    for (int id = 0; nc_inq_varname(group, id, name) == NC_NOERR; id++) {
        bool fits = used + strlen(name) + sizeof ", , ..." <= sizeof names;
        used += (size_t)snprintf(names + used, sizeof names - used, "%s%s", id ? ", " : "",
                                 fits ? name : "...");
        if (!fits)
            break;
    }
    const char *list = used ? names : "none outside groups; write FILE:GROUP/VARIABLE";
    if (!input->selector)
        return fail("%s is a NetCDF file: write FILE:VARIABLE. Its variables: %s", input->name,
                    list);
    return fail("%s has no variable '%s'. Its variables: %s", input->file.name, input->selector,
                list);
}

/* The selector is a name, or a path through groups. */
static bool find_variable(const struct input *input, struct variable *v)
{
    const char *name = input->selector;
    v->group = v->file;
    for (const char *slash; name && (slash = strchr(name, '/')); name = slash + 1) {
        char group[NC_MAX_NAME + 1];
        (void)snprintf(group, sizeof group, "%.*s", (int)(slash - name), name);
        if (group[0] && nc_inq_grp_ncid(v->group, group, &v->group) != NC_NOERR)
            return fail("%s has no group '%s'", input->file.name, group);
    }
    return (name && nc_inq_varid(v->group, name, &v->id) == NC_NOERR) ||
           fail_with_names(input, v->group);
}

static bool get_type_and_shape(struct input *input, struct variable *v)
{
    int dimensions[MAX_DIMENSIONS];
    if (!check(input, nc_inq_var(v->group, v->id, NULL, &v->type, &input->rank, NULL, NULL)))
        return false;
    if (!is_number(v->type))
        return fail("%s does not hold numbers", input->name);
    if (input->rank > MAX_DIMENSIONS)
        return fail("%s has more than %d dimensions", input->name, MAX_DIMENSIONS);
    if (!check(input, nc_inq_vardimid(v->group, v->id, dimensions)))
        return false;
    for (int d = 0; d < input->rank; d++) {
        size_t extent;
        if (!check(input, nc_inq_dimlen(v->group, dimensions[d], &extent)))
            return false;
        input->extent[d] = (int64_t)extent;
    }
    v->element = (struct element){types[v->type].kind, types[v->type].size, ORDER_NATIVE};
    if (v->element.kind == ELEMENT_SIGNED && marked_unsigned(v))
        v->element.kind = ELEMENT_UNSIGNED;
    input->kind = v->element.kind;
    input->stores_integers = !is_floating(v->type);
    return input_count_elements(input, v->element);
}

static void netcdf_close(struct input *input)
{
    nc_close(((struct variable *)input->state)->file);
}

bool netcdf_open(struct input *input)
{
    if (input->file.stream)
        return fail("%s is NetCDF, which must be read from a regular file", input->file.name);
    if (file_starts_with(&input->file, "CDF") && !classic_is_whole(&input->file))
        return false;
    struct variable *v = input->state = allocate(1, sizeof *v);
    if (!v)
        return false;

    /* libnetcdf would fetch a name that looks like a URL. A canonical path never does: it starts
       with a slash, and has no two together. */
    char *path = realpath(input->path, NULL);
    int status = path ? nc_open(path, NC_NOWRITE, &v->file) : NC_ENOTFOUND;
    free(path);
    if (!check(input, status))
        return false;
    input->read = netcdf_read;
    input->close = netcdf_close;
    if (!find_variable(input, v) || !get_type_and_shape(input, v))
        return false;
    /* Classic files have no chunks, and refuse this. */
    (void)nc_set_var_chunk_cache(v->group, v->id, CHUNK_CACHE, CHUNK_SLOTS, 0.75F);
    return get_packing(input, v) && get_validity(input, v);
}
