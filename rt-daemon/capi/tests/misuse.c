// Every kind of bad call gives its code and a message, and leaves the daemon and the latch working.

#define _POSIX_C_SOURCE 200809L
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <vpace.h>

static int failures;

static void check(bool passed, int line, const char *what) {
    if (!passed) {
        fprintf(stderr, "misuse.c:%d: %s (last error: %s)\n", line, what, vpace_last_error());
        failures++;
    }
}

#define CHECK(condition) check(condition, __LINE__, #condition)
#define OK(call) CHECK((call) == VPACE_OK)
#define FAILS(call, code, words) \
    CHECK((call) == VPACE_ERROR_##code && strstr(vpace_last_error(), words))

static const int64_t PERIOD_NS = 10000000;

static uint64_t now_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000ull + time.tv_nsec;
}

static void keep_text(void *kept, const char *text) { snprintf(kept, 4096, "%s", text); }

static void count_frame(void *count, const vpace_frame *frame) { *(int *)count += frame != NULL; }

static void starting(vpace_options good) {
    vpace_host *host = (vpace_host *)&good;
    FAILS(vpace_start(NULL, &host), NULL, "options");
    CHECK(host == NULL);
    FAILS(vpace_start(&good, NULL), NULL, "host");
    FAILS(vpace_join(good.session, NULL, &host), NOT_RUNNING, good.session);
    FAILS(vpace_pause(host), NULL, "host");
    vpace_free(host);

#define FAILS_WITH(field, value, code, words) do { \
        vpace_options bad = good; \
        bad.pin = true, bad.field = value; \
        FAILS(vpace_start(&bad, &host), code, words); \
    } while (0)
    FAILS_WITH(size, 0, INVALID, "sizeof");
    FAILS_WITH(priority, 100, INVALID, "100");
    FAILS_WITH(cpu, 99999, INVALID, "99999");
    FAILS_WITH(session, "a/b", INVALID, "a/b");
    FAILS_WITH(source, "crystal", INVALID, "crystal");
    FAILS_WITH(cap, "\xff", INVALID, "1 to 1000");
    FAILS_WITH(container_mode, 9, INVALID, "VPACE_MODE_");

    good.source = "virtual:60";
    OK(vpace_start(&good, &host));
    FAILS(vpace_feed_vblank(host, now_ns(), 1, PERIOD_NS), ORDER, "source");
    vpace_free(host);
}

static void feeding(vpace_host *host) {
    vpace_notes *notes;
    vpace_note note;
    struct pollfd news = {.events = POLLIN};
    OK(vpace_subscribe(host, &notes));
    OK(vpace_notes_fd(notes, &news.fd));

    uint64_t time = now_ns() - 20 * PERIOD_NS;
    FAILS(vpace_feed_vblank(host, time, 1, 5), PERIOD, "5 ns");
    FAILS(vpace_feed_vblank(host, time, 1, -PERIOD_NS), PERIOD, "-10000000");
    FAILS(vpace_feed_vblank(host, UINT64_MAX, 1, PERIOD_NS), TIME, "CLOCK_MONOTONIC");
    FAILS(vpace_feed_margin(host, INT64_MIN), INVALID, "margin");
    FAILS(vpace_get_note(host, NULL), NULL, "note");
    CHECK(vpace_get_note(host, &note) == VPACE_NONE);
    CHECK(vpace_notes_next(notes, 0, &note) == VPACE_NONE);

    for (int count = 1; count <= 20; count++) {
        OK(vpace_feed_vblank(host, time += PERIOD_NS, count, PERIOD_NS));
        FAILS(vpace_feed_vblank(host, time - PERIOD_NS / 3, count, PERIOD_NS), TIME, "must rise");
    }
    OK(vpace_feed_margin(host, 1000000));
    CHECK(poll(&news, 1, 5000) == 1);
    OK(vpace_notes_next(notes, 0, &note));
    CHECK(note.period_ns == PERIOD_NS && (int64_t)(time - note.anchor_ns) % PERIOD_NS == 0);
    vpace_notes_free(notes);
}

static void steering(vpace_options options, vpace_host *host) {
    char status[4096];
    int frames = 0;
    vpace_host *other;
    FAILS(vpace_start(&options, &other), ALREADY_RUNNING, options.session);
    OK(vpace_join(options.session, NULL, &other));
    OK(vpace_set_cap(other, "auto"));
    OK(vpace_get_status(host, keep_text, status));
    CHECK(strstr(status, "\"auto_cap\":true"));
    OK(vpace_set_cap(other, "45"));
    OK(vpace_set_generation(other, 3));
    OK(vpace_set_container_mode(other, VPACE_MODE_MAILBOX));
    OK(vpace_set_generation_lead(other, 1500000));
    OK(vpace_set_prefer(other, "smooth"));
    FAILS(vpace_set_generation_lead(other, -1), INVALID, "0 to 100 ms");
    FAILS(vpace_set_prefer(other, "fast"), INVALID, "balanced");
    FAILS(vpace_set_cap(other, "1001"), INVALID, "\"1001\"");
    FAILS(vpace_set_generation(other, 1), INVALID, "2, 3 or 4");
    FAILS(vpace_get_status(host, NULL, NULL), NULL, "take");
    OK(vpace_pause(host));
    OK(vpace_get_status(host, keep_text, status));
    CHECK(strstr(status, "\"cap\":45") && strstr(status, "\"generation\":3"));
    CHECK(strstr(status, "\"container_mode\":\"mailbox\"") && strstr(status, "\"paused\":true"));
    CHECK(strstr(status, "\"generation_lead_ns\":1500000") && strstr(status, "\"smooth\""));
    OK(vpace_resume(host));
    OK(vpace_read_frames(host, count_frame, &frames));
    CHECK(frames == 0);

    OK(vpace_stop(host));
    FAILS(vpace_stop(host), ORDER, "stopped");
    FAILS(vpace_feed_vblank(host, now_ns(), 0, PERIOD_NS), ORDER, "stopped");
    FAILS(vpace_set_cap(other, "30"), NOT_RUNNING, "stopped");
    vpace_free(other);
}

static void latching(void) {
    vpace_latch *latch;
    vpace_hold_totals totals;
    uint64_t commit;
    FAILS(vpace_latch_new(NULL, &latch), NULL, "hold");
    FAILS(vpace_latch_paint(latch, &commit), NULL, "latch");
    OK(vpace_latch_new(&(vpace_hold){.enabled = true, .max_carry = 8}, &latch));
    FAILS(vpace_latch_set_display(latch, 0, false), PERIOD, "0 ns");
    FAILS(vpace_latch_commit(latch, 0, VPACE_MODE_FIFO, &commit), INVALID, "commit 0");
    FAILS(vpace_latch_commit(latch, 1, VPACE_MODE_UNSET, &commit), INVALID, "mode");

    OK(vpace_latch_set_limiter(latch, 60));
    for (uint64_t number = 1; number <= 3; number++)
        OK(vpace_latch_commit(latch, number, VPACE_MODE_MAILBOX, &commit));
    CHECK(commit == 2);
    FAILS(vpace_latch_paint(latch, NULL), NULL, "shown");
    CHECK(vpace_latch_paint(latch, &commit) == VPACE_OK && commit == 1);
    OK(vpace_latch_get_totals(latch, &totals));
    CHECK(totals.deferred == 2 && totals.replaced == 1 && totals.vblanks == 1);

    for (uint64_t number = 4; number <= 18; number++)
        OK(vpace_latch_commit(latch, number, VPACE_MODE_FIFO, &commit));
    FAILS(vpace_latch_commit(latch, 19, VPACE_MODE_FIFO, &commit), FULL, "16");
    CHECK(vpace_latch_withdraw(latch, &commit) == VPACE_OK && commit == 3);
    vpace_latch_free(latch);
}

static void starting_a_game(vpace_host *host) {
    const char *libraries = "target/release", *environment[] = {"HOME=/none", NULL};
    char buffer[4096] = "untouched";
    size_t needed = 9, size;
    FAILS(vpace_game_environment(host, libraries, NULL, environment, buffer, &needed), FULL, "bytes");
    CHECK(needed > 9 && needed < sizeof buffer - 8 && !strcmp(buffer, "untouched"));
    // A clock's reading is in there, which can gain a digit.
    size = needed + 1;
    OK(vpace_game_environment(host, libraries, NULL, environment, buffer, &size));
    CHECK(size >= needed && buffer[size - 3] && !buffer[size - 2] && !buffer[size - 1]);
    FAILS(vpace_game_environment(host, "/none", NULL, NULL, buffer, &size), INVALID, "/none");
    FAILS(vpace_game_environment(host, libraries, NULL, NULL, buffer, NULL), NULL, "size");
}

int main(void) {
    char session[32];
    snprintf(session, sizeof session, "misuse-%d", (int)getpid());
    vpace_options options = {.size = sizeof options, .session = session, .source = "host"};
    starting(options);

    vpace_host *host;
    OK(vpace_start(&options, &host));
    feeding(host);
    starting_a_game(host);
    steering(options, host);
    vpace_free(host);

    latching();
    return failures != 0;
}
