#include "backend/decoder/batch.h"

#include <assert.h>

_Static_assert(HC_MAX(sizeof(hc_snappy_space), sizeof(hc_page_space)) < 31 << 10,
               "OpenCL promises only 32 KB of local memory, of which a driver may take a little");

/* A page is one block's work, so a GPU needs hundreds at once, from all the channels together. */
enum {
    GPU_CHUNKS_PER_BATCH = 64,
    HOSTED_CHUNKS_PER_BATCH = 4,
    MOST_USUAL_BYTES = 128 << 20,
    MOST_BYTES = 1 << 30,
    ALWAYS_AFFORDABLE = 16 << 20, /* so that usual pages fit, however many threads share a small device */
    BYTES_PER_ROW = 32,           /* in a usual batch; about those of a UUID */
    MEMORY_PER_ROW = 24,          /* a counter, a place, and room to emit a hash with its target */
    MOST_PAGES = 4096,
    MOST_ROWS = 1 << 26,
    /* Each page is rounded up to whole words twice, and no word that one block loads is one that another writes. */
    PAGE_SLACK = 2 * sizeof(uint64_t),
    END_SLACK = 2 * HC_WIDEST_LOAD
};

void hc_page_batch_free(hc_page_batch *batch)
{
    hc_reducer_free(&batch->reducer);
    hc_memory *memories[] = {&batch->upload.memory, &batch->counters, &batch->places, &batch->device_pages,
                             &batch->device_segments};
    for (size_t i = 0; i < HC_LENGTH(memories); i++)
        hc_memory_free(batch->reducer.pipeline->driver, memories[i]);
    hc_buffer_free(&batch->pages);
    hc_buffer_free(&batch->records);
    hc_buffer_free(&batch->notes);
    hc_buffer_free(&batch->segments);
}

/* The bytes of the pages, and of the targets that each metric may give the rows that are handed on next. */
static uint64_t bytes_for(const hc_pipeline *pipeline, hc_batch_need need, uint64_t rows_in_batch)
{
    uint64_t targets = hc_whole_words(HC_MIN(rows_in_batch, HC_MOST_NUMBERED_ROWS) * sizeof(uint32_t));
    return need.bytes + need.pages * PAGE_SLACK + targets * pipeline->options.metrics + END_SLACK;
}

/* A batch that has to grow leaves room for the next page, which may be a little larger. */
static hc_batch_need capacity_for(const hc_pipeline *pipeline, hc_batch_need need)
{
    size_t chunks = pipeline->driver->facts.is_gpu ? GPU_CHUNKS_PER_BATCH : HOSTED_CHUNKS_PER_BATCH;
    uint64_t usual =
        HC_MIN(HC_MIN(chunks * pipeline->options.chunk_size, MOST_USUAL_BYTES), hc_memory_share(pipeline) / 2);
    uint64_t bytes = bytes_for(pipeline, need, need.rows) + need.rows * sizeof(uint32_t);
    return (hc_batch_need){.pages = HC_MAX(need.pages, HC_MIN(usual / sizeof(hc_device_page), MOST_PAGES)),
                           .rows = HC_MAX(usual / BYTES_PER_ROW, need.rows + need.rows / 2),
                           .bytes = hc_whole_words(HC_MAX(usual, bytes + bytes / 2))};
}

bool hc_page_batch_can_hold(const hc_pipeline *pipeline, hc_batch_need need)
{
    hc_batch_need capacity = capacity_for(pipeline, need);
    uint64_t largest = HC_MAX(capacity.bytes, capacity.rows * sizeof(uint64_t));
    return need.rows <= MOST_ROWS && largest <= HC_MIN(MOST_BYTES, pipeline->driver->largest_allocation) &&
           capacity.bytes + capacity.rows * MEMORY_PER_ROW <= HC_MAX(hc_memory_share(pipeline), ALWAYS_AFFORDABLE);
}

bool hc_page_batch_has_room(const hc_page_batch *batch, hc_batch_need need)
{
    const hc_pipeline *pipeline = batch->reducer.pipeline;
    uint64_t bytes = batch->upload.size + batch->expanded + bytes_for(pipeline, need, batch->rows + need.rows);
    return hc_page_count(batch) + need.pages <= batch->capacity.pages && bytes <= batch->capacity.bytes &&
           batch->rows + need.rows <= batch->capacity.rows && batch->pairs + need.rows <= batch->capacity.rows;
}

static hc_status allocate(hc_page_batch *batch, hc_batch_need need, hc_error *error)
{
    const hc_pipeline *pipeline = batch->reducer.pipeline;
    hc_batch_need wanted = capacity_for(pipeline, need);
    wanted = (hc_batch_need){HC_MAX(wanted.pages, batch->capacity.pages), HC_MAX(wanted.rows, batch->capacity.rows),
                             HC_MAX(wanted.bytes, batch->capacity.bytes)};
    size_t segments = pipeline->options.metrics * wanted.pages + wanted.rows / HC_MOST_NUMBERED_ROWS;
    hc_memory_request own[] = {{&batch->upload.memory, wanted.bytes},
                               {&batch->counters, wanted.rows * sizeof(uint64_t)},
                               {&batch->places, wanted.rows * sizeof(uint32_t)},
                               {&batch->device_pages, wanted.pages * sizeof(hc_device_page)},
                               {&batch->device_segments, segments * sizeof(hc_segment)}};
    /* The rows that are handed on last may go past the capacity, once for each metric. */
    size_t pairs = wanted.rows + pipeline->options.metrics * HC_MIN(wanted.rows, HC_MOST_NUMBERED_ROWS);
    batch->capacity = (hc_batch_need){0};
    HC_TRY(hc_reducer_allocate(&batch->reducer, own, HC_LENGTH(own), pairs, wanted.pages, true, error));
    batch->capacity = wanted;
    batch->upload.queue = batch->reducer.queue;
    return HC_OK;
}

hc_status hc_page_batch_open(hc_page_batch *batch, hc_batch_need need, hc_error *error)
{
    assert(!batch->reducer.in_flight);
    batch->upload.size = batch->expanded = batch->rows = batch->pairs = batch->counted = 0;
    batch->pages.size = batch->records.size = batch->notes.size = batch->segments.size = 0;
    if (!hc_page_batch_has_room(batch, need))
        HC_TRY(allocate(batch, need, error));
    batch->is_open = true;
    return HC_OK;
}

static bool find_storage(hc_type type, uint32_t *stored_as)
{
    bool is_whole = type.meaning == HC_MEANS_ITSELF || (type.meaning == HC_MEANS_DECIMAL && type.scale == 0);
    switch (type.storage) {
    case HC_STORED_INT32:
        *stored_as = is_whole ? HC_AS_INT32 : HC_AS_UINT32;
        return is_whole || type.meaning == HC_MEANS_UNSIGNED;
    case HC_STORED_INT64:
        *stored_as = HC_AS_INT64;
        return is_whole;
    case HC_STORED_FIXED:
        *stored_as = type.meaning == HC_MEANS_UUID ? HC_AS_UUID : HC_AS_FIXED_TEXT;
        /* A shorter text would take several times its size as a counter. */
        return type.meaning == HC_MEANS_UUID ? type.width == 16 : type.meaning == HC_MEANS_ITSELF && type.width >= 4;
    default:
        *stored_as = HC_AS_TEXT;
        return type.storage == HC_STORED_VIEW && type.meaning == HC_MEANS_ITSELF;
    }
}

bool hc_device_knows_type(hc_type type)
{
    uint32_t stored_as;
    return find_storage(type, &stored_as);
}

/* Gives the page its number and its positions. */
static hc_status append_page(hc_page_batch *batch, hc_device_page page, hc_page_record record, hc_view note,
                             hc_added_page *added, hc_error *error)
{
    added->number = (uint32_t)hc_page_count(batch);
    added->first_position = page.first = (uint32_t)batch->rows;
    if (!(page.flags & HC_PAGE_INDICES))
        page.dictionary = added->number;
    batch->rows += page.entries;
    assert(batch->rows <= batch->capacity.rows && added->number < batch->capacity.pages);
    record.note_at = batch->notes.size;
    HC_TRY(hc_buffer_append(&batch->notes, note.data, note.size, error));
    HC_TRY(hc_buffer_append_le(&batch->notes, 0, hc_whole_words(note.size) - note.size, error));
    HC_TRY(hc_buffer_append(&batch->records, &record, sizeof record, error));
    return hc_buffer_append(&batch->pages, &page, sizeof page, error);
}

hc_status hc_page_batch_add(hc_page_batch *batch, hc_pinned_ring *ring, const hc_encoded_page *page,
                            hc_added_page *added, hc_error *error)
{
    static const uint32_t flags[] = {[HC_DICTIONARY_PAGE] = HC_PAGE_DICTIONARY, [HC_INDEX_PAGE] = HC_PAGE_INDICES};
    uint32_t at;
    size_t size = page->levels_size + (page->snappy_size ? page->snappy_size : page->body_size);
    HC_TRY(hc_pinned_ring_room(ring, &batch->upload, size, &added->room, &at, error));
    hc_device_page placed = {.flags = flags[page->role] | (page->has_levels_apart ? HC_PAGE_LEVELS_APART : 0),
                             .value_level = page->value_level,
                             .dictionary = page->dictionary,
                             .entries = page->entries,
                             .nulls = page->nulls,
                             .levels_at = at,
                             .levels_size = page->levels_size,
                             .snappy_at = at + page->levels_size,
                             .snappy_size = page->snappy_size,
                             .body_at = at + page->levels_size,
                             .body_size = page->body_size};
    find_storage(page->type, &placed.stored_as);
    placed.width = placed.stored_as == HC_AS_TEXT ? sizeof(uint32_t) : page->type.width;
    if (page->snappy_size) {
        batch->expanded += hc_whole_words(page->body_size);
        placed.body_at = (uint32_t)(batch->capacity.bytes - HC_WIDEST_LOAD - batch->expanded);
    }
    assert(batch->upload.size + batch->expanded + END_SLACK <= batch->capacity.bytes);
    return append_page(batch, placed, (hc_page_record){.decode = page->fallback.decode}, page->fallback.note, added,
                       error);
}

hc_status hc_page_batch_add_array(hc_page_batch *batch, const hc_device_array *array, hc_added_page *added,
                                  hc_error *error)
{
    hc_page_record record = {.decode = array->fallback.decode, .array = *array};
    size_t note_at = batch->notes.size;
    HC_TRY(append_page(batch, (hc_device_page){.entries = (uint32_t)array->rows}, record, array->fallback.note, added,
                       error));
    const uint64_t rows[] = {array->first_row, array->rows};
    assert(array->fallback.note.size >= sizeof rows);
    memcpy(batch->notes.data + note_at, rows, sizeof rows);
    return HC_OK;
}

uint32_t hc_page_at(const hc_page_batch *batch, uint32_t position)
{
    size_t number = hc_page_count(batch) - 1;
    while (hc_page_of(batch, number)->first > position)
        number--;
    return (uint32_t)number;
}

hc_status hc_page_batch_add_segment(hc_page_batch *batch, hc_segment segment, hc_error *error)
{
    assert(segment.first_row + segment.rows <= hc_page_of(batch, segment.page)->entries);
    assert(batch->upload.size + batch->expanded + END_SLACK <= batch->capacity.bytes);
    batch->pairs += segment.rows;
    return hc_buffer_append(&batch->segments, &segment, sizeof segment, error);
}

static uint32_t folds(const hc_page_batch *batch)
{
    return batch->reducer.pipeline->options.id_rule == HC_ID_AUTO;
}

/* A block for each page or segment. */
static hc_status launch_blocks(hc_page_batch *batch, hc_launch launch, size_t blocks, hc_error *error)
{
    launch.blocks = (unsigned)blocks;
    launch.threads = hc_launch_for(batch->reducer.pipeline, launch.kernel, 1).threads;
    return blocks ? batch->reducer.queue->launch(batch->reducer.queue, &launch, error) : HC_OK;
}

static hc_status decode_pages(hc_page_batch *batch, hc_error *error)
{
    hc_page_job job = {folds(batch)};
    hc_memory bytes = batch->upload.memory;
    hc_launch expand = {.kernel = HC_KERNEL_expand_snappy,
                        .local_bytes = sizeof(hc_snappy_space),
                        .job = &job,
                        .buffers = {bytes, batch->device_pages, batch->reducer.results}};
    hc_launch decode = {
        .kernel = HC_KERNEL_decode_pages,
        .local_bytes = sizeof(hc_page_space),
        .job = &job,
        .buffers = {bytes, batch->device_pages, batch->counters, batch->places, batch->reducer.results}};
    HC_TRY(launch_blocks(batch, expand, batch->expanded ? hc_page_count(batch) : 0, error));
    return launch_blocks(batch, decode, hc_page_count(batch), error);
}

static hc_status read_array(hc_page_batch *batch, size_t number, hc_error *error)
{
    const hc_device_array *array = &hc_record_of_page(batch, number)->array;
    hc_array_job job = {.first_value = array->offset + array->first_row,
                        .page = (uint32_t)number,
                        .first = hc_page_of(batch, number)->first,
                        .entries = (uint32_t)array->rows,
                        .holds = array->holds_texts   ? HC_HOLDS_TEXTS
                                 : array->is_unsigned ? HC_HOLDS_UNSIGNED
                                                      : HC_HOLDS_SIGNED,
                        .width = array->width,
                        .folds = folds(batch)};
    hc_launch launch = hc_launch_for(batch->reducer.pipeline, HC_KERNEL_read_array, array->rows);
    hc_memory buffers[] = {hc_foreign_memory(array->values),
                           hc_foreign_memory(array->validity),
                           hc_foreign_memory(array->bytes),
                           batch->counters,
                           batch->places,
                           batch->reducer.results};
    memcpy(launch.buffers, buffers, sizeof buffers);
    launch.job = &job;
    return batch->reducer.queue->launch(batch->reducer.queue, &launch, error);
}

/* A run reads files or arrays, so a batch never has pages of both. */
static hc_status make_counters(hc_page_batch *batch, hc_error *error)
{
    if (!hc_record_of_page(batch, 0)->array.rows)
        return decode_pages(batch, error);
    for (size_t number = 0; number < hc_page_count(batch); number++)
        HC_TRY(read_array(batch, number, error));
    return HC_OK;
}

static hc_status upload_table(hc_page_batch *batch, hc_memory *memory, const hc_buffer *table, hc_error *error)
{
    hc_queue *queue = batch->reducer.queue;
    HC_TRY(hc_memory_reserve(batch->reducer.pipeline->driver, memory, table->size, error));
    return table->size ? queue->upload(queue, *memory, 0, table->data, table->size, error) : HC_OK;
}

/* All copies from memory that is not pinned come before the kernels, since CUDA may hold the thread for them. */
hc_status hc_page_batch_launch(hc_page_batch *batch, hc_pinned_ring *ring, hc_error *error)
{
    batch->is_open = false;
    if (!hc_page_count(batch))
        return hc_reducer_end(&batch->reducer, error);
    hc_reduce_job job;
    hc_launch reduce = {.kernel = HC_KERNEL_reduce_segments, .job = &job};
    HC_TRY(hc_pinned_ring_send(ring, &batch->upload, error));
    HC_TRY(upload_table(batch, &batch->device_pages, &batch->pages, error));
    HC_TRY(upload_table(batch, &batch->device_segments, &batch->segments, error));
    HC_TRY(hc_reducer_begin(&batch->reducer, NULL, batch->pairs, hc_page_count(batch), &job, reduce.buffers, error));
    HC_TRY(make_counters(batch, error));
    hc_memory own[] = {batch->counters, batch->places, batch->upload.memory, batch->device_pages,
                       batch->device_segments};
    memcpy(reduce.buffers + HC_REDUCER_BUFFERS, own, sizeof own);
    reduce.shares_memory = job.slot != 0;
    HC_TRY(launch_blocks(batch, reduce, batch->segments.size / sizeof(hc_segment), error));
    return hc_reducer_end(&batch->reducer, error);
}
