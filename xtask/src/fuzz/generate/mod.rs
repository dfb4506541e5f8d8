//! Makes a random program that has no undefined behaviour, and the same result on every target.
//!
//! A program first draws a palette of types and a weight for each kind of statement, so that programs differ in kind
//! and their values feed each other. Statements pick operands among the values that dominate them, guard those that
//! could be undefined, and add their result to the pool. Every value that nothing else uses goes into a hash, which
//! each thread writes out. Threads share no writable memory, so the host can run them one by one.

mod addresses;
mod arithmetic;
mod calls;
mod flow;
mod lanes;
mod memory;
mod shapes;
#[path = "../../../../crates/warplow-opt/tests/random_loops/program.rs"]
mod structured;
mod values;

use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;

use warplow_sim::float::{BF16, F16, F32, F64};

use self::calls::Signature;
use self::values::Value;
use super::program::{Fragment, Function, RandomProgram};
use super::random::Random;
use super::types::{Space, Type, float_bits};

/// Which constructs a program may use.
#[derive(Clone, Copy, PartialEq)]
pub enum Repertoire {
    Full,
    /// Without those that llc cannot compile or gets wrong for NVIDIA.
    Tame,
}

const INPUT_BYTES: usize = 1024;

type Statement = fn(&mut Generator);

/// Each kind of statement, with its usual weight.
const STATEMENTS: &[(usize, Statement)] = &[
    (10, Generator::integer_operation),
    (4, Generator::shift),
    (2, Generator::division),
    (4, Generator::integer_intrinsic),
    (1, Generator::overflow_intrinsic),
    (4, Generator::idiom),
    (2, Generator::narrow_use),
    (3, Generator::hidden_poison),
    (5, Generator::float_operation),
    (3, Generator::float_intrinsic),
    (3, Generator::compare),
    (3, Generator::select),
    (6, Generator::conversion),
    (2, Generator::reinterpret),
    (3, Generator::element),
    (2, Generator::shuffle),
    (1, Generator::reduce),
    (3, Generator::field),
    (3, Generator::load),
    (3, Generator::store),
    (2, Generator::neighbours),
    (1, Generator::relate_pointers),
    (1, Generator::spill_pointer),
    (1, Generator::scattered_access),
    (1, Generator::copy),
    (1, Generator::atomic),
    (1, Generator::masked_access),
    (1, Generator::through_alloca),
    (1, Generator::read_variable),
    (2, Generator::call),
    (2, Generator::structured_call),
    (1, Generator::lane_by_lane),
];

struct Generator {
    seed: u64,
    random: Random,
    repertoire: Repertoire,
    palette: Vec<Type>,
    weights: Vec<usize>,
    /// Starts every global name, since the host gets many programs in one module.
    prefix: String,
    globals: BTreeMap<String, String>,
    callees: Vec<Signature>,
    input: Vec<u8>,
    names: usize,

    function: Function,
    block: usize,
    /// The fragments that open the function: its indices and its allocas.
    prologue: Vec<Fragment>,
    /// The values that dominate the point being written.
    pool: Vec<Value>,
    /// How often each value has been an operand.
    uses: HashMap<String, usize>,
    /// The read-only bytes that the function takes its inputs from.
    source: Value,
    hash: String,
    /// Whether the statement being written takes only values that are the same for a whole block of threads.
    uniform: bool,
    /// The instructions of the fragment being written, and its operands.
    text: String,
    operands: Vec<Value>,
}

pub fn program(seed: u64, repertoire: Repertoire) -> RandomProgram {
    let mut random = Random::new(seed);
    let mut weights: Vec<_> = STATEMENTS.iter().map(|(weight, _)| weight * random.pick(&[0, 1, 1, 1, 4])).collect();
    weights[0] += 1;
    let mut generator = Generator {
        input: input(&mut random),
        seed,
        random,
        repertoire,
        palette: Vec::new(),
        weights,
        prefix: format!("@s{seed}_"),
        globals: BTreeMap::new(),
        callees: Vec::new(),
        names: 0,
        function: Function::default(),
        block: 0,
        prologue: Vec::new(),
        pool: Vec::new(),
        uses: HashMap::new(),
        source: Value::constant(Type::Pointer(Space::Generic), String::new()),
        hash: String::new(),
        uniform: false,
        text: String::new(),
        operands: Vec::new(),
    };
    generator.choose_palette();
    let mut functions = Vec::new();
    for _ in 0..generator.random.pick(&[0, 0, 1, 2, 3]) {
        functions.push(generator.helper());
    }
    let (kernel, args) = generator.kernel();
    functions.push(kernel);
    let Generator { globals, input, .. } = generator;
    let mut program = RandomProgram { seed, functions, globals, input, args, substituted: HashMap::new() };
    program.prune();
    program
}

/// Bytes that read as interesting integers and floats of every width.
fn input(random: &mut Random) -> Vec<u8> {
    let mut bytes = Vec::new();
    while bytes.len() < INPUT_BYTES {
        let format = random.pick(&[F16, BF16, F32, F32, F64]);
        let (size, floats) = (format.bits() as usize / 8, random.percent(40));
        for _ in 0..8 / size {
            let value = if floats { float_bits(format, random) } else { random.integer(8 * size) as u64 };
            bytes.extend(&value.to_le_bytes()[..size]);
        }
    }
    bytes
}

/// An array constant with its type.
pub fn byte_string(bytes: &[u8]) -> String {
    let escaped = bytes.iter().fold(String::new(), |mut text, byte| {
        _ = write!(text, "\\{byte:02X}");
        text
    });
    format!("[{} x i8] c\"{escaped}\"", bytes.len())
}

impl Generator {
    fn is_tame(&self) -> bool {
        self.repertoire == Repertoire::Tame
    }

    fn choose_palette(&mut self) {
        for _ in 0..self.random.between(2, 4) {
            let scalar = self.new_scalar();
            self.palette.push(scalar);
        }
        let scalars = self.palette.clone();
        let mut length = 2;
        for _ in 0..self.random.pick(&[0, 0, 1, 2, 3]) {
            if self.random.percent(50) {
                length = self.random.pick(&[1, 2, 2, 2, 3, 3, 4, 4, 4, 5, 6, 7, 8, 8, 11, 16, 17]);
            }
            let element = self.random.pick(&scalars);
            // The host loads the elements of such a vector, like `<6 x i12>`, as if each started on a byte.
            let is_misread = length == 6 && element.bits() % 8 == 4;
            if element.bits() * length <= 1024 && !is_misread {
                self.palette.push(Type::Vector(length, element.into()));
            }
        }
        for _ in 0..self.random.pick(&[0, 0, 1, 2]) {
            let aggregate = if self.random.percent(30) {
                Type::Array(self.random.between(1, 4), self.any_type().into())
            } else {
                let fields = (0..self.random.between(1, 5)).map(|_| self.any_type()).collect();
                Type::Struct { fields, packed: self.random.percent(20) }
            };
            self.palette.push(aggregate);
        }
    }

    fn new_scalar(&mut self) -> Type {
        match self.random.below(20) {
            0..9 => Type::Int(self.random.pick(&[1, 8, 8, 16, 16, 32, 32, 32, 64, 64])),
            9..12 => Type::Int(self.random.between(2, 63)),
            // llc aborts on some accesses to integers of more than 128 bits.
            12 if self.is_tame() => Type::Int(self.random.pick(&[24, 40, 48, 56, 65, 96, 127])),
            12 => Type::Int(self.random.pick(&[24, 40, 48, 56, 65, 96, 127, 129, 160, 256])),
            13 => Type::Int(128),
            _ => Type::Float(self.random.pick(&[F16, F16, BF16, F32, F32, F32, F64, F64])),
        }
    }

    fn any_type(&mut self) -> Type {
        self.random.pick(&self.palette)
    }

    /// A type of the palette that passes `test`, if there is one.
    fn type_where(&mut self, test: impl Fn(&Type) -> bool) -> Option<Type> {
        let fitting: Vec<_> = self.palette.iter().filter(|ty| test(ty)).cloned().collect();
        (!fitting.is_empty()).then(|| self.random.pick(&fitting))
    }

    fn statements(&mut self, count: usize) {
        for _ in 0..count {
            self.uniform = self.random.percent(20);
            STATEMENTS[self.random.weighted(&self.weights)].1(self);
            self.operands.clear();
        }
        self.uniform = false;
    }

    fn fresh(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    /// Defines a variable, and returns its name.
    fn variable(&mut self, definition: String) -> String {
        let name = self.fresh(&format!("{}g", self.prefix));
        self.globals.insert(name.clone(), format!("{name} = {definition}"));
        name
    }
}
