//! Clients that misbehave are dropped, and delay nobody.

use crate::support::*;
use std::io::ErrorKind;
use vpace_rt_daemon::*;
use vpace_uapi::control::{Refusal, Reply, Request};
use vpace_uapi::message::FromGame;
use vpace_uapi::os::Socket;

fn connect(host: &Host) -> Socket {
    Socket::connect(host.address()).unwrap()
}

#[track_caller]
fn assert_closed(socket: &Socket) {
    let mut buffer = vec![0; 1 << 17];
    eventually(|| {
        loop {
            match socket.receive(&mut buffer) {
                Ok(_) => {}
                Err(open) if open.kind() == ErrorKind::WouldBlock => return Err(open),
                Err(_) => return Ok(()),
            }
        }
    });
}

#[track_caller]
fn assert_serving_after_drops(host: &Host, dropped: u64) {
    status_when(host, |status| status.drops.connections == dropped);
    host.set_cap("45".parse().ok()).unwrap();
    assert_eq!(
        Layer::attach(host.address(), "late").record().cap,
        "45".parse().ok()
    );
}

#[test]
fn garbage_ends_only_its_own_connection() {
    let host = start("virtual:60");
    let hello = FromGame::Hello {
        name: Default::default(),
    };
    let (hello, join) = (hello.encode(), Request::Join.encode());
    let conversations: [&[&[u8]]; 8] = [
        &[b"GET / HTTP/1.1\r\n"],
        &[&[33]],
        &[&[33; 257]],
        &[&FromGame::Closed { swapchain: 1 }.encode()],
        &[&hello, &hello],
        &[&hello, &Request::Stop.encode()],
        &[&hello, &[5, 0, 1]],
        &[&Request::SubscribeNotes.encode(), &join],
    ];
    for packets in conversations {
        let socket = connect(&host);
        assert!(packets.iter().all(|packet| send(&socket, packet)));
        assert_closed(&socket);
    }
    assert_serving_after_drops(&host, conversations.len() as u64);
}

#[test]
fn a_later_releases_messages_are_passed_over() {
    let host = start("virtual:60");
    let game = Layer::attach(host.address(), "game");
    assert!(send(&game.socket, &[15, 0, 1, 2, 3]));
    let mut census = FromGame::Census {
        swapchain: 1,
        census: largest_census(),
    }
    .encode();
    assert!(send(&game.socket, &[&census[..], b"more"].concat()));
    // A present mode that nobody has yet.
    census[6] = 99;
    assert!(send(&game.socket, &census));
    status_when(&host, |status| status.clients.len() == 1);
    let socket = connect(&host);
    let ask = |packet: &[u8]| {
        assert!(send(&socket, packet));
        eventually(|| socket.receive(&mut [0; 256]).map(Reply::decode)).unwrap()
    };
    ask(&Request::Join.encode());
    let why = Refusal::Unknown;
    assert_eq!(ask(&[63, 0]), Reply::Refused { why });
    let unknown_cap = [34, 0, 1, 9, 9, 9, 9, 9, 9, 9, 9];
    assert_eq!(ask(&unknown_cap), Reply::Refused { why });
    assert_serving_after_drops(&host, 0);
}

#[test]
fn a_layer_too_new_to_understand_is_named_in_one_line() {
    let log = alone(|| {
        let mut options = options("host");
        options.log_level = Some(Level::Debug);
        let host = Host::start(options).unwrap();
        for _try in 0..3 {
            let socket = connect(&host);
            assert!(send(&socket, &[15, 0]));
            assert_closed(&socket);
        }
    });
    let named = |log: &str| log.matches("too new for this daemon").count();
    assert!(log.is_none_or(|log| named(&log) == 1));
}

#[test]
fn at_the_limit_a_newcomer_is_told_that_there_is_no_room() {
    let host = start("host");
    let mut others: Vec<_> = (0..254).map(|_| host.subscribe().unwrap()).collect();
    status_when(&host, |status| status.subscribers == 254);
    for _ in 0..20 {
        assert!(matches!(Host::join(host.address()), Err(Error::Full)));
        let notes = host.subscribe().unwrap();
        assert!(matches!(notes.next(PATIENCE), Err(Error::Full)));
    }
    // Room for one of a host's two connections.
    others.pop();
    status_when(&host, |status| status.subscribers == 253);
    let joined = Host::join(host.address()).unwrap();
    let error = eventually(|| joined.feed_margin(Span::ZERO).err().ok_or("taken"));
    assert!(matches!(error, Error::Full), "{error}");
}

#[test]
fn the_daemon_checks_what_is_fed_without_the_library() {
    let host = start("host");
    let socket = connect(&host);
    assert!(send(&socket, &Request::Feed.encode()));
    for mut vblank in past_vblanks(60.0, 20) {
        vblank.at += Span::from_secs(3600);
        assert!(send(&socket, &Request::Vblank { vblank }.encode()));
    }
    assert!(send(
        &socket,
        &Request::Margin { margin: Span::MAX }.encode()
    ));
    assert_eq!(
        status_when(&host, |it| it.drops.bad_samples == 21).grid,
        None
    );
}

#[test]
fn a_flood_is_dropped_while_others_are_served() {
    let host = start("virtual:60");
    let game = Layer::attach(host.address(), "flood");
    std::thread::scope(|scope| {
        let flood = scope.spawn(|| {
            let (packet, began) = (FromGame::Closed { swapchain: 1 }.encode(), now());
            let is_open = |error: std::io::Error| error.kind() == ErrorKind::WouldBlock;
            while game.socket.send(&packet).err().is_none_or(is_open) {
                assert!(now() - began < Span::from_secs(60), "it was never dropped");
            }
        });
        while !flood.is_finished() {
            host.set_cap(None).unwrap();
            sleep_ms(20);
        }
    });
    assert_serving_after_drops(&host, 1);
}

#[test]
fn a_client_that_never_reads_is_dropped() {
    let host = start("virtual:60");
    let socket = connect(&host);
    let ask = Request::Status { wake: false }.encode();
    assert!(!(0..100_000).all(|_| send(&socket, &ask)));
    assert_serving_after_drops(&host, 1);
}

#[test]
fn silent_connections_give_way_and_games_are_limited() {
    let host = start("virtual:60");
    let silent: Vec<_> = (0..300).map(|_| connect(&host)).collect();
    assert_closed(&silent[0]);
    // The longest names, which JSON doubles, with more swapchains than a status lists.
    let name = "\\".repeat(128);
    let games: Vec<_> = (0..64)
        .map(|_| Layer::attach(host.address(), &name))
        .collect();
    for (game, swapchain) in games.iter().flat_map(|game| [(game, 1), (game, 2)]) {
        let census = largest_census();
        game.say(FromGame::Census { swapchain, census });
    }
    let extra = connect(&host);
    let name = Default::default();
    assert!(send(&extra, &FromGame::Hello { name }.encode()));
    assert_closed(&extra);
    let status = host.peek().unwrap();
    assert_eq!((status.games.len(), status.clients.len()), (64, 64));
}

fn largest_census() -> census::Census {
    use vpace_uapi::wire::Field;
    let pacing = [4, 4, 3, 2, 0, 3, 0, 0, 0, 0, 9, 0, 0];
    let (most, some) = ([0xff; 8], [1]);
    let optional = [&some[..], &most].concat();
    let counters = [
        most.repeat(5),
        optional.repeat(3),
        most.repeat(5),
        optional,
        most.repeat(5),
    ];
    Field::take(&mut &[&pacing[..], &counters.concat()].concat()[..]).unwrap()
}

#[test]
fn stalled_subscribers_are_dropped_and_the_rest_miss_no_note() {
    let host = start("host");
    let subscribers: Vec<_> = (0..100).map(|_| host.subscribe().unwrap()).collect();
    let (_stalled, reading) = subscribers.split_at(90);
    status_when(&host, |status| status.subscribers == 100);
    // Mode after mode, each with a note, until the stalled sockets are full.
    let mut at = now();
    for round in 0.. {
        let period = Span::from_us(1_000 + round % 2 * 100);
        for _ in 0..8 {
            at += period;
            vpace_uapi::os::sleep_until(at - Span::from_ms(50));
            let vblank = Vblank {
                at,
                sequence: None,
                nominal_period: Some(period),
            };
            host.feed_vblank(vblank).unwrap();
        }
        for notes in reading {
            let note = notes.next(PATIENCE).unwrap().unwrap();
            assert_eq!(note.vblanks.period(), period);
        }
        at = at.max(now());
        if host.peek().unwrap().subscribers == 10 {
            break;
        }
        assert!(round < 10_000, "the stalled ones were never dropped");
    }
    assert_serving_after_drops(&host, 90);
}

#[test]
fn thirty_games_that_come_and_go_leave_nothing_behind() {
    alone(|| {
        let host = start("host");
        let open = || {
            ["fd", "task"].map(|it| {
                std::fs::read_dir(format!("/proc/self/{it}"))
                    .unwrap()
                    .count()
            })
        };
        let before = open();
        for number in 0..30 {
            let game = Layer::attach(host.address(), &format!("game {number}"));
            let status = host.peek().unwrap();
            assert_eq!((status.games.len(), status.cap), (1, None));
            host.select(status.game);
            host.set_cap("30".parse().ok()).unwrap();
            assert_eq!(host.peek().unwrap().cap, Some(30.0));
            drop(game);
            let status = status_when(&host, |it| it.games.is_empty());
            assert_eq!((status.cap, status.game), (None, None));
        }
        // A game's socket may be closed a moment after the game has left the status.
        eventually(|| (open() == before).then_some(()).ok_or((open(), before)));
    });
}
