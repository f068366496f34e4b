/* Prints "done". With an argument, it first writes past the end of a block. */
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    volatile char *block = malloc(1);

    (void)argv;
    if (!block)
        return EXIT_FAILURE;
    block[argc - 1] = 0;
    free((void *)block);
    puts("done");
    return 0;
}
