//! Vectors that carry their frame in their type, so that frames cannot be mixed.

use core::marker::PhantomData;
use core::ops::Add;

/// Forward, right and down, fixed to the airframe.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Body {}

/// North, east and down, fixed to the ground.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum World {}

/// A vector in frame `F`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Vector<F> {
    pub axes: [f32; 3],
    frame: PhantomData<F>,
}

impl<F> Vector<F> {
    pub const fn new(axes: [f32; 3]) -> Self {
        Self {
            axes,
            frame: PhantomData,
        }
    }

    /// The dot product with a row of a matrix.
    pub fn dot(&self, row: &[f32; 3]) -> f32 {
        row[0] * self.axes[0] + row[1] * self.axes[1] + row[2] * self.axes[2]
    }
}

impl<F> Add for Vector<F> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::new([0, 1, 2].map(|axis| self.axes[axis] + other.axes[axis]))
    }
}

/// The only way from frame `From` to frame `To`.
pub struct Rotation<From, To> {
    rows: [[f32; 3]; 3],
    frames: PhantomData<(From, To)>,
}

impl<From, To> Rotation<From, To> {
    /// `rows` must be orthonormal.
    pub const fn new(rows: [[f32; 3]; 3]) -> Self {
        Self {
            rows,
            frames: PhantomData,
        }
    }

    pub fn apply(&self, vector: Vector<From>) -> Vector<To> {
        Vector::new(self.rows.map(|row| vector.dot(&row)))
    }
}
