//! Turns thrust and torque into one throttle for each motor.

use crate::frame::{Body, Vector};

/// A mixer for `MOTORS` motors. Each row is a motor's share of roll, pitch and yaw.
pub struct Mixer<const MOTORS: usize> {
    rows: [[f32; 3]; MOTORS],
}

/// A quadcopter in X layout: front right, rear left, front left, rear right.
pub const QUAD_X: Mixer<4> = Mixer::new([
    [-1.0, 1.0, 1.0],
    [1.0, -1.0, 1.0],
    [1.0, 1.0, -1.0],
    [-1.0, -1.0, -1.0],
]);

impl<const MOTORS: usize> Mixer<MOTORS> {
    pub const fn new(rows: [[f32; 3]; MOTORS]) -> Self {
        Self { rows }
    }

    /// Returns throttles from 0 to 1. A demand that is not a number stops its motor.
    pub fn mix(&self, thrust: f32, torque: Vector<Body>) -> [f32; MOTORS] {
        self.rows.map(|row| {
            let demand = thrust + torque.dot(&row);
            if demand.is_nan() {
                0.0
            } else {
                demand.clamp(0.0, 1.0)
            }
        })
    }
}
