/* Does one kind of I/O for a while, and prints the seconds that it spent in
 * those calls and the bytes that it wrote. It also uses a pipe, which is no
 * I/O.
 *
 * usage: writes large|tiny|opens
 */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static char data[1 << 20];

static double now_s(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

int main(int argc, char **argv)
{
    int fd = open("data", O_WRONLY | O_CREAT | O_DSYNC, 0600);
    double io_s = 0;
    long bytes = 0;
    int ends[2];

    if (argc < 2 || fd < 0 || pipe(ends) < 0 || write(ends[1], data, 999) < 0)
        return 1;
    for (int calls = 0; io_s < 1.5 || (calls < 1100 && *argv[1] != 'l');
         calls++) {
        double start_s = now_s();

        if (strcmp(argv[1], "large") == 0) {
            bytes += pwrite(fd, data, sizeof(data), 0);
        } else {
            if (strcmp(argv[1], "opens") == 0)
                close(open("data", O_RDONLY));
            bytes += write(fd, data, 8);
        }
        io_s += now_s() - start_s;
    }
    usleep(500000);
    printf("%f %ld\n", io_s, bytes);
    return 0;
}
