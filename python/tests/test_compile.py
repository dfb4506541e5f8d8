import pickle
import sys
import threading

import numpy as np
import pytest

import warplow

KERNEL = """define spir_kernel void @k(ptr addrspace(1) %out, float %x, i16 %n, <2 x i32> %pair) {
  %y = call float @square(float %x)
  %z = fadd float %y, %x
  store float %z, ptr addrspace(1) %out
  ret void
}
declare float @square(float)
"""
SQUARE = "define float @square(float %x) {\n  %y = fmul float %x, %x\n  ret float %y\n}\n"


def test_sources_of_every_form_give_the_same_code(examples):
    path = examples / "saxpy.sm_80.ll"
    forms = [path, path.read_text(), path.read_bytes(), bytearray(path.read_bytes()), memoryview(path.read_bytes())]
    [output] = {warplow.compile(form, "sm_90") for form in [*forms, [path]]}
    assert ".target sm_90" in output.text and bytes(output) == output.code
    assert pickle.loads(pickle.dumps(output)) == output


@pytest.mark.parametrize("processor", ["sm_80", "gfx942", "gfx1100"])
def test_modules_and_libraries_are_linked(processor):
    assert processor in warplow.processors()
    for output in warplow.compile([KERNEL, SQUARE], processor), warplow.compile(KERNEL, processor, libraries=SQUARE):
        out = np.zeros(1, np.float32)
        warplow.run(output, out, 3, 0, bytes(8), grid=1, block=1)
        assert out[0] == 12


def test_bitcode_is_a_module_or_a_library():
    from numba.cuda.cudadrv.libs import open_libdevice

    output = warplow.compile(KERNEL.replace("@square", "@__nv_cbrtf"), "sm_80", libraries=[open_libdevice()])
    out = np.zeros(1, np.float32)
    warplow.run(output, out, 27, 0, bytes(8), grid=1, block=1)
    assert out[0] == 30


@pytest.mark.parametrize("processor", ["sm_80", "gfx942"])
def test_kernels_are_described(processor):
    [kernel] = warplow.compile(KERNEL, processor, libraries=SQUARE).kernels
    assert kernel.name == "k"
    assert [(p.kind, p.offset, p.size, p.align, p.address_space) for p in kernel.parameters] == [
        ("pointer", 0, 8, 8, 1),
        ("float", 8, 4, 4, None),
        ("integer", 12, 2, 2, None),
        ("other", 16, 8, 8, None),
    ]
    assert kernel.resources.shared_bytes == 0
    assert bool(kernel.resources.vgprs) == (kernel.launch_bounds.max_threads == 1024) == (processor == "gfx942")


def test_a_required_block_is_a_tuple():
    [kernel] = warplow.compile('define ptx_kernel void @k() "nvvm.reqntid"="32,2" { ret void }', "sm_80").kernels
    assert kernel.launch_bounds.required_block == (32, 2, 1)


@pytest.mark.parametrize(
    ("options", "sign"),
    [
        ({"features": "+ptx87"}, ".version 8.7"),
        ({"triple": "nvptx64-nvidia-nvcl"}, "texmode_independent"),
        ({"optimize": True, "fp_contract": "fast"}, "fma.rn.f32"),
        ({"flush_subnormals": True}, "mul.rn.ftz.f32"),
        ({"short_pointers": True}, ".u32 .ptr .shared"),
        ({"definitions": {"X": 12345}}, "12345"),
        ({"opt_level": 0}, ".local"),
    ],
)
def test_options_take_effect(options, sign):
    more = """@name = private constant [2 x i8] c"X\\00"
    define ptx_kernel void @other(ptr addrspace(3) %out) {
      %slot = alloca i32
      %answer = call i32 @__nvvm_reflect(ptr @name)
      store i32 %answer, ptr addrspace(3) %out
      ret void
    }
    define i32 @through_memory(i32 %x) {
      %slot = alloca i32
      store i32 %x, ptr %slot
      %y = load i32, ptr %slot
      ret i32 %y
    }
    declare i32 @__nvvm_reflect(ptr)"""
    assert sign in warplow.compile([KERNEL, SQUARE, more], "sm_80", **options).text
    assert sign not in warplow.compile([KERNEL, SQUARE, more], "sm_80").text


def test_file_types():
    def output(file_type):
        return warplow.compile(SQUARE, "gfx942", file_type=file_type)

    assert "v_mul_f32" in output("asm").text
    assert [output(file_type).code[16] for file_type in ("obj", "hsaco", "loadable")] == [1, 3, 3]
    with pytest.raises(ValueError, match="ELF"):
        _ = output("obj").text


def test_an_error_has_its_place_and_survives_pickling(tmp_path):
    path = tmp_path / "bad.ll"
    path.write_text(SQUARE.replace("fmul", "fmull"))
    with pytest.raises(warplow.Error) as raised:
        warplow.compile([KERNEL, path], "sm_80")
    for error in raised.value, pickle.loads(pickle.dumps(raised.value)):
        assert (error.kind, error.file, error.line, error.column) == ("module", str(path), 2, 8)
        assert str(error).startswith(f"{path}:2:8: error: {error.message}\n  %y = fmull")


@pytest.mark.parametrize(
    ("source", "options", "exception", "part"),
    [
        (SQUARE, {"processor": "sm80"}, warplow.Error, "did you mean `sm_80`"),
        ([], {}, warplow.Error, "no module"),
        (b"BC\xc0\xde\x01", {}, warplow.Error, "<module 0>"),
        (__file__, {}, warplow.Error, "pathlib.Path"),
        (None, {}, TypeError, "NoneType"),
        (SQUARE, {"opt_level": 4}, ValueError, "opt_level"),
        (SQUARE, {"file_type": "ptx"}, ValueError, "file_type"),
        (SQUARE, {"processor": 80}, TypeError, "str"),
    ],
)
def test_bad_input_is_refused(source, options, exception, part):
    with pytest.raises(exception, match=part):
        warplow.compile(source, **{"processor": "sm_80"} | options)


def test_other_threads_run_during_a_compilation():
    source, events = "".join(SQUARE.replace("@square", f"@f{number}") for number in range(5000)), []

    def work():
        warplow.compile(source, "gfx942", threads=1)
        events.append("compiled")

    # Python then switches threads only where one gives up the GIL.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        warplow.compile(SQUARE, "gfx942")
        worker = threading.Thread(target=work)
        worker.start()
        events.append("meanwhile")
        worker.join()
    finally:
        sys.setswitchinterval(interval)
    assert events == ["meanwhile", "compiled"]


def test_a_compiler_that_is_kept_notices_another_library():
    compiler = warplow.Compiler()
    libraries = [SQUARE, SQUARE.replace("fmul", "fdiv"), SQUARE]
    kept = [warplow.compile(KERNEL, "sm_80", libraries=library, compiler=compiler) for library in libraries]
    assert kept == [warplow.compile(KERNEL, "sm_80", libraries=library) for library in libraries]
    assert kept[0] != kept[1]
    with pytest.raises(TypeError):
        warplow.compile(KERNEL, "sm_80", compiler="gcc")
