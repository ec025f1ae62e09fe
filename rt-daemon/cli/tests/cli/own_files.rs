//! Nothing that vpace writes replaces a file of someone else's making.

use crate::player::{LAYER, Player, assert_has};

const RUN: &str = "vpace run --session $S --source virtual:240";
const SAMPLE_LOG: &str = r"printf 'MsBetweenPresents\n10\n20\n' > log.csv";

#[test]
fn a_refused_log_is_reported_and_untouched_and_the_game_starts() {
    let player = Player::new();
    player.ok(
        r"printf '#!/bin/sh\necho played ${VPACE_FRAME_LOG-unlogged}\n' > game
        chmod +x game; ln -s game link; mkdir folder; echo 'fps,frametime,elapsed' > other.csv",
    );
    let contents = || player.ok("cat game other.csv").out;
    let before = contents();
    for log in ["game", "link", "folder", "other.csv"] {
        let ran = player.ok(&format!("{RUN} --log {log} -- ./game"));
        assert_has(&ran.err, &format!("cannot write the log \"{log}\": it is "));
        assert_eq!(ran.out, "played unlogged\n");
    }
    assert_eq!(contents(), before);

    player.ok("touch empty.csv; mkfifo pipe; echo vpace_log,game > old.csv; ln -s old.csv to-old");
    for log in ["new.csv", "empty.csv", "pipe", "to-old"] {
        let ran = player.ok(&format!("{RUN} --log {log} -- ./game"));
        assert_has(&ran.out, &format!("/home/{log}"));
    }
    player.ok("test -L to-old -a -p pipe -a ! -s old.csv");
}

#[test]
fn a_plot_replaces_only_a_plot_of_vpaces() {
    let player = Player::new();
    player.ok(SAMPLE_LOG);
    let drawing = "<svg width=\"1200\" height=\"9\"></svg>\n";
    player.ok(&format!("printf '{drawing}' > drawing.svg"));
    let refused = player.run("vpace report log.csv --svg drawing.svg");
    assert_eq!(refused.code, Some(1));
    assert_has(&refused.err, "drawing.svg: it is not a plot of vpace's");
    assert_eq!(player.read("drawing.svg"), drawing);

    let of_the_first_release = "<svg width=\"1200\" height=\"306\"><text>\n\
        A flat line and one narrow bar are smooth. Orange marks frames too long for the scale.\n\
        </text></svg>";
    player.ok(&format!("printf '{of_the_first_release}' > plot"));
    player.ok("vpace report log.csv --svg plot && vpace report log.csv log.csv --svg plot");
    assert_has(&player.read("plot"), "log.csv");
}

#[test]
fn install_and_uninstall_keep_what_they_did_not_write() {
    let player = Player::new();
    let listing = || player.ok("find .local | sort").out;
    for file in [
        "vulkan/implicit_layer.d/vpace_64.json",
        &format!("vpace/64/{LAYER}"),
        "vpace/installed-folders.json",
    ] {
        let file = format!(".local/share/{file}");
        for make in ["echo mine >", "echo mine > notes; ln -s $HOME/notes"] {
            player.ok(&format!(
                "rm -rf .local; mkdir -p $(dirname {file}); {make} {file}"
            ));
            let before = listing();
            let refused = player.run("vpace install");
            assert_eq!(refused.code, Some(1));
            assert_has(&refused.err, &format!("{file}: it is not a"));
            assert_has(&player.ok("vpace uninstall").out, "Kept ");
            assert_eq!((listing(), player.read(&file)), (before, "mine\n".into()));
        }
    }
}

#[test]
fn staging_keeps_what_it_did_not_write() {
    let player = Player::new();
    let staged = || {
        let game = "sh -c 'printf %s ${XDG_CONFIG_DIRS%%:*}'";
        player.ok(&format!("{RUN} -- {game}")).out
    };
    let first = staged();
    let manifest = format!("{first}/vulkan/implicit_layer.d/vpace_64.json");
    player.ok(&format!("echo mine > {manifest}"));
    let second = staged();
    assert_has(&second, "/var/tmp/vpace-");
    assert_ne!(first, second);
    std::fs::remove_dir_all(second).unwrap();
    assert_eq!(player.read(&manifest), "mine\n");
}
