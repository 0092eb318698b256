use flight_core::frame::Vector;
use flight_core::mixer::{Mixer, QUAD_X};

#[test]
fn rolling_right_speeds_up_the_left_motors() {
    let throttles = QUAD_X.mix(0.5, Vector::new([0.25, 0.0, 0.0]));
    assert_eq!(throttles, [0.25, 0.75, 0.75, 0.25]);
}

#[test]
fn throttles_saturate() {
    let two_motors = Mixer::new([[1.0, 0.0, 0.0], [-1.0, 0.0, 0.0]]);
    let throttles = two_motors.mix(0.5, Vector::new([9.0, 0.0, 0.0]));
    assert_eq!(throttles, [1.0, 0.0]);
}

#[test]
fn nan_stops_the_motors() {
    assert_eq!(QUAD_X.mix(f32::NAN, Vector::new([0.0; 3])), [0.0; 4]);
}
