/* Runs transfers, with retries, on connections that all the inputs of one listing share. Safe on several threads. */
#ifndef HC_INPUT_REMOTE_HTTP_H
#define HC_INPUT_REMOTE_HTTP_H

#include "input/remote/transfer.h"

enum {
    HC_CHANNEL_WIDTH = 4
};

typedef struct hc_http hc_http;
/* Up to HC_CHANNEL_WIDTH connections, which one thread at a time uses. */
typedef struct hc_channel hc_channel;

hc_status hc_http_create(hc_http **http, hc_error *error);
void hc_http_destroy(hc_http *http);
const hc_libcurl *hc_http_libcurl(const hc_http *http);

/* Runs up to HC_CHANNEL_WIDTH transfers side by side, until each has an answer that trying again would not improve.
 * That may be a refusal: the caller judges its code. */
hc_status hc_http_fetch(hc_http *http, hc_transfer *transfers, size_t count, hc_error *error);

/* The same in steps, for a streamed transfer. Giving a channel back ends what still runs on it. */
hc_status hc_channel_borrow(hc_http *http, hc_channel **channel, hc_error *error);
hc_status hc_channel_fetch(hc_channel *channel, hc_transfer *transfers, size_t count, hc_error *error);
/* Returns when the body is not empty, or the transfer has ended. */
hc_status hc_channel_continue(hc_channel *channel, hc_error *error);
void hc_channel_give_back(hc_channel *channel);

#endif
