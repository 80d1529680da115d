#include "backend/reduce/pool.h"

_Static_assert((int)HC_RAISE_NOTHING == HC_REDUCE_EMIT && (int)HC_RAISE_MAX_RANK == HC_REDUCE_MAX_RANK &&
                   (int)HC_RAISE_RANK_BITS == HC_REDUCE_RANK_BITS && (int)HC_RAISE_SLOT_BITS == HC_REDUCE_SLOT_BITS,
               "a job's reduction is an hc_reduction");

enum {
    GPU_POOL_BYTES = 1 << 30,
    HOSTED_POOL_BYTES = 16 << 20, /* the memory of a device that is no GPU is the host's, and outside --memory */
    COLLECTED_AT_ONCE = 8 << 20
};

hc_reduce_job hc_reduce_job_of(const hc_shape *shape, hc_reduction reduction)
{
    uint64_t registers = (uint64_t)1 << shape->precision;
    uint64_t words = reduction == HC_REDUCE_SLOT_BITS   ? (registers + 31) / 32
                     : reduction == HC_REDUCE_RANK_BITS ? 2 * registers
                                                        : registers / 4;
    return (hc_reduce_job){.seed = shape->seed,
                           .precision = shape->precision,
                           .reduction = reduction,
                           .words = (uint32_t)words,
                           .small_set_limit = (uint32_t)hc_small_set_limit(shape->kind, shape->precision)};
}

static size_t slot_bytes_of(const hc_register_pool *pool)
{
    return pool->job.words * sizeof(uint32_t);
}

void hc_register_pool_init(hc_register_pool *pool, hc_driver *driver, hc_queue *queue, const hc_device_options *options)
{
    *pool = (hc_register_pool){.driver = driver, .shape = options->shape, .queue = queue};
    pthread_mutex_init(&pool->mutex, NULL);
    pool->job = hc_reduce_job_of(&pool->shape, options->morris ? HC_REDUCE_EMIT : hc_dense_reduction(&pool->shape));
    if (pool->job.reduction == HC_RAISE_NOTHING)
        return;
    size_t usual = HC_MAX(driver->facts.is_gpu ? GPU_POOL_BYTES : HOSTED_POOL_BYTES, slot_bytes_of(pool));
    uint64_t size = options->tuning.most_pool_bytes ? options->tuning.most_pool_bytes : usual;
    pool->most_slots = HC_MIN(size, HC_MIN(driver->free_bytes / 4, driver->largest_allocation)) / slot_bytes_of(pool);
    if (options->most_targets)
        pool->most_slots = HC_MIN(pool->most_slots, options->most_targets);
}

void hc_register_pool_free(hc_register_pool *pool)
{
    hc_memory_free(pool->driver, &pool->registers);
    hc_buffer_free(&pool->targets);
    pthread_mutex_destroy(&pool->mutex);
}

/* It waits, since every queue uses the registers. */
static hc_status clear_slots(hc_register_pool *pool, size_t count, hc_error *error)
{
    HC_TRY(pool->queue->clear(pool->queue, pool->registers, 0, count * slot_bytes_of(pool), error));
    return pool->queue->wait(pool->queue, error);
}

static hc_status give_slot(hc_register_pool *pool, hc_target *target, hc_error *error)
{
    size_t used = pool->targets.size / sizeof(hc_target *);
    if (used == pool->most_slots)
        return HC_OK;
    if (!pool->registers.size) {
        HC_TRY(hc_memory_reserve(pool->driver, &pool->registers, pool->most_slots * slot_bytes_of(pool), error));
        HC_TRY(clear_slots(pool, pool->most_slots, error));
    }
    HC_TRY(hc_buffer_append(&pool->targets, &target, sizeof(hc_target *), error));
    target->device_slot = (uint32_t)used + 1;
    return HC_OK;
}

static bool is_dense(const hc_register_pool *pool, const hc_target *target)
{
    return hc_sketch_reduction(&pool->shape, &target->sketch) != HC_REDUCE_EMIT;
}

hc_status hc_register_pool_route(hc_register_pool *pool, hc_target *target, bool may_be_dense, hc_route *route,
                                 hc_error *error)
{
    hc_status status = HC_OK;
    hc_lock_acquire(&target->lock);
    bool wants_slot = may_be_dense || is_dense(pool, target);
    if (wants_slot && !target->device_slot) {
        pthread_mutex_lock(&pool->mutex);
        status = give_slot(pool, target, error);
        pthread_mutex_unlock(&pool->mutex);
    }
    hc_filter filter = hc_sketch_filter(&pool->shape, &target->sketch);
    *route = (hc_route){.mask = filter.mask,
                        .limit = filter.limit,
                        .end = route->end,
                        .slot = wants_slot ? target->device_slot : 0,
                        .is_dense = target->device_slot && is_dense(pool, target)};
    hc_lock_release(&target->lock);
    return status;
}

/* A sketch that is still a small set has had every one of its hashes, and needs no registers. */
static hc_status absorb(const hc_register_pool *pool, hc_target *target, const void *registers, hc_error *error)
{
    hc_status status = HC_OK;
    hc_lock_acquire(&target->lock);
    if (is_dense(pool, target) && pool->job.reduction == HC_RAISE_MAX_RANK)
        status = hc_sketch_merge_ranks(&pool->shape, &target->sketch, registers, error);
    else if (is_dense(pool, target))
        hc_sketch_absorb(&pool->shape, &target->sketch, registers);
    target->device_slot = 0;
    hc_lock_release(&target->lock);
    return status;
}

static hc_status collect(hc_register_pool *pool, hc_buffer *received, hc_error *error)
{
    hc_target **targets = (hc_target **)pool->targets.data;
    size_t used = pool->targets.size / sizeof(hc_target *);
    size_t slot_bytes = slot_bytes_of(pool);
    size_t at_once = HC_MIN(used, HC_MAX(COLLECTED_AT_ONCE / slot_bytes, 1));
    for (size_t first = 0; first < used; first += at_once) {
        size_t count = HC_MIN(at_once, used - first);
        HC_TRY(hc_queue_fetch(pool->queue, pool->registers, first * slot_bytes, count * slot_bytes, received, error));
        for (size_t i = 0; i < count; i++)
            HC_TRY(absorb(pool, targets[first + i], received->data + i * slot_bytes, error));
    }
    pool->targets.size = 0;
    return clear_slots(pool, used, error);
}

hc_status hc_register_pool_collect(hc_register_pool *pool, hc_error *error)
{
    HC_SCOPED(hc_buffer) received = {0};
    if (pool->targets.size)
        HC_TRY(collect(pool, &received, error));
    return HC_OK;
}
