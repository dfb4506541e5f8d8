//! The dominator tree against the definition of dominance, on random graphs.

use warplow_ir::{Block, Body, DomTree};

fn reachable_without(body: &Body, avoided: Option<Block>) -> Vec<Block> {
    let (mut found, mut work) = (Vec::new(), vec![Body::ENTRY]);
    while let Some(block) = work.pop() {
        if Some(block) != avoided && !found.contains(&block) {
            found.push(block);
            work.extend(body.successors(block));
        }
    }
    found
}

#[test]
fn agrees_with_the_definition() {
    let (mut random, mut tree) = (fastrand::Rng::with_seed(2), DomTree::default());
    for _ in 0..500 {
        let count = random.usize(2..20);
        let mut source = "define void @f(i1 %c) {\n".to_owned();
        for block in 0..count {
            let (first, second) = ((block + 1).min(count - 1), random.usize(1..count));
            let first = if random.bool() { first } else { random.usize(1..count) };
            source += &format!("b{block}: br i1 %c, label %b{first}, label %b{second}\n");
        }
        let unit = warplow_ir::read((source + "}").as_bytes(), &mut |_, layout| Ok(layout.clone())).unwrap();
        let body = &unit.bodies[0].1;
        tree.compute(body);
        let reachable = reachable_without(body, None);
        assert_eq!(tree.preorder().len(), reachable.len());
        for above in body.blocks.keys() {
            let still_reachable = reachable_without(body, Some(above));
            for below in body.blocks.keys() {
                let dominates = reachable.contains(&below) && !still_reachable.contains(&below);
                assert_eq!(tree.dominates(above, below), dominates);
                let is_child = tree.children(above).any(|child| child == below);
                assert_eq!(is_child, dominates && tree.depth(below) == tree.depth(above) + 1);
                assert_eq!(is_child, tree.immediate_dominator(below) == Some(above));
            }
        }
    }
}
