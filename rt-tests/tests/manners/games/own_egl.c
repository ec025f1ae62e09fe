// An EGL that a game brings with it. Each copy has a TAG, which is the one display that it knows.
#include <stdint.h>
#include <string.h>

void (*on_swap)(void);

void *eglGetDisplay(void *native) { return (void)native, (void *)TAG; }
void *eglGetCurrentContext(void) { return (void *)TAG; }
void *eglGetCurrentSurface(int which) { return (void)which, (void *)1; }
unsigned eglSwapInterval(void *display, int interval) { return (void)interval, display == (void *)TAG; }
unsigned eglDestroySurface(void *display, void *surface) { return surface && display == (void *)TAG; }
unsigned eglQuerySurface(void *display, void *surface, int name, int *value) { return (void)name, value && surface && display == (void *)TAG; }

unsigned eglSwapBuffers(void *display, void *surface) {
    if (on_swap) on_swap();
    return surface && display == (void *)TAG;
}

void *eglGetProcAddress(const char *name) { return strcmp(name, "eglSwapBuffers") ? NULL : eglSwapBuffers; }
