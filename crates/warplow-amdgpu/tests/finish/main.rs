//! What follows register allocation, on programs written by hand. The simulator and its static check are the judges.

mod output;
mod passes;

use warplow_amdgpu::finish::Finisher;
use warplow_amdgpu::kernel::Inputs;
use warplow_amdgpu::output::{KernelResources, write};
use warplow_amdgpu::processor::{Config, Format, PROCESSORS, data_layout};
use warplow_amdgpu::program::{Item, Program, Usage};
use warplow_amdgpu_isa::{Isa, Op, Operand};
use warplow_codegen::Trace;
use warplow_ir::{Convention, GlobalId, Module};
use warplow_sim::{Arg, Array, Buffer, Element, Launch, Options};

const KERNEL: &str = "define amdgpu_kernel void @k(ptr addrspace(1) %out) { ret void }\n";
/// The pair that a load from the GOT has its address in.
const SPARE: Operand = Operand::sgpr(38);

fn find(module: &Module, name: &str) -> GlobalId {
    module.globals.iter().find(|(_, global)| *global.name == *name.as_bytes()).expect(name).0
}

/// Statements end at `;`. Besides instructions there are `N:`, branches to `N`, `address SGPR NAME`, `call NAME`,
/// `asm A | B`, and `frame`, `lds` and `vgprs` with a number.
fn program(isa: Isa, module: &Module, text: &str) -> Program {
    let usage = Usage { sgprs: 40, vgprs: 32, ..Usage::default() };
    let mut out = Program { label_count: 16, usage, inputs: Inputs::ARGUMENTS | Inputs::ITEM_X, ..Program::default() };
    let parse = |text: &str| isa.parse(text.trim()).unwrap_or_else(|error| panic!("{error} in {text}"));
    for statement in text.split(';').map(str::trim).filter(|statement| !statement.is_empty()) {
        match statement.split_whitespace().collect::<Vec<_>>()[..] {
            [label] if label.ends_with(':') => {
                out.items.push(Item::Label(label.trim_end_matches(':').parse().unwrap()))
            }
            [op, label] if op.contains("branch") => {
                out.items.push(Item::Branch(Op::from_name(op).unwrap(), label.parse().unwrap()));
            }
            ["address", pair, name] => {
                out.items.push(Item::Address([Operand::sgpr(pair.parse().unwrap()), SPARE], find(module, name)))
            }
            ["call", name] => {
                out.usage.callees.push(find(module, name));
                out.items.push(Item::Address([Operand::sgpr(16), SPARE], find(module, name)));
                out.items.push(Item::Inst(parse("s_swappc_b64 s[30:31], s[16:17]").first));
            }
            ["asm", ..] => out.items.push(Item::Asm(statement[3..].split('|').map(parse).collect())),
            ["frame", bytes] => out.usage.frame_bytes = bytes.parse().unwrap(),
            ["vgprs", count] => out.usage.vgprs = count.parse().unwrap(),
            ["lds", bytes] => out.lds_bytes = bytes.parse().unwrap(),
            _ => out.items.push(Item::Inst(warplow_amdgpu_isa::Inst { wide: false, ..parse(statement).first })),
        }
    }
    out
}

type Built = Result<(Vec<u8>, Vec<KernelResources>), String>;

/// The symbols come from `ir`, and the code of its functions from `functions`.
fn build(isa: Isa, format: Format, ir: &str, functions: &[(&str, &str)]) -> Built {
    let processor = *PROCESSORS.iter().find(|processor| processor.isa.table_name() == isa.table_name()).unwrap();
    let config = Config::new(processor, &format!("+wavefrontsize{}", isa.wave_size()), format)?;
    let module = warplow_ir::read(ir.as_bytes(), &mut |_, _| Ok(data_layout().unwrap())).unwrap().module;
    let (mut finisher, mut finished) = (Finisher::default(), Vec::new());
    for (name, text) in functions {
        let id = find(&module, name);
        let is_kernel = module.globals[id].as_function().unwrap().convention == Convention::Kernel;
        let program = program(isa, &module, text);
        finished.push((id, finisher.finish(&config, &module, is_kernel, program, &mut Trace::default())?));
    }
    write(&config, &module, &finished).map(|output| (output.file, output.kernels)).map_err(|error| error.message)
}

/// Runs `k` in one thread, and gives the word that it leaves in its buffer.
fn run(hsaco: &[u8]) -> u32 {
    warplow_sim::check_paths(hsaco).unwrap();
    let buffer = Buffer {
        name: "out".into(),
        initial: Array::new(Element::Unsigned(4), vec![0; 4]),
        expect: None,
        tolerance: None,
    };
    let launch =
        Launch { kernel: "k".into(), grid: [1; 3], block: [1; 3], shared_bytes: 0, args: vec![Arg::Buffer(buffer)] };
    let outcome = warplow_sim::run(hsaco, &launch, Options::default()).unwrap();
    u32::from_le_bytes(outcome.buffers[0].as_deref().unwrap().try_into().unwrap())
}

/// A kernel that stores what `body` leaves in v2.
fn storing(body: &str) -> String {
    format!("s_load_b64 s[34:35], s[0:1], 0; v_mov_b32 v1, 0; {body}; global_store_b32 v1, v2, s[34:35]; s_endpgm")
}
