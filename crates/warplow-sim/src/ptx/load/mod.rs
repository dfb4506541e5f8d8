//! From text to a [`LoadedPtx`], with the module's variables allocated and initialised.
//!
//! A first pass collects the module-level items and steps over bodies and initialisers. With every address known,
//! those are then read in any order.

mod body;
mod lexer;
mod operand;
mod scope;
mod variable;

pub use operand::{Decoder, Width, WrittenOperand};
use rustc_hash::FxHashMap;

use self::lexer::{Cursor, Token};
use self::variable::Declaration;
use super::code::{Function, LoadedPtx};
use super::spaces::Device;
use super::types::Space;
use crate::{Error, Launch, Signature};

const MAX_GRID: [u32; 3] = [i32::MAX as u32, 65535, 65535];
const MAX_BLOCK: [u32; 3] = [1024, 1024, 64];

#[derive(Clone)]
enum Symbol {
    /// One register or, with a range, the family `name0`, `name1`, ... `id` tells declarations apart.
    Register {
        id: usize,
        bits: u32,
        width: u64,
        range: Option<u64>,
    },
    /// A variable with a fixed address.
    Variable {
        space: Space,
        address: u64,
        size: u64,
    },
    /// A `.local` or `.param` variable on the stack.
    InFrame {
        space: Space,
        offset: u64,
        size: u64,
        extent: u64,
    },
    /// Declared `.extern` and never defined.
    Undefined,
    Function(usize),
    Label(u32),
    BranchTargets(usize),
}

type Globals<'s> = FxHashMap<&'s str, Symbol>;

/// A function or kernel, not yet decoded.
struct Header<'s> {
    name: &'s str,
    is_kernel: bool,
    results: Vec<Declaration<'s>>,
    params: Vec<Declaration<'s>>,
    /// Directives such as `.maxntid`, with their numbers.
    directives: Vec<(&'s str, Vec<u64>)>,
    body: Option<Cursor<'s>>,
}

#[derive(Default)]
struct Items<'s> {
    variables: Vec<Declaration<'s>>,
    functions: Vec<Header<'s>>,
    aliases: Vec<(&'s str, &'s str, Cursor<'s>)>,
}

impl<'s> Items<'s> {
    /// Each kernel, with its index among the functions.
    fn kernels(&self) -> impl Iterator<Item = (usize, &Header<'s>)> {
        self.functions.iter().enumerate().filter(|(_, header)| header.is_kernel && header.body.is_some())
    }
}

/// Loads the module for a launch whose arguments, as the kernel gets them, are `args`.
pub fn load<'s>(text: &'s str, launch: &Launch, args: &[Vec<u8>], device: &mut Device) -> Result<LoadedPtx<'s>, Error> {
    let items = parse_items(Cursor::new(text))?;
    let kernel = find_kernel(&items, launch)?;
    let is_cluster =
        |(name, sizes): &(&str, Vec<u64>)| *name == "reqnctapercluster" && sizes.iter().any(|&size| size > 1);
    if items.functions[kernel].directives.iter().any(is_cluster) {
        return Err(Error::Unsupported("clusters of blocks".into()));
    }
    device.has_async_proxy = text.contains("wgmma.") || text.contains(".async.bulk");
    let globals = define_globals(&items, launch, device)?;
    let mut program = LoadedPtx { text, code: Vec::new(), functions: Vec::new(), kernel };
    for (index, header) in items.functions.iter().enumerate() {
        let body = match header.body {
            Some(cursor) if index == kernel || !header.is_kernel => {
                Some(body::decode(header, cursor, args, &globals, device, &mut program.code)?)
            }
            _ => None,
        };
        program.functions.push(Function { name: header.name, body });
    }
    Ok(program)
}

pub fn check_launch(text: &str, launch: &Launch) -> Result<(), Error> {
    find_kernel(&parse_items(Cursor::new(text))?, launch).map(drop)
}

pub fn signatures(text: &str) -> Result<Vec<Signature>, Error> {
    let items = parse_items(Cursor::new(text))?;
    let signature = |(_, header): (usize, &Header<'_>)| Signature {
        name: header.name.into(),
        parameters: header.params.iter().map(Declaration::as_parameter).collect(),
    };
    Ok(items.kernels().map(signature).collect())
}

/// The index of the launch's kernel, which the launch must fit.
fn find_kernel(items: &Items<'_>, launch: &Launch) -> Result<usize, Error> {
    let Some((kernel, header)) = items.kernels().find(|(_, header)| header.name == launch.kernel) else {
        return Err(launch.unknown_kernel(items.kernels().map(|(_, header)| header.name)));
    };
    launch.check_parameters(&header.params.iter().map(|param| param.size).collect::<Vec<_>>())?;
    check_shape(header, launch).map(|()| kernel)
}

fn parse_items(mut cursor: Cursor<'_>) -> Result<Items<'_>, Error> {
    let mut items = Items::default();
    let mut address_size = 32;
    while cursor.token != Token::End {
        let mut ahead = cursor;
        let mut directive = ahead.eat_dot().ok_or_else(|| cursor.expected("a directive"))?;
        while let ("visible" | "extern" | "weak", Some(next)) = (directive, { ahead }.eat_dot()) {
            ahead.advance();
            directive = next;
        }
        match directive {
            "version" => drop(ahead.advance()),
            "target" => {
                ahead.name()?;
                while ahead.eat(',') {
                    ahead.name()?;
                }
            }
            "address_size" => address_size = ahead.count()?,
            "file" | "loc" => ahead.skip_debug_arguments(),
            "section" => ahead.skip_braces()?,
            "pragma" => ahead.skip_past(';')?,
            "alias" => match ahead.list(';', Cursor::name)?[..] {
                [alias, target] => items.aliases.push((alias, target, cursor)),
                _ => return Err(cursor.error("`.alias` takes two names")),
            },
            "entry" | "func" => items.functions.push(parse_header(&mut ahead, directive == "entry")?),
            _ => {
                ahead = cursor;
                items.variables.extend(Declaration::parse_statement(&mut ahead)?);
            }
        }
        cursor = ahead;
    }
    if address_size != 64 {
        return Err(Error::Unsupported("modules without `.address_size 64`".into()));
    }
    Ok(items)
}

fn parse_header<'s>(cursor: &mut Cursor<'s>, is_kernel: bool) -> Result<Header<'s>, Error> {
    let results = Declaration::parse_parameters(cursor)?;
    let name = cursor.name()?;
    let params = Declaration::parse_parameters(cursor)?;
    let mut directives = Vec::new();
    while let Some(directive) = cursor.eat_dot() {
        let mut numbers = Vec::new();
        if directive == "pragma" {
            cursor.skip_past(';')?;
        }
        while matches!(cursor.token, Token::Number(_)) {
            numbers.push(cursor.count()?);
            cursor.eat(',');
        }
        directives.push((directive, numbers));
    }
    let body = (cursor.token == Token::Mark('{')).then_some(*cursor);
    if body.is_some() {
        cursor.skip_braces()?;
    } else {
        cursor.eat(';');
    }
    Ok(Header { name, is_kernel, results, params, directives, body })
}

/// Refuses a launch that the driver would refuse.
fn check_shape(kernel: &Header<'_>, launch: &Launch) -> Result<(), Error> {
    for (name, size, limit) in [("grid", launch.grid, MAX_GRID), ("block", launch.block, MAX_BLOCK)] {
        if size.iter().zip(limit).any(|(&length, limit)| length > limit) {
            return Err(Error::Launch(format!("`{name}` is {size:?}, but NVIDIA's GPUs allow at most {limit:?}")));
        }
    }
    for (directive, numbers) in &kernel.directives {
        let product = numbers.iter().fold(1u64, |product, &number| product.saturating_mul(number));
        let fits = match *directive {
            "maxntid" => u64::from(launch.threads_per_block()) <= product,
            "reqntid" => (0..3).all(|axis| numbers.get(axis).copied().unwrap_or(1) == u64::from(launch.block[axis])),
            _ => true,
        };
        if !fits {
            let (name, block) = (kernel.name, launch.block);
            return Err(Error::Launch(format!("`block` is {block:?}, but `{name}` has `.{directive}` {numbers:?}")));
        }
    }
    Ok(())
}

fn define_globals<'s>(items: &Items<'s>, launch: &Launch, device: &mut Device) -> Result<Globals<'s>, Error> {
    let mut globals = Globals::default();
    for (index, header) in items.functions.iter().enumerate() {
        match (globals.get(header.name), header.body) {
            (Some(&Symbol::Function(earlier)), Some(at)) if items.functions[earlier].body.is_some() => {
                return Err(at.error(format_args!("`{}` is defined twice", header.name)));
            }
            (Some(_), None) => {}
            _ => drop(globals.insert(header.name, Symbol::Function(index))),
        }
    }
    for &(alias, target, at) in &items.aliases {
        let symbol = globals.get(target).ok_or_else(|| at.error(format_args!("`{target}` is not a function")))?;
        globals.insert(alias, symbol.clone());
    }

    let declared = items.variables.iter().filter(|variable| variable.external && variable.space == Some(Space::Shared));
    let (size, align) = (launch.shared_bytes.into(), declared.map(|variable| variable.align).max().unwrap_or(1));
    // Triton swizzles it as if it were aligned to the longest pattern, as on hardware it is unless static variables come first.
    let align = if device.has_async_proxy { align.max(1024) } else { align };
    let address = (device.shared.declare("the dynamic shared memory".into(), size, align))
        .map_err(|error| Error::Launch(error.to_string()))?;
    for variable in items.variables.iter().filter(|variable| variable.external) {
        let dynamic = Symbol::Variable { space: Space::Shared, address, size };
        globals.insert(variable.name, if variable.space == Some(Space::Shared) { dynamic } else { Symbol::Undefined });
    }
    let defined = || items.variables.iter().filter(|variable| !variable.external);
    for variable in defined() {
        if !matches!(globals.insert(variable.name, allocate(variable, device)?), None | Some(Symbol::Undefined)) {
            return Err(variable.at.error(format_args!("`{}` is defined twice", variable.name)));
        }
    }
    for variable in defined() {
        initialise(variable, &globals[variable.name], &globals, device)?;
    }
    Ok(globals)
}

/// Allocates a variable of which there is one for the device or for each block.
fn allocate(variable: &Declaration<'_>, device: &mut Device) -> Result<Symbol, Error> {
    let Declaration { size, align, .. } = *variable;
    let name = format!("`{}`", variable.name);
    let (space, address) = match variable.space {
        Some(space @ Space::Global) => (space, device.global.allocate(name, size, align)?),
        Some(space @ Space::Const) => (space, device.constants.declare(name, size, align)?),
        Some(space @ Space::Shared) => (space, device.shared.declare(name, size, align)?),
        _ => return Err(variable.at.error(format_args!("{name} must be `.global`, `.const` or `.shared`"))),
    };
    Ok(Symbol::Variable { space, address, size })
}

fn initialise<'s>(
    variable: &Declaration<'s>,
    symbol: &Symbol,
    globals: &Globals<'s>,
    device: &mut Device,
) -> Result<(), Error> {
    if variable.initialiser.is_empty() {
        return Ok(());
    }
    let bytes = match *symbol {
        Symbol::Variable { space: Space::Global, address, size } => device.global.write(address, size as usize),
        Symbol::Variable { space: Space::Const, address, size } => device.constants.bytes(address, size as usize),
        _ => Err("only `.global` and `.const` variables take an initialiser".into()),
    };
    variable.initialise(bytes.map_err(|cause| variable.at.error(cause))?, globals)
}
