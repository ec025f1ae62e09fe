/* An OpenGL game for Wine. With GAME_CHILD it draws in a child window, which Wine keeps off the screen. */
#include "game.h"
#include <GL/gl.h>

static HDC surface;

static void start(HWND window, BOOL vsync)
{
    (void)vsync;
    if (setting("GAME_CHILD"))
        window = CreateWindowA("game", "view", WS_CHILD | WS_VISIBLE, 4, 4, WIDTH - 8, HEIGHT - 8, window, NULL, NULL, NULL);
    PIXELFORMATDESCRIPTOR format = {.nSize = sizeof format, .nVersion = 1, .cColorBits = 24,
                                    .dwFlags = PFD_DRAW_TO_WINDOW | PFD_SUPPORT_OPENGL | PFD_DOUBLEBUFFER};
    surface = GetDC(window);
    SetPixelFormat(surface, ChoosePixelFormat(surface, &format), &format);
    check(wglMakeCurrent(surface, wglCreateContext(surface)) ? S_OK : E_FAIL, "making a context");
}

static void draw(uint32_t frame, BOOL vsync)
{
    (void)vsync;
    uint32_t colour = FIRST_COLOUR + frame;
    glClearColor((colour >> 16) / 255.0f, (colour >> 8 & 0xff) / 255.0f, (colour & 0xff) / 255.0f, 1);
    glClear(GL_COLOR_BUFFER_BIT);
    SwapBuffers(surface);
}
