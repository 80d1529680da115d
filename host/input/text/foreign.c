#include "input/text/foreign.h"

#include "base/text/json.h"
#include "input/text/lines.h"

enum {
    BINARY_SAMPLE_SIZE = 1024
};

typedef struct {
    size_t offset;
    const char *magic;
    size_t size;
    bool could_be_text; /* a header may start like this, so control codes must bear it out */
    const char *what;
    const char *advice;
} signature;

#define MAGIC(text) text, sizeof(text) - 1
#define UNPACK(command) "Unpack it into a pipe: " command " | headcount count -"
#define EXPORT "Export the table as CSV or Parquet"

static const signature signatures[] = {
    {0, MAGIC("PK\3\4"), false, "a ZIP archive inside compressed data", UNPACK("gzip -dc FILE")},
    {0, MAGIC("\xd0\xcf\x11\xe0"), false, "an xls workbook or another Office file", "Save it as CSV"},
    {0, MAGIC("\x89HCS\r\n\x1a\n"), false, "a headcount sketch file", "Read it with: headcount report FILE"},
    {0, MAGIC("PAR1"), true, "a Parquet file", "Parquet is read only from a file that is not packed as a whole"},
    {0, MAGIC("PARE"), true, "an encrypted Parquet file", "Decrypt it first"},
    {0, MAGIC("ORC"), true, "an ORC file", EXPORT},
    {0, MAGIC("Obj\1"), false, "an Avro file", EXPORT},
    {0, MAGIC("ARROW1"), true, "an Arrow (Feather) file", EXPORT},
    {0, MAGIC("FEA1"), true, "an Arrow (Feather) file", EXPORT},
    {0, MAGIC("\xff\xff\xff\xff"), true, "an Arrow stream", EXPORT},
    {0, MAGIC("SQLite format 3\0"), false, "an SQLite database", EXPORT},
    {8, MAGIC("DUCK"), true, "a DuckDB database", EXPORT},
    {0, MAGIC("%PDF-"), false, "a PDF document", EXPORT},
    {0, MAGIC("BZh"), true, "bzip2 data that is damaged, or inside compressed data", "Unpack it first"},
    {0, MAGIC("\3757zXZ\0"), false, "xz data inside compressed data", "Unpack it first"},
    {0, MAGIC("\4\"M\x18"), false, "LZ4 data", UNPACK("lz4 -dc FILE")},
    {0, MAGIC("\xff\6\0\0sNaPpY"), false, "Snappy data", "Unpack it first"},
    {0, MAGIC("7z\xbc\xaf"), false, "a 7z archive", UNPACK("7z x -so FILE")},
    {0, MAGIC("Rar!\x1a"), false, "a RAR archive", "Unpack it first"},
    {257, MAGIC("ustar"), true, "a tar archive", "Save it under a name that ends in .tar, and name that"},
    {0, MAGIC("\x1f\x8b"), false, "gzip data inside compressed data", UNPACK("gzip -dc FILE")},
    {0, MAGIC("\x28\xb5\x2f\xfd"), false, "zstd data inside compressed data", UNPACK("zstd -dc FILE")},
    {0, MAGIC("version https://git-lfs."), false, "a Git LFS pointer", "Fetch the file itself: git lfs pull"},
};

static bool is_control_code(uint8_t byte)
{
    return byte < ' ' && byte != '\t' && !hc_is_line_end(byte);
}

static bool has_control_code(hc_view text)
{
    for (size_t i = 0; i < HC_MIN(text.size, BINARY_SAMPLE_SIZE); i++)
        if (is_control_code(text.data[i]))
            return true;
    return false;
}

static hc_status refuse(const char *what, const char *advice, hc_error *error)
{
    return hc_fail(error, HC_BAD_INPUT, "this looks like %s, not CSV\n  %s", what, advice);
}

hc_status hc_refuse_other_formats(hc_view start, hc_error *error)
{
    for (size_t i = 0; i < HC_LENGTH(signatures); i++) {
        const signature *known = &signatures[i];
        if (start.size >= known->offset + known->size &&
            memcmp(start.data + known->offset, known->magic, known->size) == 0 &&
            (!known->could_be_text || has_control_code(start)))
            return refuse(known->what, known->advice, error);
    }
    const uint8_t *bytes = start.data;
    if (start.size >= 4 && bytes[0] && !bytes[1] && bytes[2] && !bytes[3])
        return refuse("UTF-16 text", "Add --encoding utf-16le", error);
    if (start.size >= 4 && !bytes[0] && bytes[1] && !bytes[2] && bytes[3])
        return refuse("UTF-16 text", "Add --encoding utf-16be", error);
    return HC_OK;
}

static hc_view skip_white_space(hc_view text)
{
    while (text.size && (text.data[0] == ' ' || text.data[0] == '\t' || hc_is_line_end(text.data[0])))
        text = hc_view_from(text, 1);
    return text;
}

/* As in [1, 2], or a bracket alone on its line. [1] may be an ID in a list. */
static bool starts_with_array(hc_view text)
{
    hc_view line = {text.data, hc_line_size(text)};
    hc_json array;
    hc_error ignored;
    return line.size == 1 || (memchr(line.data, ',', line.size) && hc_json_parse(line, &array, &ignored) == HC_OK);
}

hc_status hc_refuse_markup(hc_view text, hc_error *error)
{
    text = skip_white_space(text);
    if (!text.size)
        return HC_OK;
    hc_view rest = skip_white_space(hc_view_from(text, 1));
    uint8_t second = rest.size ? rest.data[0] : 0;
    if (text.data[0] == '[' && (second == '"' || starts_with_array(text)))
        return refuse("a JSON array of something other than objects", "Export objects, or CSV", error);
    static const char *const tags[] = {"<?xml ", "<!DOCTYPE ", "<!doctype ", "<html>", "<html "};
    for (size_t i = 0; i < HC_LENGTH(tags); i++)
        if (hc_view_starts_with(text, hc_view_of(tags[i])))
            return refuse("XML or HTML", EXPORT, error);
    return HC_OK;
}

hc_status hc_refuse_control_codes(hc_view header, uint8_t escape, hc_error *error)
{
    for (size_t i = 0; i < header.size; i++) {
        uint8_t byte = header.data[i];
        if (is_control_code(byte) && byte != '\1' && (!byte || byte != escape))
            return hc_fail(
                error, HC_BAD_INPUT,
                "this looks like binary data, not CSV: its first row holds the control code \\x%02x\n"
                "  If it is text, name its separator, as with --delimiter '\\x1f', or its encoding with --encoding\n"
                "  If it is no export, pass over it with --exclude",
                byte);
    }
    return HC_OK;
}
