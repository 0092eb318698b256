use flight_core::frame::{Body, Rotation, Vector, World};

#[test]
fn vectors_of_one_frame_add() {
    let sum = Vector::<World>::new([1.0, 2.0, 3.0]) + Vector::new([10.0, 20.0, 30.0]);
    assert_eq!(sum.axes, [11.0, 22.0, 33.0]);
}

#[test]
fn forward_is_east_when_heading_east() {
    let heading_east =
        Rotation::<Body, World>::new([[0.0, -1.0, 0.0], [1.0, 0.0, 0.0], [0.0, 0.0, 1.0]]);
    let forward = Vector::new([1.0, 0.0, 0.0]);
    assert_eq!(heading_east.apply(forward).axes, [0.0, 1.0, 0.0]);
}
