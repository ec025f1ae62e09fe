#include "drawing.h"
#include <GL/glx.h>
#include <stdlib.h>

// Each has a connection of its own, whose lock an ended thread may take with it.
struct window {
    Display *display;
    XVisualInfo *visual;
    Colormap colours;
    GLXContext context;
    Window id;
};

static _Thread_local struct window last;

void connect_display(void) { XInitThreads(); }

struct window *open_window(void) {
    if (!last.display) {
        last.display = XOpenDisplay(NULL);
        last.visual = glXChooseVisual(last.display, 0, (int[]){GLX_RGBA, GLX_DOUBLEBUFFER, None});
        last.colours = XCreateColormap(last.display, DefaultRootWindow(last.display), last.visual->visual, AllocNone);
        last.context = glXCreateContext(last.display, last.visual, NULL, True);
    }
    struct window *window = malloc(sizeof *window);
    *window = last;
    window->id = XCreateWindow(last.display, DefaultRootWindow(last.display), 0, 0, 32, 32, 0, last.visual->depth, InputOutput,
                               last.visual->visual, CWColormap, &(XSetWindowAttributes){.colormap = last.colours});
    XMapWindow(last.display, window->id);
    return window;
}

void draw(struct window *window) {
    if (glXGetCurrentDrawable() != window->id) glXMakeCurrent(window->display, window->id, window->context);
    glClear(GL_COLOR_BUFFER_BIT);
    glXSwapBuffers(window->display, window->id);
}

void put_down(struct window *window) { glXMakeCurrent(window->display, None, NULL); }

// GLX is not told.
void close_window(struct window *window) {
    put_down(window);
    XDestroyWindow(window->display, window->id);
    free(window);
}
