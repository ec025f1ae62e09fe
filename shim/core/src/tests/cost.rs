//! What a frame is taken to have cost.

use super::*;
use crate::frame::Frame;

/// The wait for an image is taken off a cost, and a pipelined frame can have worked through it.
#[test]
fn a_frame_costs_at_least_its_time_on_the_gpu() {
    let at = |ms| START + Span::from_ms(ms);
    let frame = Frame {
        started: at(0),
        correction: Some(-Span::from_ms(30)),
        offered: at(5),
        sent: at(5),
        presented: Some(at(5)),
        ..Frame::default()
    };
    let cost = frame.cost(at(0), at(13)).unwrap();
    assert_eq!((cost.whole, cost.cpu), (Span::from_ms(8), Span::ZERO));
}
