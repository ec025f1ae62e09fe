// One window, on a driver that only counts its frames.
#pragma once
#include <stdatomic.h>
#include <unistd.h>

extern atomic_int frames, driver_blocks, in_driver;

static inline void present_in_driver(void) {
    for (frames++; driver_blocks; pause()) in_driver = 1;
}

void open_window(void);
void draw(void);
void close_window(void);
