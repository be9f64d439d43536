/* The lines of a text file, through a buffer that grows only for a long line. */
#include "config.h"

#include "lines.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { FIRST_CAPACITY = 1 << 18, MAX_LINE = 64 << 20 };

/* Nothing beyond ASCII is part of a number in UTF-16, but for a minus sign and fixed spaces. */
static char narrow(uint64_t unit)
{
    if (unit == 0x2212)
        return '-';
    if (unit == 0xa0 || unit == 0x2009 || unit == 0x202f)
        return '\xa0';
    return (char)(unit < 0x80 ? unit : '?');
}

/* Keep the unread text, and read more behind it. */
static bool refill(struct lines *lines)
{
    size_t kept = span_size(lines->unread), width = (size_t)lines->unit_size;
    if (kept > 0)
        memmove(lines->buffer, lines->unread.begin, kept);
    if (kept >= lines->capacity / 2) {
        size_t capacity = lines->capacity ? 2 * lines->capacity : FIRST_CAPACITY;
        char *buffer = realloc(lines->buffer, capacity);
        if (!buffer)
            return fail("%s: out of memory for a line of %zu bytes", lines->file->name, kept);
        lines->buffer = buffer;
        lines->capacity = capacity;
    }
    char *fresh = lines->buffer + kept;
    size_t wanted = (lines->capacity - kept) / width * width;
    int64_t got = file_read(lines->file, lines->mark_size + (lines->buffered * lines->unit_size),
                            fresh, wanted);
    if (got < 0)
        return false;
    if ((size_t)got % width != 0)
        return fail("%s: truncated: it ends in the middle of a UTF-16 character",
                    lines->file->name);
    size_t units = (size_t)got / width;
    for (size_t i = 0; width > 1 && i < units; i++)
        fresh[i] = narrow(element_bits(fresh + (i * width), width, lines->order));
    lines->unread = (struct span){lines->buffer, fresh + units};
    lines->buffered += (int64_t)units;
    lines->ended = (size_t)got < wanted;
    return true;
}

bool lines_open(struct lines *lines, struct file *file)
{
    *lines = (struct lines){.file = file, .unit_size = 1};
    if (file_starts_with(file, "\xef\xbb\xbf")) {
        lines->mark_size = 3;
    } else if (file_starts_with(file, "\xff\xfe") || file_starts_with(file, "\xfe\xff")) {
        lines->mark_size = lines->unit_size = 2;
        lines->order = file->head[0] == 0xff ? ORDER_LITTLE : ORDER_BIG;
    }
    return refill(lines);
}

void lines_close(struct lines *lines)
{
    free(lines->buffer);
}

struct span take_line(struct span *text)
{
    const char *c = text->begin;
    while (c < text->end && *c != '\n' && *c != '\r')
        c++;
    struct span line = {text->begin, c};
    c += c < text->end && *c == '\r';
    c += c < text->end && *c == '\n';
    text->begin = c;
    return line;
}

enum { TOO_LONG = -2 };

static int next_line(struct lines *lines, struct span *line)
{
    for (;;) {
        if (lines->ended && span_empty(lines->unread))
            return 0;
        struct span rest = lines->unread;
        *line = take_line(&rest);
        /* At the end of the buffer, even a CR may yet be followed by its LF. */
        if (lines->ended || !span_empty(rest) || span_size(*line) > MAX_LINE) {
            lines->unread = rest;
            lines->taken++;
            return span_size(*line) > MAX_LINE ? TOO_LONG : 1;
        }
        if (!refill(lines))
            return -1;
    }
}

int lines_next(struct lines *lines, struct span *line)
{
    int got = next_line(lines, line);
    if (got != 0 && got != -1 && span_has(*line, '\0'))
        lines_fail(lines, "a zero byte: this is not text. For binary data, give --raw TYPE");
    else if (got == TOO_LONG)
        lines_fail(lines, "the line is longer than the limit of %d MiB", MAX_LINE >> 20);
    else
        return got;
    return -1;
}

int64_t lines_position(const struct lines *lines)
{
    return lines->buffered - (int64_t)span_size(lines->unread);
}

int64_t lines_size(const struct lines *lines)
{
    return (lines->file->size - lines->mark_size) / lines->unit_size;
}

bool lines_seek(struct lines *lines, int64_t position)
{
    lines->unread.begin = lines->unread.end;
    lines->buffered = position > 0 ? position - 1 : 0;
    lines->ended = false;
    /* The rest of a line that began earlier. Its faults are for its owner to report. */
    struct span passed;
    bool ok = position == 0 || next_line(lines, &passed) != -1;
    lines->origin = lines_position(lines);
    lines->taken = 0;
    return ok;
}

int64_t lines_number(const struct lines *lines)
{
    struct lines before = {0};
    struct span line;
    bool more = lines->origin > 0 && lines_open(&before, lines->file);
    while (more && lines_position(&before) < lines->origin)
        more = next_line(&before, &line) > 0;
    lines_close(&before);
    return before.taken + lines->taken;
}

bool lines_fail(const struct lines *lines, const char *format, ...)
{
    char cause[1024];
    va_list values;
    va_start(values, format);
    (void)vsnprintf(cause, sizeof cause, format, values);
    va_end(values);
    return fail("%s, line %" PRId64 ": %s", lines->file->name, lines_number(lines), cause);
}
