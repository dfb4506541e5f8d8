// NVVM intrinsics for address spaces, caches, asynchronous copies and memory barriers.

for space in global shared const local {
    intrinsic pure nvvm.isspacep.<space>(ptr) -> i1 => "isspacep.<space> $d, $0..1";
}
intrinsic pure nvvm.isspacep.shared.cluster(ptr) -> i1 if sm90 ptx78 => "isspacep.shared::cluster $d, $0..1";
for (name space) in ("" "") (.shared.cluster ".shared::cluster") {
    intrinsic pure nvvm.mapa<name>(ptr, i32) -> ptr if sm90 ptx78 => "mapa<space>.u$width";
    intrinsic pure nvvm.getctarank<name>(ptr) -> i32 if sm90 ptx78 => "getctarank<space>.u$width";
}

for level in L1 L2, space in "" .global .local {
    intrinsic pinned nvvm.prefetch<space>.<level>(ptr) => "prefetch<space>.<level> [$0..1]";
}
for priority in last normal {
    intrinsic pinned nvvm.prefetch.global.L2.evict.<priority>(ptr) if sm80 ptx74 => "prefetch.global.L2::evict_<priority> [$0..1]";
}
intrinsic pinned nvvm.prefetchu.L1(ptr) => "prefetchu.L1 [$0..1]";
intrinsic pinned nvvm.prefetch.tensormap(ptr) if sm90 ptx80 => "prefetch$space.tensormap [$0..1]";
for space in "" .global {
    intrinsic writes nvvm.discard<space>.L2(ptr, imm) if sm80 ptx74 => "discard<space>.L2 [$0..1], $1";
    intrinsic pinned nvvm.applypriority<space>.L2.evict.normal(ptr, imm) if sm80 ptx74
        => "applypriority<space>.L2::evict_normal [$0..1], $1";
}

for (cache bytes) in (ca 4) (ca 8) (ca 16) (cg 16) {
    intrinsic writes nvvm.cp.async.<cache>.shared.global.<bytes>(ptr, ptr) if sm80 ptx70
        => "cp.async.<cache>.shared.global [$0..1], [$1..2], <bytes>";
    intrinsic writes nvvm.cp.async.<cache>.shared.global.<bytes>.s(ptr, ptr, i32) if sm80 ptx70
        => "cp.async.<cache>.shared.global [$0..1], [$1..2], <bytes>, $2";
}
intrinsic writes nvvm.cp.async.commit.group() if sm80 ptx70 => "cp.async.commit_group";
intrinsic writes nvvm.cp.async.wait.group(imm) if sm80 ptx70 => "cp.async.wait_group";
intrinsic writes nvvm.cp.async.wait.all() if sm80 ptx70 => "cp.async.wait_all";

intrinsic writes nvvm.cp.async.bulk.commit.group() if sm90 ptx80 => "cp.async.bulk.commit_group";
for read in "" .read {
    intrinsic writes nvvm.cp.async.bulk.wait.group<read>(imm) if sm90 ptx80 => "cp.async.bulk.wait_group<read>";
}
intrinsic writes nvvm.cp.async.bulk.shared.cta.to.cluster(ptr, ptr, ptr, i32) if sm90 ptx80
    => "cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [$0..1], [$2..3], $3, [$1..2]";
intrinsic writes nvvm.cp.async.bulk.global.to.shared.cluster(ptr, ptr, ptr, i32, i16, i64, imm, imm);
intrinsic writes nvvm.cp.async.bulk.global.to.shared.cta(ptr, ptr, ptr, i32, i64, imm);
intrinsic writes nvvm.cp.async.bulk.shared.cta.to.global(ptr, ptr, i32, i64, imm);
intrinsic pinned nvvm.cp.async.bulk.prefetch.L2(ptr, i32, i64, imm);
// Trailing flags say which of the optional operands count.
for (hinted hint policy) in (0 "" "") (-1 ".L2::cache_hint" ", $0..1") {
    for (multicast cast mask) in (0 "" "") (-1 ".multicast::cluster" ", $5..6") {
        nvvm.cp.async.bulk.global.to.shared.cluster(to, barrier, from, size, ctas, cache, <multicast>, <hinted>) if sm90 ptx80
            => "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes<cast><hint> [$1..2], [$2..3], $3, [$4..5]<mask><policy>"
            (cache, to, from, size, barrier, ctas);
    }
    nvvm.cp.async.bulk.global.to.shared.cta(to, barrier, from, size, cache, <hinted>) if sm90 ptx86
        => "cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes<hint> [$1..2], [$2..3], $3, [$4..5]<policy>"
        (cache, to, from, size, barrier);
    nvvm.cp.async.bulk.shared.cta.to.global(to, from, size, cache, <hinted>) if sm90 ptx80
        => "cp.async.bulk.global.shared::cta.bulk_group<hint> [$1..2], [$2..3], $3<policy>"(cache, to, from, size);
    nvvm.cp.async.bulk.prefetch.L2(from, size, cache, <hinted>) if sm90 ptx80
        => "cp.async.bulk.prefetch.L2.global<hint> [$1..2], $2<policy>"(cache, from, size);
}

for shared in "" .shared {
    for noinc in "" .noinc {
        intrinsic writes nvvm.cp.async.mbarrier.arrive<noinc><shared>(ptr) if sm80 ptx70 => "cp.async.mbarrier.arrive<noinc><shared>.b64 [$0..1]";
    }
    intrinsic writes nvvm.mbarrier.init<shared>(ptr, i32) if sm80 ptx70 => "mbarrier.init<shared>.b64 [$0..1], $1";
    intrinsic writes nvvm.mbarrier.inval<shared>(ptr) if sm80 ptx70 => "mbarrier.inval<shared>.b64 [$0..1]";
    intrinsic writes nvvm.mbarrier.test.wait<shared>(ptr, i64) -> i1 if sm80 ptx70 => "mbarrier.test_wait<shared>.b64 $d, [$0..1], $1..2";
    for (name op) in (arrive arrive) (arrive.drop arrive_drop) {
        intrinsic writes nvvm.mbarrier.<name><shared>(ptr) -> i64 if sm80 ptx70 => "mbarrier.<op><shared>.b64 $d, [$0..1]";
        intrinsic writes nvvm.mbarrier.<name>.noComplete<shared>(ptr, i32) -> i64 if sm80 ptx70
            => "mbarrier.<op>.noComplete<shared>.b64 $d, [$0..1], $1";
    }
}
intrinsic pure nvvm.mbarrier.pending.count(i64) -> i32 if sm80 ptx70 => "mbarrier.pending_count.b64 $d, $0..1";

for scope in cta cluster {
    for (name op) in (expect.tx expect_tx) (complete.tx complete_tx), space in cta cluster {
        intrinsic writes nvvm.mbarrier.<name>.scope.<scope>.space.<space>(ptr, i32) if sm90 ptx80
            => "mbarrier.<op>.relaxed.<scope>.shared::<space>.b64 [$0..1], $1";
    }
    for (relaxed release acquire ptx) in ("" release acquire ptx80) (.relaxed relaxed relaxed ptx86) {
        for (name op) in (arrive arrive) (arrive.drop arrive_drop) (arrive.expect.tx arrive.expect_tx) (arrive.drop.expect.tx arrive_drop.expect_tx) {
            intrinsic writes nvvm.mbarrier.<name><relaxed>.scope.<scope>.space.cta(ptr, i32) -> i64 if sm90 <ptx>
                => "mbarrier.<op>.<release>.<scope>.shared.b64 $d, [$0..1], $1";
            intrinsic writes nvvm.mbarrier.<name><relaxed>.scope.<scope>.space.cluster(ptr, i32) if sm90 <ptx>
                => "mbarrier.<op>.<release>.<scope>.shared::cluster.b64 _, [$0..1], $1";
        }
        for (parity t) in ("" i64) (.parity i32) {
            for kind in test try {
                intrinsic writes nvvm.mbarrier.<kind>.wait<parity><relaxed>.scope.<scope>.space.cta(ptr, <t>) -> i1 if sm90 <ptx>
                    => "mbarrier.<kind>_wait<parity>.<acquire>.<scope>.shared.b64 $d, [$0..1], $1..2";
            }
            intrinsic writes nvvm.mbarrier.try.wait<parity>.tl<relaxed>.scope.<scope>.space.cta(ptr, <t>, i32) -> i1 if sm90 <ptx>
                => "mbarrier.try_wait<parity>.<acquire>.<scope>.shared.b64 $d, [$0..1], $1..2, $2";
        }
    }
}
