/* Prints the environment that the process was started with, which is the one
 * that a Go program sees.
 */
#include <stdio.h>

int main(void)
{
    FILE *file = fopen("/proc/self/environ", "r");
    int byte;

    if (!file)
        return 1;
    while ((byte = fgetc(file)) != EOF)
        putchar(byte ? byte : '\n');
    return fclose(file);
}
