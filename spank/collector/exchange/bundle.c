#include "spank/collector/exchange/bundle.h"

#include <string.h>

#include "spank/system/log.h"

static bool is_wanted(const struct part_info *info,
                      const struct collect_terms *terms)
{
    return !terms->only_step_nodes || info->step == terms->step;
}

static int add_own(const struct context *context,
                   const struct collect_terms *terms, struct records *bundle)
{
    struct records data = {0};
    struct part_info info;
    int result;

    measurement_describe(context->measurement, terms->step, &info);
    if (!is_wanted(&info, terms))
        return 0;
    result = measurement_compress(context->measurement, &data);
    info.size = (uint32_t)data.size;
    message_write_part(&info, data.data, bundle);
    records_release(&data);
    return result;
}

static int add_stored(const struct context *context,
                      const struct bundle_choice *choice,
                      struct records *bundle)
{
    const struct stored_part *part = part_store_first(context->store);
    struct records data = {0};
    int result = 0;

    for (; part && part->serial <= choice->through && result == 0;
         part = TAILQ_NEXT(part, link)) {
        struct part_info info = part->info;

        if (part->serial <= choice->after || !part->has_data
            || node_id_equal(&info.node, &choice->except)
            || !is_wanted(&info, &choice->terms))
            continue;
        result = part_store_load(context->store, part, &data);
        info.size = (uint32_t)data.size;
        info.is_stale |=
            !info.is_final && part->serial <= choice->stale_through;
        message_write_part(&info, data.data, bundle);
    }
    records_release(&data);
    return result;
}

int bundle_build(const struct context *context,
                 const struct bundle_choice *choice, struct records *bundle)
{
    if (add_stored(context, choice, bundle) == 0
        && (!choice->with_own || add_own(context, &choice->terms, bundle) == 0)
        && !bundle->failed)
        return 0;
    log_line(LOG_WARNING, "cannot read its parts from the spool: %s",
             strerror(errno));
    return -1;
}
