//! A function's body: first its declarations and labels, then its instructions, then the order of reconvergence.

use super::lexer::{Cursor, Token};
use super::operand::Decoder;
use super::scope::Scopes;
use super::variable::Declaration;
use super::{Globals, Header, Symbol};
use crate::Error;
use crate::ptx::code::{Body, Instruction, Op};
use crate::ptx::isa;
use crate::ptx::spaces::Device;
use crate::ptx::types::Space;

const MAX_SCOPE_DEPTH: usize = 256;

/// An instruction, not yet decoded.
struct Statement<'s> {
    scope: usize,
    at: Cursor<'s>,
    end: usize,
}

/// Appends the function's instructions to `code`. `args` fills a kernel's parameters.
pub(super) fn decode<'s>(
    header: &Header<'s>,
    mut cursor: Cursor<'s>,
    args: &[Vec<u8>],
    globals: &Globals<'s>,
    device: &mut Device,
    code: &mut Vec<Instruction>,
) -> Result<Body, Error> {
    let mut scopes = Scopes::new(globals);
    let (mut params, mut results) = (Vec::new(), Vec::new());
    if header.is_kernel {
        for (param @ &Declaration { name, align, at, .. }, arg) in header.params.iter().zip(args) {
            let size = param.extent();
            let address = device.params.declare(format!("`{name}`"), size, align)?;
            device.params.bytes(address, arg.len()).map_err(Error::Launch)?.copy_from_slice(arg);
            scopes.define(0, name, Symbol::Variable { space: Space::Param, address, size }, at)?;
        }
    } else {
        for (declarations, places) in [(&header.params, &mut params), (&header.results, &mut results)] {
            for declaration in declarations {
                scopes.declare(0, declaration, device)?;
                places.push(Decoder::new(&mut scopes, 0, declaration.at).place_of(declaration.name)?);
            }
        }
    }

    let (entry, mut fusible) = (code.len(), Vec::new());
    for Statement { scope, at, end } in scan(&mut cursor, &mut scopes, entry, device)? {
        let mut decoder = Decoder::new(&mut scopes, scope, at);
        let guard = decoder.parse_head()?;
        let op = match isa::decode(&mut decoder) {
            Err(Error::Unsupported(what)) => Op::Unsupported(what),
            result => result?,
        };
        if decoder.reads_noncoherently {
            device.written.get_or_insert_default();
        }
        fusible.extend(decoder.fusible.filter(|_| matches!(op, Op::Plain(_))).map(|it| (code.len(), it)));
        let accesses = device.has_async_proxy.then(|| Box::new(decoder.accesses));
        code.push(Instruction { guard, op, accesses, rank: 0, span: at.start..end });
    }
    code.push(Instruction {
        guard: None,
        op: Op::Return,
        accesses: None,
        rank: 0,
        span: cursor.start..cursor.start + 1,
    });
    isa::fuse(code, &fusible, &scopes.writers, &mut scopes.slots);
    if header.directives.iter().any(|directive| directive.0 == "noreturn") {
        for instruction in code[entry..].iter_mut().filter(|instruction| matches!(instruction.op, Op::Return)) {
            instruction.op = Op::Fail("a `.noreturn` function returns".into());
        }
    }
    rank(&mut code[entry..], entry);
    let Scopes { slots, frame_size, frame_align, specials, .. } = scopes;
    Ok(Body { entry: entry as u32, slots, frame_size, frame_align, specials, params, results })
}

/// Defines the body's names and finds its instructions. Leaves the cursor on the closing brace.
fn scan<'s>(
    cursor: &mut Cursor<'s>,
    scopes: &mut Scopes<'_, 's>,
    entry: usize,
    device: &mut Device,
) -> Result<Vec<Statement<'s>>, Error> {
    let mut statements = Vec::new();
    // The enclosing scopes, each with the top of the frame as it was there.
    let (mut scope, mut outer) = (0, Vec::new());
    cursor.expect('{')?;
    loop {
        let at = *cursor;
        match cursor.advance() {
            Token::Mark('{') if outer.len() == MAX_SCOPE_DEPTH => return Err(at.error("scopes are nested too deeply")),
            Token::Mark('{') => {
                outer.push((scope, scopes.frame_top));
                scopes.parents.push(scope);
                scope = scopes.parents.len() - 1;
            }
            Token::Mark('}') => {
                let Some(enclosing) = outer.pop() else {
                    *cursor = at;
                    return Ok(statements);
                };
                (scope, scopes.frame_top) = enclosing;
            }
            Token::Mark(';') => {}
            Token::Dot("loc" | "file") => cursor.skip_debug_arguments(),
            Token::Dot("pragma") => cursor.skip_past(';')?,
            Token::Dot(_) => {
                *cursor = at;
                for declaration in Declaration::parse_statement(cursor)? {
                    if declaration.space == Some(Space::Local) {
                        // It may be written in an inner scope, and so must not share bytes with one that has closed.
                        scopes.frame_top = scopes.frame_size;
                    }
                    scopes.declare(scope, &declaration, device)?;
                }
            }
            Token::Name(name) if cursor.eat(':') => {
                let mut symbol = Symbol::Label((entry + statements.len()) as u32);
                match cursor.token {
                    Token::Dot("callprototype" | "calltargets") => cursor.skip_past(';')?,
                    Token::Dot("branchtargets") => {
                        cursor.advance();
                        symbol = Symbol::BranchTargets(scopes.branch_targets.len());
                        scopes.branch_targets.push(cursor.list(';', Cursor::name)?);
                    }
                    _ => {}
                }
                scopes.define(scope, name, symbol, at)?;
            }
            Token::Name(_) | Token::Mark('@') => {
                cursor.skip_to(&[';'])?;
                statements.push(Statement { scope, at, end: cursor.start });
            }
            _ => return Err(at.expected("an instruction")),
        }
    }
}

/// Ranks a function's instructions in post-order of the reversed control flow graph.
///
/// There an instruction's post-dominators are its ancestors, and so rank above it. Threads that reach one wait until
/// the others have caught up, which is the reconvergence of hardware, whatever the order of the text.
fn rank(code: &mut [Instruction], entry: usize) {
    let exit = code.len();
    let mut predecessors = vec![smallvec::SmallVec::<[u32; 2]>::new(); exit + 1];
    for (index, instruction) in code.iter().enumerate() {
        let mut edge = |to: usize| predecessors[to].push(index as u32);
        match &instruction.op {
            Op::Branch(target) => edge(*target as usize - entry),
            Op::Switch(_, targets) => targets.iter().for_each(|&target| edge(target as usize - entry)),
            Op::Return | Op::Exit | Op::Fail(_) => edge(exit),
            _ => edge(index + 1),
        }
        if instruction.guard.is_some() {
            edge(index + 1);
        }
    }
    let (mut visited, mut path, mut next_rank) = (vec![false; exit], vec![exit], 1);
    while let Some(&node) = path.last() {
        if let Some(predecessor) = predecessors[node].pop() {
            if !std::mem::replace(&mut visited[predecessor as usize], true) {
                path.push(predecessor as usize);
            }
            continue;
        }
        path.pop();
        if let Some(instruction) = code.get_mut(node) {
            instruction.rank = next_rank;
            next_rank += 1;
        }
    }
}
