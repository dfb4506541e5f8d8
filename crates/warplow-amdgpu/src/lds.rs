//! Where LDS variables lie.
//!
//! Every address is a constant. A variable that a function uses has one address in all the kernels that can reach that
//! function, and takes no room in the others. A kernel's own variables fill what is left, and the dynamic part follows.

use crate::space;
use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::Range;
use warplow_ir::{Align, Body, Convention, Error, GlobalId, Linkage, Module, Op, Result, Variable};

/// The LDS of one kernel.
#[derive(Clone, Copy, Debug, Default)]
pub struct KernelLds {
    /// With the padding before the dynamic part.
    pub bytes: u64,
    pub is_dynamic: bool,
}

#[derive(Debug, Default)]
pub struct Layout {
    pub frames: SecondaryMap<GlobalId, KernelLds>,
    /// By kernel, or by `None` for a variable that has one address everywhere.
    addresses: FxHashMap<(Option<GlobalId>, GlobalId), u64>,
}

/// A variable that is to have one address in these kernels.
struct Demand {
    variable: GlobalId,
    owner: Option<GlobalId>,
    kernels: Vec<GlobalId>,
}

impl Layout {
    /// Also makes internal each function that relies on the layout, since a kernel of another object has another.
    pub fn new(module: &mut Module, bodies: &[(GlobalId, Body)]) -> Result<Self> {
        let holders = held_by_initialisers(module);
        let held: BTreeSet<GlobalId> = holders.iter().map(|entry| entry.1).collect();
        let (mut requests, dependents) = gather(module, bodies, &holders, &held);
        dependents.into_iter().for_each(|function| module.globals[function].linkage = Linkage::Internal);
        let mut layout = Self::default();
        let mut taken: SecondaryMap<GlobalId, Vec<Range<u64>>> = SecondaryMap::new();
        // Those with the fewest choices go first, and falling alignment leaves the least padding.
        requests.sort_by_key(|&Demand { variable, ref kernels, .. }| {
            (Reverse(kernels.len()), Reverse(align(module, variable)), variable)
        });
        let (dynamic, sized): (Vec<_>, Vec<_>) = requests.into_iter().partition(|it| size(module, it.variable) == 0);
        let (fixed, free): (Vec<_>, Vec<_>) = sized.into_iter().partition(|it| address(module, it.variable).is_some());
        for (id, _) in bodies {
            let function = module.globals[*id].as_function();
            let reserved = function.and_then(|function| crate::kernel::attribute_range(function, "amdgpu-lds-size"));
            taken[*id].extend(reserved.map(|(bytes, _)| 0..bytes.into()));
        }
        for request in fixed.iter().chain(&free) {
            check_uninitialised(module, request.variable)?;
            let (size, align) = (size(module, request.variable), align(module, request.variable));
            let in_the_way = request.kernels.iter().flat_map(|&kernel| &taken[kernel]).cloned().collect();
            let start = address(module, request.variable).unwrap_or_else(|| first_fit(in_the_way, size, align));
            layout.addresses.insert((request.owner, request.variable), start);
            request.kernels.iter().for_each(|&it| occupy(&mut taken[it], start..start.saturating_add(size), align));
        }
        for (id, _) in bodies {
            layout.frames[*id].bytes = taken[*id].iter().map(|range| range.end).max().unwrap_or(0);
        }
        layout.place_dynamic(module, &dynamic)?;
        for inst in module.constants.insts.values_mut().filter(|_| !held.is_empty()) {
            if let Op::Global(id) = inst.op
                && held.contains(&id)
            {
                inst.op = Op::Bits(layout.addresses[&(None, id)]);
            }
        }
        Ok(layout)
    }

    /// All dynamic variables of a kernel start where its frame ends. A function cannot tell which kernel called it, so
    /// the frames of all kernels that reach one through a function end alike.
    fn place_dynamic(&mut self, module: &Module, requests: &[Demand]) -> Result<()> {
        let mut aligns: SecondaryMap<GlobalId, Align> = SecondaryMap::new();
        for Demand { variable, kernels, .. } in requests {
            kernels.iter().for_each(|&kernel| aligns[kernel] = aligns[kernel].max(align(module, *variable)));
        }
        let is_shared = |request: &&Demand| request.owner.is_none() && address(module, request.variable).is_none();
        let sharing = || requests.iter().filter(is_shared).flat_map(|request| request.kernels.iter().copied());
        let end = sharing().map(|kernel| self.frames[kernel].bytes).max().unwrap_or(0);
        let common = sharing().map(|kernel| aligns[kernel]).max().unwrap_or_default().round_up(end);
        sharing().for_each(|kernel| self.frames[kernel].bytes = common);
        for &Demand { variable, owner, ref kernels } in requests {
            let own = owner.map(|kernel| aligns[kernel].round_up(self.frames[kernel].bytes));
            let start = address(module, variable).or(own).unwrap_or(common);
            self.addresses.insert((owner, variable), start);
            for &kernel in kernels {
                let frame = &mut self.frames[kernel];
                if start < frame.bytes || (frame.is_dynamic && start != frame.bytes) {
                    let global = &module.globals[variable];
                    let cause = "is dynamic, but `!absolute_symbol` does not leave it at the end of a kernel's LDS";
                    return Err(Error::at(global.pos, format!("`{}` {cause}", global.display_name())));
                }
                *frame = KernelLds { bytes: start, is_dynamic: true };
            }
        }
        Ok(())
    }

    pub fn address(&self, function: GlobalId, variable: GlobalId) -> Option<u64> {
        self.addresses.get(&(Some(function), variable)).or_else(|| self.addresses.get(&(None, variable))).copied()
    }
}

/// Each variable from whose initialiser an address in LDS can be reached, with the variable at that address. In order.
fn held_by_initialisers(module: &Module) -> Vec<(GlobalId, GlobalId)> {
    let is_in_lds = |id: GlobalId| module.globals[id].address_space == space::LDS && variable(module, id).is_some();
    if !module.globals.keys().any(is_in_lds) {
        return Vec::new();
    }
    let mut holders: FxHashMap<GlobalId, Vec<GlobalId>> = FxHashMap::default();
    for (holder, global) in module.globals.iter().filter(|(_, global)| !global.name.starts_with(b"llvm.")) {
        let mut work = Vec::from_iter(global.as_variable().and_then(|variable| variable.initializer));
        let mut seen = FxHashSet::default();
        while let Some(value) = work.pop() {
            match module.constants[value].op {
                Op::Global(id) => holders.entry(id).or_default().push(holder),
                _ => work.extend(module.constants.operands(value).iter().filter(|&&operand| seen.insert(operand))),
            }
        }
    }
    let mut held = BTreeSet::new();
    for &variable in holders.keys().filter(|&&id| is_in_lds(id)) {
        let mut work = vec![variable];
        while let Some(inner) = work.pop() {
            work.extend(holders.get(&inner).into_iter().flatten().filter(|&&holder| held.insert((holder, variable))));
        }
    }
    held.into_iter().collect()
}

/// The variables that are used, and the functions that rely on where they are put.
fn gather(
    module: &Module,
    bodies: &[(GlobalId, Body)],
    holders: &[(GlobalId, GlobalId)],
    held: &BTreeSet<GlobalId>,
) -> (Vec<Demand>, Vec<GlobalId>) {
    let is_in_lds = |id: GlobalId| module.globals[id].address_space == space::LDS && variable(module, id).is_some();
    if !module.globals.keys().any(is_in_lds) {
        return Default::default();
    }
    let mut uses = Vec::new();
    for (user, body) in bodies {
        let named =
            body.values.insts.values().filter_map(|inst| if let Op::Global(id) = inst.op { Some(id) } else { None });
        let behind = |id: GlobalId| {
            let own =
                holders[holders.partition_point(|entry| entry.0 < id)..].iter().take_while(move |entry| entry.0 == id);
            own.map(|entry| entry.1).chain(is_in_lds(id).then_some(id))
        };
        uses.extend(named.flat_map(behind).map(|variable| (variable, *user)));
    }
    uses.sort_unstable();
    uses.dedup();
    let (mut graph, mut requests, mut dependents) = (None, Vec::new(), EntitySet::new());
    let unused = held.iter().filter(|&&variable| uses.binary_search_by_key(&variable, |entry| entry.0).is_err());
    requests.extend(unused.map(|&variable| Demand { variable, owner: None, kernels: Vec::new() }));
    for uses in uses.chunk_by(|a, b| a.0 == b.0) {
        let (variable, users) = (uses[0].0, uses.iter().map(|entry| entry.1));
        let is_held = held.contains(&variable);
        if !is_held && users.clone().all(|user| is_kernel(module, user)) {
            requests.extend(users.map(|kernel| Demand { variable, owner: Some(kernel), kernels: vec![kernel] }));
            continue;
        }
        let reaching = graph.get_or_insert_with(|| Callers::of(module, bodies)).reaching(users.collect());
        let (kernels, functions): (Vec<_>, Vec<_>) = reaching.into_iter().partition(|&id| is_kernel(module, id));
        if address(module, variable).is_none() {
            functions.into_iter().for_each(|function| _ = dependents.insert(function));
        }
        requests.push(Demand { variable, owner: None, kernels });
    }
    (requests, bodies.iter().map(|entry| entry.0).filter(|&id| dependents.contains(id)).collect())
}

/// The call graph, from callee to caller.
#[derive(Default)]
struct Callers {
    direct: SecondaryMap<GlobalId, Vec<GlobalId>>,
    /// Those that call through a pointer, or call another object, which may.
    indirect: Vec<GlobalId>,
    address_taken: EntitySet<GlobalId>,
}

impl Callers {
    fn of(module: &Module, bodies: &[(GlobalId, Body)]) -> Self {
        let mut graph = Self::default();
        let global = |op| if let Op::Global(id) = op { Some(id) } else { None };
        module
            .constants
            .insts
            .values()
            .filter_map(|inst| global(inst.op))
            .for_each(|id| _ = graph.address_taken.insert(id));
        for (caller, Body { values, .. }) in bodies {
            for (value, inst) in &values.insts {
                let mut named = values.operands(value).iter().map(|&operand| global(values[operand].op));
                if let Op::Call(_) = inst.op {
                    let callee = named.next_back().flatten();
                    callee.into_iter().for_each(|callee| graph.direct[callee].push(*caller));
                    let is_known = |id: GlobalId| {
                        let global = &module.globals[id];
                        let is_here =
                            global.has_definition() && global.linkage != warplow_ir::Linkage::AvailableExternally;
                        global.as_function().is_some() && is_here && !global.is_interposable()
                    };
                    graph.indirect.extend((!callee.is_some_and(is_known)).then_some(*caller));
                }
                named.flatten().for_each(|id| _ = graph.address_taken.insert(id));
            }
        }
        graph.direct.values_mut().chain([&mut graph.indirect]).for_each(Vec::dedup);
        graph
    }

    /// These functions, and all that may lead to them.
    fn reaching(&self, mut found: Vec<GlobalId>) -> Vec<GlobalId> {
        let (mut seen, mut indirect, mut next) = (EntitySet::new(), &self.indirect[..], 0);
        found.iter().for_each(|&function| _ = seen.insert(function));
        while let Some(&function) = found.get(next) {
            let through_pointers =
                if self.address_taken.contains(function) { std::mem::take(&mut indirect) } else { &[] };
            found.extend(self.direct[function].iter().chain(through_pointers).filter(|&&caller| seen.insert(caller)));
            next += 1;
        }
        found
    }
}

fn first_fit(mut taken: Vec<Range<u64>>, size: u64, align: Align) -> u64 {
    taken.sort_by_key(|range| range.start);
    let step = |start: u64, range: &Range<u64>| {
        if start.saturating_add(size) <= range.start { start } else { start.max(align.round_up(range.end)) }
    };
    taken.iter().fold(0, step)
}

/// A range that only padding parts from the last one is joined to it, which keeps the lists short.
fn occupy(taken: &mut Vec<Range<u64>>, range: Range<u64>, align: Align) {
    match taken.iter_mut().rfind(|before| align.round_up(before.end) == range.start) {
        Some(before) => before.end = range.end,
        None => taken.push(range),
    }
}

fn is_kernel(module: &Module, id: GlobalId) -> bool {
    module.globals[id].as_function().is_some_and(|function| function.convention == Convention::Kernel)
}

fn variable(module: &Module, id: GlobalId) -> Option<&Variable> {
    module.globals[id].as_variable()
}

fn address(module: &Module, id: GlobalId) -> Option<u64> {
    variable(module, id)?.address
}

fn size(module: &Module, id: GlobalId) -> u64 {
    variable(module, id).map_or(0, |variable| module.types.size(variable.ty))
}

fn align(module: &Module, id: GlobalId) -> Align {
    module.globals[id]
        .align
        .or(variable(module, id).map(|variable| module.types.align(variable.ty)))
        .unwrap_or_default()
}

fn check_uninitialised(module: &Module, id: GlobalId) -> Result<()> {
    let global = &module.globals[id];
    match variable(module, id).and_then(|variable| variable.initializer) {
        Some(value) if module.constants[value].op != Op::Undef => {
            Err(Error::at(global.pos, format!("`{}` is in LDS, which cannot be initialised", global.display_name())))
        }
        _ => Ok(()),
    }
}
