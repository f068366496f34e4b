AC_PREREQ([2.69])
AC_INIT([joulemark], [0.1.0])
AC_CONFIG_SRCDIR([include/joulemark.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([build-aux/m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_AWK
AC_SYS_LARGEFILE
AM_PROG_AR
LT_INIT([disable-static])
PKG_PROG_PKG_CONFIG

dnl JM_NEED(NAME, DEBIAN PACKAGE, RPM PACKAGE)
AC_DEFUN([JM_NEED], [AC_MSG_ERROR(
    [$1 is missing: install $2 (Debian, Ubuntu) or $3 (RHEL, Fedora)])])
dnl JM_MODULE(PREFIX, MODULE, DEBIAN PACKAGE, RPM PACKAGE)
AC_DEFUN([JM_MODULE],
    [PKG_CHECK_MODULES([$1], [$2], [], [JM_NEED([$2], [$3], [$4])])])

JM_MODULE([ACL], [libacl], [libacl1-dev], [libacl-devel])
JM_MODULE([HDF5], [hdf5], [libhdf5-dev], [hdf5-devel])
JM_MODULE([INIH], [inih], [libinih-dev], [inih-devel])
JM_MODULE([JANSSON], [jansson], [libjansson-dev], [jansson-devel])
JM_MODULE([SQLITE], [sqlite3], [libsqlite3-dev], [sqlite-devel])
JM_MODULE([ZLIB], [zlib], [zlib1g-dev], [zlib-devel])
AC_CHECK_LIB([pfm], [pfm_initialize], [AC_SUBST([PFM_LIBS], [-lpfm])],
    [JM_NEED([libpfm4], [libpfm4-dev], [libpfm-devel])])

dnl Without a Fortran compiler, only the module's source is installed.
AC_ARG_VAR([GFORTRAN], [the compiler that makes joulemark.mod])
AC_CHECK_PROG([GFORTRAN], [gfortran], [gfortran])
AM_CONDITIONAL([HAVE_GFORTRAN], [test -n "$GFORTRAN"])

AC_ARG_WITH([slurm],
    [AS_HELP_STRING([--with-slurm=PREFIX],
        [build the plugin for the Slurm under PREFIX; --without-slurm builds
         everything else])],
    [], [with_slurm=yes])
AS_CASE([$with_slurm], [yes | no], [], [SLURM_CFLAGS="-I$with_slurm/include"])
AS_IF([test "$with_slurm" != no], [
    saved_CPPFLAGS=$CPPFLAGS
    CPPFLAGS="$SLURM_CFLAGS $CPPFLAGS"
    AC_CHECK_HEADER([slurm/spank.h], [],
        [JM_NEED([slurm/spank.h], [libslurm-dev], [slurm-devel])],
        [#include <stdint.h>])
    CPPFLAGS=$saved_CPPFLAGS
])
AC_SUBST([SLURM_CFLAGS])
AC_PATH_PROG([SQUEUE], [squeue], [/usr/bin/squeue],
    [$with_slurm/bin$PATH_SEPARATOR$PATH])
AM_CONDITIONAL([WITH_SLURM], [test "$with_slurm" != no])

PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])

dnl Off by default: a newer compiler's warning must not break a site's build.
AC_ARG_ENABLE([werror],
    [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR_CFLAGS], [-Werror])])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

AC_MSG_NOTICE([Joulemark $VERSION will be built with
    prefix:        $prefix
    Slurm plugin:  $with_slurm
    unit tests:    $have_cmocka])
