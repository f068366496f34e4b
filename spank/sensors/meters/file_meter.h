/* For sensors whose readings are files that begin with a number. */
#ifndef SPANK_SENSORS_METERS_FILE_METER_H
#define SPANK_SENSORS_METERS_FILE_METER_H

#include "spank/sensors/meters/sensor.h"

/* Registers a file under the sysroot. Its handle is closed by free(). */
JM_PRINTF(4, 5)
void file_meter_register(const struct machine *machine, struct meters *meters,
                         struct counter_spec spec, const char *path_format,
                         ...);

/* The same for a file whose reading may block, and so is not tried now. */
JM_PRINTF(3, 4)
void file_meter_register_unread(struct meters *meters, struct counter_spec spec,
                                const char *path_format, ...);

int file_meter_read(const struct machine *machine, void *handle,
                    struct reading *reading);

#endif
