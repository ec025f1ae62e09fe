use crate::player::{LAYER, Player, assert_has, eventually};
use serde_json::Value;
use std::collections::HashMap;
use std::fs;

/// Each check's finding, after `set_up` has run in the same shell.
fn examine(player: &Player, set_up: &str) -> HashMap<String, Value> {
    let ran = player.run(&format!("{set_up}\nvpace doctor --json"));
    let report: Value = serde_json::from_str(&ran.out).unwrap_or_else(|_| panic!("{ran:?}"));
    let findings = report["findings"].as_array().unwrap();
    let broken = findings.iter().any(|finding| finding["level"] == "error");
    assert_eq!(ran.code, Some(broken.into()));
    assert_eq!(report["works"], !broken);
    for finding in findings {
        assert_eq!(
            finding["fix"].is_null(),
            finding["level"] == "ok",
            "{finding}"
        );
    }
    let named = |finding: &Value| (finding["check"].as_str().unwrap().into(), finding.clone());
    findings.iter().map(named).collect()
}

#[track_caller]
fn level(player: &Player, set_up: &str, check: &str) -> String {
    examine(player, set_up)[check]["level"]
        .as_str()
        .unwrap()
        .into()
}

/// The finding appears after `fault`, and doctor's own fix removes it.
#[track_caller]
fn its_fix_works(player: &Player, check: &str, fault: &str, expected: &str) {
    let finding = &examine(player, fault)[check];
    assert_eq!(finding["level"], expected, "{fault}: {finding}");
    let fixed = format!("{fault}\n{{ {}\n}} >&2", finding["fix"].as_str().unwrap());
    assert_eq!(level(player, &fixed, check), "ok", "{fixed}");
}

fn foreign_layer(folder: &str, name: &str) -> String {
    let manifest = format!(
        r#"{{"file_format_version":"1.0.0","layer":{{"name":"{name}","library_path":"x.so"}}}}"#
    );
    let folder = format!("{folder}/vulkan/implicit_layer.d");
    format!("mkdir -p {folder}; echo '{manifest}' > {folder}/other.json")
}

#[test]
fn a_missing_loader_or_driver_is_an_error() {
    let player = Player::new();
    assert_has(&player.ok("vpace doctor").out, "vpace can pace games here.");
    for (fault, package) in [
        (
            "touch libvulkan.so.1; export LD_LIBRARY_PATH=$HOME",
            "libvulkan1",
        ),
        ("export VK_ICD_FILENAMES=/none", "mesa-vulkan-drivers"),
    ] {
        let finding = &examine(&player, fault)["loader"];
        assert_eq!(finding["level"], "error");
        assert_has(finding["fix"].as_str().unwrap(), package);
    }
}

#[test]
fn the_layers_are_checked() {
    let player = Player::new();
    its_fix_works(&player, "layer-64", "export VPACE_DISABLE=1", "error");
    its_fix_works(&player, "layer-installed", "", "note");
    let outdate = format!("echo >> .local/share/vpace/64/{LAYER}");
    its_fix_works(&player, "layer-installed", &outdate, "warning");

    fs::create_dir(player.path("bin/32")).unwrap();
    for (elf, expected) in [("\x7fELF\x02", "warning"), ("\x7fELF\x01", "ok")] {
        fs::write(player.path("bin/32").join(LAYER), elf).unwrap();
        assert_eq!(level(&player, "", "layer-32"), expected);
    }
    fs::write(player.path("bin").join(LAYER), "cut short").unwrap();
    assert_eq!(level(&player, "", "layer-64"), "error");
}

#[test]
fn a_layer_above_vpace_is_found() {
    let player = Player::new();
    let generator = foreign_layer(".config", "VK_LAYER_LS_frame_generation");
    its_fix_works(&player, "layer-order", &generator, "warning");
    player.ok("rm -r .local; vpace install");
    player.ok(&foreign_layer("xdg", "VK_LAYER_FROG_gamescope_wsi"));
    assert_eq!(
        level(&player, "export XDG_CONFIG_DIRS=$HOME/xdg", "layer-order"),
        "note"
    );
    assert_eq!(
        level(
            &player,
            "export XDG_DATA_DIRS=$HOME/xdg:/usr/share",
            "layer-order"
        ),
        "ok"
    );
    let with_steam = "mkdir .steam; export XDG_DATA_DIRS=$HOME/xdg:/usr/share";
    assert_has(
        examine(&player, with_steam)["layer-order"]["message"]
            .as_str()
            .unwrap(),
        "may sit below",
    );
}

#[test]
fn the_daemon_and_its_privileges_are_checked() {
    let player = Player::new();
    let limited = examine(&player, "ulimit -r 0 -l 0");
    assert_eq!(limited["daemon"]["level"], "ok");
    assert_eq!(limited["memory-lock"]["level"], "warning");
    assert_has(
        limited["realtime"]["fix"].as_str().unwrap(),
        "setcap cap_sys_nice+ep",
    );
    assert_eq!(level(&player, "", "memory-lock"), "ok");

    // As whoever runs the tests, the finding must agree with what `chrt` may do.
    let mut chrt = std::process::Command::new("chrt");
    let allowed = chrt
        .args(["-f", "10", "true"])
        .output()
        .unwrap()
        .status
        .success();
    let mut doctor = std::process::Command::new(player.path("bin/vpace"));
    doctor
        .args(["doctor", "--verbose"])
        .env("XDG_CACHE_HOME", player.path("cache"));
    let text = String::from_utf8(doctor.output().unwrap().stdout).unwrap();
    assert_eq!(text.contains("ok      realtime"), allowed, "{text}");

    fs::remove_file(player.path("bin/vpace-daemon")).unwrap();
    fs::write(player.path("bin/vpace-daemon"), "").unwrap();
    assert_eq!(level(&player, "", "daemon"), "warning");
}

#[test]
fn each_source_says_why_it_fails() {
    let player = Player::new();
    let blind = examine(&player, "");
    assert_has(blind["source-x11"]["message"].as_str().unwrap(), "DISPLAY");
    assert_has(
        blind["source-feedback"]["message"].as_str().unwrap(),
        "no Wayland display",
    );

    let has_no_card = "vpace() { bwrap --dev-bind / / --dev /dev vpace \"$@\"; }";
    assert_ne!(level(&player, has_no_card, "source-drm"), "ok");

    let player = player.with_display();
    let wayland = "export XDG_RUNTIME_DIR=$HOME WAYLAND_DISPLAY=wayland";
    let _weston = player.start(&format!(
        "{wayland}; exec weston --backend=headless-backend.so --shell=kiosk-shell.so -S wayland"
    ));
    assert!(eventually(|| player.path("home/wayland").exists()));
    assert!(eventually(|| {
        let seeing = examine(&player, wayland);
        let feedback = &seeing["source-feedback"];
        // Headless weston offers feedback, but shows a frame whenever one comes.
        assert_ne!(feedback["level"], "ok");
        seeing["source-x11"]["level"] == "ok"
            && feedback["message"]
                .as_str()
                .unwrap()
                .contains("gives no grid")
    }));
    assert_ne!(
        level(
            &player,
            "export GAMESCOPE_WAYLAND_DISPLAY=gamescope-0",
            "source-feedback"
        ),
        "ok"
    );
}

#[test]
fn nvidia_without_vblanks_is_a_warning() {
    let player = Player::new();
    let with_driver = "mkdir -p modules/nvidia_drm/parameters
        vpace() { bwrap --dev-bind / / --dev /dev --bind modules /sys/module vpace \"$@\"; }";
    let message = |switch: &str| {
        let found = examine(&player, &format!("{with_driver}\n{switch}"));
        found
            .get("nvidia-vblank")
            .map(|finding| finding["message"].to_string())
    };
    assert_has(&message("").unwrap(), "from version 610");
    assert_has(
        &message("echo N > modules/nvidia_drm/parameters/vblank").unwrap(),
        "vblank=1",
    );
    assert_eq!(
        message("echo Y > modules/nvidia_drm/parameters/vblank"),
        None
    );
}

#[test]
fn no_fix_writes_to_a_read_only_system() {
    let player = Player::new();
    let read_only = "ulimit -r 0; export VK_ICD_FILENAMES=/none
        vpace() { bwrap --ro-bind / / --dev /dev --bind $HOME $HOME vpace \"$@\"; }";
    let findings = examine(&player, read_only);
    assert_has(findings["realtime"]["fix"].as_str().unwrap(), "rtprio 10");
    assert_eq!(findings["loader"]["level"], "error");
    for fix in findings
        .values()
        .filter_map(|finding| finding["fix"].as_str())
    {
        assert!(!fix.contains("apt ") && !fix.contains("setcap"), "{fix}");
    }
}

#[test]
fn containers_are_checked() {
    let player = Player::new();
    its_fix_works(
        &player,
        "steam-container",
        "export VPACE_SOCKET=/run/vpace",
        "warning",
    );
    assert_eq!(
        level(
            &player,
            "mkdir -p .var/app/com.valvesoftware.Steam",
            "flatpak"
        ),
        "warning"
    );
    let manifests = ["64", "32"]
        .map(|bits| format!("xdg-data/vulkan/implicit_layer.d/vpace_{bits}.json:ro"))
        .join(";");
    for (shares, expected) in [
        (manifests.clone(), "ok"),
        (format!("{manifests};xdg-data/vulkan:ro"), "warning"),
        (format!("{manifests};!xdg-data/vulkan"), "ok"),
    ] {
        let shared = format!(
            "mkdir -p .local/share/flatpak/overrides
            printf '[Context]\nfilesystems=xdg-data/vpace:ro;{shares};\n' \
                > .local/share/flatpak/overrides/com.valvesoftware.Steam"
        );
        assert_eq!(level(&player, &shared, "flatpak"), expected);
    }
}

#[test]
fn other_limiters_are_found() {
    let player = Player::new();
    let mangohud = "mkdir -p .config/MangoHud
        printf 'fps_limit=60,0\ntoggle_fps_limit=F1\n' > .config/MangoHud/MangoHud.conf";
    for (check, fault) in [
        (
            "limiter-mangohud",
            "export MANGOHUD_CONFIG=no_display,fps_limit=30",
        ),
        ("limiter-mangohud", mangohud),
        ("limiter-dxvk", "export DXVK_FRAME_RATE=60"),
        ("limiter-dxvk", "export VKD3D_FRAME_RATE=60"),
        (
            "limiter-dxvk",
            "export DXVK_CONFIG='dxgi.hideAmdGpu = True; dxgi.maxFrameRate = 60'",
        ),
        (
            "limiter-dxvk",
            "printf 'dxgi.maxFrameRate = 60\nd3d9.maxFrameRate = 0\n' > dxvk.conf",
        ),
    ] {
        its_fix_works(&player, check, fault, "warning");
    }
    assert_eq!(
        player.ok("cat .config/MangoHud/MangoHud.conf").out,
        "# fps_limit=60,0\ntoggle_fps_limit=F1\n"
    );
    let off = "export DXVK_FRAME_RATE=0 MANGOHUD_CONFIG=fps_limit=0,fps_limit_method=early";
    let findings = examine(&player, off);
    assert_eq!(findings["limiter-dxvk"]["level"], "ok");
    assert_eq!(findings["limiter-mangohud"]["level"], "ok");
    for (word, expected) in [(r"\1\0\0\0", "warning"), (r"\0\0\0\0", "ok")] {
        let set_up = format!("printf '{word}' > limiter; export GAMESCOPE_LIMITER_FILE=limiter");
        assert_eq!(level(&player, &set_up, "limiter-gamescope"), expected);
    }
}

#[test]
fn a_mistake_in_the_config_is_found() {
    let player = Player::new();
    for (text, expected) in [("cap = 'x'", "warning"), ("cap = 30", "ok")] {
        player.save_config(text);
        assert_eq!(level(&player, "", "config"), expected);
    }
}
