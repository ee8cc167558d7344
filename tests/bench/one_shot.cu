/* The benchmark's baseline: vecadd as a textbook writes it, one process for one job.
 * Usage: one_shot INPUT OUTPUT, where INPUT holds both float32 operands. */
#include <cstdio>
#include <cstdlib>

#include <sys/stat.h>

namespace {

__global__ void add(const float *a, const float *b, float *sum, size_t count) {
    const size_t i = (static_cast<size_t>(blockIdx.x) * blockDim.x) + threadIdx.x;
    if (i < count) {
        sum[i] = a[i] + b[i];
    }
}

void require(bool condition, const char *action) {
    if (!condition) {
        fprintf(stderr, "one_shot: cannot %s\n", action);
        exit(1);
    }
}

} // namespace

int main(int argc, char **argv) {
    struct stat status = {};
    require(argc == 3 && stat(argv[1], &status) == 0, "find the input");
    const size_t bytes = static_cast<size_t>(status.st_size) / 2;
    const size_t count = bytes / sizeof(float);

    auto *host = static_cast<float *>(malloc(3 * bytes));
    FILE *input = fopen(argv[1], "rb");
    require(host != nullptr && input != nullptr && fread(host, bytes, 2, input) == 2, "read");
    fclose(input);

    float *device = nullptr;
    require(cudaMalloc(&device, 3 * bytes) == cudaSuccess, "allocate");
    require(cudaMemcpy(device, host, 2 * bytes, cudaMemcpyHostToDevice) == cudaSuccess, "copy in");
    add<<<static_cast<unsigned>((count + 255) / 256), 256>>>(device, device + count,
                                                             device + (2 * count), count);
    require(cudaGetLastError() == cudaSuccess, "launch");
    require(cudaMemcpy(host + (2 * count), device + (2 * count), bytes, cudaMemcpyDeviceToHost) ==
                cudaSuccess,
            "copy out");

    FILE *output = fopen(argv[2], "wb");
    require(output != nullptr && fwrite(host + (2 * count), bytes, 1, output) == 1, "write");
    require(fclose(output) == 0, "close");
    cudaFree(device);
    free(host);
    return 0;
}
