use flight_core::pid::{Gains, Pid, Rejected};

fn pid(p: f32, i: f32, d: f32) -> Pid {
    Pid::new(Gains { p, i, d })
}

#[test]
fn output_is_the_sum_of_three_terms() {
    let mut pid = pid(0.5, 0.25, 0.125);
    assert_eq!(pid.update(1.0), Ok(0.25 + 0.5 + 0.125));
    assert_eq!(pid.update(0.5), Ok(0.375 + 0.25 - 0.0625));
}

#[test]
fn integral_does_not_wind_up() {
    let mut pid = pid(0.0, 1.0, 0.0);
    assert_eq!(pid.update(100.0), Ok(1.0));
    assert_eq!(pid.update(-0.25), Ok(0.75));
}

#[test]
fn rejects_an_error_that_is_not_finite() {
    let mut pid = pid(0.5, 0.25, 0.125);
    let before = pid;
    for error in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
        assert_eq!(pid.update(error), Err(Rejected));
        assert_eq!(pid, before);
    }
}

#[test]
fn rejects_a_nan_intermediate() {
    // The error is finite. One term overflows upwards and another downwards.
    let mut pid = pid(4.0, 1.0, -4.0);
    let before = pid;
    assert_eq!(pid.update(f32::MAX), Err(Rejected));
    assert_eq!(pid, before);
}
