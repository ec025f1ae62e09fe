// What each way to draw gives the game of habits.c. A window is used by one thread at a time.
#pragma once

struct window;

void connect_display(void);
struct window *open_window(void);
void draw(struct window *window);
// Ends the calling thread's use of it.
void put_down(struct window *window);
void close_window(struct window *window);
