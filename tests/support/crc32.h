/* The checksum of the stored formats, for tests that write them without the library. */
#ifndef TESTS_CRC32_H
#define TESTS_CRC32_H

#include <stddef.h>
#include <stdint.h>

static inline uint32_t crc32_of(const void *bytes, size_t size)
{
    uint32_t crc = UINT32_MAX;
    for (size_t bit = 0; bit < 8 * size; bit++) {
        uint32_t next = (uint32_t)((const unsigned char *)bytes)[bit / 8] >> bit % 8;
        crc = crc >> 1 ^ ((crc ^ next) & 1 ? 0xedb88320 : 0);
    }
    return ~crc;
}

#endif
