/* The tables that public functions return: a typed array for each field, laid out as Arrow's are.
 *
 * A table is built by adding its fields, and then cells to each field in turn: one at a time, or for speed a batch
 * of rows at a time. Running out of memory is remembered, and reported once, by hc_table_finish. So is a NULL table. */
#ifndef HC_BASE_TABLE_H
#define HC_BASE_TABLE_H

#include <pthread.h>

#include "base/buffer.h"
#include "base/memory/budget.h"
#include "base/privacy.h"

/* What a field's array holds. Times count units of 10^-scale seconds. */
typedef enum {
    HC_CELL_TEXT,      /* int64 offsets into `bytes`: where each text starts, and then where the last one ends */
    HC_CELL_BYTES,     /* the same, but never called text */
    HC_CELL_BOOLEAN,   /* a byte, 0 or 1 */
    HC_CELL_INTEGER,   /* int64 */
    HC_CELL_UNSIGNED,  /* uint64 */
    HC_CELL_REAL,      /* double */
    HC_CELL_DECIMAL,   /* int128, times 10^-scale */
    HC_CELL_DATE,      /* int32: days since 1970 */
    HC_CELL_TIME,      /* int64: since midnight */
    HC_CELL_INSTANT,   /* int64: since 1970, in UTC */
    HC_CELL_LOCAL_TIME /* int64: since 1970, by a clock in no stated zone */
} hc_cell_type;

/* A key that its field's type cannot hold, and where its label is. */
typedef struct {
    size_t row;
    size_t offset;
    size_t size;
} hc_misfit;

typedef struct hc_table_field hc_table_field;

/* Appends a key's typed value as people read it. */
typedef hc_status hc_labeller(const hc_table_field *field, const uint8_t *cell, hc_buffer *label, hc_error *error);

struct hc_table_field {
    char *name;
    size_t section_size; /* of the name's part that JSON makes an object of: 5 for "group.day", or 0 */
    hc_cell_type type;
    uint8_t scale;
    uint8_t bucket;     /* for the labeller */
    hc_labeller *label; /* only for a key that is not text; the public functions show such a field as its labels */

    size_t width; /* of a cell */
    size_t length;
    hc_buffer cells;
    hc_buffer bytes;
    size_t null_count;
    hc_buffer valid;   /* a bit for each row, 0 for a null; empty while there is none */
    hc_buffer kept;    /* the same, 0 for a key that a subtotal has merged away */
    hc_buffer misfits; /* in the order of their rows; `bytes` has their labels */

    hc_table *_Atomic as_labels[2]; /* made on first use, without and with a zero byte after each */
};

/* Puts exactly the rows from `first` to before `end` into `part`. */
typedef hc_status hc_rows_filler(void *context, hc_table *part, size_t first, size_t end, hc_error *error);

/* Rows that are yet to be made. */
typedef struct {
    size_t count;
    size_t per_task;
    hc_rows_filler *fill;
    void *context;
} hc_row_source;

/* Writes a table out while its rows are made, so that they are never all held. */
typedef struct {
    hc_status (*write)(void *context, const hc_table *table, hc_error *error);
    void *context;
} hc_table_stream;

struct hc_table {
    hc_table_field *fields;
    size_t field_count;
    hc_privacy privacy; /* of the inputs, for a file that it is saved in */
    size_t threads;     /* as many as filled it */

    hc_table_stream stream; /* if set, hc_table_fill calls it in place of adding rows, and the table stays empty */
    hc_row_source streamed; /* during that call */
    size_t first_row;       /* of a part, among the rows of the whole */

    hc_budget budget; /* for hc_table_fill, until the table is finished; it has no limit unless it is opened */
    size_t next_field;
    bool failed;
    _Atomic size_t owners;
    pthread_mutex_t labelling;
};

hc_table *hc_table_create(void);
/* Adds an owner, who must call hc_table_destroy too. */
hc_table *hc_table_share(const hc_table *table);

HC_PRINTF(3) void hc_table_add_field(hc_table *table, hc_field_type type, const char *name_format, ...);
/* The caller may set what else describes the field. NULL after a failure. */
HC_PRINTF(3) hc_table_field *hc_table_add_typed_field(hc_table *table, hc_cell_type type, const char *name_format, ...);

/* The field that the next cell goes into; NULL after a failure. */
static inline hc_table_field *hc_table_next_field(hc_table *table)
{
    if (!table || table->failed)
        return NULL;
    return &table->fields[table->next_field < table->field_count ? table->next_field : 0];
}

void hc_table_put_null(hc_table *table);
void hc_table_put_count(hc_table *table, uint64_t value);
/* One that is not finite becomes null. */
void hc_table_put_real(hc_table *table, double value);
void hc_table_put_text(hc_table *table, hc_view value);

enum {
    HC_BATCH_OF_ROWS = 256 /* enough to pay for the calls, and few enough for the nearest cache */
};

/* Adds cells for the caller to write, or gives NULL after a failure. A text's cell is the offset at which it ends. */
void *hc_table_put_cells(hc_table *table, size_t count);
/* These three take a member of each item of an array: `stride` is the size of an item. A NULL name is a null. */
void hc_table_put_counts(hc_table *table, const uint64_t *counts, size_t stride, size_t count);
void hc_table_put_reals(hc_table *table, const double *reals, size_t stride, size_t count);
void hc_table_put_names(hc_table *table, const char *const *names, size_t stride, size_t count);

/* These mark a cell that has been put as 0, or as an empty text. */
void hc_table_mark_null(hc_table *table, hc_table_field *field, size_t row);
/* A null key that a subtotal has merged away. */
void hc_table_mark_rolled_up(hc_table *table, hc_table_field *field, size_t row);
/* A key that its type cannot hold, such as the year 9999 in nanoseconds. Only the text formats can show it. */
void hc_table_mark_misfit(hc_table *table, hc_table_field *field, size_t row, hc_view label);

/* For a table of one row: a field and its cell at once. */
void hc_table_add_count(hc_table *table, const char *name, uint64_t value);
void hc_table_add_real(hc_table *table, const char *name, double value);
void hc_table_add_text(hc_table *table, const char *name, const char *value);

/* Adds so many rows, on several threads. */
hc_status hc_table_fill(hc_table *table, size_t rows, size_t rows_per_task, size_t threads, hc_rows_filler *fill,
                        void *context, hc_error *error);
/* Leaves just these rows of the source in `*part`: a table with the whole's fields, which is made if it is NULL. */
hc_status hc_table_fill_part(const hc_table *whole, const hc_row_source *source, size_t first, size_t end,
                             hc_table **part, hc_error *error);

/* Hands the table over if `status` and the building went well; otherwise destroys it. */
hc_status hc_table_finish(hc_table *table, hc_status status, hc_table **finished, hc_error *error);

/* Reading a finished table. Rows must lie within it. */

static inline bool hc_field_has_texts(const hc_table_field *field)
{
    return field->type <= HC_CELL_BYTES;
}

/* A key counts as text here, whatever its type. */
static inline bool hc_field_shows_text(const hc_table_field *field)
{
    return field->label || hc_field_has_texts(field);
}

static inline bool hc_bit_is_clear(const hc_buffer *bits, size_t row)
{
    return row / 8 < bits->size && !(bits->data[row / 8] >> row % 8 & 1);
}

static inline bool hc_field_is_null(const hc_table_field *field, size_t row)
{
    return hc_bit_is_clear(&field->valid, row);
}

static inline bool hc_field_is_rolled_up(const hc_table_field *field, size_t row)
{
    return hc_bit_is_clear(&field->kept, row);
}

static inline const uint8_t *hc_field_cell(const hc_table_field *field, size_t row)
{
    return field->cells.data + row * field->width;
}

static inline double hc_field_real(const hc_table_field *field, size_t row)
{
    return ((const double *)field->cells.data)[row];
}

/* HC_PADDING bytes past it may be read. */
static inline hc_view hc_field_text(const hc_table_field *field, size_t row)
{
    const uint64_t *offsets = (const uint64_t *)field->cells.data + row;
    return (hc_view){field->bytes.data + offsets[0], offsets[1] - offsets[0]};
}

/* The bytes that a row takes on average; never 0. */
size_t hc_table_row_size(const hc_table *table);
/* The text of a cell that is not null, in a field that shows text. A label is made in `scratch`. */
hc_status hc_field_label(const hc_table_field *field, size_t row, hc_buffer *scratch, hc_view *label, hc_error *error);
/* The field itself if it has texts; otherwise one that has its labels, and lasts as long as the table. */
hc_status hc_table_labels(const hc_table *table, size_t field, const hc_table_field **labels, hc_error *error);
/* Fails, with the first of them, if the field has a key that its type cannot hold. */
hc_status hc_field_refuse_misfits(const hc_table_field *field, hc_error *error);

#endif
