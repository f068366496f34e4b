/* Runs until the file that its argument names exists. */
#include <unistd.h>

int main(int argc, char **argv)
{
    while (argc > 1 && access(argv[1], F_OK) < 0)
        usleep(20000);
    return 0;
}
