//! Launch files, `.npy` files and the comparison of results.

use std::fs;

use warplow_launch::{Arg, Array, Element, Launch, Tiling};

fn floats(values: &[f32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

/// Reads a launch file that has `a.npy`, of three floats, and `short.npy`, of one, beside it.
fn read(text: &str) -> Result<Launch, String> {
    let folder = tempfile::tempdir().unwrap();
    for (name, values) in [("a.npy", &[1.0, 100.0, f32::NAN][..]), ("short.npy", &[1.0])] {
        fs::write(folder.path().join(name), Array::new(Element::Float(4), floats(values)).to_npy()).unwrap();
    }
    fs::write(folder.path().join("launch.json"), text).unwrap();
    Launch::read(&folder.path().join("launch.json")).map_err(|error| error.to_string())
}

fn with_args(args: &str) -> Result<Launch, String> {
    read(&format!(r#"{{"kernel": "k", "grid": [2], "block": [8, 4], "args": [{args}]}}"#))
}

#[test]
fn a_launch_is_read_and_written() {
    let launch =
        with_args(r#"{"i16": -2}, {"f32": 1.5}, {"bytes": "01fF"}, {"buffer": "a.npy", "expect": "a.npy", "atol": 1}"#)
            .unwrap();
    assert_eq!((launch.grid, launch.block, launch.shared_bytes), ([2, 1, 1], [8, 4, 1], 0));
    assert_eq!(launch.args[..3], [vec![0xfe, 0xff], floats(&[1.5]), vec![1, 0xff]].map(Arg::Value));

    let folder = tempfile::tempdir().unwrap();
    launch.write(folder.path()).unwrap();
    let mut again = Launch::read(&folder.path().join("launch.json")).unwrap();
    if let Arg::Buffer(buffer) = &mut again.args[3] {
        buffer.name = "a.npy".into();
    }
    assert_eq!(again, launch);
}

#[test]
fn a_tensor_map_is_read_and_written() {
    let launch = with_args(r#"{"buffer": "a.npy", "tensor_map": {"box": [8], "swizzle": 32}}"#).unwrap();
    let folder = tempfile::tempdir().unwrap();
    launch.write(folder.path()).unwrap();
    let again = Launch::read(&folder.path().join("launch.json")).unwrap();
    assert!(matches!(&again.args[..], [Arg::Tensor(_, tiling)] if *tiling == Tiling { tile: vec![8], swizzle: 32 }));
}

#[test]
fn a_byte_order_mark_and_windows_line_ends_are_accepted() {
    assert!(read("\u{feff}{\"kernel\": \"k\",\r\n\"grid\": [1], \"block\": [1], \"args\": []}\r\n").is_ok());
}

#[test]
fn a_malformed_launch_names_the_cause() {
    for (result, cause) in [
        (read(r#"{"kernel": "k"}"#), "launch.json: missing field `grid` at line 1"),
        (read(r#"{"kernel": "k", "grid": [0], "block": [1], "args": []}"#), "at least 1"),
        (read(r#"{"kernel": "k", "grid": [1], "block": [33, 32], "args": []}"#), "at most 1024 threads"),
        (read(r#"{"kernel": "k", "grid": [1], "block": [1], "shared": 4, "args": []}"#), "unknown field `shared`"),
        (with_args(r#"{"i8": 200}"#), "integer `200`, expected i8"),
        (with_args(r#"{"i32": 1}, {"i32": 1, "f32": 2}"#), "argument 1: give exactly one of"),
        (with_args(r#"{"f32": 1e39}"#), "too large for `f32`"),
        (with_args(r#"{"bytes": "012"}"#), "odd number of hex digits"),
        (with_args(r#"{"i32": 1, "tensor_map": {"box": [4]}}"#), "`tensor_map` needs `buffer`"),
        (with_args(r#"{"buffer": "a.npy", "tensor_map": {"box": [4, 4]}}"#), "a length for each dimension"),
        (with_args(r#"{"buffer": "a.npy", "tensor_map": {"box": [4], "swizzle": 48}}"#), "0, 32, 64 or 128"),
        (with_args(r#"{"buffer": "absent.npy"}"#), "absent.npy"),
        (with_args(r#"{"buffer": "launch.json"}"#), "not a .npy file"),
        (with_args(r#"{"buffer": "a.npy", "rtol": 0.1}"#), "need `expect`"),
        (with_args(r#"{"buffer": "a.npy", "expect": "short.npy"}"#), "holds 3 elements of f4, but `expect` holds 1"),
    ] {
        let error = result.unwrap_err();
        assert!(error.contains(cause), "`{cause}` is not in: {error}");
    }
}

#[test]
fn npy_headers_are_read_as_numpy_writes_them() {
    let file = |header: &str, data: &[u8]| {
        [b"\x93NUMPY\x01\x00", &[header.len() as u8, 0][..], header.as_bytes(), data].concat()
    };
    let header = "{'descr': '<i2', 'fortran_order': False, 'shape': (2, 1), }  \n";
    let array = Array::from_npy(&file(header, &[1, 0, 2, 0])).unwrap();
    assert_eq!(array, Array { element: Element::Signed(2), shape: vec![2, 1], bytes: vec![1, 0, 2, 0] });
    assert_eq!(Array::from_npy(&array.to_npy()), Ok(array));
    for (header, data, cause) in [
        (header.into(), &[1, 0, 2][..], "do not make the shape"),
        (header.replace('<', ">"), &[0; 4], "not a little-endian"),
        (header.replace("False", "True"), &[0; 4], "Fortran order"),
    ] {
        assert!(Array::from_npy(&file(&header, data)).unwrap_err().contains(cause), "{header}");
    }
}

#[test]
fn results_are_compared_exactly_or_within_a_tolerance() {
    let reports = |extra: &str, got: [f32; 3]| {
        let launch = with_args(&format!(r#"{{"buffer": "a.npy"{extra}}}"#)).unwrap();
        launch.check(&[Some(floats(&got))]).iter().map(ToString::to_string).collect::<String>()
    };
    let (exact, close) = (r#", "expect": "a.npy""#, r#", "expect": "a.npy", "rtol": 0.01"#);
    assert_eq!(reports(exact, [1.0, 100.0, f32::NAN]), "");
    assert_eq!(
        reports(exact, [1.0, 101.0, f32::NAN]),
        "argument 0 (a.npy): 1 of 3 elements differ from `expect`\n  [1] got 101.0 (0x42ca0000), want 100.0 (0x42c80000)"
    );
    assert_eq!(reports(close, [1.0, 101.0, -f32::NAN]), "");
    assert!(reports(close, [f32::NAN, 101.5, 0.0]).contains("3 of 3 elements differ"));
    assert!(reports("", [2.0, 100.0, f32::NAN]).contains("changed, but it has no `expect`"));
}
