# Optional features: how one is recorded, and how an optional library is found.

# SAMESUM_FEATURE(NAME, TEST, DESCRIPTION)
# Set HAVE_NAME, as an Automake conditional and in config.h, if the shell TEST succeeds.
AC_DEFUN([SAMESUM_FEATURE],
[AM_CONDITIONAL([HAVE_$1], [$2])
AS_IF([$2], [AC_DEFINE([HAVE_$1], [1], [Define to 1 for $3.])])])

# SAMESUM_CHECK_PACKAGE(NAME, MODULE, HEADER, FUNCTION, DEBIAN-PACKAGE, PURPOSE)
# Handle --with-MODULE, and set NAME_CFLAGS, NAME_LIBS, HAVE_NAME and summary_NAME.
AC_DEFUN([SAMESUM_CHECK_PACKAGE],
[AC_ARG_WITH([$2], [AS_HELP_STRING([--without-$2], [leave out $6])], [], [with_$2=auto])
AC_SUBST([HAVE_$1], [no])
AS_CASE([$with_$2],
  [no], [summary_$1="no (--without-$2)"],
  [yes|auto],
  [PKG_CHECK_MODULES([$1], [$2], [], [: "${$1_LIBS:=-l$2}"])
   SAMESUM_SYSTEM_INCLUDES([$1_CFLAGS])
   AC_MSG_CHECKING([whether a program links with $2])
   SAMESUM_TRY_LINK([$$1_CFLAGS], [$$1_LIBS],
     [AC_LANG_PROGRAM([[#include <$3>]], [[return !$4();]])], [HAVE_$1=yes])
   AC_MSG_RESULT([$HAVE_$1])
   remedy="install $5, or set PKG_CONFIG_PATH, or $1_CFLAGS and $1_LIBS"
   AS_IF([test $HAVE_$1 = yes], [summary_$1=yes],
     [test $with_$2 = yes], [AC_MSG_ERROR([$2 was not found: $remedy])],
     [summary_$1="no (not found: $remedy)" $1_CFLAGS= $1_LIBS=])],
  [AC_MSG_ERROR([--with-$2 takes no value: set PKG_CONFIG_PATH, or $1_CFLAGS and $1_LIBS])])
SAMESUM_FEATURE([$1], [test $HAVE_$1 = yes], [$6])])

# SAMESUM_TRY_LINK(CFLAGS, LIBS, PROGRAM, IF-LINKED, IF-NOT)
# AC_LINK_IFELSE with more flags, for this one program.
AC_DEFUN([SAMESUM_TRY_LINK],
[samesum_save_CFLAGS=$CFLAGS samesum_save_LIBS=$LIBS
CFLAGS="$CFLAGS $1" LIBS="$2 $LIBS"
AC_LINK_IFELSE([$3], [$4], [$5])
CFLAGS=$samesum_save_CFLAGS LIBS=$samesum_save_LIBS])

# SAMESUM_SYSTEM_INCLUDES(VARIABLE)
# Turn -I into -isystem, so that other projects' headers are not held to our warnings.
AC_DEFUN([SAMESUM_SYSTEM_INCLUDES],
[$1=`AS_ECHO([" $$1 "]) | sed 's| -I/usr/include/* | |g; s| -I/| -isystem/|g; s|^ *||; s| *$||'`])
