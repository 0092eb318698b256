use flight_core::frame::{Body, Vector};

pub fn airspeed(velocity: Vector<Body>, headwind: Vector<Body>) -> Vector<Body> {
    velocity + headwind
}
