/* A library that saves as its process ends, when the other threads have been told to end. It takes its
 * time, so that the file is cut short if one of them takes the process down. */
#include <windows.h>

enum { LINES = 100 };

BOOL WINAPI DllMain(HINSTANCE library, DWORD reason, void *is_exit)
{
    (void)library;
    if (reason != DLL_PROCESS_DETACH || !is_exit)
        return TRUE;
    HANDLE file = CreateFileA("save.txt", GENERIC_WRITE, 0, NULL, CREATE_ALWAYS, 0, NULL);
    DWORD written;
    for (int line = 0; line < LINES; line++) {
        WriteFile(file, "saved\n", 6, &written, NULL);
        Sleep(1);
    }
    return CloseHandle(file);
}
