//! gfx12's temporal hints and scopes, as text.

use super::{name_of, named};
use crate::{Flags, Format, Row, Traits};

const SCOPES: [(&str, Flags); 4] = [
    ("SCOPE_CU", Flags::empty()),
    ("SCOPE_SE", Flags::SCOPE_SE),
    ("SCOPE_DEV", Flags::SCOPE_DEV),
    ("SCOPE_SYS", Flags::SCOPE_SYS),
];
const HINT_BITS: [Flags; 3] = [Flags::GLC, Flags::SLC, Flags::DLC];

fn hint_flags(hint: usize) -> Flags {
    (0..3).filter(|bit| hint >> bit & 1 == 1).map(|bit| HINT_BITS[bit]).collect()
}

/// The name of the hint among `flags`, unless it is a reserved one. Some names depend on the scope.
pub(crate) fn temporal_hint(row: &Row, flags: Flags) -> Option<&'static str> {
    let hint = (0..3).filter(|&bit| flags.contains(HINT_BITS[bit])).fold(0, |hint, bit| hint | 1 << bit);
    let is_system = flags.contains(Flags::SCOPE_SYS);
    let names: &[&str] = if row.traits.contains(Traits::ATOMIC) {
        let cascades = flags.contains(Flags::SCOPE_DEV);
        let [regular, streamed] = if cascades { ["TH_ATOMIC_CASCADE_RT", "TH_ATOMIC_CASCADE_NT"] } else { [""; 2] };
        // `llvm-mc` takes this one for a load's bypass, at the system's scope.
        let third = if is_system { "" } else { "TH_ATOMIC_NT_RETURN" };
        &["TH_ATOMIC_RT", "TH_ATOMIC_RETURN", "TH_ATOMIC_NT", third, regular, "", streamed]
    } else if row.traits.contains(Traits::STORE) {
        let third = if is_system { "TH_STORE_BYPASS" } else { "TH_STORE_WB" };
        &[
            "TH_STORE_RT",
            "TH_STORE_NT",
            "TH_STORE_HT",
            third,
            "TH_STORE_NT_RT",
            "TH_STORE_RT_NT",
            "TH_STORE_NT_HT",
            "TH_STORE_NT_WB",
        ]
    } else {
        let third = if is_system { "TH_LOAD_BYPASS" } else { "TH_LOAD_LU" };
        &["TH_LOAD_RT", "TH_LOAD_NT", "TH_LOAD_HT", third, "TH_LOAD_NT_RT", "TH_LOAD_RT_NT", "TH_LOAD_NT_HT"]
    };
    names.get(hint).copied().filter(|name| !name.is_empty() && (hint < 4 || row.format != Format::Smem))
}

/// The words for `flags`, without those that are the default.
pub(super) fn words(row: &Row, flags: Flags) -> impl Iterator<Item = (&'static str, &'static str)> {
    let hint = temporal_hint(row, flags).filter(|_| flags.intersects(hint_flags(7)));
    let scope = name_of(&SCOPES[1..], flags & Flags::SCOPE_SYS);
    [("th", hint), ("scope", scope)].into_iter().filter_map(|(key, name)| Some((key, name?)))
}

/// The flags for `key:name`.
pub(super) fn parse(row: &Row, key: &str, name: &str) -> Option<Flags> {
    if key == "scope" {
        return named(&SCOPES, name);
    }
    let is_named = |hint: &Flags| SCOPES.iter().any(|scope| temporal_hint(row, *hint | scope.1) == Some(name));
    (0..8).map(hint_flags).find(is_named)
}
