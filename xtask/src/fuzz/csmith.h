/* What Csmith's programs include, for the host and for a GPU. One thread runs the program and gives its checksum. */

#include <float.h>
#include <limits.h>
#include <stdint.h>

/* Csmith's own arithmetic that cannot overflow. */
#define STATIC static
#define FUNC_NAME(name) (safe_##name)
#define UNDEFINED(value) (value)
#define LOG_INDEX
#define LOG_EXEC
#define NO_FLOAT
#define fabs __builtin_fabs
#define fabsf __builtin_fabsf
#define ldexp __builtin_ldexp
#define ldexpf __builtin_ldexpf
#include <csmith/safe_math.h>

static uint32_t crc32_context, checksum;

static void transparent_crc(uint64_t value, const char *name, int verbose) {
    crc32_context = (crc32_context ^ (uint32_t)value) * 16777619u + (uint32_t)(value >> 32);
}

#define crc32_gentab()
#define platform_main_begin()
#define platform_main_end(sum, verbose) checksum = (sum)

static int program(void);

#if defined(__NVPTX__)
__attribute__((nvptx_kernel)) void run(uint32_t *out) { program(), *out = checksum; }
#elif defined(__AMDGPU__)
__attribute__((amdgpu_kernel)) void run(uint32_t *out) { program(), *out = checksum; }
#else
int printf(const char *, ...);
void exit(int);

/* Called on each edge. A program that runs too long for the simulator, or for ever, prints nothing. */
__attribute__((no_sanitize("coverage"))) void __sanitizer_cov_trace_pc(void) {
    static uint32_t edges;
    if (++edges > 200000) exit(0);
}

int main(void) { program(), printf("%u", checksum); return 0; }
#endif

#define printf(...)
#define main program
