use crate::player::{CUBE, LAYER, Player, assert_has};
use std::fs;

#[test]
fn an_installed_layer_caps_only_games_that_ask() {
    let player = Player::new().with_display();
    let installed = player.ok("vpace install && vpace install");
    assert_has(&installed.out, "/bin/vpace run -- %command%");
    fs::remove_dir_all(player.path("bin")).unwrap();

    // The session is named only to keep clear of any other daemon of this user's.
    let game = format!("VPACE_SESSION=$S VPACE_CAP=30 VK_LOADER_DEBUG=layer {CUBE} --c 40");
    let capped = player.ok(&format!("VPACE=1 VPACE_FRAME_LOG=log.csv {game}"));
    let loaded = "Insert instance layer \"VK_LAYER_VPACE";
    assert_has(&capped.err, loaded);
    assert_has(&capped.err, "cap=30 gate=clock");
    player.assert_logged_at_most_30_fps("log.csv");
    for variables in ["", "VPACE=1 VPACE_DISABLE=1"] {
        assert!(
            !player
                .ok(&format!("{variables} {game}"))
                .err
                .contains(loaded)
        );
    }
}

#[test]
fn uninstall_removes_exactly_what_install_wrote() {
    let player = Player::new();
    let listing = || player.ok("find . | sort").out;
    for before in [
        "true",
        "mkdir -p .local/share/vulkan",
        "mkdir .local/share/vpace; touch .local/share/vpace/notes",
    ] {
        player.ok(before);
        let found = listing();
        player.ok("vpace install && vpace install");
        assert_has(&listing(), "implicit_layer.d/vpace_64.json");
        player.ok("vpace uninstall && vpace uninstall");
        assert_eq!(listing(), found);
    }
    let other = ".local/share/vulkan/implicit_layer.d/other.json";
    player.ok(&format!(
        "vpace install; touch {other}; vpace uninstall; test -e {other}"
    ));
}

#[test]
fn both_layers_are_found_in_a_packages_layout() {
    let player = Player::new();
    for bits in ["64", "32"] {
        let folder = player.path("lib/vpace").join(bits);
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join(LAYER), bits).unwrap();
    }
    fs::remove_file(player.path("bin").join(LAYER)).unwrap();
    player.ok("XDG_DATA_HOME=\"$HOME/my \\\"data\\\"\" vpace install");
    for bits in ["64", "32"] {
        let manifest = player.read(&format!(
            "my \"data\"/vulkan/implicit_layer.d/vpace_{bits}.json"
        ));
        let layer = &serde_json::from_str::<serde_json::Value>(&manifest).unwrap()["layer"];
        assert_eq!(layer["name"], format!("VK_LAYER_VPACE_pacing_{bits}"));
        assert_eq!(player.read(layer["library_path"].as_str().unwrap()), bits);
    }
}
