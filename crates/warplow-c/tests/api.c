/* Calls every function of the header and reads every member of its structs, so that they cannot drift from the
 * library. `cargo xtask c-api` builds it as C and as C++.
 */
#undef NDEBUG
#include <assert.h>
#include <string.h>
#include <warplow.h>

static const char KERNEL[] =
    "@tile = addrspace(3) global [48 x i8] poison\n"
    "declare float @scale(float)\n"
    "define spir_kernel void @k(i8 %byte, ptr addrspace(1) %out, <3 x float> %v, float %x) #0 {\n"
    "  %frame = alloca [100 x i8], addrspace(5)\n"
    "  store volatile i8 %byte, ptr addrspace(5) %frame\n"
    "  store i8 %byte, ptr addrspace(3) @tile\n"
    "  %y = call float @scale(float %x)\n"
    "  %z = fadd float %y, 1.0\n"
    "  store float %z, ptr addrspace(1) %out\n"
    "  ret void\n"
    "}\n"
    "attributes #0 = { \"nvvm.reqntid\"=\"8,4,2\" \"nvvm.cluster_dim\"=\"3,2\" }\n";
static const char LIBRARY[] = "define float @scale(float %x) { %y = fmul float %x, %x  ret float %y }\n"
                              "define void @unused() { ret void }\n";

static WarplowJob *job_for(const char *cpu, const char *module) {
    WarplowJob *job = warplow_job_new();
    assert(warplow_job_set_option(job, "mcpu", cpu) == WARPLOW_OK);
    assert(warplow_job_add_library(job, NULL, LIBRARY, strlen(LIBRARY)) == WARPLOW_OK);
    assert(warplow_job_add_module(job, "k.ll", module, strlen(module)) == WARPLOW_OK);
    return job;
}

static WarplowResult *finish(WarplowJob *job) {
    WarplowResult *result = warplow_compile(job);
    warplow_job_free(job);
    return result;
}

static void expect_error(WarplowResult *result, WarplowStatus status, const char *part) {
    size_t size = 1;
    const WarplowError *error = warplow_result_error(result);
    assert(warplow_result_status(result) == status && error->status == status);
    assert(strstr(error->message, part) && strstr(error->report, part));
    assert(!warplow_result_output(result, &size) && size == 0 && warplow_result_kernel_count(result) == 0);
    warplow_result_free(result);
}

static void describes_nvidia(void) {
    size_t size;
    WarplowResult *result = finish(job_for("sm_90", KERNEL));
    assert(warplow_result_status(result) == WARPLOW_OK && !warplow_result_error(result));
    const char *ptx = (const char *)warplow_result_output(result, &size);
    assert(strlen(ptx) == size && strstr(ptx, ".target sm_90") && !strstr(ptx, "unused"));

    const WarplowKernel *k = warplow_result_kernel(result, 0);
    assert(warplow_result_kernel_count(result) == 1 && !warplow_result_kernel(result, 1));
    assert(strcmp(k->name, "k") == 0 && k->parameter_count == 4 && k->max_threads == 64);
    assert(k->required_block[0] == 8 && k->required_block[2] == 2);
    assert(k->required_cluster[0] == 3 && k->required_cluster[2] == 1);
    assert(k->shared_bytes == 48 && k->stack_bytes == 100 && k->dynamic_stack == -1);
    assert(k->sgprs == -1 && k->vgprs == -1 && k->occupancy == -1);

    const WarplowParameter *out = warplow_result_parameter(result, 0, 1), *x = warplow_result_parameter(result, 0, 3);
    assert(out->offset == 8 && out->size == 8 && out->align == 8 && out->address_space == 1);
    assert(x->offset == 32 && x->size == 4 && x->address_space == -1 && x->number == WARPLOW_NUMBER_FLOAT);
    assert(out->number == WARPLOW_NUMBER_NONE);
    assert(warplow_result_parameter(result, 0, 0)->number == WARPLOW_NUMBER_INTEGER);
    assert(!warplow_result_parameter(result, 0, 4) && !warplow_result_parameter(result, 1, 0));
    warplow_result_free(result);
}

static void describes_amd(void) {
    WarplowJob *job = job_for("gfx942", "define amdgpu_kernel void @k() {\n"
                                        "  call void asm sideeffect \"\", \"~{v39},~{a7},~{s49}\"()\n"
                                        "  ret void\n"
                                        "}");
    assert(warplow_job_set_option(job, "filetype", "hsaco") == WARPLOW_OK);
    WarplowResult *result = finish(job);
    assert(memcmp(warplow_result_output(result, NULL), "\177ELF", 4) == 0);
    const WarplowKernel *k = warplow_result_kernel(result, 0);
    assert(k->max_threads == 1024 && k->required_block[0] == 0 && k->dynamic_stack == 0);
    assert(k->sgprs == 56 && k->vgprs == 40 && k->agprs == 8);
    assert(k->sgpr_spills == 0 && k->vgpr_spills == 0 && k->occupancy == 8);
    warplow_result_free(result);
}

/* The option must put `part` into the PTX, or take it out. */
static void takes_effect(const char *module, const char *name, const char *value, const char *part) {
    WarplowJob *job = job_for("sm_80", module);
    WarplowResult *before = warplow_compile(job);
    assert(warplow_job_set_option(job, "threads", "1") == WARPLOW_OK);
    assert(warplow_job_set_option(job, name, value) == WARPLOW_OK);
    WarplowResult *after = finish(job);
    assert(!strstr((const char *)warplow_result_output(before, NULL), part) !=
           !strstr((const char *)warplow_result_output(after, NULL), part));
    warplow_result_free(before);
    warplow_result_free(after);
}

static void takes_options(void) {
    const char *other = "@name = private constant [2 x i8] c\"N\\00\"\n"
                        "declare i32 @__nvvm_reflect(ptr)\n"
                        "define internal i32 @ask() { %n = call i32 @__nvvm_reflect(ptr @name)  ret i32 %n }\n"
                        "define internal void @helper() { ret void }\n"
                        "define ptx_kernel void @k(ptr addrspace(3) %p) {\n"
                        "  %slot = alloca i32\n"
                        "  call void @helper()\n"
                        "  %n = call i32 @ask()\n"
                        "  store i32 %n, ptr %slot\n"
                        "  %m = load i32, ptr %slot\n"
                        "  store i32 %m, ptr addrspace(3) %p\n"
                        "  ret void\n"
                        "}";
    takes_effect(KERNEL, "mattr", "+ptx87", ".version 8.7");
    takes_effect(KERNEL, "mtriple", "nvptx64-nvidia-nvcl", "texmode_independent");
    takes_effect(KERNEL, "fp-contract", "fast", "fma.rn");
    takes_effect("define ptx_kernel void @k(ptr %p) { store i8 0, ptr %p  ret void }", "O", "0", "st.global");
    takes_effect(KERNEL, "denormal-fp-math-f32", "preserve-sign", ".ftz");
    takes_effect(other, "optimize", "true", "helper");
    takes_effect(other, "nvptx-short-ptr", "true", ".u32 .ptr");
    takes_effect(other, "define", "N=4321", "4321");
}

static void keeps_a_compiler(void) {
    WarplowCompiler *compiler = warplow_compiler_new();
    WarplowJob *job = job_for("sm_90", KERNEL);
    WarplowResult *single = warplow_compile(job);
    for (int round = 0; round < 2; round++) {
        WarplowResult *kept = warplow_compile_with(compiler, job);
        assert(strcmp((const char *)warplow_result_output(kept, NULL),
                      (const char *)warplow_result_output(single, NULL)) == 0);
        warplow_result_free(kept);
    }
    expect_error(warplow_compile_with(NULL, job), WARPLOW_INVALID_ARGUMENT, "null");
    expect_error(warplow_compile_with(compiler, NULL), WARPLOW_INVALID_ARGUMENT, "null");
    warplow_result_free(single);
    warplow_job_free(job);
    warplow_compiler_free(compiler);
    warplow_compiler_free(NULL);
}

static void places_a_fault(void) {
    WarplowResult *result = finish(job_for("sm_80", "define void @f() {\n  oops\n}"));
    const WarplowError *error = warplow_result_error(result);
    assert(error->input == 1 && error->offset == 21 && error->line == 2 && error->column == 3);
    assert(strncmp(error->report, "k.ll:2:3: error: ", 17) == 0);
    expect_error(result, WARPLOW_ERROR_MODULE, "oops");
    expect_error(finish(job_for("sm80", KERNEL)), WARPLOW_ERROR_OPTIONS, "did you mean `sm_80`?");
    expect_error(finish(warplow_job_new()), WARPLOW_ERROR_OPTIONS, "no module");
}

static void refuses_bad_arguments(void) {
    const char *options[][3] = {{"mcp", "sm_80", "no such option"}, {"O", "4", "one of 0, 1, 2, 3"},
                                {"define", "=1", "NAME=NUMBER"},    {"threads", "-1", "a number"},
                                {"filetype", "\xff", "one of"},     {NULL, "1", "null"},
                                {"O", NULL, "null"}};
    for (size_t i = 0; i < sizeof options / sizeof *options; i++) {
        WarplowJob *job = job_for("sm_80", KERNEL);
        assert(warplow_job_set_option(job, options[i][0], options[i][1]) == WARPLOW_INVALID_ARGUMENT);
        expect_error(finish(job), WARPLOW_INVALID_ARGUMENT, options[i][2]);
    }
    WarplowJob *job = warplow_job_new();
    assert(warplow_job_add_module(job, NULL, NULL, 1) == WARPLOW_INVALID_ARGUMENT);
    assert(warplow_job_add_library(job, NULL, KERNEL, SIZE_MAX) == WARPLOW_INVALID_ARGUMENT);
    expect_error(finish(job), WARPLOW_INVALID_ARGUMENT, "<input 0>: its bytes are null");

    assert(warplow_job_set_option(NULL, "O", "1") == WARPLOW_INVALID_ARGUMENT);
    assert(warplow_job_add_module(NULL, NULL, KERNEL, 1) == WARPLOW_INVALID_ARGUMENT);
    assert(warplow_job_add_library(NULL, NULL, KERNEL, 1) == WARPLOW_INVALID_ARGUMENT);
    expect_error(finish(NULL), WARPLOW_INVALID_ARGUMENT, "the job is null");
    assert(warplow_result_status(NULL) == WARPLOW_INVALID_ARGUMENT && !warplow_result_error(NULL));
    assert(!warplow_result_output(NULL, NULL) && warplow_result_kernel_count(NULL) == 0);
    assert(!warplow_result_kernel(NULL, 0) && !warplow_result_parameter(NULL, 0, 0));
    warplow_result_free(NULL);
}

int main(void) {
    assert(strchr(warplow_version(), '.'));
    describes_nvidia();
    describes_amd();
    takes_options();
    keeps_a_compiler();
    places_a_fault();
    refuses_bad_arguments();
    return 0;
}
