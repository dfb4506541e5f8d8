// The declarations that all files share, control flow, calls and the stack.
//
// An instruction without a space is printed with its results and operands after it. Otherwise it is a template;
// `src/print/template.rs` lists what each `$` stands for.

// `src/features.rs` says when each of these holds.
feature sm72 sm75 sm80 sm86 sm89 sm90 sm100;
feature sm90a sm90a_100f_110f_120f sm100f sm100f_110f sm100f_110f_120f sm100a_103a_107a sm100a_110a sm100a_103a_107a_110a sm103a_107a sm120f sm120a_121a;
feature ptx61 ptx62 ptx63 ptx64 ptx65 ptx70 ptx71 ptx72 ptx73 ptx74 ptx75 ptx76 ptx77 ptx78;
feature ptx80 ptx81 ptx83 ptx84 ptx85 ptx86 ptx87 ptx88;
feature until_ptx63 until_ptx64 unified_textures separate_samplers;

predicate contract may_lose_nan approximate loose is_one leaves_a_byte byte_access half_access;
splitter address -> 2;
splitter signed_word -> 1;
splitter unsigned_word -> 1;
splitter scale -> 1;
splitter byte_source -> 2;

jump() => "$jump"();
branch(condition) => "$branch"(condition);
jump_table(index) => "$jump_table"(index);
return() => "ret"();
// Were control to fall through, `ptxas` would see paths that do not exist, and barriers on them would look divergent.
unreachable() => "exit"();
trap() => "trap"();
debug_trap() => "brkpt"();

// The immediates of these three number an entry of the function's calls, and that of `inline_asm` one of its statements.
node writes open_call() => "$open_call"();
node writes call(...) => "$call";
node writes close_call() => "$close_call"();
node writes inline_asm(...) => "$asm";

stack_allocate:i64(size, align) if ptx73 => "alloca.u64"(size, align);
stack_allocate:i32(size, align) if ptx73 => "alloca.u32"(size, align);
for (t u) in (i32 u32) (i64 u64) {
    stack_save:<t>() if ptx73 => "stacksave.<u>"();
    stack_restore(saved:<t>) if ptx73 => "stackrestore.<u>"(saved);
}

cycle_counter() => "mov.u64 $d, %clock64"();
steady_counter() => "mov.u64 $d, %globaltimer"();
