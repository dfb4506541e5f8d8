//! Divergence, and the ways in which threads wait for each other.

use crate::{check, launch, module, run, try_run};

const TILE: &str = ".shared .align 16 .b8 tile[512];";
const MINE: &str = "mov.u32 %r1, tile; mad.lo.u32 %r2, %t, 4, %r1;";

#[test]
fn threads_reconverge_whatever_the_order_of_the_text() {
    let body = "bra start;
        join: activemask.b32 %r0; bra done;
        start: mov.u32 %r1, %t;
        loop: setp.eq.u32 %p0, %r1, 0; @%p0 bra join; sub.u32 %r1, %r1, 1; bra loop;
        done:";
    check("", body, 32, |_| u32::MAX);
}

#[test]
fn a_shuffle_meets_threads_at_another_shuffle() {
    let body = "setp.lt.u32 %p0, %t, 16; @%p0 bra low;
        add.u32 %r1, %t, 100; shfl.sync.bfly.b32 %r0, %r1, 16, 31, -1; bra done;
        low: shfl.sync.bfly.b32 %r2, %t, 16, 31, -1; mov.b32 %r0, %r2;
        done:";
    check("", body, 32, |t| if t < 16 { t + 116 } else { t - 16 });
}

#[test]
fn warp_exchanges() {
    check("", "shfl.sync.up.b32 %r0, %t, 3, 0x1800, -1;", 32, |t| if t % 8 < 3 { t } else { t - 3 });
    check("", "shfl.sync.down.b32 %r1|%p0, %t, 3, 0x181f, -1; selp.b32 %r0, 1, 0, %p0;", 32, |t| (t % 8 < 5).into());
    check("", "shfl.sync.idx.b32 %r0, %t, 9, 0x181f, -1;", 32, |t| t / 8 * 8 + 1);
    check("", "and.b32 %r1, %t, 16; shl.b32 %r1, 0xffff, %r1; redux.sync.add.u32 %r0, %t, %r1;", 32, |t| {
        120 + t / 16 * 256
    });
    check("", "setp.lt.u32 %p0, %t, 3; vote.sync.ballot.b32 %r0, !%p0, -1;", 8, |_| 0xf8);
    check("", "and.b32 %r1, %t, 1; match.any.sync.b32 %r0, %r1, -1;", 32, |t| 0x5555_5555 << (t % 2));
    check("", "elect.sync _|%p0, -1; selp.b32 %r0, 1, 0, %p0;", 64, |t| (t % 32 == 0).into());
}

#[test]
fn a_spin_lock_is_fair_within_a_warp_and_between_warps() {
    let body = "spin: atom.cas.b32 %r0, [%base], 0, 1; setp.ne.u32 %p0, %r0, 0; @%p0 bra spin;
        ld.volatile.b32 %r1, [%base+4]; add.u32 %r1, %r1, 1; st.volatile.b32 [%base+4], %r1;
        atom.exch.b32 %r0, [%base], 0;";
    assert_eq!(run("", body, 96)[..2], [0, 96]);
}

#[test]
fn a_block_can_wait_for_a_later_one() {
    let body = "red.add.u32 [%base], 1;
        spin: ld.acquire.gpu.b32 %r0, [%base]; setp.lt.u32 %p0, %r0, 96; @%p0 bra spin;
        red.add.u32 [%base+4], %r0;";
    assert_eq!(try_run(&module("", body), &launch(3, 32)).unwrap()[..2], [96, 96 * 96]);
}

#[test]
fn barriers() {
    let exchange =
        format!("{MINE} st.shared.b32 [%r2], %t; bar.sync 0; xor.b32 %r3, %t, 32; mad.lo.u32 %r3, %r3, 4, %r1;");
    check(TILE, &format!("{exchange} ld.shared.b32 %r0, [%r3];"), 64, |t| t ^ 32);
    check("", "setp.lt.u32 %p0, %t, 45; bar.red.popc.u32 %r0, 0, %p0;", 70, |_| 45);
    // Threads that have exited do not count.
    let after_exits = run("", "setp.ge.u32 %p0, %t, 5; @%p0 exit; bar.sync 0; st.b32 [%out], 1;", 96);
    assert_eq!(after_exits.iter().sum::<u32>(), 5);
    let producer = "setp.lt.u32 %p0, %t, 32; @%p0 bra consume; st.shared.b32 [tile], 7; bar.arrive 1, 64; bra done;";
    check(TILE, &format!("{producer} consume: bar.sync 1, 64; done: ld.shared.b32 %r0, [tile];"), 64, |_| 7);
}

#[test]
fn an_mbarrier_completes_when_all_have_arrived() {
    let body = "setp.eq.u32 %p0, %t, 0; @%p0 mbarrier.init.shared.b64 [tile], 64; bar.sync 0;
        red.add.u32 [%base+400], 1; mbarrier.arrive.shared.b64 %d0, [tile];
        wait: mbarrier.try_wait.shared.b64 %p1, [tile], %d0; @!%p1 bra wait;
        ld.b32 %r0, [%base+400];";
    check(TILE, body, 64, |_| 64);
}

#[test]
fn an_asynchronous_copy_fills_the_rest_with_zeros() {
    let body = "st.global.v2.b32 [%out], {-1, -1}; cp.async.ca.shared.global [tile], [%out], 8, 5;
        cp.async.commit_group; cp.async.commit_group; cp.async.wait_group 1; ld.shared.b32 %r0, [tile+4];";
    check(TILE, body, 1, |_| 0xff);
}
