#include "pmpi/kernel.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "pmpi/libc.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

bool kernel_sandboxed;

/* Leaves the text empty if the file cannot be read. */
static void read_text(const char *path, char *text, size_t size)
{
    int fd = kernel_is_sandboxed() ? -1 : open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? 0 : read(fd, text, size - 1);

    text[length < 0 ? 0 : length] = '\0';
    if (fd >= 0)
        close(fd);
}

bool kernel_trusts_cycles(void)
{
#ifdef __x86_64__
    const unsigned power_leaf = 0x80000007;
    const unsigned invariant_bit = 1U << 8;
    unsigned eax, ebx, ecx, edx;
    char sources[256];

    if (!__get_cpuid(power_leaf, &eax, &ebx, &ecx, &edx)
        || !(edx & invariant_bit))
        return false;
    /* The kernel drops a counter from this list once it has seen it drift. */
    read_text("/sys/devices/system/clocksource/clocksource0/"
              "available_clocksource",
              sources, sizeof(sources));
    return strncmp(sources, "tsc ", 4) == 0 || strstr(sources, " tsc ");
#else
    return true;
#endif
}

/* getrusage() would count the launcher's memory from before the exec. */
uint64_t kernel_peak_rss_bytes(void)
{
    static const char key[] = "\nVmHWM:";
    char status[4096];
    const char *line;

    read_text("/proc/self/status", status, sizeof(status));
    line = strstr(status, key);
    if (!line)
        return 0;
    line += strlen(key);
    return libc_read_decimal(&line) * 1024;
}

struct kernel_scheduling kernel_scheduling(void)
{
    struct kernel_scheduling times;
    char text[96];
    const char *rest = text;

    read_text("/proc/thread-self/schedstat", text, sizeof(text));
    times.on_cpu_ns = libc_read_decimal(&rest);
    times.cpu_wait_ns = libc_read_decimal(&rest);
    return times;
}
