/* The generated part is small: formula_kernels.cuh says what it must define. */
#include "kernels/cuda/generate.h"

#include <stdio.h>
#include <stdlib.h>

/* Beyond this, a program is bound by arithmetic, and unrolling it only slows its compilation. */
#define FEW_STEPS 12

static char letter_of(gpud_dtype dtype) {
    return "SUFDC"[dtype_class(dtype)];
}

unsigned generate_width(const program *steps) {
    uint64_t widest = steps->reduction == REDUCE_NONE ? gpud_dtype_size(steps->result_dtype) : 1;
    for (size_t i = 0; i < steps->input_count; i++) {
        widest = max_u64(widest, gpud_dtype_size(steps->input_dtypes[i]));
    }
    return (unsigned)(16 / max_u64(widest, steps->node_count > FEW_STEPS ? 4 : 1));
}

static void write_constants(FILE *out, const program *steps) {
    static const char *const families[] = {[REDUCE_NONE] = "MAP", [REDUCE_HISTOGRAM] = "HISTOGRAM"};
    const char *family = families[steps->reduction];
    const char *result = gpud_dtype_name(steps->result_dtype);
    fprintf(out, "#define %s\n#define FEW_STEPS %d\n", family != NULL ? family : "REDUCTION",
            steps->node_count <= FEW_STEPS && steps->rank <= 3);
    fprintf(out, "constexpr reduction KIND = reduction(%u);\n", steps->reduction);
    fprintf(out, "constexpr value_class CLASS = CLASS_%c, RESULT_CLASS = CLASS_%c;\n",
            "SUFDC"[program_class(steps)], letter_of(steps->result_dtype));
    fprintf(out, "constexpr int WIDTH = %u;\n", generate_width(steps));
    fprintf(out, "typedef value_%c value_type;\n", "SUFDC"[program_class(steps)]);
    fprintf(out, "typedef stored_%s result_type;\n", result);
    fprintf(out, "SHARED result_type store(scalar_value x) { return narrow_%s(x.%c); }\n", result,
            letter_of(steps->result_dtype));
}

static void write_load(FILE *out, const program *steps) {
    fputs("template <int N> struct loaded {\n", out);
    for (size_t i = 0; i < steps->input_count; i++) {
        fprintf(out, "  pack<stored_%s, N> x%zu;\n", gpud_dtype_name(steps->input_dtypes[i]), i);
    }
    fputs("};\ntemplate <int N> SHARED loaded<N> load(const formula_launch &launch, value_U i) {\n"
          "  return {\n",
          out);
    for (size_t i = 0; i < steps->input_count; i++) {
        fprintf(out, "    load_input<stored_%s, N, %u, %u>(launch, %zu, i),\n",
                gpud_dtype_name(steps->input_dtypes[i]), steps->input_axes[i], steps->rank, i);
    }
    fputs("  };\n}\n", out);
}

static void write_node(FILE *out, node each) {
    const char *dtype = gpud_dtype_name(each.dtype);
    if (each.kind == NODE_INPUT) {
        fprintf(out, "widen_%s(inputs.x%u.at[k])", dtype, each.which);
    } else if (each.kind == NODE_CONSTANT) {
        fprintf(out, "launch.constants[%u].%c", each.which, letter_of(each.dtype));
    } else if (each.kind == NODE_INDEX) {
        fputs("launch.first + i", out);
    } else {
        const scalar *row = &scalars[each.which];
        fprintf(out, "widen_%s(narrow_%s(%s_%c(v%u, v%u, v%u)))", dtype, dtype, row->name,
                "SUFDC"[row->takes], each.arguments[0], each.arguments[1], each.arguments[2]);
    }
}

static void write_evaluate(FILE *out, const program *steps) {
    fputs("template <int N> SHARED scalar_value evaluate(const formula_launch &launch,\n"
          "    const loaded<N> &inputs, int k, value_U i) {\n",
          out);
    for (unsigned n = 0; n < steps->node_count; n++) {
        fprintf(out, "  const value_%c v%u = ", letter_of(steps->nodes[n].dtype), n);
        write_node(out, steps->nodes[n]);
        fputs(";\n", out);
    }
    fprintf(out, "  scalar_value x = {};\n  x.%c = v%d;\n  return x;\n}\n",
            "SUFDC"[program_class(steps)], steps -> node_count - 1);
}

char *generate_source(const program *steps) {
    static const char include[] = "#include \"kernels/cuda/formula_kernels.cuh\"\n";
    char *source = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&source, &length);
    if (out == NULL) {
        return NULL;
    }
    fputs(include, out);
    write_constants(out, steps);
    write_load(out, steps);
    write_evaluate(out, steps);
    fputs(include, out);
    bool whole = !ferror(out);
    if (fclose(out) != 0 || !whole) {
        free(source);
        return NULL;
    }
    return source;
}
