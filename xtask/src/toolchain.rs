//! From IR to something that the simulator runs, by either compiler and for any of the simulated processors.

use std::borrow::Cow;
use std::fmt;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, bail, ensure};
use clap::ValueEnum;
use object::Object;
use warplow_sim::{Launch, Options, Outcome, Stats};

use crate::retarget::Retarget;
use crate::tools;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Compiler {
    Warplow,
    Llc,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Cpu {
    #[value(name = "sm_80")]
    Sm80,
    #[value(name = "sm_90a")]
    Sm90a,
    #[value(name = "sm_120a")]
    Sm120a,
    Gfx90a,
    Gfx942,
    Gfx950,
    Gfx1030,
    Gfx1100,
    Gfx1151,
    Gfx1201,
}

/// How an AMD code object is reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum Route {
    /// Straight from the compiler; llc's object is linked by ld.lld
    Hsaco,
    /// A relocatable object, linked by ld.lld
    Obj,
    /// Assembly, through llvm-mc and ld.lld
    Asm,
}

impl Cpu {
    pub fn is_amd(self) -> bool {
        !matches!(self, Self::Sm80 | Self::Sm90a | Self::Sm120a)
    }
}

impl fmt::Display for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Llc { "llc" } else { "warplow" })
    }
}

impl fmt::Display for Cpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.to_possible_value().expect("no value is hidden").get_name())
    }
}

/// The options that choose toolchains. Each may be a list, and every combination is taken.
#[derive(clap::Args)]
pub struct Selection {
    #[arg(long, value_delimiter = ',', default_value = "warplow")]
    compiler: Vec<Compiler>,
    #[arg(long, value_delimiter = ',', default_value = "sm_80")]
    cpu: Vec<Cpu>,
    /// Compile the input of `--cpu` for these AMD processors instead, such as gfx1102 for gfx1100. A name that
    /// ends in -w64 asks for waves of 64
    #[arg(long, value_delimiter = ',', value_name = "PROCESSOR")]
    retarget: Vec<Retarget>,
    /// Optimisation levels
    #[arg(short = 'O', value_name = "LEVEL", value_delimiter = ',', default_value = "2")]
    #[arg(value_parser = clap::value_parser!(u8).range(..=3))]
    levels: Vec<u8>,
    /// Give Warplow `--optimize`
    #[arg(long)]
    optimize: bool,
    /// A further flag for the compiler, such as `--flag=-fp-contract=fast`
    #[arg(long = "flag", value_name = "FLAG", allow_hyphen_values = true)]
    flags: Vec<String>,
    /// The file type that the compiler writes for AMD processors
    #[arg(long, value_delimiter = ',', default_value = "hsaco")]
    via: Vec<Route>,
    /// Also require that ptxas accepts the PTX
    #[arg(long)]
    ptxas: bool,
    /// The build of Warplow to run [default: one with its assertions on]
    #[arg(long, value_name = "PATH")]
    warplow: Option<PathBuf>,
}

impl Selection {
    pub fn toolchains(&self) -> Result<Vec<Toolchain>> {
        // Installed now, before threads ask for it.
        let links = self.compiler.contains(&Compiler::Llc) || self.via != [Route::Hsaco];
        if links && self.cpu.iter().any(|cpu| cpu.is_amd()) {
            tools::llvm("llvm-mc")?;
            tools::llvm("ld.lld")?;
        }
        let mut toolchains = Vec::new();
        for &compiler in &self.compiler {
            let ptxas = self.ptxas.then(tools::ptxas).transpose()?;
            let optimize = (self.optimize && compiler == Compiler::Warplow).then(|| "--optimize".to_owned());
            let flags = self.flags.iter().cloned().chain(optimize).collect();
            let base = match &self.warplow {
                Some(program) if compiler == Compiler::Warplow => Toolchain::of(compiler, program.clone()),
                _ => Toolchain::new(compiler)?,
            };
            let base = Toolchain { flags, ptxas, ..base };
            for &cpu in &self.cpu {
                for &route in if cpu.is_amd() { &self.via[..] } else { &[Route::Hsaco] } {
                    toolchains.extend(self.levels.iter().map(|&level| Toolchain { cpu, level, route, ..base.clone() }));
                }
            }
        }
        if self.retarget.is_empty() {
            return Ok(toolchains);
        }
        ensure!(matches!(self.cpu[..], [cpu] if cpu.is_amd()), "--retarget needs one AMD processor in --cpu");
        let retarget = |base: &Toolchain, to: &Retarget| Toolchain { retarget: Some(to.clone()), ..base.clone() };
        Ok(self.retarget.iter().flat_map(|to| toolchains.iter().map(move |base| retarget(base, to))).collect())
    }
}

#[derive(Clone)]
pub struct Toolchain {
    pub compiler: Compiler,
    /// What the input is written for.
    pub cpu: Cpu,
    /// The processor to compile for, if it is another.
    retarget: Option<Retarget>,
    pub level: u8,
    pub flags: Vec<String>,
    route: Route,
    program: PathBuf,
    ptxas: Option<PathBuf>,
}

impl fmt::Display for Toolchain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} -mcpu={} -O{}", self.compiler, self.processor(), self.level)?;
        f.write_str(["", " -filetype=obj", " -filetype=asm"][self.route as usize])?;
        self.all_flags().iter().try_for_each(|flag| write!(f, " {flag}"))
    }
}

impl Toolchain {
    /// The compiler at `-O2` for sm_80. Warplow is built with its assertions on.
    pub fn new(compiler: Compiler) -> Result<Self> {
        let program = match compiler {
            Compiler::Warplow => tools::warplow("checked")?,
            Compiler::Llc => tools::llvm("llc")?,
        };
        Ok(Self::of(compiler, program))
    }

    fn of(compiler: Compiler, program: PathBuf) -> Self {
        Self {
            compiler,
            cpu: Cpu::Sm80,
            retarget: None,
            level: 2,
            flags: Vec::new(),
            route: Route::Hsaco,
            program,
            ptxas: None,
        }
    }

    pub fn for_cpu(&self, cpu: Cpu) -> Self {
        Self { cpu, retarget: self.retarget.clone().filter(|_| cpu == self.cpu), ..self.clone() }
    }

    /// The same compiler, for what `other` compiles for.
    pub fn for_target_of(&self, other: &Self) -> Self {
        Self { cpu: other.cpu, retarget: other.retarget.clone(), ..self.clone() }
    }

    pub fn at_level(&self, level: u8) -> Self {
        Self { level, ..self.clone() }
    }

    pub fn processor(&self) -> String {
        self.retarget.as_ref().map_or_else(|| self.cpu.to_string(), |to| to.processor.clone())
    }

    /// Whether it is for waves of 64 on RDNA.
    pub fn is_widened(&self) -> bool {
        self.retarget.as_ref().is_some_and(|to| to.flag().is_some())
    }

    fn all_flags(&self) -> Vec<&str> {
        self.flags.iter().map(String::as_str).chain(self.retarget.as_ref().and_then(Retarget::flag)).collect()
    }

    fn retargeted<'a>(&self, ir: &'a [u8]) -> Cow<'a, [u8]> {
        match (&self.retarget, std::str::from_utf8(ir)) {
            (Some(to), Ok(text)) => to.apply(text).into_bytes().into(),
            _ => ir.into(),
        }
    }

    /// Compiles IR to PTX or to a linked code object.
    pub fn compile(&self, ir: &[u8]) -> Result<Vec<u8>> {
        let (mut command, ir) = (self.command(), &*self.retargeted(ir));
        match (self.cpu, self.route) {
            (cpu, _) if !cpu.is_amd() => {
                let ptx = tools::output(command.arg("-mattr=+ptx87"), ir)?;
                if let Some(ptxas) = &self.ptxas {
                    let (source, object) = (tempfile::NamedTempFile::new()?, tempfile::NamedTempFile::new()?);
                    std::fs::write(&source, &ptx)?;
                    let mut ptxas = Command::new(ptxas);
                    tools::output(
                        ptxas.args(["-O0", &format!("-arch={cpu}"), "-o"]).args([object.path(), source.path()]),
                        b"",
                    )?;
                }
                Ok(ptx)
            }
            (_, Route::Asm) => {
                let assembly = tools::output(command.arg("-filetype=asm"), ir)?;
                tools::link(&[tools::assemble(&assembly, &self.processor(), &self.all_flags())?])
            }
            (_, Route::Hsaco) if self.compiler == Compiler::Warplow => {
                tools::output(command.arg("-filetype=hsaco"), ir)
            }
            _ => tools::link(&[self.object(ir)?]),
        }
    }

    /// Compiles IR to something for [`link`].
    pub fn object(&self, ir: &[u8]) -> Result<Vec<u8>> {
        tools::output(
            self.command().arg(if self.cpu.is_amd() { "-filetype=obj" } else { "-mattr=+ptx87" }),
            &self.retargeted(ir),
        )
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command
            .args(["-", "-o", "-", &format!("-mcpu={}", self.processor()), &format!("-O{}", self.level)])
            .args(self.all_flags());
        command
    }
}

/// Makes one module of several. PTX is joined as text, and `ptxas` checks each definition against its declaration.
pub fn link(cpu: Cpu, objects: &[Vec<u8>]) -> Result<Vec<u8>> {
    if !cpu.is_amd() {
        let mut joined = String::new();
        for object in objects {
            let text = std::str::from_utf8(object)?;
            let body =
                text.split_once(".address_size 64").filter(|_| !joined.is_empty()).map_or(text, |halves| halves.1);
            joined += &body.replace(".extern .func", ".visible .func");
        }
        tools::assemble_ptx(joined.as_bytes(), &cpu.to_string())?;
        return Ok(joined.into_bytes());
    }
    tools::link(objects)
}

/// The errata that llc 22.1.8 does not guard against.
const LLC_ERRATA: &[&str] = &[
    // Later versions of LLVM guard against these.
    "dual-issue-parity",
    "dual-issue-overwrite",
    "shift-amount-in-last-register",
    // It lets an aligned load overwrite its address, which the manual forbids.
    "scalar-load-replay",
    // It looks back over only the last few loads of a run.
    "clause-replay",
    // The manuals forbid it in waves of 64, and Mesa's compiler obeys.
    "scalar-overwrite",
];

/// Forgives a module with code of llc's those errata. Only llc writes this section.
pub fn allowing_llc_errata(module: &[u8], error: warplow_sim::Error) -> Result<Outcome, warplow_sim::Error> {
    let is_llcs = object::File::parse(module).is_ok_and(|file| file.section_by_name(".AMDGPU.gpr_maximums").is_some());
    error.allowing(if is_llcs { LLC_ERRATA } else { &[] })
}

/// Runs a launch on the simulator, and fails unless its buffers are as expected.
pub fn check(module: &[u8], launch: &Launch, options: Options<'_>) -> Result<Stats> {
    let outcome = warplow_sim::run(module, launch, options).or_else(|error| allowing_llc_errata(module, error))?;
    match launch.check(&outcome.buffers).first() {
        Some(mismatch) => bail!("{mismatch}"),
        None => Ok(outcome.stats),
    }
}
