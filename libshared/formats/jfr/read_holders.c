#include "formats/jfr/read_holders.h"

#include "formats/jfr/read_names.h"
#include "formats/jfr/read_stacks.h"

static bool move_to_earlier(struct jfr_pools *pools, struct jfr_object *holder)
{
    const struct jfr_field *field = holder->class->named[FIELD_EARLIER];
    uint64_t key = jfr_integer(holder, FIELD_EARLIER);
    const uint64_t *entry = key ? jfr_pools_find(pools, field->class, key, TABLE_HOLDINGS) : NULL;
    if (entry)
        jfr_pools_object_at(pools, field->class, (uint32_t)*entry, holder);
    return entry != NULL;
}

/* In a damaged file a list may have no end, and shares that must be fitted to the whole. */
static uint32_t convert_list(struct jfr_pools *pools, const struct jfr_object *first, uint64_t key)
{
    (void)key;
    struct holding holdings[HOLDING_WHOLE];
    size_t count = 0;
    uint32_t unshared = HOLDING_WHOLE;
    struct jfr_object holder = *first;
    do {
        uint64_t share = jfr_integer(&holder, FIELD_SHARE);
        holdings[count] = (struct holding){
            .thread = jfr_thread_in(pools, &holder, FIELD_THREAD),
            .stack = jfr_stack(pools, &holder),
            .share = share < unshared ? (uint32_t)share : unshared,
        };
        unshared -= holdings[count++].share;
    } while (count < HOLDING_WHOLE && move_to_earlier(pools, &holder));
    holdings[0].share += unshared;

    holding_id list = 0;
    while (count-- > 0) {
        holdings[count].next = list;
        list = profile_intern_holding(pools->profile, &holdings[count]);
    }
    return list;
}

holding_id jfr_holders(struct jfr_pools *pools, const struct jfr_object *event)
{
    if (event->class->named[FIELD_HOLDER])
        return jfr_convert(pools, event, FIELD_HOLDER, TABLE_HOLDINGS, convert_list);
    if (!event->class->named[FIELD_PREVIOUS_OWNER])
        return 0;
    struct holding owner = {.thread = jfr_thread_in(pools, event, FIELD_PREVIOUS_OWNER),
                            .share = HOLDING_WHOLE};
    return owner.thread ? profile_intern_holding(pools->profile, &owner) : 0;
}
