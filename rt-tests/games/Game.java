import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.lwjgl.LWJGLException;
import org.lwjgl.input.Keyboard;
import org.lwjgl.opengl.Display;
import org.lwjgl.opengl.DisplayMode;
import org.lwjgl.opengl.GL11;

/** An LWJGL game. It saves when S is pressed, and again as the virtual machine shuts down. */
public final class Game {
    private static final int OWN_STATUS = 42;

    public static void main(String[] arguments) throws LWJGLException {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> save("last.txt")));
        Display.setDisplayMode(new DisplayMode(160, 120));
        Display.setResizable(true);
        Display.create();
        for (int frame = 0; !Display.isCloseRequested(); frame++) {
            while (Keyboard.next()) {
                if (Keyboard.getEventKeyState() && Keyboard.getEventKey() == Keyboard.KEY_S) {
                    save("quick.txt");
                }
            }
            GL11.glClearColor(frame % 100 / 100f, 0, 0, 1);
            GL11.glClear(GL11.GL_COLOR_BUFFER_BIT);
            Display.update();
            Display.sync(100);
        }
        Display.destroy();
        System.exit(OWN_STATUS);
    }

    private static void save(String name) {
        try {
            Files.writeString(Path.of(name), "saved\n".repeat(100));
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }
}
