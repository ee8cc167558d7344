/* The complex functions of scalar.h, which alone includes this. They agree with NumPy on finite
 * values. At infinities and NaNs they do not follow C's annex G in every case. */
#ifndef KERNELS_FORMULA_COMPLEX_H
#define KERNELS_FORMULA_COMPLEX_H

SHARED bool complex_is_nan(value_C z) {
    return isnan(z.re) || isnan(z.im);
}

/* By the real parts, and then by the imaginary. */
SHARED bool complex_less(value_C a, value_C b, bool or_equal) {
    if (complex_is_nan(a) || complex_is_nan(b)) {
        return false;
    }
    return a.re < b.re || (a.re == b.re && (a.im < b.im || (or_equal && a.im == b.im)));
}

SHARED value_C complex_multiply(value_C a, value_C b) {
    return pair((a.re * b.re) - (a.im * b.im), (a.re * b.im) + (a.im * b.re));
}

SHARED value_C times_i(value_C z) {
    return pair(-z.im, z.re);
}

SHARED value_C over_i(value_C z) {
    return pair(z.im, -z.re);
}

/* Scaled by the divisor's larger part, so that nothing overflows needlessly. */
SHARED value_C complex_divide(value_C a, value_C b) {
    if (b.re == 0 && b.im == 0) {
        return pair(a.re / fabs(b.re), a.im / fabs(b.im));
    }
    if (!(fabs(b.re) >= fabs(b.im))) {
        a = over_i(a);
        b = over_i(b);
    }
    double ratio = b.im / b.re;
    double scale = 1 / (b.re + (b.im * ratio));
    return pair((a.re + (a.im * ratio)) * scale, (a.im - (a.re * ratio)) * scale);
}

SHARED value_C complex_sign(value_C z) {
    double size = real_hypot(z.re, z.im);
    return size == 0 ? pair(0, 0) : pair(z.re / size, z.im / size);
}

SHARED value_C complex_sqrt(value_C z) {
    if (isinf(z.im) || (z.re == 0 && z.im == 0)) {
        return pair(fabs(z.im), z.im);
    }
    double larger = sqrt((fabs(z.re) / 2) + hypot(z.re / 2, z.im / 2));
    double smaller = fabs(z.im) / (2 * larger);
    return z.re >= 0 ? pair(larger, copysign(smaller, z.im))
                     : pair(smaller, copysign(larger, z.im));
}

SHARED value_C complex_exp(value_C z) {
    double size = exp(z.re);
    return z.im == 0 ? pair(size, z.im) : pair(size * cos(z.im), size * sin(z.im));
}

SHARED value_C complex_expm1(value_C z) {
    double half = sin(z.im / 2);
    return pair((expm1(z.re) * cos(z.im)) - (2 * half * half), exp(z.re) * sin(z.im));
}

SHARED value_C complex_log(value_C z, double scale) {
    double size = real_hypot(z.re, z.im);
    bool cancels = size > 0.75 && size < 1.5; /* rounding the size would lose most of its log */
    double real = cancels ? log1p(((z.re - 1) * (z.re + 1)) + (z.im * z.im)) / 2 : log(size);
    return pair(real * scale, atan2(z.im, z.re) * scale);
}

SHARED value_C complex_power(value_C a, value_C b) {
    if (a.re == 0 && a.im == 0 && (b.re != 0 || b.im != 0)) {
        return b.re > 0 ? pair(0, 0) : pair(NAN, NAN);
    }
    if (b.im == 0 && b.re == rint(b.re) && fabs(b.re) < 100) { /* exact for small whole powers */
        value_C result = pair(1, 0);
        for (unsigned left = (unsigned)fabs(b.re); left != 0; left >>= 1) {
            result = left & 1 ? complex_multiply(result, a) : result;
            a = complex_multiply(a, a);
        }
        return b.re < 0 ? complex_divide(pair(1, 0), result) : result;
    }
    return complex_exp(complex_multiply(b, complex_log(a, 1)));
}

SHARED value_C complex_sinh(value_C z) {
    return pair(sinh(z.re) * cos(z.im), z.im == 0 ? z.im : cosh(z.re) * sin(z.im));
}

SHARED value_C complex_cosh(value_C z) {
    return pair(cosh(z.re) * cos(z.im), z.im == 0 ? z.im : sinh(z.re) * sin(z.im));
}

SHARED value_C complex_tanh(value_C z) {
    double real = tanh(z.re);
    double imaginary = tan(z.im);
    return complex_divide(pair(real, imaginary), pair(1, real * imaginary));
}

/* The inverse functions go through square roots, which put the branch cuts where they belong. */

SHARED value_C complex_asin(value_C z) {
    value_C p = complex_sqrt(pair(1 - z.re, -z.im));
    value_C q = complex_sqrt(pair(1 + z.re, z.im));
    return pair(atan2(z.re, (p.re * q.re) - (p.im * q.im)), asinh((p.re * q.im) - (p.im * q.re)));
}

SHARED value_C complex_acosh(value_C z) {
    value_C p = complex_sqrt(pair(z.re - 1, z.im));
    value_C q = complex_sqrt(pair(z.re + 1, z.im));
    return pair(asinh((p.re * q.re) + (p.im * q.im)), 2 * atan2(p.im, q.re));
}

SHARED value_C complex_acos(value_C z) {
    value_C turned = complex_acosh(z);
    return pair(fabs(turned.im), copysign(turned.re, -z.im));
}

SHARED value_C complex_atanh(value_C z) {
    double rest = 1 - fabs(z.re);
    double real = log1p(4 * fabs(z.re) / ((rest * rest) + (z.im * z.im))) / 4;
    return pair(copysign(real, z.re),
                atan2(2 * z.im, ((1 - z.re) * (1 + z.re)) - (z.im * z.im)) / 2);
}

#endif
