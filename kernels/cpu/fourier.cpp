/* KISS FFT takes time in proportion to a length's prime factors. A length with a large one is
 * turned into a convolution of a power-of-two length instead, by Bluestein's identity. */
#include "kernels/cpu/fourier.h"

#include <algorithm>
#include <kissfft/kissfft.hh>
#include <new>

namespace {

using number = std::complex<double>;
using numbers = std::vector<number>;

bool has_large_factor(size_t length) {
    for (size_t factor = 2; factor <= 31; factor++) {
        while (length % factor == 0) {
            length /= factor;
        }
    }
    return length > 1;
}

void transform_directly(number *values, size_t rows, size_t length, bool inverse) {
    const kissfft<double> plan(length, inverse);
    numbers copy(length);
    for (number *row = values; row < values + (rows * length); row += length) {
        std::copy(row, row + length, copy.begin());
        plan.transform(copy.data(), row);
    }
}

void transform_by_convolution(number *values, size_t rows, size_t length, bool inverse) {
    size_t padded = 1;
    while (padded < 2 * length) {
        padded *= 2;
    }
    const kissfft<double> forward(padded, false);
    const kissfft<double> backward(padded, true);
    numbers chirp(length);
    numbers work(padded);
    numbers filter(padded);
    numbers spectrum(padded);
    for (size_t i = 0, square = 0; i < length; square = (square + (2 * i++) + 1) % (2 * length)) {
        const double turn = static_cast<double>(square) / static_cast<double>(length);
        chirp[i] = std::polar(1.0, (inverse ? M_PI : -M_PI) * turn);
        work[i] = work[(padded - i) % padded] = std::conj(chirp[i]) / static_cast<double>(padded);
    }
    forward.transform(work.data(), filter.data());
    for (number *row = values; row < values + (rows * length); row += length) {
        std::fill(work.begin(), work.end(), 0);
        std::transform(row, row + length, chirp.begin(), work.begin(), std::multiplies<>());
        forward.transform(work.data(), spectrum.data());
        std::transform(spectrum.begin(), spectrum.end(), filter.begin(), spectrum.begin(),
                       std::multiplies<>());
        backward.transform(spectrum.data(), work.data());
        std::transform(chirp.begin(), chirp.end(), work.begin(), row, std::multiplies<>());
    }
}

} // namespace

bool fourier_transform_rows(double *values, size_t rows, size_t length, bool inverse) {
    auto *pairs = reinterpret_cast<number *>(values);
    try {
        if (length > 1) {
            (has_large_factor(length) ? transform_by_convolution
                                      : transform_directly)(pairs, rows, length, inverse);
        }
    } catch (const std::bad_alloc &) {
        return false;
    }
    for (size_t i = 0; inverse && i < rows * length; i++) {
        pairs[i] /= static_cast<double>(length);
    }
    return true;
}
