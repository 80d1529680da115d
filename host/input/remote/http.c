#include "input/remote/http.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/lock.h"
#include "base/text/text.h"

enum {
    DEFAULT_ATTEMPTS = 8,
    /* A server that has never answered is more likely mistyped than busy. */
    ATTEMPTS_BEFORE_ANY_ANSWER = 3,
    POLL_MILLISECONDS = 1000,
    LONGEST_PAUSE_SECONDS = 20
};

static const double FIRST_PAUSE_SECONDS = 0.1;

struct hc_client {
    hc_http *http;
    hc_client *next_idle;
    CURLM *multi; /* keeps the connections */
    CURL *handles[HC_CLIENT_WIDTH];
    hc_transfer *transfers;
    size_t count;
};

struct hc_http {
    hc_libcurl curl;
    uint64_t attempts;
    atomic_bool has_answered;
    hc_lock lock; /* guards `idle` */
    hc_client *idle;
};

hc_status hc_http_create(hc_http **http, hc_error *error)
{
    hc_libcurl curl;
    uint64_t attempts = DEFAULT_ATTEMPTS;
    const char *setting = hc_variable("AWS_MAX_ATTEMPTS");
    if (setting && (!hc_parse_count(hc_view_of(setting), &attempts) || attempts == 0))
        return hc_fail(error, HC_BAD_USAGE, "AWS_MAX_ATTEMPTS must be a whole number from 1");
    HC_TRY(hc_libcurl_open(&curl, error));
    *http = malloc(sizeof **http);
    if (!*http) {
        curl.global_cleanup();
        return hc_fail_no_memory(error);
    }
    **http = (hc_http){.curl = curl, .attempts = attempts};
    return HC_OK;
}

static void destroy_client(hc_client *client)
{
    for (size_t i = 0; i < HC_CLIENT_WIDTH; i++)
        client->http->curl.easy_cleanup(client->handles[i]);
    client->http->curl.multi_cleanup(client->multi);
    free(client);
}

void hc_http_destroy(hc_http *http)
{
    if (!http)
        return;
    while (http->idle) {
        hc_client *client = http->idle;
        http->idle = client->next_idle;
        destroy_client(client);
    }
    http->curl.global_cleanup();
    free(http);
}

const hc_libcurl *hc_http_libcurl(const hc_http *http)
{
    return &http->curl;
}

static hc_status create_client(hc_http *http, hc_client **created, hc_error *error)
{
    hc_client *client = HC_TRY_ALLOC(malloc(sizeof *client), error);
    *client = (hc_client){.http = http, .multi = http->curl.multi_init()};
    bool complete = client->multi != NULL;
    for (size_t i = 0; i < HC_CLIENT_WIDTH; i++)
        complete &= (client->handles[i] = http->curl.easy_init()) != NULL;
    if (!complete) {
        destroy_client(client);
        return hc_fail_no_memory(error);
    }
    *created = client;
    return HC_OK;
}

hc_status hc_client_borrow(hc_http *http, hc_client **client, hc_error *error)
{
    hc_lock_acquire(&http->lock);
    *client = http->idle;
    if (*client)
        http->idle = (*client)->next_idle;
    hc_lock_release(&http->lock);
    return *client ? HC_OK : create_client(http, client, error);
}

static void stop(hc_client *client, hc_transfer *transfer)
{
    if (transfer->running)
        client->http->curl.multi_remove_handle(client->multi, transfer->handle);
    transfer->running = false;
    hc_transfer_release(transfer);
}

void hc_client_give_back(hc_client *client)
{
    for (size_t i = 0; i < client->count; i++)
        stop(client, &client->transfers[i]);
    client->count = 0;
    hc_http *http = client->http;
    hc_lock_acquire(&http->lock);
    client->next_idle = http->idle;
    http->idle = client;
    hc_lock_release(&http->lock);
}

static hc_status check_multi(const hc_client *client, CURLMcode result, hc_error *error)
{
    if (result == CURLM_OK)
        return HC_OK;
    return hc_fail(error, HC_IO_FAILED, "%s: cannot read: %s", hc_show_name(client->transfers->address->name).text,
                   client->http->curl.multi_strerror(result));
}

static hc_status start(hc_client *client, hc_transfer *transfer, hc_error *error)
{
    HC_TRY(hc_transfer_prepare(transfer, error));
    HC_TRY(check_multi(client, client->http->curl.multi_add_handle(client->multi, transfer->handle), error));
    transfer->running = true;
    return HC_OK;
}

static void collect_ended(hc_client *client)
{
    int left;
    for (const CURLMsg *message; (message = client->http->curl.multi_info_read(client->multi, &left));) {
        hc_transfer *transfer = client->transfers;
        while (transfer->handle != message->easy_handle)
            transfer++;
        transfer->result = transfer->answer.overflowed ? CURLE_OK : message->data.result;
        if (transfer->answer.code)
            client->http->has_answered = true;
        stop(client, transfer);
    }
}

hc_status hc_client_continue(hc_client *client, hc_error *error)
{
    const hc_libcurl *curl = &client->http->curl;
    for (double since = hc_now();;) {
        int running;
        HC_TRY(check_multi(client, curl->multi_perform(client->multi, &running), error));
        collect_ended(client);
        if (!running || (client->transfers->streamed && client->transfers->body->size))
            return HC_OK;
        if (client->transfers->streamed && hc_now() - since > HC_STALL_SECONDS) {
            client->transfers->result = CURLE_OPERATION_TIMEDOUT;
            stop(client, client->transfers);
            return HC_OK;
        }
        HC_TRY(check_multi(client, curl->multi_poll(client->multi, NULL, 0, POLL_MILLISECONDS, NULL), error));
    }
}

/* Doubles each time. The clock's low digits spread out the threads and machines that were turned away together. */
static void pause_after(uint64_t attempt, uint64_t asked_seconds)
{
    double spread = 0.5 + 0.5 * fmod(hc_now() * 1e4, 1);
    double seconds = ldexp(FIRST_PAUSE_SECONDS, (int)HC_MIN(attempt - 1, 16)) * spread;
    seconds = fmin(fmax(seconds, (double)asked_seconds), LONGEST_PAUSE_SECONDS);
    struct timespec left = {(time_t)seconds, (long)(fmod(seconds, 1) * 1e9)};
    while (nanosleep(&left, &left) != 0 && errno == EINTR)
        continue;
}

static hc_status give_up(const hc_transfer *transfer, uint64_t attempts, hc_error *error)
{
    const char *verb = transfer->method ? "write" : "read";
    char action[64];
    snprintf(action, sizeof action, "%s, after %" PRIu64 " attempts", verb, attempts);
    return hc_transfer_fail(transfer, attempts > 1 ? action : verb, error);
}

hc_status hc_client_fetch(hc_client *client, hc_transfer *transfers, size_t count, hc_error *error)
{
    hc_http *http = client->http;
    client->transfers = transfers;
    client->count = count;
    for (size_t i = 0; i < count; i++) {
        transfers[i].curl = &http->curl;
        transfers[i].handle = client->handles[i];
    }
    for (uint64_t attempt = 1;; attempt++) {
        for (size_t i = 0; i < count; i++)
            if (attempt == 1 || hc_transfer_deserves_retry(&transfers[i]))
                HC_TRY(start(client, &transfers[i], error));
        HC_TRY(hc_client_continue(client, error));

        uint64_t allowed = http->has_answered ? http->attempts : HC_MIN(http->attempts, ATTEMPTS_BEFORE_ANY_ANSWER);
        const hc_transfer *again = NULL;
        for (const hc_transfer *transfer = transfers; transfer < transfers + count; transfer++) {
            bool deserves_retry = hc_transfer_deserves_retry(transfer);
            if (deserves_retry ? attempt >= allowed : transfer->result != CURLE_OK)
                return give_up(transfer, attempt, error);
            if (deserves_retry)
                again = transfer;
        }
        if (!again)
            return HC_OK;
        pause_after(attempt, again->answer.retry_after);
    }
}

hc_status hc_http_fetch(hc_http *http, hc_transfer *transfers, size_t count, hc_error *error)
{
    hc_client *client;
    HC_TRY(hc_client_borrow(http, &client, error));
    hc_status status = hc_client_fetch(client, transfers, count, error);
    hc_client_give_back(client);
    return status;
}
