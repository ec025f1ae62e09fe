#include "bare.h"
#include <EGL/egl.h>

extern void (*on_swap)(void);
static EGLDisplay display;

void open_window(void) { on_swap = present_in_driver, display = eglGetDisplay(NULL), eglSwapInterval(display, 0), draw(); }
void draw(void) { eglSwapBuffers(display, (EGLSurface)1); }
void close_window(void) { eglDestroySurface(display, (EGLSurface)1); }
