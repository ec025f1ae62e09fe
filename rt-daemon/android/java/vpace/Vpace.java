package vpace;

import java.io.File;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * vpace's daemon, inside an app whose games are child processes. Any thread may use it. A call
 * that fails throws an {@link IllegalStateException} that says why, and changes nothing.
 */
public final class Vpace implements AutoCloseable {
    static {
        System.loadLibrary("vpace_jni");
    }

    private final int handle;

    /**
     * Starts the daemon. From Android 10 on it follows Choreographer. Before that it follows
     * {@link #feedVblank}, and without those a cap holds on the clock.
     *
     * @param session 1 to 64 letters, digits, dots, dashes or underscores
     */
    public Vpace(String session) {
        handle = open(session);
    }

    /**
     * Caps every game, at once.
     *
     * @param cap "off", "auto", a rate such as "40", "refresh" or "refresh/2"
     */
    public void setCap(String cap) {
        setCap(handle, cap);
    }

    /**
     * Stops following the display while the app is in the background, or goes on.
     *
     * @param paused whether to stop
     */
    public void setPaused(boolean paused) {
        setPaused(handle, paused);
    }

    /**
     * Gives it one vblank. It does nothing where the daemon has Choreographer itself.
     *
     * @param timeNanos as {@code Choreographer.FrameCallback} gives it
     * @param periodNanos that of the display's mode
     */
    public void feedVblank(long timeNanos, long periodNanos) {
        feedVblank(handle, timeNanos, periodNanos);
    }

    /**
     * Changes a game's variables so that it runs under this daemon.
     *
     * @param libraries the folder with the layer for the game's C library
     * @param command the game and its arguments
     * @param environment the game's variables. vpace writes into the folder that XDG_CACHE_HOME or
     *     HOME names in them.
     */
    public void prepare(File libraries, List<String> command, Map<String, String> environment) {
        List<String> inherited = new ArrayList<>();
        for (Map.Entry<String, String> entry : environment.entrySet()) {
            inherited.add(entry.getKey());
            inherited.add(entry.getValue());
        }
        String[] none = {};
        String[] changes =
                environment(handle, libraries.getPath(), command.toArray(none), inherited.toArray(none));
        for (int at = 0; at < changes.length; at += 2) {
            if (changes[at + 1] == null) {
                environment.remove(changes[at]);
            } else {
                environment.put(changes[at], changes[at + 1]);
            }
        }
    }

    /**
     * Asks for the display, the games and their rates.
     *
     * @return the daemon's status, as JSON
     */
    public String status() {
        return status(handle);
    }

    /** Ends the daemon. Games keep their cap, on the clock. */
    @Override
    public void close() {
        close(handle);
    }

    private static native int open(String session);

    private static native void close(int handle);

    private static native void setCap(int handle, String cap);

    private static native void setPaused(int handle, boolean paused);

    private static native void feedVblank(int handle, long timeNanos, long periodNanos);

    private static native String status(int handle);

    private static native String[] environment(
            int handle, String libraries, String[] command, String[] inherited);
}
