//! Checks of the compiler's output, with LLVM's and NVIDIA's tools and a solver as judges.

mod attributes;
mod bitcode;
mod conform;
mod expected_ptx;
mod features;
mod hazards;
mod intrinsics;
mod producers;
mod prove;

#[derive(clap::Subcommand)]
pub enum Task {
    /// Check a folder of modules against llc: validity, kernel ABI and code quality
    Conform(conform::Args),
    /// Check that LLVM's passes find no wait or nop missing from a folder's AMD modules
    Hazards(hazards::Args),
    /// Check that each module of a folder gives the same output as bitcode and as text
    Bitcode(bitcode::Args),
    /// Compile bitcode from several versions of clang, from rustc and from Triton
    Producers(producers::Args),
    /// Check every NVVM intrinsic of the pattern files against ptxas and llc
    Intrinsics(intrinsics::Args),
    /// Pass the PTX that the tests expect through ptxas
    ExpectedPtx,
    /// Check that the docs account for every attribute and kind of metadata in LLVM's manuals
    Attributes,
    /// Check that -mattr takes the features that llc lists
    Features,
    /// Prove the rules, the analyses, the expansions and the integer patterns with z3
    Prove(prove::Args),
}

impl Task {
    pub fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Conform(args) => conform::run(&args),
            Self::Hazards(args) => hazards::run(&args),
            Self::Bitcode(args) => bitcode::run(&args),
            Self::Producers(args) => producers::run(&args),
            Self::Intrinsics(args) => intrinsics::run(&args),
            Self::ExpectedPtx => expected_ptx::run(),
            Self::Attributes => attributes::run(),
            Self::Features => features::run(),
            Self::Prove(args) => prove::run(&args),
        }
    }
}
