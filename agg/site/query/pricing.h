/* Applies the site's files of rates to the jobs, as they are now. A job keeps
 * the cost that it was stored with if there is no file, or if the job began
 * before the file's first row.
 */
#ifndef AGG_SITE_QUERY_PRICING_H
#define AGG_SITE_QUERY_PRICING_H

#include "agg/rates/rate_file.h"
#include "agg/site/index/database.h"

/* Starts zeroed, and must outlive the database. */
struct pricing {
    const struct jm_rates *rates;
    struct rate_table tables[2]; /* by enum rate_kind */
    struct array curve;          /* room for the one in use */
};

/* Reads the files. `rates` must outlive the pricing. */
int pricing_load(struct pricing *pricing, const struct jm_rates *rates,
                 struct jm_error *error);
void pricing_release(struct pricing *pricing);

/* Makes the view `priced`, which adds job_cost, used_currency and job_co2_kg to
 * the view `picked`. Defines curve_share(CURVE, FROM, TO) too: the part of a
 * stored curve's energy between those times, or NULL without a curve.
 */
void pricing_make_view(struct pricing *pricing, struct database *database);

#endif
