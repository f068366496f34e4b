/* Parts all the way: whatever a merge makes of them must read back. */
#include <assert.h>

#include "agg/report/reader.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct jm_error error;
    struct report *report;

    if (!fuzz_merge(data, size))
        return 0;
    report = report_open(FUZZ_REPORT, &error);
    assert(report);
    for (int table = 0; table < REPORT_TABLE_COUNT; table++) {
        const void *rows = report_rows(report, table, &error);

        assert(rows);
    }
    report_close(report);
    return 0;
}
