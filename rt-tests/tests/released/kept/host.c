// A host of the first release, built with that release's header. It makes every call.

#define _POSIX_C_SOURCE 200809L
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "vpace.h"

#define CHECK(fact) ((fact) ? (void)0 : fail(#fact))
#define MUST(call) CHECK((call) == VPACE_OK)

static const int64_t PERIOD_NS = 10000000;

static void fail(const char *fact) {
    fprintf(stderr, "not so: %s; the last error is: %s\n", fact, vpace_last_error());
    exit(1);
}

static void ignore_text(void *user, const char *text) { (void)user, (void)text; }
static void count_frame(void *count, const vpace_frame *frame) { *(int *)count += frame != NULL; }
static void find_cap(void *found, const char *json) {
    *(bool *)found = strstr(json, "\"cap_setting\"") && strstr(json, "\"refresh/2\"");
}

static void feed_past_vblanks(const vpace_host *host) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    int64_t last = (now.tv_sec * INT64_C(1000000000) + now.tv_nsec) / PERIOD_NS;
    for (int64_t vblank = last - 20; vblank <= last; vblank++)
        MUST(vpace_feed_vblank(host, vblank * PERIOD_NS, vblank, PERIOD_NS));
}

static void drive_a_latch(uint32_t target_fps) {
    // The library must write no more than the released structures hold.
    struct {
        vpace_hold hold;
        uint32_t after_hold;
        vpace_hold_totals totals;
        uint64_t after_totals;
    } out = {.after_hold = 7, .after_totals = 7};
    vpace_latch *latch;
    uint64_t commit;
    MUST(vpace_hold_resolve(true, &out.hold, ignore_text, NULL));
    CHECK(out.hold.enabled && out.hold.max_carry == 8);
    MUST(vpace_latch_new(&out.hold, &latch));
    MUST(vpace_latch_set_display(latch, PERIOD_NS, false));
    MUST(vpace_latch_set_limiter(latch, target_fps));
    CHECK(vpace_latch_commit(latch, 1, VPACE_MODE_MAILBOX, &commit) >= 0 && commit == 0);
    CHECK(vpace_latch_commit(latch, 2, VPACE_MODE_MAILBOX, &commit) >= 0 && commit == 0);
    CHECK(vpace_latch_paint(latch, &commit) >= 0 && commit == 1);
    CHECK(vpace_latch_withdraw(latch, &commit) >= 0 && commit == 2);
    CHECK(vpace_latch_report(latch, ignore_text, NULL) >= 0);
    MUST(vpace_latch_get_totals(latch, &out.totals));
    CHECK(out.totals.deferred == 1 && out.after_hold == 7 && out.after_totals == 7);
    vpace_latch_free(latch);
}

int main(int count, char **words) {
    CHECK(count == 2);
    vpace_options options = {
        .size = sizeof options, .session = words[1], .source = "host", .cap = "30"};
    vpace_host *host, *joined;
    CHECK(vpace_join(words[1], NULL, &joined) == VPACE_ERROR_NOT_RUNNING);
    MUST(vpace_start(&options, &host));
    CHECK(vpace_start(&options, &joined) == VPACE_ERROR_ALREADY_RUNNING);
    MUST(vpace_join(words[1], NULL, &joined));
    MUST(vpace_pause(joined));
    MUST(vpace_resume(joined));
    MUST(vpace_set_container_mode(joined, VPACE_MODE_MAILBOX));
    MUST(vpace_set_generation(joined, 0));
    CHECK(vpace_set_cap(joined, "fast") == VPACE_ERROR_INVALID);
    MUST(vpace_set_cap(joined, "refresh/2"));
    MUST(vpace_announce(host, true, true));

    vpace_notes *notes;
    vpace_note note;
    int fd = -1;
    MUST(vpace_subscribe(host, &notes));
    CHECK(vpace_notes_fd(notes, &fd) == VPACE_OK && fd >= 0);
    feed_past_vblanks(host);
    MUST(vpace_feed_margin(host, 3000000));
    MUST(vpace_notes_next(notes, 10000, &note));
    CHECK(note.tag == 0x474E5653 && note.period_ns == PERIOD_NS && note.stamp_lead_ns > 0);
    CHECK(vpace_get_note(host, &note) >= 0);
    vpace_notes_free(notes);

    uint32_t target_fps = 0;
    bool found = false;
    int frames = 0;
    CHECK(vpace_get_limiter(host, &target_fps) == VPACE_OK && target_fps == 50);
    CHECK(vpace_get_status(joined, find_cap, &found) == VPACE_OK && found);
    CHECK(vpace_read_frames(joined, count_frame, &frames) >= 0 && frames == 0);
    drive_a_latch(target_fps);

    MUST(vpace_stop(joined));
    vpace_free(joined);
    vpace_free(host);
    printf("%" PRIu32 " ns, limiter at %" PRIu32 "\n", note.period_ns, target_fps);
}
