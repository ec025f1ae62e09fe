//! Games in network and time namespaces of their own.

use crate::support::*;
use vpace_rt_daemon::*;

/// Runs `inside` behind `sandbox`, with the address of a daemon whose cap is 30, while `outside` runs.
fn with_sandbox(sandbox: &str, inside: impl FnOnce(Address), outside: impl FnOnce(&Host) + Send) {
    if is_alone() {
        return inside(Address::from_env().unwrap().unwrap());
    }
    let host = start("virtual:120");
    host.set_cap("30".parse().ok()).unwrap();
    let _keeps_it_awake = host.subscribe().unwrap();
    grid_at(&host, "virtual", 120.0);
    let command = format!("VPACE_SOCKET={} {sandbox}", host.address());
    std::thread::scope(|scope| {
        scope.spawn(|| outside(&host));
        alone_under(&Vec::from_iter(command.split(' ')), || ());
    });
    let files = host.address().session_files();
    drop(host);
    assert!(files.iter().all(|file| !file.path().unwrap().exists()));
}

fn await_cap(game: &Layer, cap: &str) {
    eventually(|| {
        Some(game.record())
            .filter(|it| it.cap == cap.parse().ok())
            .ok_or("another cap")
    });
}

#[test]
fn a_game_with_its_own_network_gets_the_grid_and_obeys_a_new_cap() {
    let inside = |address: Address| {
        let name = address.to_string().replace(&Address::session_prefix(), "");
        assert!(sessions().unwrap().contains(&name));
        let game = Layer::attach(&address, "game");
        assert!(game.record().note_at(now()).is_some());
        await_cap(&game, "45");
    };
    with_sandbox("bwrap --dev-bind / / --unshare-net", inside, |host| {
        status_when(host, |status| status.games.len() == 1);
        host.set_cap("45".parse().ok()).unwrap();
    });
}

#[test]
fn a_game_on_another_clock_keeps_its_cap_and_gets_a_reason_and_no_false_grid() {
    let inside = |address: Address| {
        let game = Layer::attach(&address, "game");
        await_cap(&game, "45");
        assert_eq!(game.record().note, None);
    };
    let sandbox = "unshare --map-current-user --fork --time --monotonic=-2";
    with_sandbox(sandbox, inside, |host| {
        no_grid_because(host, "game is in another time namespace, -2 s");
        host.set_cap("45".parse().ok()).unwrap();
    });
}
