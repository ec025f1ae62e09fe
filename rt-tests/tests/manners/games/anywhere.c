// Ends a drawing thread again and again, each time at another moment, and then draws on in its window.
// The driver below has no locks and takes no time, so nearly every moment is one inside the shim.
#define _GNU_SOURCE
#include "bare.h"
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

atomic_int frames, driver_blocks, in_driver;
static atomic_int cleaned_up;

static void leave(int signal) { (void)signal, pthread_exit(NULL); }
static void clean_up(void *unused) { (void)unused, cleaned_up++; }

static void *draw_for_ever(void *unused) {
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    pthread_cleanup_push(clean_up, NULL);
    for (;;) draw();
    pthread_cleanup_pop(0);
    return unused;
}

int main(int argc, char **argv) {
    int threads = argc == 2 ? atoi(argv[1]) : 0;
    signal(SIGQUIT, leave);
    open_window();
    for (int count = 0; count < threads; count++) {
        pthread_t thread;
        int before = frames;
        pthread_create(&thread, NULL, draw_for_ever, NULL);
        while (frames < before + 2) usleep(50);
        driver_blocks = count % 5 == 4;
        while (driver_blocks && !in_driver) usleep(50);
        usleep(rand() % 1000);
        count % 2 ? pthread_cancel(thread) : pthread_kill(thread, SIGQUIT);
        pthread_join(thread, NULL);
        driver_blocks = in_driver = 0;
    }
    draw();
    close_window();
    printf("%d cleaned up\n", cleaned_up);
}
