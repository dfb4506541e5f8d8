//! NVPTX's address spaces.

pub const GENERIC: u32 = 0;
pub const GLOBAL: u32 = 1;
pub const SHARED: u32 = 3;
pub const CONST: u32 = 4;
pub const LOCAL: u32 = 5;
pub const SHARED_CLUSTER: u32 = 7;
pub const PARAM: u32 = 101;

/// The state space as an instruction names it.
pub fn suffix(space: u32) -> Option<&'static str> {
    Some(match space {
        GENERIC => "",
        GLOBAL => ".global",
        SHARED => ".shared",
        CONST => ".const",
        LOCAL => ".local",
        SHARED_CLUSTER => ".shared::cluster",
        PARAM => ".param",
        _ => return None,
    })
}

/// Whether other threads can write there, so that volatility and ordering mean something.
pub fn is_shared_among_threads(space: u32) -> bool {
    matches!(space, GENERIC | GLOBAL | SHARED | SHARED_CLUSTER)
}

/// Where a variable lives: one that is declared as generic is global.
pub fn of_variable(declared: u32) -> u32 {
    if declared == GENERIC { GLOBAL } else { declared }
}
