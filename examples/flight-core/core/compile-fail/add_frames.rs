use flight_core::frame::{Body, Vector, World};

pub fn airspeed(velocity: Vector<Body>, headwind: Vector<World>) -> Vector<Body> {
    velocity + headwind
}
