// The declarations that all files share, control flow, calls and the stack.
//
// An instruction is named as in the opcode tables. Its operands fill its source positions in order, as many for each
// as make up its width; a tied destination comes first, and an immediate last. A carry that no operand names is VCC.
// Operands need not be of the right bank: `src/lower/` copies what is not. It also has the suffixes, such as `.clamp`,
// and the instructions whose names have no prefix, which are not real. `build/check.rs` checks every output.

// `Config::has_pattern_feature` says which of these hold: by the size of a wave, by the row, and by the opcode table.
feature wave32 wave64;
feature shader_cycles long_shader_cycles skips_nans multiplies_indices;
feature memtime sendmsg_rtn denorm_mode scalar_stores packed_f32 xor3 lshl_add_u64 fma_legacy fp8_conversions;
feature permlane16 permlane64 ds_cmpst ds_cmpstore lds_add_f64 atomic_add_f64 atomic_add_v2f16 atomic_minmax_f32;
feature atomic_minmax_f64 atomic_csub dot_signed dot_mixed_signs dot2_integer dot2_f32_bf16 dot2_16_bit mfma mfma_xf32;
feature mfma_wide_i8 mfma_fp8 wmma repeated_wmma loads_into_lds sdwa wide_loads_into_lds mfma_long mfma_scaled smfmac;
feature scaled_conversions minimum3 atomic_add_v2bf16 half_results lds_opcodes lds_flag barrier mfma_narrow;
feature atomic_add_f32 flat_add_f32 packed_atomics cdna4_additions rdna4_additions;
// These depend on the function: on its float mode, and on whether its work-groups are no larger than a wave.
feature canonical_max one_wave;

// `scalar` holds for a node that the scalar unit computes.
predicate scalar contract unused in_24_bits in_24_signed_bits in_16_bits in_16_signed_bits small_shift leaves_a_byte is_clamp is_quiet;
predicate has_half_operand has_field_operand has_swizzled_operand;
predicate in_lds in_global in_flat in_scratch;
predicate bytes_1 bytes_2 bytes_4 bytes_8 bytes_12 bytes_16;
splitter global_address_mode -> i32|i64, i64, imm;
splitter global_base -> i32|i64, i64;
splitter scalar_address_mode -> i64, i32, imm;
splitter scratch_address_mode -> i32, i32, imm;
splitter lds_address_mode -> i32, imm;
splitter buffer_offset -> i32|i64, imm;
splitter low_field -> imm;
splitter byte_source -> i32, imm;
splitter widened -> f16|f32, imm;
splitter field -> i32, imm;
splitter swizzled -> i32, imm;
splitter fills_upper_half -> i32, i32, imm;
splitter fills_lower_half -> i32, i32, imm;
splitter filled_by -> i32;
splitter power_of_two -> imm;

jump() => jump();
unreachable() => jump();
branch(condition) => branch(condition);
return(values...) => return(values...);
trap() => s_trap(2);
debug_trap() => s_trap(3);

// The immediate is the register, numbered as an operand.
node pure uniform input() -> i32 => input();
// Stack arguments, at the offset in the immediate.
node pure uniform incoming_address() -> i32 => frame_address();
node pure uniform outgoing_address() -> i32 => frame_address();
// The high word of the flat addresses of the space in the immediate.
node pure uniform aperture() -> i32 => aperture();
// The callee's address, then the words that go in registers. The immediate numbers the call.
node writes call(...) => call;
node writes inline_asm(...) => inline_asm;

frame_address() => frame_address();
global_address() => global_address();
stack_allocate(size, align@const()) => stack_allocate(size, align);
stack_save() => stack_save();
stack_restore(saved) => stack_restore(saved);

cycle_counter() if memtime => s_memtime();
steady_counter() if memtime => s_memrealtime();
cycle_counter() if shader_cycles => pair(s_getreg_b32:i32(0x981d), 0);
cycle_counter() if long_shader_cycles => read_cycles();
steady_counter() if sendmsg_rtn => s_sendmsg_rtn_b64(131);
