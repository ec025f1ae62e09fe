/* How a Windows game ends: by ExitProcess, with its device and the translator's threads still alive.
 * Closing the window does that on the drawing thread. With GAME_SAVES, saver.dll writes a file on the
 * way out, and a line on standard input ends the game too: "close", or "terminate", which has another
 * thread end the drawing thread first. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

enum { OWN_STATUS = 42 };

static LRESULT CALLBACK on_message(HWND window, UINT message, WPARAM first, LPARAM second)
{
    if (message == WM_CLOSE)
        ExitProcess(OWN_STATUS);
    return DefWindowProcA(window, message, first, second);
}

static DWORD WINAPI obey(void *window)
{
    char line[16];
    if (!fgets(line, sizeof line, stdin))
        return 0;
    if (strcmp(line, "terminate\n") != 0)
        return PostMessageA(window, WM_CLOSE, 0, 0);
    HANDLE drawing = OpenThread(THREAD_TERMINATE | SYNCHRONIZE, FALSE, GetWindowThreadProcessId(window, NULL));
    if (!TerminateThread(drawing, 0) || WaitForSingleObject(drawing, INFINITE) != WAIT_OBJECT_0)
        ExitProcess(1);
    ExitProcess(OWN_STATUS);
}

static void prepare_ending(HWND window)
{
    if (getenv("GAME_SAVES") && !(LoadLibraryA("saver.dll") && CreateThread(NULL, 0, obey, window, 0, NULL)))
        ExitProcess(1);
}
