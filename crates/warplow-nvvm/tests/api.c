/* A client of libnvvm.so that knows only NVIDIA's nvvm.h. It prints the PTX of a kernel that needs libdevice. */
#include <nvvm.h>
#include <stdio.h>
#include <string.h>

#define CHECK(truth) ((truth) ? (void)0 : (fprintf(stderr, "line %d: %s\n%s\n", __LINE__, #truth, text), exit(1)))

/* CUDA 12's header lacks it. */
nvvmResult nvvmLLVMVersion(const char *architecture, int *major);

static const char KERNEL[] = "declare float @__nv_sqrtf(float)\n"
                             "declare float @ratio(float, float)\n"
                             "define void @k(float* %p) {\n"
                             "  %x = load float, float* %p\n"
                             "  %root = call float @__nv_sqrtf(float %x)\n"
                             "  %y = call float @ratio(float %x, float %root)\n"
                             "  %square = fmul float %y, %y\n"
                             "  %sum = fadd float %square, %root\n"
                             "  store float %sum, float* %p\n"
                             "  ret void\n"
                             "}\n"
                             "!nvvm.annotations = !{!0}\n"
                             "!0 = !{void (float*)* @k, !\"kernel\", i32 1}\n";
static const char HELPER[] = "define float @ratio(float %a, float %b) {\n  %q = fdiv float %a, %b\n  ret float %q\n}";
static const char BROKEN[] = "define void @f() {\n  ret i32\n}";

static char text[1 << 16], libdevice[1 << 20];

static const char *log_of(nvvmProgram program) {
    size_t size;
    CHECK(nvvmGetProgramLogSize(program, &size) == NVVM_SUCCESS && size <= sizeof text);
    CHECK(nvvmGetProgramLog(program, text) == NVVM_SUCCESS && strlen(text) + 1 == size);
    return text;
}

static const char *ptx_with(nvvmProgram program, const char *option) {
    size_t size;
    CHECK(nvvmCompileProgram(program, option != NULL, &option) == NVVM_SUCCESS);
    CHECK(!*log_of(program));
    CHECK(nvvmGetCompiledResultSize(program, &size) == NVVM_SUCCESS && size <= sizeof text);
    CHECK(nvvmGetCompiledResult(program, text) == NVVM_SUCCESS && strlen(text) + 1 == size);
    return text;
}

static int refuses(nvvmProgram program, const char *option, const char *cause) {
    return nvvmCompileProgram(program, 1, &option) == NVVM_ERROR_INVALID_OPTION && strstr(log_of(program), cause);
}

int main(int count, char **arguments) {
    FILE *file = count == 2 ? fopen(arguments[1], "rb") : NULL;
    CHECK(file);
    size_t libdevice_size = fread(libdevice, 1, sizeof libdevice, file), size;
    fclose(file);

    int major, minor, debug_major, debug_minor;
    CHECK(nvvmVersion(&major, &minor) == NVVM_SUCCESS && major == 2 && minor == 0);
    CHECK(nvvmIRVersion(&major, &minor, &debug_major, &debug_minor) == NVVM_SUCCESS && major == 2 && debug_major == 3);
    CHECK(nvvmLLVMVersion("compute_90", &major) == NVVM_SUCCESS && major == 22);
    CHECK(nvvmLLVMVersion("compute_10", &major) == NVVM_ERROR_INVALID_INPUT);
    CHECK(!strcmp(nvvmGetErrorString(NVVM_ERROR_COMPILATION), "NVVM_ERROR_COMPILATION"));
    CHECK(nvvmGetErrorString((nvvmResult)15));

    nvvmProgram program = NULL;
    CHECK(nvvmCreateProgram(NULL) == NVVM_ERROR_INVALID_PROGRAM);
    CHECK(nvvmDestroyProgram(&program) == NVVM_ERROR_INVALID_PROGRAM);
    CHECK(nvvmCompileProgram(NULL, 0, NULL) == NVVM_ERROR_INVALID_PROGRAM);
    CHECK(nvvmGetProgramLogSize(NULL, &size) == NVVM_ERROR_INVALID_PROGRAM);
    CHECK(nvvmCreateProgram(&program) == NVVM_SUCCESS && !*log_of(program));
    CHECK(nvvmAddModuleToProgram(program, NULL, 1, NULL) == NVVM_ERROR_INVALID_INPUT);
    CHECK(nvvmLazyAddModuleToProgram(program, libdevice, libdevice_size, "libdevice") == NVVM_SUCCESS);
    CHECK(nvvmCompileProgram(program, 0, NULL) == NVVM_ERROR_NO_MODULE_IN_PROGRAM);

    /* A module is copied, and may have the zero that ends a string. */
    strcpy(text, KERNEL);
    CHECK(nvvmAddModuleToProgram(program, text, sizeof KERNEL, "kernel") == NVVM_SUCCESS);
    memset(text, 0, sizeof text);
    CHECK(nvvmVerifyProgram(program, 0, NULL) == NVVM_SUCCESS);
    CHECK(nvvmAddModuleToProgram(program, HELPER, strlen(HELPER), NULL) == NVVM_SUCCESS);
    CHECK(strstr(ptx_with(program, NULL), "div.rn.f32") && strstr(text, "sqrt.rn.f32") && strstr(text, "fma.rn.f32"));
    CHECK(strstr(text, "Warplow") && strstr(text, ".target sm_75") && !strstr(text, "__nv_") && !strstr(text, "call"));
    CHECK(nvvmVerifyProgram(program, 0, NULL) == NVVM_SUCCESS);
    CHECK(strstr(ptx_with(program, "-arch=compute_90a"), ".target sm_90a"));
    CHECK(strstr(ptx_with(program, "-ftz=1"), "div.rn.ftz.f32") && strstr(text, "sqrt.rn.ftz.f32"));
    CHECK(strstr(ptx_with(program, "-prec-div=0"), "div.full.f32"));
    CHECK(strstr(ptx_with(program, "-prec-sqrt=0"), "sqrt.approx.f32"));
    CHECK(!strstr(ptx_with(program, "-fma=0"), "fma"));
    CHECK(strstr(ptx_with(program, "-opt=0"), "call"));
    CHECK(refuses(program, "-gen-lto", "no LTO IR") && refuses(program, "-arch=compute_52", "compute_70"));
    CHECK(refuses(program, "-ftz=2", "0 or 1") && refuses(program, "-unknown", "no such option"));
    CHECK(nvvmCompileProgram(program, 1, NULL) == NVVM_ERROR_INVALID_OPTION);
    fputs(ptx_with(program, "-generate-line-info"), stdout);

    CHECK(nvvmAddModuleToProgram(program, BROKEN, strlen(BROKEN), "broken.ll") == NVVM_SUCCESS);
    CHECK(nvvmVerifyProgram(program, 0, NULL) == NVVM_ERROR_INVALID_IR && strstr(log_of(program), "broken.ll:"));
    CHECK(nvvmCompileProgram(program, 0, NULL) == NVVM_ERROR_COMPILATION && strstr(log_of(program), "broken.ll:"));
    CHECK(nvvmGetCompiledResultSize(program, &size) == NVVM_SUCCESS && size == 1);
    CHECK(nvvmDestroyProgram(&program) == NVVM_SUCCESS && !program);
    return 0;
}
