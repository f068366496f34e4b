/* Preloaded, this adds to the wall clock the seconds that the file in
 * SHIFT_FILE holds at the time of each call.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    int result = (int)syscall(SYS_clock_gettime, clock_id, tp);
    const char *path = getenv("SHIFT_FILE");
    char text[32] = "";
    int fd;

    if (result < 0 || clock_id != CLOCK_REALTIME || !path)
        return result;
    fd = open(path, O_RDONLY | O_CLOEXEC);
    if (read(fd, text, sizeof(text) - 1) > 0)
        tp->tv_sec += strtol(text, NULL, 10);
    close(fd);
    return 0;
}
