//! Takes out the front end's promises where they would stop being true, or be in the way.

use crate::edit::editor::Editor;

/// Scopes that are declared hold for one round of a loop, and the passes move accesses from one round to another.
pub(crate) fn drop_declared_scopes(f: &mut Editor) {
    if f.body.declares_scopes {
        f.body.promises.values_mut().for_each(|promises| *promises = promises.without_scopes());
    }
}

/// A marker keeps its operand alive and its block from becoming selects. Says whether there were any.
pub(crate) fn drop_markers(f: &mut Editor) -> bool {
    let markers: Vec<_> = f.body.code.iter().copied().filter(|&value| f[value].op.is_marker()).collect();
    markers.iter().for_each(|&marker| f.remove(marker));
    !markers.is_empty()
}
