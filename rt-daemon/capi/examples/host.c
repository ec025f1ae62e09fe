// A compositor in miniature: it starts the daemon, feeds it one second of vblanks, sets a cap, and
// runs a client that commits at every vblank through the latch. Given vpace's libraries and a
// game, it runs that instead, with the cap that the player's config.toml and keys give it.
//
//     cc host.c $(pkg-config --cflags --libs vpace)
//     ./a.out [/usr/lib/vpace GAME...]

#define _POSIX_C_SOURCE 200809L
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <vpace.h>

static const int64_t SECOND_NS = 1000000000, PERIOD_NS = 16675004; // 59.97 Hz

static vpace_result must(vpace_result result) {
    if (result < 0) {
        fprintf(stderr, "host: %s\n", vpace_last_error());
        exit(1);
    }
    return result;
}

static void log_line(void *file, const char *line) { fprintf(file, "%s\n", line); }

static int64_t wait_for_vblank(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    int64_t vblank = ((time.tv_sec * SECOND_NS + time.tv_nsec) / PERIOD_NS + 1) * PERIOD_NS;
    time = (struct timespec){.tv_sec = vblank / SECOND_NS, .tv_nsec = vblank % SECOND_NS};
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL);
    return vblank;
}

// A game inherits these. They name no cap, which comes from the daemon.
static void set_variables(vpace_host *host, const char *libraries, char **game) {
    const char *const *command = (const char *const *)game;
    size_t size = 0;
    char *entries = NULL;
    vpace_result result;
    while ((result = vpace_game_environment(host, libraries, command, NULL, entries, &size)) ==
           VPACE_ERROR_FULL)
        entries = realloc(entries, size);
    must(result);
    for (char *name = entries, *next; *name; name = next) {
        next = name + strlen(name) + 1;
        char *value = strchr(name, '=');
        if (value) {
            *value++ = '\0';
            setenv(name, value, 1);
        } else {
            unsetenv(name);
        }
    }
    free(entries);
}

static int play(vpace_host *host, char **game) {
    extern char **environ;
    pid_t pid;
    int status = 0;
    if (posix_spawnp(&pid, game[0], NULL, NULL, game, environ) != 0) {
        fprintf(stderr, "host: cannot start %s\n", game[0]);
        return 127;
    }
    while (waitpid(pid, &status, WNOHANG) == 0) {
        int64_t vblank = wait_for_vblank();
        must(vpace_feed_vblank(host, vblank, vblank / PERIOD_NS, PERIOD_NS));
    }
    return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}

int main(int argc, char **argv) {
    char session[32];
    snprintf(session, sizeof session, "host-%d", (int)getpid());
    vpace_options options = {.size = sizeof options,
                             .session = session,
                             .source = "host",
                             .priority = 20,
                             .player_settings = 1};
    vpace_host *host;
    must(vpace_start(&options, &host));
    if (argc > 2) {
        set_variables(host, argv[1], argv + 2);
        int status = play(host, argv + 2);
        vpace_free(host);
        return status;
    }

    vpace_hold hold;
    vpace_latch *latch;
    must(vpace_hold_resolve(true, &hold, log_line, stderr));
    must(vpace_announce(host, true, hold.enabled));
    must(vpace_latch_new(&hold, &latch));
    must(vpace_latch_set_display(latch, PERIOD_NS, false));
    must(vpace_set_cap(host, "30"));

    uint64_t waiting = 0, frames = 0;
    uint32_t target_fps = 0;
    for (uint64_t count = 1; count <= 60; count++) {
        uint64_t shown, discarded;
        if (!waiting)
            must(vpace_latch_commit(latch, waiting = count, VPACE_MODE_FIFO, &discarded));

        must(vpace_get_limiter(host, &target_fps));
        must(vpace_latch_set_limiter(latch, target_fps));
        must(vpace_latch_paint(latch, &shown));
        must(vpace_latch_report(latch, log_line, stderr));
        if (shown) {
            waiting = 0;
            frames++;
        }

        int64_t vblank = wait_for_vblank();
        must(vpace_feed_vblank(host, vblank, vblank / PERIOD_NS, PERIOD_NS));
    }

    vpace_note note = {0};
    must(vpace_get_note(host, &note));
    printf("%.2f Hz, limiter at %" PRIu32 ", %" PRIu64 " frames in 60 vblanks\n",
           1e9 / note.period_ns, target_fps, frames);
    vpace_latch_free(latch);
    vpace_free(host);
}
