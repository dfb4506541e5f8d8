//! `warplow run`, as a user calls it.

use std::fs;
use std::process::Command;

use warplow_sim::{Array, Element};

const KERNEL: &str = "
define ptx_kernel void @add(ptr %data, i32 %amount) {
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %mine = getelementptr i32, ptr %data, i32 %thread
  %old = load i32, ptr %mine
  %new = add i32 %old, %amount
  store i32 %new, ptr %mine
  ret void
}
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
";

fn array(values: [i32; 4]) -> Array {
    let bytes = values.iter().flat_map(|value| value.to_le_bytes()).collect();
    Array { element: Element::Signed(4), shape: vec![2, 2], bytes }
}

struct Folder(tempfile::TempDir);

impl Folder {
    /// The kernel, and a launch of it on `[1, 2, 3, 4]` that may expect `[6, 7, 8, 9]`.
    fn new(threads: u32, amount: i32, expects: bool) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let expect = if expects { r#", "expect": "want.npy""# } else { "" };
        let args = format!(r#"[{{"buffer": "data.npy"{expect}}}, {{"i32": {amount}}}]"#);
        let launch = format!(r#"{{"kernel": "add", "grid": [1], "block": [{threads}], "args": {args}}}"#);
        for (name, bytes) in [
            ("add.ll", KERNEL.into()),
            ("launch.json", launch.into_bytes()),
            ("data.npy", array([1, 2, 3, 4]).to_npy()),
            ("want.npy", array([6, 7, 8, 9]).to_npy()),
        ] {
            fs::write(folder.path().join(name), bytes).unwrap();
        }
        Self(folder)
    }

    /// Runs `warplow` there, checks its exit status, and returns all that it printed.
    #[track_caller]
    fn warplow(&self, args: &str, status: i32) -> String {
        let mut command = Command::new(env!("CARGO_BIN_EXE_warplow"));
        let output = command.args(args.split(' ')).current_dir(&self.0).output().unwrap();
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.code(), Some(status), "{printed}");
        printed
    }
}

const RUN_IR: &str = "run add.ll -mcpu=sm_80 --launch launch.json --device sim";

#[test]
fn ir_and_ptx_both_run() {
    let folder = Folder::new(4, 5, true);
    assert!(folder.warplow(&format!("{RUN_IR} --stats"), 0).starts_with("instructions: "));
    folder.warplow("add.ll -mcpu=sm_80 -o add.ptx", 0);
    let printed = folder.warplow("run add.ptx --launch launch.json", 0);
    assert!(printed.starts_with("running on ") && printed.ends_with("all buffers are as expected\n"), "{printed}");
}

#[test]
fn out_keeps_a_buffers_type_and_shape() {
    let folder = Folder::new(3, -2, false);
    folder.warplow(&format!("{RUN_IR} --out results"), 0);
    let written = fs::read(folder.0.path().join("results/arg0.npy")).unwrap();
    assert_eq!(Array::from_npy(&written), Ok(array([-1, 0, 1, 4])));
}

#[test]
fn a_mismatch_shows_the_elements() {
    let printed = Folder::new(3, 5, true).warplow(RUN_IR, 1);
    assert!(
        printed.contains("1 of 4 elements differ") && printed.contains("[3] got 4 (0x00000004), want 9"),
        "{printed}"
    );
}

#[test]
fn a_fault_writes_no_output() {
    let folder = Folder::new(5, 5, true);
    let printed = folder.warplow(&format!("{RUN_IR} --out results"), 1);
    assert!(printed.contains("out-of-bounds read") && printed.contains("thread (4, 0, 0)"), "{printed}");
    assert!(!folder.0.path().join("results").exists());
    assert!(folder.warplow(&format!("{RUN_IR} --step-limit 1"), 1).contains("step limit of 1 "));
}

#[test]
fn bad_input_names_the_cause() {
    let folder = Folder::new(4, 5, true);
    assert!(folder.warplow("run absent.ptx --launch launch.json", 1).contains("absent.ptx"));
    assert!(folder.warplow("run add.ll -mcpu=sm_80 --launch absent.json", 1).contains("absent.json"));
    assert!(folder.warplow("run launch.json -mcpu=sm_80 --launch launch.json", 1).contains("launch.json:1:1"));
    assert!(folder.warplow(&format!("{RUN_IR} --time 3"), 1).contains("`--time` needs a GPU"));
}
