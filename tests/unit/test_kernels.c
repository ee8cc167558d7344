/* The generated CUDA kernels compile, for every family and class, and the cache on disk can be
 * trusted. NVRTC needs no GPU, so this runs wherever the toolkit is. */
#include "tests/unit/unit.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "kernels/cuda/compile.h"
#include "kernels/table.h"
#include "proto/files.h"

static gpud_error error;
static op_plan plan;

/* a is 5 x 3 and b is a row of 3, so b is broadcast. */
static const program *plan_of(const char *name, const char *text, gpud_dtype dtype) {
    gpud_array_type types[] = {{dtype, 2, {5, 3}}, {dtype, 1, {3}}};
    Wire__ArrayType wires[] = {array_to_wire(&types[0]), array_to_wire(&types[1])};
    Wire__Input inputs[] = {WIRE__INPUT__INIT, WIRE__INPUT__INIT};
    Wire__Option option = WIRE__OPTION__INIT;
    Wire__Operation request = WIRE__OPERATION__INIT;
    for (size_t i = 0; i < 2; i++) {
        inputs[i].type = &wires[i];
        inputs[i].name = bytes_from_string(text == NULL ? NULL : (const char *[]){"a", "b"}[i]);
    }
    option.name = bytes_from_string("expression");
    option.value = bytes_from_string(text);
    request.op = bytes_from_string(name);
    request.inputs = (Wire__Input *[]){&inputs[0], &inputs[1]};
    request.n_inputs = text != NULL ? 2 : 1;
    request.options = (Wire__Option *[]){&option};
    request.n_options = text != NULL;
    op_make_plan(&request, &plan, &error);
    assert_string_equal(error.message, "");
    return &plan.formula.program;
}

static void compile(const program *steps, int cache) {
    void *image = NULL;
    compile_program(steps, 90, cache, &image, &error);
    assert_string_equal(error.message, "");
    assert_memory_equal(image, "\177ELF", 4);
    free(image);
}

TEST(every_family_compiles_for_every_class) {
    const gpud_dtype dtypes[] = {GPUD_INT8, GPUD_UINT64, GPUD_FLOAT16, GPUD_FLOAT64,
                                 GPUD_COMPLEX64};
    for (size_t i = 0; i < COUNT_OF(dtypes); i++) {
        compile(plan_of("eval", "where(a < b, sin(a), a * 2)", dtypes[i]), -1);
        compile(plan_of("eval", i % 2 ? "sum(a * b, axis=0)" : "argmax(a + b)", dtypes[i]), -1);
    }
    compile(plan_of("histogram", NULL, GPUD_FLOAT32), -1);
    static op_plan survey;
    plan_make_survey(&plan, &survey);
    compile(&survey.formula.program, -1);
}

/* A file that is written again is a new one. */
static struct stat only_entry(char *path) {
    glob_t found;
    struct stat status = {0};
    assert_int_equal(glob("kernel-cache/*", 0, NULL, &found), 0);
    assert_int_equal(found.gl_pathc, 1);
    snprintf(path, PATH_MAX, "%s", found.gl_pathv[0]);
    assert_int_equal(stat(path, &status), 0);
    globfree(&found);
    return status;
}

TEST(the_cache_serves_the_same_content_and_drops_what_is_damaged) {
    char path[PATH_MAX];
    assert_int_equal(mkdir("kernel-cache", 0700), 0);
    int folder = open("kernel-cache", O_RDONLY | O_DIRECTORY);
    compile(plan_of("eval", "a * 2 + b", GPUD_FLOAT32), folder);
    struct stat first = only_entry(path);
    compile(plan_of("eval", "(a*3.5)+b", GPUD_FLOAT32), folder);
    assert_int_equal(only_entry(path).st_ino, first.st_ino);

    int fd = open(path, O_WRONLY);
    assert_ok(file_write_at(fd, "damage", 6, (uint64_t)first.st_size - 100, path, &error));
    compile(&plan.formula.program, folder);
    assert_int_not_equal(only_entry(path).st_ino, first.st_ino);
    file_close(&fd);
    file_close(&folder);
    unlink(path);
    rmdir("kernel-cache");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_family_compiles_for_every_class),
        cmocka_unit_test(the_cache_serves_the_same_content_and_drops_what_is_damaged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
