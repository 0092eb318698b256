//! Harnesses for Kani.

use crate::frame::Vector;
use crate::mixer::QUAD_X;

fn any_within(limit: f32) -> f32 {
    let value: f32 = kani::any();
    kani::assume(-limit <= value && value <= limit);
    value
}

#[kani::proof]
#[kani::unwind(6)]
fn throttles_stay_in_range() {
    let torque = Vector::new([any_within(100.0), any_within(100.0), any_within(100.0)]);
    let throttles = QUAD_X.mix(any_within(100.0), torque);
    kani::cover!(throttles[0] == 1.0, "a motor saturates");
    for throttle in throttles {
        assert!((0.0..=1.0).contains(&throttle));
    }
}
