/* vpace's host API. Generated from rt-daemon/capi/src by `make header`; see docs/reference/embedding.md.
 *
 * A pointer must be NULL or valid, and text ends in a NUL. NULL is an error unless a comment gives
 * it a meaning. A call that fails changes nothing, and leaves its reason for vpace_last_error().
 * Times are nanoseconds on CLOCK_MONOTONIC. */

#ifndef VPACE_H
#define VPACE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// In options and vpace_set_container_mode(): leave the mode to the game.
#define VPACE_MODE_UNSET 0

#define VPACE_MODE_FIFO 1

#define VPACE_MODE_RELAXED 2

#define VPACE_MODE_MAILBOX 3

#define VPACE_MODE_IMMEDIATE 4

// Errors are negative. A later release may add some.
typedef enum vpace_result {
  VPACE_OK = 0,
  // Not an error: there is nothing to give yet.
  VPACE_NONE = 1,
  VPACE_ERROR_NULL = -1,
  // A value is out of range.
  VPACE_ERROR_INVALID = -2,
  // The call came after vpace_stop(), or does not go with how the daemon was started.
  VPACE_ERROR_ORDER = -3,
  // A time runs backwards, or is not on CLOCK_MONOTONIC.
  VPACE_ERROR_TIME = -4,
  // No display has this period.
  VPACE_ERROR_PERIOD = -5,
  // The source that was named cannot be opened.
  VPACE_ERROR_SOURCE = -6,
  // Real-time priority was required and is not to be had.
  VPACE_ERROR_REALTIME = -7,
  VPACE_ERROR_ALREADY_RUNNING = -8,
  // There is no daemon, or it has gone.
  VPACE_ERROR_NOT_RUNNING = -9,
  VPACE_ERROR_UNRESPONSIVE = -10,
  // The latch has no room for another commit, or a buffer none for what it is to hold.
  VPACE_ERROR_FULL = -11,
  // A system call failed, or the daemon is of a release that does not understand the call.
  VPACE_ERROR_SYSTEM = -12,
  // A bug in vpace.
  VPACE_ERROR_INTERNAL = -13,
} vpace_result;

// A daemon, started or joined. Any thread may use it.
typedef struct vpace_host vpace_host;

// A subscription to notes. It outlives its host, and belongs to one thread at a time.
typedef struct vpace_notes vpace_notes;

// One window's waiting commits. It needs no daemon, and belongs to one thread at a time. Its
// setters, commit and paint never block or allocate.
typedef struct vpace_latch vpace_latch;

// Write `vpace_options options = {.size = sizeof options}`: every other field's default is zero.
typedef struct vpace_options {
  size_t size;
  // What games give as VPACE_SESSION; NULL is "default".
  const char *session;
  // What games give as VPACE_SOCKET. If set, it is used instead of the session.
  const char *socket;
  // As for `vpace run --source`; NULL is "auto".
  const char *source;
  // As for vpace_set_cap().
  const char *cap;
  // One of VPACE_MODE_*.
  uint32_t container_mode;
  // The vblank thread's SCHED_FIFO priority, from 2 to 99; 0 is vpace's default.
  uint32_t priority;
  // The vblank thread's CPU, if `pin` is set.
  uint32_t cpu;
  bool pin;
  // Fail without real-time priority, rather than carry on at the best nice level.
  bool require_realtime;
  // 1 follows the player's config.toml, with its keys and its background and battery caps.
  uint32_t player_settings;
} vpace_options;

typedef struct vpace_hold {
  bool enabled;
  // How many paints in a row may show a carried commit; 0 is no bound.
  uint32_t max_carry;
} vpace_hold;

// Is given text that lasts until it returns, and the `user` pointer that was passed with it.
typedef void (*vpace_text_fn)(void *user, const char *text);

// The counters of the hold's log line, since the latch was made.
typedef struct vpace_hold_totals {
  uint64_t deferred;
  uint64_t carried_paints;
  uint64_t max_run;
  uint64_t collapsed;
  uint64_t replaced;
  uint64_t vblanks;
} vpace_hold_totals;

// Vblanks fall at `anchor_ns + k * period_ns`. This is also the note's layout on the wire.
typedef struct vpace_note {
  uint32_t tag;
  // How long before each a frame must be ready; 0 if unknown.
  uint32_t stamp_lead_ns;
  uint64_t anchor_ns;
  uint32_t period_ns;
  // How much earlier still a frame generator needs its source frame.
  uint32_t generation_lead_ns;
} vpace_note;

// One frame of one game. A time is 0 where it is unknown. A later release may append fields.
typedef struct vpace_frame {
  uint32_t pid;
  uint32_t swapchain;
  uint64_t number;
  // When the gate meant it to start.
  uint64_t due_ns;
  uint64_t started_ns;
  uint64_t presented_ns;
  // When the GPU had finished it.
  uint64_t ready_ns;
  uint64_t shown_ns;
  bool discarded;
} vpace_frame;

// Is given a frame that lasts until it returns, and the `user` pointer that was passed with it.
typedef void (*vpace_frame_fn)(void *user, const struct vpace_frame *frame);

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Gives the variables that `vpace run` would set or unset to start a game in this host's session.
//
// `libraries` is the folder of vpace's libraries, such as /usr/lib/vpace. `command` is the game's
// argv, or NULL. `environment` is the envp that it would have without vpace; NULL is this
// process's. Manifests are written into the cache folder that XDG_CACHE_HOME or HOME names there.
//
// `buffer` gets "NAME=value" for each variable to set and "NAME" for each to unset. Each ends in a
// NUL, and an empty one ends them. `*size` is its size, and is set to what they take. If that is
// more, the result is VPACE_ERROR_FULL, and `buffer` is not written to and may be NULL.
enum vpace_result vpace_game_environment(const struct vpace_host *host,
                                         const char *libraries,
                                         const char *const *command,
                                         const char *const *environment,
                                         char *buffer,
                                         size_t *size);

// Starts a daemon on threads of this process. On failure `*host` is NULL.
enum vpace_result vpace_start(const struct vpace_options *options, struct vpace_host **host);

// Joins a running daemon; `session` and `socket` are as in vpace_options. On failure `*host` is NULL.
enum vpace_result vpace_join(const char *session,
                             const char *socket,
                             struct vpace_host **host);

// Stops following the display, and with that every wake-up. Games keep their cap, on the clock.
enum vpace_result vpace_pause(const struct vpace_host *host);

enum vpace_result vpace_resume(const struct vpace_host *host);

// Ends the daemon, even one that was joined. Later calls give VPACE_ERROR_ORDER.
enum vpace_result vpace_stop(const struct vpace_host *host);

// Ends a daemon that this handle started, and leaves one that it joined. NULL is ignored. No
// other call may be using the handle.
void vpace_free(struct vpace_host *host);

// `cap` is "off", "auto", a rate such as "59.94", "refresh", "refresh/N" or "refresh-N". NULL
// leaves each game's own settings in charge.
enum vpace_result vpace_set_cap(const struct vpace_host *host, const char *cap);

// `mode` is one of VPACE_MODE_*.
enum vpace_result vpace_set_container_mode(const struct vpace_host *host, uint32_t mode);

// `multiplier` is 2, 3 or 4, or 0 for no frame generation.
enum vpace_result vpace_set_generation(const struct vpace_host *host, uint32_t multiplier);

// How long before the latch the host's frame generator commits, from 0 to 100 ms.
enum vpace_result vpace_set_generation_lead(const struct vpace_host *host, int64_t lead_ns);

// `prefer` is "latency", "balanced" or "smooth". NULL leaves the choice to each game's own settings.
enum vpace_result vpace_set_prefer(const struct vpace_host *host,
                                   const char *prefer);

// Says whether the compositor has a divisor limiter, and the mailbox hold. It stands until the
// next call, or until the handle is gone.
enum vpace_result vpace_announce(const struct vpace_host *host, bool limiter, bool hold);

// One vblank. `sequence` is the display's counter, or 0 if it has none. `period_ns` is the mode's
// own, or 0 under variable refresh. Never blocks or allocates.
enum vpace_result vpace_feed_vblank(const struct vpace_host *host,
                                    uint64_t time_ns,
                                    uint64_t sequence,
                                    int64_t period_ns);

// The time of a latch less the ready time of the frame that it took. Never blocks or allocates.
enum vpace_result vpace_feed_margin(const struct vpace_host *host, int64_t margin_ns);

// Reads the hold's variables and properties; call it once. `log` gets a line for each bad value,
// then one with the outcome.
enum vpace_result vpace_hold_resolve(bool daemon_attached,
                                     struct vpace_hold *hold,
                                     vpace_text_fn log,
                                     void *user);

// A latch on a 60 Hz display, with an idle limiter. On failure `*latch` is NULL.
enum vpace_result vpace_latch_new(const struct vpace_hold *hold, struct vpace_latch **latch);

// `period_ns` is the mode's own, even under variable refresh.
enum vpace_result vpace_latch_set_display(struct vpace_latch *latch,
                                          int64_t period_ns,
                                          bool variable_refresh);

// Engages the limiter for this window, which also lets the hold act. 0 leaves it unlimited.
enum vpace_result vpace_latch_set_limiter(struct vpace_latch *latch, uint32_t target_fps);

// Takes a commit whose buffer is ready; `commit` is any number but 0, such as an address.
// `*discarded` is the one that it replaces, to be released and reported as discarded, or 0.
enum vpace_result vpace_latch_commit(struct vpace_latch *latch,
                                     uint64_t commit,
                                     uint32_t mode,
                                     uint64_t *discarded);

// Call once for each vblank, at the last moment that can still reach it. `*shown` is the commit to
// show there, or 0. Frame callbacks are due when there is one.
enum vpace_result vpace_latch_paint(struct vpace_latch *latch, uint64_t *shown);

// For when the window goes away: `*discarded` is the oldest waiting commit, or 0 once none is left.
enum vpace_result vpace_latch_withdraw(struct vpace_latch *latch, uint64_t *discarded);

// Call after each paint: `log` gets a line every 600 vblanks, if the hold acted in them.
enum vpace_result vpace_latch_report(struct vpace_latch *latch, vpace_text_fn log, void *user);

enum vpace_result vpace_latch_get_totals(const struct vpace_latch *latch,
                                         struct vpace_hold_totals *totals);

// NULL is ignored.
void vpace_latch_free(struct vpace_latch *latch);

// The rate for vpace_latch_set_limiter(); 0 while the limiter is idle. Never blocks or allocates.
enum vpace_result vpace_get_limiter(const struct vpace_host *host, uint32_t *target_fps);

// The grid as games see it now, or VPACE_NONE. Never blocks or allocates.
enum vpace_result vpace_get_note(const struct vpace_host *host, struct vpace_note *note);

// Calls `take` once, with what `vpace status --json` prints.
enum vpace_result vpace_get_status(const struct vpace_host *host, vpace_text_fn take, void *user);

// Calls `take` for each frame reported since the last call, oldest first. The last 1,024 are kept.
enum vpace_result vpace_read_frames(const struct vpace_host *host, vpace_frame_fn take, void *user);

// Asks for a note as soon as there is a grid, and whenever it moves. On failure `*notes` is NULL.
enum vpace_result vpace_subscribe(const struct vpace_host *host, struct vpace_notes **notes);

// A descriptor that polls readable when vpace_notes_next() has an answer. Do not close it.
enum vpace_result vpace_notes_fd(const struct vpace_notes *notes, int *fd);

// The next note, or VPACE_NONE if none comes within `timeout_ms`.
enum vpace_result vpace_notes_next(const struct vpace_notes *notes,
                                   uint32_t timeout_ms,
                                   struct vpace_note *note);

// NULL is ignored.
void vpace_notes_free(struct vpace_notes *notes);

// One line on why this thread's last failed call failed; empty before any has. It is valid on
// this thread until the next failure.
const char *vpace_last_error(void);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* VPACE_H */
