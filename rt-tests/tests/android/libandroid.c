// Stands in for the libandroid.so of the level API, on a display of 90 Hz. As on Android, a thread
// has no Choreographer until it has a looper, a callback comes once and only inside that thread's
// poll, and a frame's data ends with its callback. It loses one callback.

#define _GNU_SOURCE
#include <assert.h>
#include <poll.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>

enum { PERIOD_NS = 11111111, LOST = 60, MOST_POSTED = 8, POLL_CALLBACK = -2, POLL_TIMEOUT = -3 };

struct frame {
    int64_t vblank_ns;
};

struct posted {
    void (*plain)(int64_t, void *);
    void (*with_timelines)(const struct frame *, void *);
    void *data;
};

static __thread struct thread {
    int has_looper, allows_descriptors, fd, ident, count, posts, delivered;
    struct posted posted[MOST_POSTED];
    int64_t due_ns;
} thread = {.fd = -1};

static int64_t now_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000ll + time.tv_nsec;
}

void *ALooper_prepare(int options) {
    thread.has_looper = 1;
    thread.allows_descriptors = options & 1;
    return &thread;
}

int ALooper_addFd(void *looper, int fd, int ident, int events, void *callback, void *data) {
    assert(looper == &thread && events == 1 && !callback && !data);
    if (!thread.allows_descriptors || ident < 0)
        return -1;
    thread.fd = fd;
    thread.ident = ident;
    return 1;
}

int ALooper_pollOnce(int timeout_ms, int *fd, int *events, void **data) {
    assert(thread.has_looper && !fd && !events && !data);
    int64_t end_ns = now_ns() + (timeout_ms < 0 ? INT32_MAX : timeout_ms) * 1000000ll;
    int is_due = thread.count && thread.due_ns <= end_ns;
    int64_t wait_ns = (is_due ? thread.due_ns : end_ns) - now_ns();
    wait_ns = wait_ns < 0 ? 0 : wait_ns;
    struct timespec wait = {wait_ns / 1000000000, wait_ns % 1000000000};
    if (ppoll(&(struct pollfd){.fd = thread.fd, .events = POLLIN}, 1, &wait, NULL) > 0)
        return thread.ident;
    if (!is_due)
        return POLL_TIMEOUT;
    struct thread before = thread;
    thread.count = 0;
    for (struct posted *it = before.posted; it < before.posted + before.count; it++) {
        static struct frame frame;
        frame.vblank_ns = before.due_ns;
        it->plain ? it->plain(before.due_ns, it->data) : it->with_timelines(&frame, it->data);
        frame.vblank_ns = 0;
        if (++thread.delivered == LOST + 50)
            fputs("libandroid: 50 callbacks since\n", stderr);
    }
    return POLL_CALLBACK;
}

void *AChoreographer_getInstance(void) { return thread.has_looper ? thread.posted : NULL; }

#if API >= 29
static void post(void *choreographer, struct posted posted) {
    assert(choreographer == thread.posted && thread.count < MOST_POSTED);
    if (++thread.posts == LOST) {
        fputs("libandroid: lost a callback\n", stderr);
        return;
    }
    thread.due_ns = (now_ns() / PERIOD_NS + 1) * PERIOD_NS;
    thread.posted[thread.count++] = posted;
}

void AChoreographer_postFrameCallback64(void *choreographer, void (*call)(int64_t, void *), void *data) {
    post(choreographer, (struct posted){.plain = call, .data = data});
}
#endif

#if API >= 33
void AChoreographer_registerRefreshRateCallback(void *choreographer, void (*call)(int64_t, void *), void *data) {
    assert(choreographer == thread.posted);
    call(PERIOD_NS, data);
}

void AChoreographer_postVsyncCallback(void *choreographer, void (*call)(const struct frame *, void *), void *data) {
    post(choreographer, (struct posted){.with_timelines = call, .data = data});
}

int64_t AChoreographerFrameCallbackData_getFrameTimeNanos(const struct frame *frame) {
    assert(frame->vblank_ns);
    return frame->vblank_ns;
}

size_t AChoreographerFrameCallbackData_getPreferredFrameTimelineIndex(const struct frame *frame) {
    assert(frame->vblank_ns);
    return 1;
}

int64_t AChoreographerFrameCallbackData_getFrameTimelineExpectedPresentationTimeNanos(const struct frame *frame, size_t index) {
    assert(frame->vblank_ns && index < 7);
    return frame->vblank_ns + (index + 1) * PERIOD_NS;
}

int64_t AChoreographerFrameCallbackData_getFrameTimelineDeadlineNanos(const struct frame *frame, size_t index) {
    return AChoreographerFrameCallbackData_getFrameTimelineExpectedPresentationTimeNanos(frame, index) - 4000000;
}
#endif
