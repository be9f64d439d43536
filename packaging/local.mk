# What lets other builds and jobs use the libraries: static archives, CMake, modules, Spack, Slurm.

EXTRA_DIST += packaging/archive.sh packaging/spack

# The tarball is tried with both kinds of library, and with no Autotools.
AM_DISTCHECK_CONFIGURE_FLAGS = --enable-static \
    ACLOCAL=false AUTOCONF=false AUTOHEADER=false AUTOMAKE=false

if STATIC_LIBRARIES
libsamesum_la_LIBADD += $(STATIC_USER_LIBS)
if SHARED_LIBRARIES
# Both kinds are made of the same objects, which Libtool would compile twice.
%.lo: AM_LIBTOOLFLAGS += --tag=disable-static
endif
endif

cmakedir = $(libdir)/cmake/samesum
cmake_DATA = packaging/samesum-config.cmake packaging/samesum-config-version.cmake

slurmdir = $(pkgdatadir)/slurm
dist_slurm_SCRIPTS = packaging/slurm/amd.sh packaging/slurm/cpu.sh packaging/slurm/nvidia.sh

# A modulefile is named for its version.
moduledir = $(modulefilesdir)/samesum
module_DATA = packaging/$(PACKAGE_VERSION)
CLEANFILES += $(module_DATA)
$(module_DATA): packaging/modulefile
	$(AM_V_GEN)cp packaging/modulefile $@
