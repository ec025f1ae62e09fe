//! What `vpace status` says holds a real game.

use crate::player::{CUBE, Player, assert_has, eventually};

const RUN: &str = "vpace run --session $S --source virtual:120";

#[track_caller]
fn says(player: &Player, held_by: &str, ending: &str) {
    let mut text = String::new();
    let came = eventually(|| {
        text = player.run("vpace status --session $S").out;
        let status = player.status();
        text.lines()
            .next()
            .is_some_and(|first| first.starts_with("vkcube ") && first.ends_with(ending))
            && status["held_by"] == held_by
            && status["clients"][0]["held_by"] == held_by
    });
    assert!(came, "{text}{:#}", player.status());
    assert!(
        !["grid", "gate", "latch", "swapchain"]
            .iter()
            .any(|word| text.contains(word)),
        "{text}"
    );
}

#[test]
fn it_follows_a_game_that_is_held_free_too_slow_or_stopped() {
    let player = Player::new().with_display();
    // Lavapipe cannot fill this window a thousand times a second.
    let game = player.start(&format!(
        "exec {RUN} --cap 5 -- vkcube --width 1000 --height 1000 --present_mode 0"
    ));
    says(&player, "vpace", "fps, held there by vpace.");
    assert_has(
        &player.ok("vpace status --line --session $S").out,
        " fps, cap 5, held by vpace\n",
    );
    player.ok("vpace cap 1000 --session $S");
    says(
        &player,
        "game",
        "below the cap of 1000: it is too slow for that, or has a lower limiter of its own.",
    );
    player.ok("vpace cap off --session $S");
    says(&player, "nothing", "fps, with no cap.");

    let resume = format!("kill -CONT {}", game.0.id());
    player.ok(&format!("kill -STOP {}", game.0.id()));
    let hidden = eventually(|| player.status()["held_by"] == "hidden");
    player.ok(&resume);
    assert!(hidden);
}

#[test]
fn it_names_mangohuds_lower_limit() {
    let player = Player::new().with_display();
    let _game = player.start(&format!(
        "MANGOHUD=1 MANGOHUD_CONFIG=no_display,fps_limit=10 {RUN} --cap 30 -- {CUBE}"
    ));
    says(
        &player,
        "game",
        "below the cap of 30, held there by MangoHud's limiter.",
    );
    let limiter = serde_json::json!({"fps": 10.0, "set_in": "MANGOHUD_CONFIG"});
    assert_eq!(player.status()["games"][0]["other_limiter"], limiter);
}
