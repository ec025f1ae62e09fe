use crate::player::{CUBE, Player, eventually};

const RUN: &str = "vpace run --session $S --source virtual:120";

#[test]
fn a_saved_change_reaches_the_game_and_a_mistake_does_not() {
    let player = Player::new().with_display();
    let _game = player.start(&format!("{RUN} -- {CUBE}"));
    player.awaits("/clients/0/cap", 0.0);
    player.save_config("cap = 60\n[game.vkcube]\ncap = 30\npresent_mode = 'mailbox'");
    player.awaits("/clients/0/cap", 30.0);
    player.awaits("/container_mode", "mailbox");

    player.save_config("cap = 40\n\n[game.vkcube]\ncap = 'fast'");
    let said = r#"vpace/config.toml: line 4: "cap": invalid value "fast""#;
    assert!(eventually(|| player.read("stderr").contains(said)));
    assert_eq!(player.status()["cap"], 30.0);

    player.ok("rm .config/vpace/config.toml");
    player.awaits("/clients/0/cap", 0.0);
    assert_eq!(player.read("stderr").matches(said).count(), 1);
}

#[test]
fn flags_win_over_variables_and_variables_over_the_file() {
    for (command, cap) in [
        (
            format!("VPACE_CAP=30 {RUN} --cap 40 -- env VPACE_CAP=30"),
            40.0,
        ),
        (format!("VPACE_CAP=30 {RUN} --"), 30.0),
        (format!("{RUN} -- env VPACE_CAP=30"), 30.0),
    ] {
        let player = Player::new().with_display();
        player.save_config("cap = 20");
        let _game = player.start(&format!("{command} {CUBE}"));
        player.awaits("/clients/0/cap", cap);
        player.save_config("cap = 24\npresent_mode = 'mailbox'");
        player.awaits("/container_mode", "mailbox");
        assert_ne!(player.status()["cap"], 24.0);
    }
}

#[test]
fn a_launchers_grandchild_is_known_by_its_wine_name_or_app_id() {
    for (game, cap) in [
        (r"exec -a 'Z:\Games\DOOM.exe'", 30.0),
        ("SteamAppId=620 exec", 40.0),
    ] {
        let player = Player::new().with_display();
        player.save_config("cap = 20\n[game.'Doom.exe']\ncap = 30\n[steam.620]\ncap = 40");
        let launcher = format!("({game} {CUBE}); true");
        let launcher = shlex::try_quote(&launcher).unwrap();
        let _game = player.start(&format!("{RUN} -- bash -c {launcher}"));
        player.awaits("/clients/0/cap", cap);
    }
}

#[test]
fn cap_next_steps_through_the_even_caps_or_the_list() {
    let player = Player::new();
    let _daemon = player.start("vpace-daemon --session $S --source virtual:60");
    player.awaits("/grid/source", "virtual");
    let four_steps = "for _ in 1 2 3 4; do vpace cap next --session $S; done";
    assert_eq!(
        player.ok(four_steps).out,
        "cap 60 (refresh)\ncap 30 (refresh/2)\ncap 20 (refresh/3)\ncap off\n"
    );
    player.save_config("caps = [20, 'off', 30]");
    assert_eq!(
        player.ok(four_steps).out,
        "cap 30\ncap 20\ncap off\ncap 30\n"
    );
    player.save_config("caps = [20, 'fast']");
    let despite_a_mistake = player.ok("vpace cap next --session $S");
    assert_eq!(despite_a_mistake.out, "cap 20 (refresh/3)\n");
    assert!(despite_a_mistake.err.contains("line 1"));
}
