/* The table of `headcount devices`. */
#include "backend/choice/backends.h"
#include "base/table.h"

static void put_devices(hc_table *table, const hc_backend *backend)
{
    hc_buffer list = {0};
    hc_error reason;
    if (backend->list_devices(&list, &reason) != HC_OK) {
        hc_table_put_text(table, hc_view_of(backend->name));
        for (size_t field = 2; field < hc_table_fields(table); field++)
            hc_table_put_null(table);
        hc_table_put_text(table, (hc_view){(const uint8_t *)reason.message, strcspn(reason.message, "\n")});
        list.size = 0;
    }
    for (size_t i = 0; i < list.size / sizeof(hc_device_facts); i++) {
        const hc_device_facts *facts = (const hc_device_facts *)list.data + i;
        hc_table_put_text(table, hc_view_of(backend->name));
        hc_table_put_count(table, i);
        hc_table_put_text(table, hc_view_of(facts->name));
        hc_table_put_text(table, hc_view_of(facts->is_gpu ? "gpu" : "cpu"));
        hc_table_put_count(table, facts->compute_units);
        hc_table_put_count(table, facts->memory_bytes);
        hc_table_put_null(table);
    }
    hc_buffer_free(&list);
}

hc_status hc_devices(hc_table **devices, hc_error *error)
{
    hc_table *table = HC_TRY_ALLOC(hc_table_create(), error);
    hc_table_add_field(table, HC_FIELD_TEXT, "backend");
    hc_table_add_field(table, HC_FIELD_COUNT, "device");
    hc_table_add_field(table, HC_FIELD_TEXT, "name");
    hc_table_add_field(table, HC_FIELD_TEXT, "type");
    hc_table_add_field(table, HC_FIELD_COUNT, "compute_units");
    hc_table_add_field(table, HC_FIELD_COUNT, "memory_bytes");
    hc_table_add_field(table, HC_FIELD_TEXT, "unavailable");
    put_devices(table, &hc_cpu_backend);
    put_devices(table, &hc_cuda_backend);
    put_devices(table, &hc_opencl_backend);
    return hc_table_finish(table, HC_OK, devices, error);
}
