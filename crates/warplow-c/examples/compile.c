/* Compiles a file of LLVM IR to what the vendor's runtime loads, and lists its kernels.
 *
 *     compile INPUT CPU OUTPUT
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <warplow.h>

static void *read_file(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    long length = file && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    void *bytes = length >= 0 ? malloc((size_t)length + 1) : NULL;
    if (!bytes || fseek(file, 0, SEEK_SET) != 0 || fread(bytes, 1, (size_t)length, file) != (size_t)length) {
        perror(path);
        exit(1);
    }
    fclose(file);
    *size = (size_t)length;
    return bytes;
}

static void write_file(const char *path, const void *bytes, size_t size) {
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(bytes, 1, size, file) != size || fclose(file) != 0) {
        perror(path);
        exit(1);
    }
}

static void list_kernels(const WarplowResult *result) {
    for (size_t k = 0; k < warplow_result_kernel_count(result); k++) {
        const WarplowKernel *kernel = warplow_result_kernel(result, k);
        printf("%s: %" PRIu64 " bytes of shared memory\n", kernel->name, kernel->shared_bytes);
        for (size_t p = 0; p < kernel->parameter_count; p++) {
            const WarplowParameter *parameter = warplow_result_parameter(result, k, p);
            const char *kind = parameter->address_space < 0 ? "value" : "pointer";
            printf("  a %s of %" PRIu64 " bytes at %" PRIu64 "\n", kind, parameter->size, parameter->offset);
        }
    }
}

int main(int argc, char **argv) {
    if (argc != 4) {
        fprintf(stderr, "usage: %s INPUT CPU OUTPUT\n", argv[0]);
        return 1;
    }
    size_t size;
    void *source = read_file(argv[1], &size);

    /* A failure of these calls shows in the result too. */
    WarplowJob *job = warplow_job_new();
    warplow_job_set_option(job, "mcpu", argv[2]);
    warplow_job_set_option(job, "filetype", "loadable");
    warplow_job_add_module(job, argv[1], source, size);
    WarplowResult *result = warplow_compile(job);
    warplow_job_free(job);
    free(source);

    const WarplowError *error = warplow_result_error(result);
    int status = error ? 1 : 0;
    if (error) {
        fprintf(stderr, "%s\n", error->report);
    } else {
        const void *output = warplow_result_output(result, &size);
        write_file(argv[3], output, size);
        list_kernels(result);
    }
    warplow_result_free(result);
    return status;
}
