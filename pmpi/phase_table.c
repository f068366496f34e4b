#include "pmpi/phase_table.h"

bool phase_locked;

uint16_t phase_add_row(uint32_t parent, int name, enum jm_phase_origin origin)
{
    uint32_t row = rank_segment->header.phase_count;

    rank_segment->phases[row].parent = parent;
    rank_segment->phases[row].name = (uint32_t)name;
    rank_segment->phases[row].origin = origin;
    __atomic_store_n(&rank_segment->header.phase_count, row + 1,
                     __ATOMIC_RELEASE);
    return (uint16_t)row;
}
