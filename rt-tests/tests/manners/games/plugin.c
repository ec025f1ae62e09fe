// A plug-in that links an EGL of its own. It prints which one each way to find a function leads to.
#define _GNU_SOURCE
#include <EGL/egl.h>
#include <dlfcn.h>
#include <stdio.h>
#include <time.h>

typedef EGLDisplay (*GetDisplay)(EGLNativeDisplayType);
typedef EGLBoolean (*Swap)(EGLDisplay, EGLSurface);

static void *display_by(void *handle) {
    GetDisplay found = (GetDisplay)dlsym(handle, "eglGetDisplay");
    return found ? found(NULL) : NULL;
}

// The compiler makes this a jump, so the call seems to come from the host.
void *display_by_tail_call(void) { return eglGetDisplay(NULL); }

void look(void) {
    EGLDisplay display = eglGetDisplay(NULL);
    printf("linked %p, default %p, next %p\n", display, display_by(RTLD_DEFAULT), display_by(RTLD_NEXT));
    printf("missing %p", dlsym(RTLD_DEFAULT, "eglTerminate"));
    printf(", with an error %d\n", dlerror() != NULL);
    printf("swapped %u, by name %u\n", eglSwapBuffers(display, (EGLSurface)1), ((Swap)eglGetProcAddress("eglSwapBuffers"))(display, (EGLSurface)1));
}

void play(void) {
    EGLDisplay display = eglGetDisplay(NULL);
    for (int frame = 0; frame < 12; frame++) {
        struct timespec time;
        eglSwapBuffers(display, (EGLSurface)1);
        clock_gettime(CLOCK_MONOTONIC, &time);
        printf("frame %.3f\n", time.tv_sec * 1e3 + time.tv_nsec / 1e6);
    }
}
