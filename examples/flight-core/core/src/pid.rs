//! A PID controller whose state survives any input.

/// Gains for one step of the loop, so with its period folded in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gains {
    pub p: f32,
    pub i: f32,
    pub d: f32,
}

/// An update had no finite result, and changed nothing.
#[derive(Debug, PartialEq)]
pub struct Rejected;

/// A controller whose output and integral stay between -1 and 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pid {
    gains: Gains,
    integral: f32,
    previous_error: f32,
}

impl Pid {
    pub const fn new(gains: Gains) -> Self {
        Self {
            gains,
            integral: 0.0,
            previous_error: 0.0,
        }
    }

    /// Takes one step. Finite inputs are not enough for a finite result: two
    /// terms can overflow in opposite directions, and their sum is then NaN.
    pub fn update(&mut self, error: f32) -> Result<f32, Rejected> {
        let change = error - self.previous_error;
        if !change.is_finite() {
            return Err(Rejected);
        }
        let integral = (self.integral + self.gains.i * error).clamp(-1.0, 1.0);
        let demand = integral + self.gains.p * error + self.gains.d * change;
        if !demand.is_finite() {
            return Err(Rejected);
        }
        self.integral = integral;
        self.previous_error = error;
        Ok(demand.clamp(-1.0, 1.0))
    }
}
