//! What the library promises a host: true descriptions of kernels, safety among threads, and a small stack.

use warplow::{ErrorKind, FileType, Kernel, Number, Options, Output, ParameterKind};

fn compile(source: &str, processor: &str) -> Output {
    warplow::compile(source.as_bytes(), &Options::for_processor(processor)).unwrap()
}

/// Each parameter's offset, size and address space.
fn layout(kernel: &Kernel) -> Vec<(u64, u64, Option<u32>)> {
    let space = |kind| if let ParameterKind::Pointer { address_space } = kind { Some(address_space) } else { None };
    assert!(kernel.parameters.iter().all(|parameter| parameter.offset % parameter.align == 0));
    kernel.parameters.iter().map(|parameter| (parameter.offset, parameter.size, space(parameter.kind))).collect()
}

/// Kernels with random parameters. `indirect` is how the vendor passes an aggregate in memory.
fn random_signatures(indirect: &str) -> String {
    let types = "i1|i8|i16|i24|i32|i64|i128|half|float|double|<2 x half>|<3 x float>|<2 x ptr>|{ i8, double }|[3 x i8]|{}\
        |ptr|ptr addrspace(1) align 16|ptr addrspace(3)|ptr addrspace(4)";
    let in_memory = [format!("{indirect}([5 x i16])"), format!("{indirect}({{ i8, i32 }}) align 32")];
    let types: Vec<&str> = types.split('|').chain(in_memory.iter().map(String::as_str)).collect();
    let mut random = fastrand::Rng::with_seed(1);
    let kernel = |n| {
        let parameters: Vec<_> = (0..n % 9).map(|_| types[random.usize(..types.len())]).collect();
        format!("define spir_kernel void @k.{n}({}) {{ ret void }}\n", parameters.join(", "))
    };
    (0..100).map(kernel).collect()
}

#[test]
fn parameters_are_those_that_the_ptx_declares() {
    let output = compile(&random_signatures("ptr byval"), "sm_80");
    let ptx = String::from_utf8(output.bytes).unwrap();
    assert_eq!(output.kernels.len(), 100);
    for (entry, kernel) in ptx.split(".entry ").skip(1).zip(&output.kernels) {
        let (name, list) = entry.split_once(')').unwrap().0.split_once('(').unwrap();
        let mut end = 0u64;
        let declared = list.split_terminator(',').map(|declaration| {
            let words: Vec<_> = declaration.split([' ', '[', ']']).filter(|word| !word.is_empty()).collect();
            let (size, align) = match words[1..] {
                [".align", align, ".b8", _, size] => (size.parse().unwrap(), align.parse().unwrap()),
                _ => words[1][2..].parse().map(|bits: u64| (bits / 8, bits / 8)).unwrap(),
            };
            let space = [(".global", 1), (".shared", 3), (".const", 4), (".ptr", 0)];
            end = end.next_multiple_of(align) + size;
            (end - size, size, space.iter().find(|space| words.contains(&space.0)).map(|space| space.1))
        });
        assert_eq!((name, declared.collect()), (&*kernel.name, layout(kernel)));
    }
}

#[test]
fn parameters_are_those_of_amds_metadata() {
    let output = compile(&random_signatures("ptr addrspace(4) byref"), "gfx942");
    let text = String::from_utf8(output.bytes).unwrap();
    assert_eq!(output.kernels.len(), 100);
    let entries: Vec<_> = text.split("- .agpr_count:").skip(1).collect();
    assert_eq!(entries.len(), 100);
    for (entry, kernel) in entries.iter().zip(&output.kernels) {
        let field = |text: &str, key| {
            Some(text.split_once(key)?.1.lines().next()?.rsplit(' ').next()?.replace(['"', '\''], ""))
        };
        let number = |text, key| field(text, key).unwrap().parse::<u64>().unwrap();
        let explicit = entry.split("- .").skip(1).filter(|argument| !argument.contains("hidden_"));
        let listed = explicit.map(|argument| {
            let spaces = ["generic", "global", "region", "local", "constant"];
            let space = field(argument, "address_space:").and_then(|name| spaces.iter().position(|own| *own == name));
            (number(argument, "offset:"), number(argument, ".size:"), space.map(|space| space as u32))
        });
        assert_eq!((field(entry, ".name:").unwrap(), listed.collect()), (kernel.name.clone(), layout(kernel)));
        assert_eq!(kernel.resources.sgprs.map(u64::from), Some(number(entry, ".sgpr_count:")));
    }
}

#[test]
fn numbers_are_told_from_other_values() {
    let source =
        "define spir_kernel void @k(i1, i64, half, double, bfloat, <2 x i32>, <1 x float>, {i32}, ptr) { ret void }";
    let (integer, float) = (Some(Number::Integer), Some(Number::Float));
    for processor in ["sm_80", "gfx942"] {
        let numbers: Vec<_> = compile(source, processor).kernels[0].parameters.iter().map(|p| p.number).collect();
        assert_eq!(numbers, [integer, integer, float, float, None, None, None, None, None]);
    }
}

#[test]
fn launch_bounds_are_those_in_force() {
    let bounds = |attributes: &str, processor| {
        let source = format!("define spir_kernel void @k() {attributes} {{ ret void }}");
        let bounds = compile(&source, processor).kernels[0].launch_bounds;
        (bounds.max_threads, bounds.required_block, bounds.required_cluster)
    };
    assert_eq!(bounds("", "sm_80"), (None, None, None));
    assert_eq!(bounds(r#""nvvm.maxntid"="16,8" "nvvm.cluster_dim"="2""#, "sm_80"), (Some(128), None, None));
    assert_eq!(
        bounds(r#""nvvm.maxntid"="512" "nvvm.reqntid"="32,2" "nvvm.cluster_dim"="2""#, "sm_90"),
        (Some(64), Some([32, 2, 1]), Some([2, 1, 1]))
    );
    assert_eq!(bounds("", "gfx1100"), (Some(1024), None, None));
    assert_eq!(bounds(r#""amdgpu-flat-work-group-size"="1,256""#, "gfx942"), (Some(256), None, None));
}

#[test]
fn a_kernel_is_charged_for_the_memory_that_it_reaches() {
    let source = "@own = addrspace(3) global [3 x i8] poison
        @deep = addrspace(3) global [4 x double] poison
        @dynamic = external addrspace(3) global [0 x i8]
        define void @callee() noinline {
          store i8 1, ptr addrspace(3) @deep
          call void @callee()
          ret void
        }
        define ptx_kernel void @both() {
          store i8 1, ptr addrspace(3) @own
          store i8 1, ptr addrspace(3) @dynamic
          call void @callee()
          ret void
        }
        define ptx_kernel void @one() { call void @callee()  ret void }
        define ptx_kernel void @none() {
          %frame = alloca [100 x i8]
          store volatile i8 1, ptr %frame
          ret void
        }";
    let kernels = compile(source, "sm_80").kernels;
    let used: Vec<_> = kernels.iter().map(|kernel| kernel.resources).collect();
    let bytes: Vec<_> = used.iter().map(|used| (used.shared_bytes, used.stack_bytes)).collect();
    assert_eq!(bytes, [(48, 0), (32, 0), (0, 100)]);
    assert!(used.iter().all(|used| used.vgprs.is_none() && used.occupancy.is_none()));
}

#[test]
fn many_threads_compile_at_once_to_the_same_bytes() {
    fn crosses_threads<T: Send + Sync>() {}
    crosses_threads::<(Options, warplow::Compiler, warplow::Input, Output, warplow::Error)>();

    let jobs = [
        (include_str!("nvptx/calls.ll"), "sm_80"),
        (include_str!("nvptx/switches.ll"), "sm_90"),
        (include_str!("amdgpu/listings/call.ll"), "gfx942"),
        (include_str!("amdgpu/listings/saxpy.ll"), "gfx1100"),
    ];
    let run = |job: usize| {
        let mut options = Options::for_processor(jobs[job % 4].1);
        (options.optimize, options.file_type) = (job >= 4, FileType::Assembly);
        warplow::compile(jobs[job % 4].0.as_bytes(), &options).map(|output| (output.bytes, output.kernels)).unwrap()
    };
    let (alone, start) = (&Vec::from_iter((0..8).map(run)), &std::sync::Barrier::new(16));
    std::thread::scope(|scope| {
        for thread in 0..16 {
            scope.spawn(move || {
                start.wait();
                (thread..thread + 8).for_each(|job| assert!(run(job % 8) == alone[job % 8]));
            });
        }
    });
}

const NESTED_MODULES: usize = 4;

/// Modules in which something nests `depth` deep, and then those in which something chains as far.
fn deep_modules(depth: usize) -> Vec<String> {
    let nest = |open: &str, core: &str, close: &str| [&open.repeat(depth), core, &close.repeat(depth)].concat();
    let chain = |link: &dyn Fn(usize, usize) -> String| (0..depth).map(|n| link(n, n + 1) + "\n").collect::<String>();
    let function =
        |body: String| format!("define spir_kernel void @f(ptr %p, i32 %v0, i1 %c) {{\n{body}\nret void }}\n");
    let copy = |ty: &str| function(format!("%x = load {ty}, ptr %p\nstore volatile {ty} %x, ptr %p"));
    let global = "@g = addrspace(1) global i8 0\n";
    vec![
        copy(&nest("{ ", "i32", " }")),
        chain(&|n, next| format!("%t{next} = type [1 x %t{n}]")) + "%t0 = type { i8 }\n" + &copy(&format!("%t{depth}")),
        function(format!(
            "store i64 {}, ptr %p",
            nest("add (i64 ", "ptrtoint (ptr addrspace(1) @g to i64)", ", i64 1)")
        )) + global,
        format!("!0 = {}", nest("!{", "", "}")),
        function(
            chain(&|n, next| format!("%v{next} = mul i32 %v{n}, %v{n}")) + &format!("store i32 %v{depth}, ptr %p"),
        ),
        function(
            "br label %in0\n".to_owned()
                + &chain(&|n, next| {
                    format!("in{n}: store volatile i32 {n}, ptr %p\nbr i1 %c, label %in{next}, label %out{n}")
                })
                + &chain(&|n, next| format!("out{next}: store volatile i32 {n}, ptr %p\nbr label %out{n}"))
                + &format!("in{depth}: br label %out{depth}\nout0:"),
        ),
        chain(&|n, next| format!("define internal void @c{next}(ptr %p) {{ call void @c{n}(ptr %p)  ret void }}"))
            + "define internal void @c0(ptr %p) { store i8 0, ptr %p  ret void }\n"
            + &function(format!("call void @c{depth}(ptr %p)")),
        chain(&|n, next| format!("@v{n} = addrspace(1) global ptr addrspace(1) @v{next}"))
            + &format!("@v{depth} = addrspace(1) global i8 0"),
    ]
}

#[test]
fn deep_input_fits_a_small_stack() {
    // The first depth is just within the readers' limit on nesting.
    for depth in [120, 2000] {
        for (index, source) in deep_modules(depth).iter().enumerate() {
            // Up to that limit the readers recurse, and their unoptimised frames are eight times a release's.
            let stack = if index < NESTED_MODULES { 2 << 20 } else { 512 << 10 };
            for (processor, optimize) in [("sm_80", true), ("gfx942", false)] {
                let (mut options, source) = (Options::for_processor(processor), source.clone());
                options.optimize = optimize;
                let work = move || warplow::compile(source.as_bytes(), &options);
                if let Err(error) = std::thread::Builder::new().stack_size(stack).spawn(work).unwrap().join().unwrap() {
                    let is_too_deep = error.kind == ErrorKind::Module && error.message.contains("deep");
                    assert!(depth > 128 && is_too_deep, "module {index}, {depth} deep: {error}");
                }
            }
        }
    }
}
