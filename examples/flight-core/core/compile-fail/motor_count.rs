use flight_core::frame::Vector;
use flight_core::mixer::QUAD_X;

pub fn hover() -> [f32; 6] {
    QUAD_X.mix(0.5, Vector::new([0.0; 3]))
}
