# Wine, DXVK, Godot, Xwayland and gamescope's layer, and the games that run on them.

ENGINES := $(VPACE_TESTBED)/engines
# Wine's own dependencies are mostly for sound, video and scanners. Only Debian's testing suite has Godot 4.
ENGINE_PACKAGES := \
	$(addprefix trixie:,coreutils dash libegl1 libgl1 libgl1-mesa-dri libgles2 libunwind8 libwayland-egl1 \
		libx11-xcb1 libxcomposite1 libxkbregistry0 libz-mingw-w64 mangohud mesa-vulkan-drivers vulkan-tools xwayland \
		dxvk-wine64! libwine! wine64!) \
	trixie-backports:gamescope! forky:godot

.PHONY: engines engines-d3d12 engines-root kwin lint-godot test-d3d12 test-engines test-engines-long test-vsync

engines-root:
	@$(NEED) bubblewrap gcc-mingw-w64-x86-64-win32
	@rt-tests/engines/root.sh $(ENGINES)/root $(ENGINE_PACKAGES)
	@install -C rt-tests/engines/enter.sh $(ENGINES)
	@install -C -D -m 644 -t $(ENGINES)/godot rt-tests/engines/godot/*

$(ENGINES)/root/wanted: engines-root ;

$(ENGINES)/direct3d/game.exe: rt-tests/engines/direct3d.c $(wildcard rt-tests/engines/*.h) $(ENGINES)/root/wanted
	for dll in d3d9 d3d11 dxgi; do \
		install -C -D $(ENGINES)/root/usr/lib/dxvk/wine64/$$dll.dll.so $(@D)/$$dll.dll || exit; \
	done
	x86_64-w64-mingw32-gcc -O2 -Wall -Wextra -Werror $< -o $@.new -ld3d9 -ld3d11 -ld3dcompiler -ldxguid
	mv $@.new $@

$(ENGINES)/opengl.exe: rt-tests/engines/opengl.c rt-tests/engines/game.h | engines-root
	x86_64-w64-mingw32-gcc -O2 -Wall -Wextra -Werror -Wno-unused-function $< -o $@ -lopengl32 -lgdi32 -ld3dcompiler

# The folder VKD3D_PROTON has its 64-bit DLLs. Wine takes a program's own from beside it, and has another Direct3D 12.
engines-d3d12: engines
	$(if $(VKD3D_PROTON),,$(error VKD3D_PROTON must name a folder with vkd3d-proton's d3d12.dll and d3d12core.dll))
	install -C -D -t $(ENGINES)/direct3d12 $(ENGINES)/direct3d/dxgi.dll \
		"$(VKD3D_PROTON)/d3d12.dll" "$(VKD3D_PROTON)/d3d12core.dll"
	x86_64-w64-mingw32-gcc -O2 -Wall -Wextra -Werror rt-tests/engines/direct3d12.c \
		-o $(ENGINES)/direct3d12/game.exe -ld3d12 -ldxgi -ld3dcompiler

# It lives in the root, so a new root gets a new one. Debian's installer would have given Wine its zlib.
$(ENGINES)/root/wine/system.reg: | engines-root
	install -D -t $(@D)/drive_c/windows/system32 $(ENGINES)/root/usr/x86_64-w64-mingw32/lib/zlib1.dll
	env -i WINEPREFIX=$(@D) WINEDEBUG=-all $(ENGINES)/enter.sh sh -c 'wine64 wineboot --init && wineserver --wait'

engines: $(ENGINES)/opengl.exe $(ENGINES)/direct3d/game.exe $(ENGINES)/root/wine/system.reg ## Set up Wine, DXVK, Godot, Xwayland and gamescope's layer
	@cat $(ENGINES)/root/versions

test-engines: engines kwin test-build ## Run a short case of each real engine, and of KWin, under vpace
	$(TEST_CARGO) test $(TEST_BUILD) --test engines -- --test-threads=1

test-engines-long: engines test-build ## Run vkcube and Direct3D through gamescope's layer for ten minutes
	VPACE_TEST_SECONDS=600 $(TEST_CARGO) test $(TEST_BUILD) --test engines gamescope -- --test-threads=4 --nocapture

test-vsync: engines test-build ## Run Direct3D with every sync interval under every kind of cap, for nine minutes
	VPACE_TEST_WHOLE=1 $(TEST_CARGO) test $(TEST_BUILD) --test engines vsync:: -- --test-threads=1 --nocapture

test-d3d12: engines-d3d12 test-build ## Check VSync, caps and Reflex on the vkd3d-proton whose DLLs are in the folder VKD3D_PROTON
	$(TEST_CARGO) test $(TEST_BUILD) --test engines direct3d_12 -- --ignored --test-threads=1 --nocapture

$(VPACE_TESTBED)/gdtoolkit/bin/gdlint:
	@$(NEED) python3-venv
	/usr/bin/python3 -m venv $(VPACE_TESTBED)/gdtoolkit
	$(@D)/pip install --quiet 'gdtoolkit==4.5.*'

lint-godot: $(VPACE_TESTBED)/gdtoolkit/bin/gdlint
	$< rt-tests/engines/godot
	$(<D)/gdformat --check rt-tests/engines/godot

KWIN := $(VPACE_TESTBED)/kwin

kwin:
	@$(NEED) bubblewrap
	@rt-tests/engines/root.sh $(KWIN)/root \
		$(addprefix trixie:,coreutils dash dbus-daemon kwin-wayland mesa-vulkan-drivers vulkan-tools xwayland)
	@install -C rt-tests/engines/enter.sh $(KWIN)
	@cat $(KWIN)/root/versions
