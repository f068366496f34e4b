/* Runs a loop in anonymous memory, and names it as a just-in-time compiler
 * does.
 */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Counts its first argument down to zero. */
#if defined __x86_64__
static const unsigned char loop[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};
#else
static const unsigned loop[] = {0xf1000400, 0x54ffffe1, 0xd65f03c0};
#endif

int main(void)
{
    char *code = mmap(NULL, sizeof(loop), PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char path[64];
    FILE *map;

    snprintf(path, sizeof(path), "/tmp/perf-%d.map", (int)getpid());
    if (code == MAP_FAILED || !(map = fopen(path, "w")))
        return 1;
    memcpy(code, loop, sizeof(loop));
    __builtin___clear_cache(code, code + sizeof(loop));
    fprintf(map, "%lx %zx made at run time\n", (unsigned long)code,
            sizeof(loop));
    fclose(map);
    ((void (*)(long))code)(500000000);
    return 0;
}
