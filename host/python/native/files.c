/* The files that inputs mean, for planning a Spark job. */
#include "python/native/call.h"

#include "base/table.h"
#include "engine/aggregate/count.h"
#include "input/tables/snapshot.h"

/* A table's files mean nothing without its log, so it is one row, which names one snapshot for all tasks. */
static void put_snapshot(hc_table *table, const hc_listing *listing, const hc_snapshot *snapshot)
{
    uint64_t size = 0;
    for (size_t i = 0; i < listing->count; i++)
        size += listing->files[i].table == snapshot->folder ? listing->files[i].size : 0;
    hc_table_put_text(table, hc_view_of(snapshot->metadata_path ? snapshot->metadata_path : snapshot->folder));
    hc_table_put_count(table, size);
    hc_table_put_text(table, hc_view_of("table"));
    if (snapshot->metadata_path)
        hc_table_put_null(table);
    else
        hc_table_put_count(table, (uint64_t)snapshot->number);
}

static hc_status make_table(library_call *call, hc_table **files)
{
    hc_shape shape;
    HC_TRY(hc_options_shape(call->options, &shape, &call->error));
    hc_listing listing;
    HC_TRY(hc_list_inputs(call->paths, call->path_count, call->options, &listing, &call->error));
    hc_table *table = hc_table_create();
    hc_table_add_field(table, HC_FIELD_TEXT, "path");
    hc_table_add_field(table, HC_FIELD_COUNT, "size");
    hc_table_add_field(table, HC_FIELD_TEXT, "version");
    hc_table_add_field(table, HC_FIELD_COUNT, "snapshot");
    for (size_t i = 0; i < listing.tables.count; i++)
        put_snapshot(table, &listing, listing.snapshots[i]);
    for (size_t i = 0; i < listing.count; i++) {
        /* An archive is planned as one file. */
        const hc_listed_file *file = hc_stored_file(&listing.files[i]);
        if (file->table || (i && file == hc_stored_file(&listing.files[i - 1])))
            continue;
        hc_table_put_text(table, hc_view_of(file->path));
        hc_table_put_count(table, file->size);
        hc_table_put_text(table, hc_view_of(file->version ? file->version : ""));
        hc_table_put_null(table);
    }
    hc_listing_free(&listing);
    return hc_table_finish(table, HC_OK, files, &call->error);
}

PyObject *list_files(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *inputs;
    PyObject *settings;
    library_call call;
    if (!PyArg_ParseTuple(arguments, "OO", &inputs, &settings) || !call_begin(&call, settings, inputs))
        return NULL;
    hc_table *files = NULL;
    hc_status status = make_table(&call, &files);
    return call_end_with_table(&call, status, files);
}
