/* Warplow's C API: LLVM IR in, PTX or an AMD code object out.
 *
 * A job gathers options and inputs. Compiling it gives a result, which holds an output or an error.
 *
 * There is no global state. Any number of threads may compile or read one job or result at once, while none changes
 * or frees it. A string or struct that a result gives is the result's, and lives as long as it does. Structs may grow
 * at their end, so never make one yourself or index a pointer to one. Enumerations may grow too.
 *
 * A null handle is never a crash: a function then gives WARPLOW_INVALID_ARGUMENT, null or zero.
 */
#ifndef WARPLOW_H
#define WARPLOW_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct WarplowCompiler WarplowCompiler;
typedef struct WarplowJob WarplowJob;
typedef struct WarplowResult WarplowResult;

typedef int32_t WarplowStatus;
enum {
    WARPLOW_OK = 0,
    /* A null pointer, an unknown option, or a value that the option does not take. */
    WARPLOW_INVALID_ARGUMENT = 1,
    /* The options do not fit each other, or name no known target. */
    WARPLOW_ERROR_OPTIONS = 2,
    /* A module is malformed, or has something that cannot be compiled for the target. */
    WARPLOW_ERROR_MODULE = 3,
    /* A fault in Warplow. */
    WARPLOW_ERROR_INTERNAL = 4
};

typedef struct WarplowError {
    WarplowStatus status;
    /* The cause alone. */
    const char *message;
    /* As the command shows it: the input's name, the place, the cause and the line. */
    const char *report;
    /* For a fault in a module: which input has it, counting modules and libraries in the order that they were added. */
    size_t input;
    /* In bytes; -1 if it is not known. */
    int64_t offset;
    /* From 1; zero if they are not known, as in bitcode. */
    size_t line;
    size_t column;
} WarplowError;

/* A member that is signed is -1 where it does not apply, or only ptxas can know it. */
typedef struct WarplowKernel {
    /* For cuModuleGetFunction or hipModuleGetFunction. */
    const char *name;
    size_t parameter_count;
    /* The most threads in a block. */
    int64_t max_threads;
    /* NVIDIA: the only shapes that it may be launched with; zeros if any will do. */
    uint32_t required_block[3];
    uint32_t required_cluster[3];
    /* Static shared memory (LDS) for each block. */
    uint64_t shared_bytes;
    /* For each thread: AMD's scratch, or the kernel's own frame in PTX. */
    uint64_t stack_bytes;
    /* 1 if it may need more stack than that, else 0. */
    int64_t dynamic_stack;
    int64_t sgprs;
    int64_t vgprs;
    int64_t agprs;
    int64_t sgpr_spills;
    int64_t vgpr_spills;
    /* Waves for each SIMD. */
    int64_t occupancy;
} WarplowKernel;

typedef int32_t WarplowNumber;
enum {
    /* A pointer, a vector, an aggregate or a bfloat. */
    WARPLOW_NUMBER_NONE = 0,
    /* The IR does not say whether it has a sign. */
    WARPLOW_NUMBER_INTEGER = 1,
    /* A half, a float or a double. */
    WARPLOW_NUMBER_FLOAT = 2
};

typedef struct WarplowParameter {
    /* In bytes, from the start of the kernel's arguments. */
    uint64_t offset;
    uint64_t size;
    uint64_t align;
    /* Of a pointer: 0 is generic, 1 global, 3 shared, 4 constant and 5 local. -1 for a value. */
    int64_t address_space;
    WarplowNumber number;
} WarplowParameter;

/* Such as "0.1.0". */
const char *warplow_version(void);

WarplowJob *warplow_job_new(void);
void warplow_job_free(WarplowJob *job);

/* Sets an option. Names and values are those of the command's flags:
 *
 *   mcpu                  sm_90, gfx942 and so on; by default the module's
 *   mtriple, mattr        text
 *   O                     0 to 3
 *   optimize              true or false
 *   nvptx-short-ptr       true or false
 *   filetype              asm (the default), obj, hsaco, or loadable: what the vendor's runtime loads
 *   fp-contract           off, on or fast
 *   denormal-fp-math-f32  ieee or preserve-sign
 *   define                NAME=NUMBER; each adds to those before it
 *   verify-machineinstrs  true or false
 *   disable-pass          the name of an optional AMD pass; each adds to those before it
 *   threads               the most threads for a large module; 0 for one a core
 *
 * If this or one of the next two functions fails, compiling the job fails too, and that error gives the cause.
 */
WarplowStatus warplow_job_set_option(WarplowJob *job, const char *name, const char *value);

/* Adds LLVM IR as text or bitcode, or an archive of bitcode. All of a module is compiled; a library gives only what is
 * needed. The name is for reports, and may be null. The bytes are not copied: they must stay as they are until the job
 * is last compiled.
 */
WarplowStatus warplow_job_add_module(WarplowJob *job, const char *name, const void *bytes, size_t size);
WarplowStatus warplow_job_add_library(WarplowJob *job, const char *name, const void *bytes, size_t size);

/* Never null, and never in need of the job or its inputs. The caller frees it, whatever its status. */
WarplowResult *warplow_compile(const WarplowJob *job);
void warplow_result_free(WarplowResult *result);

/* For a process that compiles many jobs. A compiler keeps its buffers and a parsed copy of each library, which it knows
 * by its content, until it is freed. Any number of threads may compile with one at once.
 */
WarplowCompiler *warplow_compiler_new(void);
void warplow_compiler_free(WarplowCompiler *compiler);
WarplowResult *warplow_compile_with(const WarplowCompiler *compiler, const WarplowJob *job);

WarplowStatus warplow_result_status(const WarplowResult *result);
/* Null after a success. */
const WarplowError *warplow_result_error(const WarplowResult *result);

/* The output file; null after a failure. A zero byte follows it, so PTX is a C string. `size` may be null. */
const void *warplow_result_output(const WarplowResult *result, size_t *size);

size_t warplow_result_kernel_count(const WarplowResult *result);
/* Null if an index is out of range. */
const WarplowKernel *warplow_result_kernel(const WarplowResult *result, size_t kernel);
const WarplowParameter *warplow_result_parameter(const WarplowResult *result, size_t kernel, size_t parameter);

#ifdef __cplusplus
}
#endif

#endif
