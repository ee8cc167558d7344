/* Raw values can be any bytes, so each sign here is one that they are unlikely to show by chance.
 */
#include "client/lib/arrays/sniff.h"

#include <string.h>

#include "client/lib/arrays/npy_header.h"

#define HEAD_BYTES 1024
#define PROSE_BYTES 64
#define BYTES(literal) literal, sizeof(literal) - 1
#define UNPACK "decompress it first"
#define RESAVE "save the array in it with numpy.save"
#define EXPORT "export it as CSV"

/* The first that matches counts. */
static const struct signature {
    size_t offset;
    const char *bytes;
    size_t length;
    const char *what, *remedy;
} signatures[] = {
    {0, BYTES("PK\x03\x04"), "a zip archive, such as .npz, PyTorch's .pt or .xlsx",
     "take out one array as .npy or CSV"},
    {0, BYTES("PK\x05\x06\0\0"), "an empty zip archive, such as .npz",
     "save an array with numpy.save"},
    {6, BYTES(" 5.0 MAT-file"), "a MATLAB .mat file", "save the matrix with writematrix"},
    {0, BYTES("\x89HDF\r\n\x1a\n"), "an HDF5 file", RESAVE},
    {512, BYTES("\x89HDF\r\n\x1a\n"), "an HDF5 file", RESAVE},
    {0, BYTES("CDF\x01"), "a NetCDF file", RESAVE},
    {0, BYTES("CDF\x02"), "a NetCDF file", RESAVE},
    {0, BYTES("SIMPLE  ="), "a FITS file", RESAVE},
    {0, BYTES("\x80\x02\x8a\x0a\x6c\xfc"), "a PyTorch .pt file", RESAVE},
    {0, BYTES("\x80\x02\x63numpy"), "a Python pickle", RESAVE},
    {0, BYTES("\x80\x03\x63numpy"), "a Python pickle", RESAVE},
    {0, BYTES("\x80\x04\x95"), "a Python pickle", RESAVE},
    {0, BYTES("\x80\x05\x95"), "a Python pickle", RESAVE},
    {3, BYTES("\0\0\0\0\0{\""), "a safetensors file", RESAVE},
    {0, BYTES("GGUF"), "a GGUF file", RESAVE},
    {0, BYTES("PAR1"), "a Parquet file", EXPORT},
    {0, BYTES("ARROW1"), "an Arrow file", EXPORT},
    {0, BYTES("SQLite format 3"), "an SQLite database", EXPORT},
    {0, BYTES("\xd0\xcf\x11\xe0\xa1\xb1"), "an Office file, such as .xls", EXPORT},
    {0, BYTES("\x1f\x8b\x08"), "compressed with gzip", UNPACK},
    {4, BYTES("1AY&SY"), "compressed with bzip2", UNPACK},
    {0, BYTES("\xfd\x37zXZ"), "compressed with xz", UNPACK},
    {0, BYTES("\x28\xb5\x2f\xfd"), "compressed with zstd", UNPACK},
    {0, BYTES("\x04\x22\x4d\x18"), "compressed with lz4", UNPACK},
    {0, BYTES("7z\xbc\xaf\x27\x1c"), "a 7z archive", "unpack it first"},
    {257, BYTES("ustar"), "a tar archive", "unpack it first"},
    {0, BYTES("\x89PNG\r\n"), "a PNG image", RESAVE},
    {6, BYTES("JFIF\0"), "a JPEG image", RESAVE},
    {6, BYTES("Exif\0"), "a JPEG image", RESAVE},
    {8, BYTES("WAVEfmt "), "a WAV file", RESAVE},
    {0, BYTES("%PDF-"), "a PDF document", "copy its numbers into a CSV file"},
    {0, BYTES("version https://git-lfs"), "a Git LFS pointer",
     "fetch the data with 'git lfs pull'"},
};

typedef struct head {
    unsigned char bytes[HEAD_BYTES];
    size_t length;
} head;

static bool has_at(const head *self, size_t offset, const char *bytes, size_t length) {
    return offset + length <= self->length && memcmp(self->bytes + offset, bytes, length) == 0;
}

/* No control characters, little beyond ASCII, and either numbers or words with gaps between. */
static bool looks_like_text(const head *self) {
    bool big = has_at(self, 0, BYTES("\xfe\xff"));
    size_t width = big || has_at(self, 0, BYTES("\xff\xfe")) ? 2 : 1;
    size_t at = has_at(self, 0, BYTES("\xef\xbb\xbf")) ? 3 : 2 * (width - 1);
    size_t count = 0;
    size_t exotic = 0;
    bool digits = false;
    bool gaps = false;
    for (; at + width <= self->length; at += width, count++) {
        unsigned unit =
            self->bytes[at + big] | (width == 2 ? (unsigned)self->bytes[at + !big] << 8 : 0);
        bool line_or_tab = unit == '\n' || unit == '\r' || unit == '\t';
        if (unit < ' ' && !line_or_tab) {
            return false;
        }
        exotic += unit > '~';
        digits = digits || (unit >= '0' && unit <= '9');
        gaps = gaps || line_or_tab || unit == ' ' || unit == ',' || unit == ';';
    }
    return exotic <= count / 16 && gaps && (digits || count >= PROSE_BYTES);
}

gpud_code sniff(const source *file, sniffed *out, gpud_error *error) {
    head self = {.length = min_u64(HEAD_BYTES, file->bytes)};
    TRY(source_read(file, 0, self.bytes, self.length, error));
    *out = (sniffed){.npy = has_at(&self, 0, BYTES(NPY_MAGIC)), .text = looks_like_text(&self)};
    for (size_t i = 0; i < COUNT_OF(signatures) && out->foreign == NULL; i++) {
        const struct signature *each = &signatures[i];
        if (has_at(&self, each->offset, each->bytes, each->length)) {
            out->foreign = each->what;
            out->remedy = each->remedy;
        }
    }
    return GPUD_OK;
}
