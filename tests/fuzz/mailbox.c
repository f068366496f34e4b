/* A message as it arrives at a job's mailbox: all that the collector does with
 * it as root, and then the files that a worker makes of its parts.
 */
#include <assert.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/files.h"
#include "spank/collector/exchange/bundle.h"
#include "spank/collector/exchange/intake.h"
#include "spank/collector/exchange/round.h"
#include "spank/collector/output/part_files.h"
#include "spank/system/loop.h"
#include "tests/fuzz/fuzz.h"

#define DIRECTORY "mailbox-spool"

static void read_stored_parts(const struct context *context)
{
    const struct bundle_choice all = {.through = UINT64_MAX};
    struct records bundle = {0}, file = {0};
    struct byte_span parts;
    struct part_info info;
    struct jm_error cause;
    struct part_record record;
    struct part part;

    assert(bundle_build(context, &all, &bundle) == 0);
    parts = (struct byte_span){(char *)bundle.data, bundle.size};
    while (parts.size > 0) {
        assert(part_files_next(&parts, &info, &file) == 1);
        fuzz_save("fuzz.part", file.data, file.size);
        if (part_open(&part, "fuzz.part", &cause) < 0)
            continue;
        while (part_next(&part, &record))
            ;
        part_close(&part);
    }
    records_release(&file);
    records_release(&bundle);
}

static void take(const struct context *context, struct byte_span input)
{
    static struct message message;
    struct node_set nodes = {0};
    struct jm_error error;
    struct round *round;

    if (intake_read(context->job, true, &input, &message, &error) < 0)
        return;
    node_set_parse(&nodes, message.nodes);
    round = round_create(context, &nodes, message.terms);
    round_take_answer(round, &message);
    round_destroy(round);
    node_set_release(&nodes);
    if (message.type == MESSAGE_PARTS) {
        intake_parts(context, &message, input, &error);
        read_stored_parts(context);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct job blank = {
        .facts = {.id = 7, .first_component_id = JM_UNKNOWN, .node = "n1"}};
    static struct jm_config config;
    static struct job job;
    static struct spool spool;
    static struct context context = {&config, &job, &spool};
    struct jm_error error;
    int dir_fd;

    job = blank;
    if (!context.measurement) {
        jm_config_defaults(&config);
        assert(mkdir("own-spool", 0700) == 0 && loop_init() == 0);
        spool.fd = open("own-spool", O_RDONLY | O_CLOEXEC);
        job.facts.uid = geteuid();
        context.measurement = measurement_open(&config, &job, &spool, &error);
        assert(context.measurement);
        job = blank;
    }
    assert(mkdir(DIRECTORY, 0700) == 0);
    dir_fd = open(DIRECTORY, O_RDONLY | O_CLOEXEC);
    context.store = part_store_open(dir_fd);
    take(&context, (struct byte_span){(const char *)data, size});
    part_store_close(context.store);
    close(dir_fd);
    assert(files_remove_directory(AT_FDCWD, DIRECTORY) == 0);
    return 0;
}
