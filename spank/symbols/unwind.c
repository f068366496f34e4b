#include "spank/symbols/unwind.h"

#include <unistd.h>

#include "common/demangle.h"
#include "common/files.h"
#include "spank/symbols/binary.h"

struct unwinding {
    const struct symbols_stack *stack;
    const struct symbols_mapping *mappings;
    Dwfl *session;
    unsigned frame_count;
};

/* The copy holds one thread, whose id does not matter. */
#define THREAD_ID 1

static pid_t next_thread(Dwfl *session, void *context, void **thread_context)
{
    (void)session;
    if (*thread_context)
        return 0;
    *thread_context = context;
    return THREAD_ID;
}

static bool read_word(Dwfl *session, Dwarf_Addr address, Dwarf_Word *word,
                      void *context)
{
    const struct jm_stack_copy *copy =
        &((const struct unwinding *)context)->stack->copy;
    uint64_t offset = address - copy->registers[JM_STACK_POINTER];

    (void)session;
    if (offset >= copy->size || offset + sizeof(*word) > copy->size)
        return false;
    memcpy(word, copy->bytes + offset, sizeof(*word));
    return true;
}

static bool set_registers(Dwfl_Thread *thread, void *context)
{
    const struct jm_stack_copy *copy =
        &((const struct unwinding *)context)->stack->copy;

    dwfl_thread_state_register_pc(thread, copy->program_counter);
    return dwfl_thread_state_registers(thread, 0, JM_STACK_REGISTERS,
                                       copy->registers);
}

static void describe(const struct unwinding *unwinding, uint64_t address,
                     struct symbols_answer *answer)
{
    Dwfl_Module *module = dwfl_addrmodule(unwinding->session, address);
    const char *function;
    GElf_Off offset;
    GElf_Sym symbol;

    for (uint32_t i = 0; i < unwinding->stack->mapping_count; i++)
        if (address >= unwinding->mappings[i].start
            && address < unwinding->mappings[i].end)
            snprintf(answer->object, sizeof(answer->object), "%s",
                     basename(unwinding->mappings[i].file.path));
    if (!module || !*answer->object)
        return;
    function = dwfl_module_addrinfo(module, address, &offset, &symbol, NULL,
                                    NULL, NULL);
    if (function && offset < symbol.st_size)
        demangle_function(function, answer->name.function,
                          sizeof(answer->name.function));
    binary_find_line(module, address, &answer->name);
}

static int take_frame(Dwfl_Frame *frame, void *context)
{
    struct unwinding *unwinding = context;
    struct symbols_answer answer = {.number = unwinding->stack->number};
    Dwarf_Addr address;
    bool is_activation;

    if (!dwfl_frame_pc(frame, &address, &is_activation))
        return DWARF_CB_ABORT;
    /* A return address may already belong to the line after the call. */
    describe(unwinding, address - !is_activation, &answer);
    files_write_all(STDOUT_FILENO, &answer, sizeof(answer));
    return ++unwinding->frame_count < SYMBOLS_FRAMES_MAX ? DWARF_CB_OK
                                                         : DWARF_CB_ABORT;
}

void unwind_answer(const struct symbols_stack *stack,
                   const struct symbols_mapping *mappings)
{
    static const Dwfl_Thread_Callbacks callbacks = {
        .next_thread = next_thread,
        .memory_read = read_word,
        .set_initial_registers = set_registers,
    };
    struct unwinding unwinding = {stack, mappings, binary_begin_session(), 0};

    if (!unwinding.session)
        return;
    for (uint32_t i = 0; i < stack->mapping_count; i++)
        binary_report(unwinding.session, &mappings[i].file, mappings[i].offset,
                      mappings[i].start);
    dwfl_report_end(unwinding.session, NULL, NULL);
    if (dwfl_attach_state(unwinding.session, NULL, THREAD_ID, &callbacks,
                          &unwinding))
        dwfl_getthread_frames(unwinding.session, THREAD_ID, take_frame,
                              &unwinding);
    dwfl_end(unwinding.session);
}
