/* Makes binary fixtures: writes each number on standard input as bytes, as strtod or strtoull
   reads it. Usage: encode TYPE, where TYPE is as in .npy files: <f8, >i2 and so on. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint64_t bits_of(const char *word, char kind, int size)
{
    union {
        float value;
        uint32_t bits;
    } f32 = {strtof(word, NULL)};
    union {
        double value;
        uint64_t bits;
    } f64 = {strtod(word, NULL)};
    if (kind != 'f' || size == 2) /* half precision is given by its bits */
        return strtoull(word, NULL, 0);
    return size == 4 ? f32.bits : f64.bits;
}

int main(int argc, char **argv)
{
    if (argc != 2 || strlen(argv[1]) != 3 || !strchr("1248", argv[1][2])) {
        (void)fprintf(stderr, "usage: encode TYPE\n");
        return EXIT_FAILURE;
    }
    const char order = argv[1][0], kind = argv[1][1];
    const int size = argv[1][2] - '0';
    for (char word[64]; scanf("%63s", word) == 1;) {
        uint64_t bits = bits_of(word, kind, size);
        for (int i = 0; i < size; i++)
            putchar((int)(bits >> 8 * (order == '>' ? size - 1 - i : i) & 0xff));
    }
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
