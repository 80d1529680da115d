/* Lists an archive, and reads its members. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "fuzz/fuzzer.h"
#include "input/listing/listing.h"

static void open_reader(const hc_listed_file *file)
{
    hc_error error;
    hc_source *source;
    if (hc_listed_file_open(file, false, &source, &error) != HC_OK)
        return;
    hc_read_options options = {.threads = 1};
    hc_reader *reader;
    if (hc_listed_file_reader(file, source, &options, &reader, &error) == HC_OK)
        reader->destroy(reader);
    hc_source_destroy(source);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char path[] = "/tmp/headcount-archive-XXXXXX.tar";
    int descriptor = mkstemps(path, strlen(".tar"));
    if (descriptor < 0 || write(descriptor, data, size) != (ssize_t)size)
        abort();
    close(descriptor);
    hc_error error;
    hc_listing listing;
    hc_listing_options options = {.of_rows = true, .memory = 64 << 20};
    if (hc_listing_search(&(const char *){path}, 1, &options, &listing, &error) == HC_OK) {
        for (size_t i = 0; i < listing.count; i++)
            open_reader(&listing.files[i]);
        hc_listing_free(&listing);
    }
    remove(path);
    return 0;
}
