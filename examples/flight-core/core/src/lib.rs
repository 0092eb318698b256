//! The arithmetic of a multirotor's rate loop, with no dependency and no allocation.
#![no_std]
#![forbid(unsafe_code)]

pub mod frame;
pub mod mixer;
pub mod pid;

#[cfg(kani)]
mod proofs;
