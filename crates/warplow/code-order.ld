/* Takes code that most compilations never run out from between the rest. The system maps code in runs of 64 kB, so the
   fewer runs a compilation touches, the fewer page faults it has.

   Each function has a section that is named after its mangled path. The first pattern that matches takes it, and one that
   matches nothing does no harm. */
SECTIONS {
  .text.apart : {
    /* Often run, although a later pattern would take it */
    *(.text.unlikely.*raw_vec* .text.unlikely.*reserve_rehash* .text.unlikely.*option_flags* .text.unlikely.*TargetFlags*)
    *(.text.unlikely.*3std* .text.unlikely.*4cell* .text.unlikely.*smallvec* .text.unlikely.*cranelift*)
    *(.text.unlikely.*Templates* .text.unlikely.*6padded* .text.unlikely.*7builder*)
    *(.text.*loop_tail_calls* .text.*smallsort*insertion* .text.*slice*sort*ipnsort* .text.*slice*sort*driftsort*)
    *(.text.*slice*sort_by_key* .text.*drift*sort* .text.*drop_in_place*events* .text.*drop_in_place*record*Match*)
    *(.text.*quad*float_operation* .text.*quad*convert_float* .text.*3std*detect* .text.*MatchesError*unwrap*)

    /* Errors and backtraces */
    *(.text.unlikely.* .text.*clap_builder*error* .text.*strsim*)
    *(.text.*gimli* .text.*addr2line* .text.*rustc_demangle* .text.*miniz* .text.*backtrace*)
    /* Help, and the other subcommands */
    *(.text.*clap_builder*output* .text.*clap_complete* .text.*warplow_command*3run* .text.*explain* .text.*record*)
    *(.text.*warplow_sim* .text.*warplow_launch* .text.*warplow_cuda* .text.*libloading* .text.*serde* .text.*btree*)
    *(.text.*indicatif* .text.*7console* .text.*signal_hook* .text.*4mpmc* .text.*flt2dec*)
    *(.text.*launcher* .text.*3sys*process* .text.*6object*)
    /* Rare input */
    *(.text.*apfloat* .text.*literals*round* .text.*translate*named* .text.*fat_pointers*)
    *(.text.*legalize*math* .text.*legalize*soft_float* .text.*legalize*quad* .text.*legalize*wide*)
    *(.text.*legalize*atomic* .text.*legalize*float_bits*)
    *(.text.*warplow_ir5print* .text.*warplow_ir*4link* .text.*warplow_ir*bitcode*)
    /* The optimiser */
    *(.text.*interprocedural* .text.*8optimize* .text.*warplow_opt*ranges* .text.*warplow_opt*events* .text.*warplow_opt*copy_*)
    /* AMD */
    *(.text.*slice*sort* .text.*block_graph* .text.*induction* .text.*loop_addresses* .text.*warplow_amdgpu*)
  }
} INSERT BEFORE .text;
