// Takes its arguments in turn: loads a library, closes the last one, or calls one of its functions.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv) {
    void *library = NULL;
    for (int at = 1; at < argc; at++) {
        if (strstr(argv[at], ".so")) {
            if (!(library = dlopen(argv[at], RTLD_NOW))) return puts(dlerror()), 1;
        } else if (!strcmp(argv[at], "close")) {
            dlclose(library);
        } else if (!strcmp(argv[at], "probe")) {
            printf("probe %p %p %p\n", dlsym(RTLD_DEFAULT, "eglSwapBuffers"), dlsym(RTLD_NEXT, "eglSwapBuffers"), dlsym(dlopen(NULL, RTLD_LAZY), "eglSwapBuffers"));
        } else if (!strcmp(argv[at], "display_by_tail_call")) {
            printf("tail call %p\n", ((void *(*)(void))dlsym(library, argv[at]))());
        } else {
            ((void (*)(void))dlsym(library, argv[at]))();
        }
    }
}
