/* All of a Direct3D game for Wine but `start` and `draw`. Each frame reads "input", prints its number
 * and that time, works for a scripted time, and is cleared to a colour that the panel's photodiode reads
 * as its number. Its settings are the variables that rt-tests/src/compare/engines/game.rs describes. */
#define COBJMACROS
#include "ending.h"
#include <d3dcompiler.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WIDTH = 192, HEIGHT = 128, FIRST_COLOUR = 0xc00000, SECOND = 1000000000 };

/* Linux's own clock, which the panel keeps too. Windows' calls have another origin and round sleeps. */
struct linux_time {
    int64_t seconds, ns;
};
enum { LINUX_READ = 0, LINUX_POLL = 7, LINUX_POLLIN = 1 };
enum { LINUX_CLOCK_GETTIME = 228, LINUX_CLOCK_NANOSLEEP = 230, LINUX_MONOTONIC = 1, LINUX_ABSOLUTE = 1 };

static int64_t linux_call(int64_t number, int64_t first, int64_t second, int64_t third)
{
    register int64_t fourth __asm__("r10") = 0;
    __asm__ volatile("syscall" : "+a"(number) : "D"(first), "S"(second), "d"(third), "r"(fourth) : "rcx", "r11", "memory");
    return number;
}

static int64_t now(void)
{
    struct linux_time time = {0, 0};
    linux_call(LINUX_CLOCK_GETTIME, LINUX_MONOTONIC, (int64_t)&time, 0);
    return time.seconds * SECOND + time.ns;
}

static void sleep_until(int64_t ns)
{
    struct linux_time time = {ns / SECOND, ns % SECOND};
    while (now() < ns)
        linux_call(LINUX_CLOCK_NANOSLEEP, LINUX_MONOTONIC, LINUX_ABSOLUTE, (int64_t)&time);
}

/* A digit on standard input is a new sync interval. */
static int typed_interval(int current)
{
    struct {
        int descriptor;
        short wanted, happened;
    } input = {0, LINUX_POLLIN, 0};
    char typed = 0;
    if (linux_call(LINUX_POLL, (int64_t)&input, 1, 0) == 1)
        linux_call(LINUX_READ, 0, (int64_t)&typed, 1);
    return typed >= '0' && typed <= '4' ? typed - '0' : current;
}

static void check(HRESULT result, const char *what)
{
    if (FAILED(result)) {
        fprintf(stderr, "game: %s failed: 0x%08lx\n", what, (unsigned long)result);
        exit(1);
    }
}

static int64_t setting(const char *name)
{
    const char *value = getenv(name);
    return value ? strtoll(value, NULL, 10) : 0;
}

static int64_t work_ns(FILE *costs, int64_t mean, int64_t deviation)
{
    long long cost;
    if (costs && (fscanf(costs, "%lld", &cost) == 1 || (rewind(costs), fscanf(costs, "%lld", &cost) == 1)))
        return cost;
    double radius = sqrt(-2 * log((rand() + 1.0) / (RAND_MAX + 1.0)));
    return mean + (int64_t)(deviation * radius * cos(2 * M_PI * rand() / RAND_MAX));
}

/* What NVAPI's Reflex calls reach on a translator: ID3DLowLatencyDevice. */
struct reflex {
    const struct {
        void *unknown[3];
        BOOL (*is_supported)(struct reflex *);
        HRESULT (*sleep)(struct reflex *);
        HRESULT (*set_mode)(struct reflex *, BOOL on, BOOL boost, UINT32 interval_us);
        HRESULT (*mark)(struct reflex *, UINT64 frame, UINT32 marker);
    } *calls;
};
enum marker { SIMULATION_START, SIMULATION_END, SUBMIT_START, SUBMIT_END, PRESENT_START, PRESENT_END, INPUT_SAMPLE };

static struct reflex *reflex;
static int64_t shader_turns;

static void mark(uint32_t frame, enum marker marker)
{
    if (reflex)
        check(reflex->calls->mark(reflex, frame, marker), "a Reflex marker");
}

/* As in a real game, Reflex is used where it is on offer. */
static void start_reflex(IUnknown *device)
{
    static const GUID id = {0xf3112584, 0x41f9, 0x348d, {0xa5, 0x9b, 0x00, 0xb7, 0xe1, 0xd2, 0x85, 0xd6}};
    check(IUnknown_QueryInterface(device, &id, (void **)&reflex), "ID3DLowLatencyDevice");
    if (reflex->calls->is_supported(reflex))
        check(reflex->calls->set_mode(reflex, TRUE, FALSE, 0), "turning Reflex on");
    else
        reflex = NULL;
    fprintf(stderr, "game: Reflex is %s\n", reflex ? "on" : "not on offer");
}

/* One triangle over the whole target. Each pixel's loop ends by its own values, so no compiler can drop it. */
static ID3DBlob *compile(const char *entry, const char *profile)
{
    char source[600];
    snprintf(source, sizeof source,
             "float4 corner(uint id : SV_VertexID) : SV_Position"
             "{ return float4(id == 2 ? 3.0 : -1.0, id == 1 ? 3.0 : -1.0, 0, 1); }"
             "float4 shade(float4 at : SV_Position) : SV_Target"
             "{ float v = at.x; [loop] for (float n = at.z; n < %lld; n += 1) v = sin(v + at.y); return v; }",
             (long long)shader_turns);
    ID3DBlob *code;
    check(D3DCompile(source, strlen(source), NULL, NULL, NULL, entry, profile, 0, 0, &code, NULL), "compiling");
    return code;
}

static void start(HWND window, int interval);
static void draw(uint32_t frame, int interval);

int main(void)
{
    int interval = (int)setting("GAME_VSYNC");
    int64_t mean = setting("GAME_WORK_NS"), deviation = setting("GAME_DEVIATION_NS"), cap = setting("GAME_CAP");
    int64_t floor_start = setting("GAME_FLOOR_START_NS"), floor_interval = setting("GAME_FLOOR_INTERVAL_NS");
    shader_turns = setting("GAME_SHADER_TURNS");
    const char *replay = getenv("GAME_COSTS");
    FILE *costs = replay ? fopen(replay, "r") : NULL;
    check(replay && !costs ? E_FAIL : S_OK, "opening the costs");
    srand((unsigned)setting("GAME_SEED"));

    WNDCLASSA class = {.lpfnWndProc = on_message, .lpszClassName = "game"};
    RegisterClassA(&class);
    HWND window = CreateWindowA("game", "game", WS_POPUP | WS_VISIBLE, 0, 0, WIDTH, HEIGHT, NULL, NULL, NULL, NULL);
    check(window ? S_OK : E_FAIL, "making the window");
    start(window, interval);
    prepare_ending(window);

    int64_t due = 0;
    for (uint32_t frame = 1;; frame++) {
        if (floor_interval) {
            due = floor_start + ((now() - floor_start) / floor_interval + 1) * floor_interval;
        } else if (cap) {
            /* The usual limiter: it keeps its own beat, and does not make up for a late frame. */
            int64_t next = due + SECOND / cap, time = now();
            due = next > time ? next : time;
        }
        sleep_until(due);
        if (reflex)
            check(reflex->calls->sleep(reflex), "Reflex's sleep");

        mark(frame, SIMULATION_START);
        for (MSG message; PeekMessageA(&message, NULL, 0, 0, PM_REMOVE);)
            DispatchMessageA(&message);
        int64_t input = now();
        mark(frame, INPUT_SAMPLE);
        printf("input %u %lld\n", frame, (long long)input);
        fflush(stdout);
        sleep_until(input + work_ns(costs, mean, deviation));
        mark(frame, SIMULATION_END);
        interval = typed_interval(interval);
        draw(frame, interval);
    }
}
