/* Runs the main() of a shared object, loaded as Python loads its modules. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    void *module = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    int (*module_main)(int, char **) = module ? dlsym(module, "main") : NULL;

    if (!module_main) {
        fprintf(stderr, "%s\n", dlerror());
        return 1;
    }
    return module_main(argc - 1, argv + 1);
}
