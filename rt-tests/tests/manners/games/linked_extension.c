// Turns VSync off in play, by an extension's function that it has linked.
#define GLX_GLXEXT_PROTOTYPES
#include "drawing.h"
#include <GL/glx.h>

int main(void) {
    connect_display();
    struct window *window = open_window();
    for (int frame = 0; frame < 60; frame++) {
        draw(window);
        if (frame == 5) glXSwapIntervalEXT(glXGetCurrentDisplay(), glXGetCurrentDrawable(), 0);
    }
}
