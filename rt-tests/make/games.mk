# Real games, and the test that they run, save and end under vpace as they do alone.

GAMES := $(VPACE_TESTBED)/games
# Debian 13 has no LWJGL, which calls xrandr.
GAME_ROOT_PACKAGES := \
	$(addprefix trixie:,chocolate-doom coreutils dash freedoom libegl1 libgl1 libgl1-mesa-dri libretro-nestopia \
		mesa-vulkan-drivers mpv neverball openjdk-21-jdk-headless openjdk-21-jre retroarch supertux x11-xserver-utils) \
	bookworm:liblwjgl-java! bookworm:liblwjgl-java-jni!

.PHONY: games games-root test-games

games-root:
	@$(NEED) bubblewrap sway x11-xserver-utils xdotool xvfb xwayland
	@rt-tests/engines/root.sh $(GAMES)/root $(GAME_ROOT_PACKAGES)
	@install -C rt-tests/games/enter.sh $(GAMES)

$(GAMES)/java/Game.class: rt-tests/games/Game.java | games-root
	$(GAMES)/enter.sh javac -Xlint:all,-path -Werror -cp /usr/share/java/lwjgl.jar -d $(@D) $<

$(ENGINES)/direct3d/saver.dll: rt-tests/games/saver.c | $(ENGINES)/direct3d/game.exe
	x86_64-w64-mingw32-gcc -O2 -Wall -Wextra -Werror -shared $< -o $@

games: engines $(GAMES)/java/Game.class $(ENGINES)/direct3d/saver.dll
	@cat $(GAMES)/root/versions

test-games: games test-build nextest ## Play real games alone and under vpace, and compare how they end; ARGS filters them
	$(TEST_CARGO) nextest run $(TEST_BUILD) --profile games --test games $(ARGS)
