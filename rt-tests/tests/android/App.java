import java.io.File;
import java.util.List;
import java.util.concurrent.TimeUnit;
import vpace.Vpace;

/** App SESSION FEEDS_VBLANKS LIBRARIES GAME...: starts a game as an Android app does. */
final class App {
    private static final long PERIOD_NANOS = 1_000_000_000L / 90;

    public static void main(String[] arguments) throws Exception {
        Vpace vpace = new Vpace(arguments[0]);
        vpace.setCap("30");
        if (!refusal(() -> vpace.setCap("fast")).contains("invalid cap")) System.exit(3);
        vpace.setPaused(true);
        if (!vpace.status().contains("\"paused\":true")) System.exit(4);
        vpace.setPaused(false);

        List<String> command = List.of(arguments).subList(3, arguments.length);
        ProcessBuilder builder = new ProcessBuilder(command).inheritIO();
        vpace.prepare(new File(arguments[2]), command, builder.environment());
        Process game = builder.start();
        long fed = 0;
        while (!game.waitFor(2, TimeUnit.MILLISECONDS)) {
            long vblank = System.nanoTime() / PERIOD_NANOS * PERIOD_NANOS;
            if (Boolean.parseBoolean(arguments[1]) && vblank != fed) {
                vpace.feedVblank(vblank, PERIOD_NANOS);
                fed = vblank;
            }
        }
        vpace.close();
        System.out.println(refusal(vpace::status));
        System.exit(game.exitValue());
    }

    private static String refusal(Runnable call) {
        try {
            call.run();
            return "";
        } catch (IllegalStateException why) {
            return why.getMessage();
        }
    }
}
