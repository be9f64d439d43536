/* The numbers of a text file. Below the header, each row is read by itself, so that ranks can start
   anywhere; and a row is read whole or refused, never passed over. */
#include "config.h"

#include "numeral.h"
#include "ranks.h"
#include "table.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* What one pass over a line finds. Spreadsheets pad rows, so `filled` leaves out empty last fields.
 */
struct row {
    int64_t width, filled;
    struct fields chosen; /* a cursor before the first value */
    bool open_quote;
};

static struct row measure(const struct table *table, struct span line)
{
    struct fields fields = fields_of(line, table->dialect.delimiter);
    struct row row = {.chosen = fields};
    for (struct span field; fields_next(&fields, &field);) {
        if (++row.width == table->column)
            row.chosen = fields;
        if (!span_empty(field))
            row.filled = row.width;
    }
    row.open_quote = fields.open_quote;
    return row;
}

/* ---- Values --------------------------------------------------------------------------------- */

/* The usual ways to write that a value is absent, and Fortran's for one that overflows its field.
 */
static bool looks_missing(struct span field)
{
    static const char *const words[] = {"", "NA", "N/A", "null", "none", "-", "--", ".", "?", 0};
    for (const char *const *word = words; *word; word++)
        if (span_is_nocase(field, *word))
            return true;
    return *field.begin == '#' || span_skip(&field, "***");
}

static bool refuse(const struct table *table, struct span field, enum numeral outcome)
{
    const struct lines *lines = &table->lines;
    const struct dialect *dialect = &table->dialect;
    const char other = dialect->decimal == '.' ? ',' : '.';
    double value;
    if (outcome == NUMERAL_TOO_LARGE)
        return lines_fail(lines, "'%.*s' is too large for a double", SPAN_QUOTED(field));
    if (outcome == NUMERAL_INEXACT)
        return lines_fail(lines,
                          "no double equals the integer %.*s; end it in e0 to have it rounded",
                          SPAN_QUOTED(field));
    if (dialect->comma_in_doubt && span_has(field, ','))
        return lines_fail(lines,
                          "'%.*s' is ambiguous: give --delimiter , if commas part numbers, "
                          "--decimal comma if they mark decimals, or --decimal point if they "
                          "group thousands",
                          SPAN_QUOTED(field));
    if (outcome == NUMERAL_AMBIGUOUS || numeral_read(field, other, &value) != NUMERAL_INVALID)
        return lines_fail(
            lines, "'%.*s' %s: give --decimal point or --decimal comma", SPAN_QUOTED(field),
            outcome == NUMERAL_AMBIGUOUS ? "is ambiguous" : "has another decimal mark");
    if (looks_missing(field))
        return lines_fail(lines, "%s%.*s%s is not a number; to skip it, give --missing '%.*s'",
                          span_empty(field) ? "an empty field" : "'", SPAN_QUOTED(field),
                          span_empty(field) ? "" : "'", SPAN_QUOTED(field));
    return lines_fail(lines, "'%.*s' is not a number%s", SPAN_QUOTED(field),
                      table->column == UNKNOWN && table->max_width > 1
                          ? "; see --column, --delimiter and --header-lines"
                          : "");
}

static bool read_value(const struct table *table, struct span field, double *value, bool *fill)
{
    const struct input_options *options = table->options;
    *value = 0;
    *fill = options->missing && span_is(field, options->missing);
    if (*fill)
        return true;
    if (table->dialect.delimiter == '\t' && !options->delimiter && span_has(field, ' '))
        return lines_fail(&table->lines,
                          "'%.*s' is ambiguous: give --delimiter space if blanks part numbers, or "
                          "--delimiter tab if only tabs do",
                          SPAN_QUOTED(field));
    enum numeral outcome = numeral_read(field, table->dialect.decimal, value);
    if (table->dialect.comma_in_doubt && span_has(field, ','))
        outcome = NUMERAL_AMBIGUOUS;
    if (outcome != NUMERAL_OK && !(outcome == NUMERAL_AMBIGUOUS && options->decimal))
        return refuse(table, field, outcome);
    *fill = table->missing_is_number &&
            (*value == table->missing_number || (isnan(*value) && isnan(table->missing_number)));
    return true;
}

/* ---- Rows ----------------------------------------------------------------------------------- */

/* Spreadsheets often end in a row of totals, but the word may also be an honest label. */
static void note_total(struct table *table, struct span line)
{
    struct fields fields = fields_of(line, table->dialect.delimiter);
    struct span label;
    table->total_noted = fields_next(&fields, &label) && span_is_nocase(label, "total");
    if (table->total_noted)
        note("%s, line %" PRId64 ": a row named 'total' is read like the others",
             table->lines.file->name, lines_number(&table->lines));
}

/* Make a line the current row. Comments and empty rows have no values. */
static bool begin_row(struct table *table, struct span line)
{
    table->values_left = 0;
    if (dialect_is_comment(&table->dialect, line))
        return true;
    struct row row = measure(table, line);
    if (row.filled == 0)
        return true;
    if (row.open_quote)
        return lines_fail(&table->lines, "a quote is not closed; a field cannot span lines");
    if (row.width < table->min_width || row.filled > table->max_width)
        return lines_fail(&table->lines,
                          "the rows above have %" PRId64 " field%s, and this has %" PRId64,
                          table->max_width, table->max_width == 1 ? "" : "s", row.width);
    if (row.width <= table->column)
        return lines_fail(&table->lines, "there is no column %" PRId64 " in '%.*s'",
                          table->column + 1, SPAN_QUOTED(line));
    if (table->column > 0 && !table->total_noted)
        note_total(table, line);
    table->row = row.chosen;
    table->values_left = table->column == UNKNOWN ? row.filled : 1;
    if (table->column == UNKNOWN && table->values_left < table->min_width)
        table->values_left = table->min_width;
    return true;
}

int table_next(struct table *table, double *value, bool *fill)
{
    struct span text = {0};
    while (table->values_left == 0) {
        if (lines_position(&table->lines) >= table->end)
            return 0;
        int got = lines_next(&table->lines, &text);
        if (got <= 0)
            return got;
        if (!begin_row(table, text))
            return -1;
    }
    table->values_left--;
    return fields_next(&table->row, &text) && read_value(table, text, value, fill) ? 1 : -1;
}

bool table_seek(struct table *table, int64_t begin, int64_t end)
{
    table->values_left = 0;
    table->end = end;
    return lines_seek(&table->lines, begin);
}

/* ---- The title and header ------------------------------------------------------------------- */

/* What is known of the lines above the data. */
struct header {
    const char *name;    /* of the wanted column, or null */
    int64_t first, last; /* the lines that are neither empty nor comments, or 0 */
    struct row names;    /* the latest line with the name in it */
    char first_text[64], last_text[64];
};

/* Look for the column's name in a line, which may be a comment. Case matters only if two fit. */
static bool find_name(struct table *table, struct header *header, struct span line)
{
    if (dialect_is_comment(&table->dialect, line)) {
        line = span_trim(line);
        while (!span_empty(line) && strchr("#%!/", *line.begin))
            line.begin++;
    }
    int64_t matches[2] = {0}, place[2] = {0}, i = 0;
    struct span field;
    for (struct fields fields = fields_of(line, table->dialect.delimiter);
         fields_next(&fields, &field); i++) {
        if (span_is_nocase(field, header->name)) {
            bool exact = span_is(field, header->name);
            matches[exact]++;
            place[exact] = i;
        }
    }
    bool exact = matches[true] > 0;
    if (matches[exact] > 1)
        return lines_fail(&table->lines, "%" PRId64 " columns are named '%s'; choose by number",
                          matches[exact], header->name);
    if (matches[exact] == 1) {
        table->column = place[exact];
        header->names = measure(table, line);
    }
    return true;
}

/* Whether a line is a row of data, be it a faulty one, and not a title, header or line of units. */
static bool is_data(const struct table *table, struct span line, bool below_names)
{
    const char *missing = table->options->missing;
    struct row row = measure(table, line);
    struct span chosen, field;
    if (row.width <= table->column || !fields_next(&row.chosen, &chosen))
        return numeral_begins(span_trim(line));
    if (!span_empty(chosen)) {
        if (numeral_begins(chosen) || looks_missing(chosen) ||
            (missing && span_is(chosen, missing)))
            return true;
        if (table->dialect.delimiter == ' ' && !below_names)
            return false; /* a title may hold a number among its words */
    }
    double value;
    for (struct fields fields = fields_of(line, table->dialect.delimiter);
         fields_next(&fields, &field);)
        if (numeral_read(field, table->dialect.decimal, &value) != NUMERAL_INVALID)
            return true;
    return false;
}

/* Returns 1 with the first row of data, 0 if there is none, or -1. */
static int pass_header(struct table *table, struct header *header, struct span *line)
{
    const int64_t stated = table->options->header_lines;
    for (;;) {
        table->start = lines_position(&table->lines);
        int got = lines_next(&table->lines, line);
        if (got <= 0)
            return got;
        const bool in_header = stated == UNKNOWN || table->lines.taken <= stated;
        const bool comment = dialect_is_comment(&table->dialect, *line);
        const bool named = header->names.width > 0;
        const bool content = !comment && measure(table, *line).filled > 0;
        if (content && !in_header)
            return 1;
        if (content && stated == UNKNOWN && (named || !header->name) &&
            is_data(table, *line, named))
            return 1;
        if (header->name && in_header && !(comment && named && header->last) &&
            !find_name(table, header, *line))
            return -1;
        if (content) {
            header->last = table->lines.taken;
            header->first = header->first ? header->first : header->last;
            (void)snprintf(header->last_text, sizeof header->last_text, "%.*s", SPAN_QUOTED(*line));
            if (header->first == header->last)
                memcpy(header->first_text, header->last_text, sizeof header->first_text);
        }
    }
}

/* The first row sets the width of the rest, unless the file is a plain list of numbers. */
static bool set_width(struct table *table, const struct header *header, struct span line,
                      bool column_given)
{
    struct row row = measure(table, line);
    if (row.open_quote)
        return true; /* its fields mean nothing, and begin_row says why */
    if (header->names.width > 0 &&
        (row.width < header->names.filled || row.filled > header->names.width))
        return lines_fail(&table->lines,
                          "%" PRId64 " fields under %" PRId64
                          " names; choose the column by number, "
                          "or give --delimiter",
                          row.width, header->names.width);
    if (!column_given && header->last && row.filled > 1)
        return lines_fail(&table->lines,
                          "%" PRId64 " columns under a header: choose one as FILE:NAME or "
                          "FILE:NUMBER, or give --column all",
                          row.filled);
    if (table->column != UNKNOWN || header->last) {
        table->min_width = row.filled;
        table->max_width = row.width > header->names.width ? row.width : header->names.width;
    }
    return true;
}

bool table_open(struct table *table, struct file *file, const char *column,
                const struct input_options *options)
{
    *table = (struct table){.dialect = {options->delimiter, options->decimal, false},
                            .options = options,
                            .column = UNKNOWN,
                            .max_width = INT64_MAX,
                            .end = INT64_MAX};
    struct header header = {0};
    if (column && column[strspn(column, "0123456789")] == '\0') {
        table->column = strtoll(column, NULL, 10) - 1;
        if (table->column < 0)
            return fail("%s: columns are numbered from 1", file->name);
    } else if (column && strcmp(column, "all") != 0) {
        header.name = column;
    }
    if (!lines_open(&table->lines, file))
        return false;

    struct span head = table->lines.unread, line;
    /* The line just above the data may settle the delimiter; a title can only mislead. */
    for (int64_t i = 1; i < options->header_lines && !span_empty(head); i++)
        take_line(&head);
    dialect_guess(&table->dialect, head, table->column > 0);
    table->missing_is_number =
        options->missing &&
        numeral_read(span_of(options->missing), '.', &table->missing_number) == NUMERAL_OK;

    int got = pass_header(table, &header, &line);
    if (got < 0)
        return false;
    const bool guessed = options->header_lines == UNKNOWN && header.last;
    /* The one line in which the user's name was found is no guess. */
    const bool only_names = header.name && header.first == header.last;
    if (header.name && header.names.width == 0)
        return fail("%s has no column named '%s'. It begins '%s'", file->name, header.name,
                    header.first_text);
    if (got == 0 && guessed && !only_names)
        return fail("%s, line %" PRId64 ": no %s '%s' or below it", file->name, header.first,
                    column ? "number in that column of" : "row of numbers in", header.first_text);
    if (got == 0)
        return options->header_lines <= table->lines.taken ||
               fail("%s has %" PRId64 " lines, fewer than --header-lines", file->name,
                    table->lines.taken);
    if (!set_width(table, &header, line, column != NULL))
        return false;
    if (guessed && !only_names && ranks_self() == 0)
        note("%s: the data is taken to start at line %" PRId64
             ", below '%s'; --header-lines %" PRId64 " confirms that",
             file->name, table->lines.taken, header.last_text, table->lines.taken - 1);
    return begin_row(table, line);
}
