# The inline headers, for users' kernels and the library's own.

inline_detaildir = $(includedir)/samesum/detail
inline_detail_HEADERS = \
    src/include/samesum/detail/bits.h src/include/samesum/detail/fixed.h \
    src/include/samesum/detail/round.h
