//! HIP and the CUDA toolkit, under `target/tools`. Installed for the whole system, their headers would hide others.

use crate::tools;
use anyhow::Result;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

const HIP_PACKAGES: &str =
    "libamdhip64-dev libamdhip64-5 libhiprtc-builtins5 libamd-comgr-dev libamd-comgr2 libhsa-runtime-dev";
const CUDA_PACKAGES: &str = "cuda-nvcc-tools=12.9 cuda-nvvm-tools=12.9 cuda-crt-dev_linux-64=12.9 \
    cuda-cudart-dev_linux-64=12.9 cuda-cudart-static_linux-64=12.9 cuda-cudart_linux-64=12.9 cuda-cccl_linux-64=12.9 \
    libcurand-dev=10.3.10";

/// Fills a folder once. An attempt that was cut short is started again.
fn installed(name: &str, fill: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let folder = std::path::absolute(tools::target_dir().join("tools").join(name))?;
    if !folder.join("complete").exists() {
        eprintln!("installing {name}");
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        fill(&folder)?;
        fs::write(folder.join("complete"), "")?;
    }
    Ok(folder)
}

/// The root of Debian's HIP.
pub fn hip() -> Result<PathBuf> {
    let folder = installed("hip", |folder| {
        let downloads = tempfile::tempdir()?;
        let download = || {
            tools::run(Command::new("apt-get").arg("download").args(HIP_PACKAGES.split(' ')).current_dir(&downloads))
        };
        download().or_else(|_| tools::run(Command::new("apt-get").arg("update")).and_then(|_| download()))?;
        // Before 3.28, CMake looks only here.
        let expected = folder.join("usr/lib/cmake/hip-lang");
        fs::create_dir_all(&expected)?;
        let forward =
            r#"include("${CMAKE_CURRENT_LIST_DIR}/../../x86_64-linux-gnu/cmake/hip-lang/hip-lang-config.cmake")"#;
        fs::write(expected.join("hip-lang-config.cmake"), forward)?;
        for package in fs::read_dir(&downloads)? {
            tools::run(Command::new("dpkg").arg("--extract").arg(package?.path()).arg(folder))?;
        }
        Ok(())
    })?;
    Ok(folder.join("usr"))
}

/// The root of conda-forge's CUDA, laid out as clang expects.
pub fn cuda() -> Result<PathBuf> {
    let folder = installed("cuda", |folder| {
        let mut create = Command::new("micromamba");
        create.args(["create", "--yes", "--channel", "conda-forge", "--no-deps", "--prefix"]).arg(folder);
        tools::run(create.args(CUDA_PACKAGES.split_whitespace()))?;
        ["bin", "nvvm"].iter().try_for_each(|name| {
            Ok(symlink(Path::new("../..").join(name), folder.join("targets/x86_64-linux").join(name))?)
        })
    })?;
    Ok(folder.join("targets/x86_64-linux"))
}
