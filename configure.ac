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

AC_ARG_WITH([slurm],
    [AS_HELP_STRING([--with-slurm=PREFIX],
        [build the plugin for the Slurm under PREFIX; --without-slurm builds
         everything else])],
    [], [with_slurm=yes])

dnl Build scripts may still give --disable-static-hdf5, which has no effect.
AC_ARG_ENABLE([static-hdf5],
    [AS_HELP_STRING([--disable-static-hdf5],
        [no effect: HDF5 is always linked dynamically])])

dnl Off by default: a newer compiler's warning must not break a site's build.
AC_ARG_ENABLE([werror],
    [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR_CFLAGS], [-Werror])])

dnl ---- Libraries. All that are missing are named together.

dnl JM_LACK(NAME, DEBIAN PACKAGE, RPM PACKAGE)
AC_DEFUN([JM_LACK], [
    missing="$missing${missing:+, }$1"
    missing_debs="$missing_debs $2"
    missing_rpms="$missing_rpms $3"])
dnl JM_MODULE(PREFIX, MODULE, DEBIAN PACKAGE, RPM PACKAGE)
AC_DEFUN([JM_MODULE],
    [PKG_CHECK_MODULES([$1], [$2], [], [JM_LACK([$2], [$3], [$4])])])

missing= missing_debs= missing_rpms= slurm_advice=
AS_IF([test -z "$PKG_CONFIG"],
    [JM_LACK([pkg-config], [pkg-config], [pkgconf-pkg-config])])
JM_MODULE([ACL], [libacl], [libacl1-dev], [libacl-devel])
AC_CHECK_LIB([csv], [csv_init], [AC_SUBST([CSV_LIBS], [-lcsv])],
    [JM_LACK([libcsv], [libcsv-dev], [libcsv-devel])])
dnl An HDF5 that was built with Autotools has no pkg-config file.
PKG_CHECK_MODULES([HDF5], [hdf5], [],
    [AC_CHECK_LIB([hdf5], [H5open], [HDF5_LIBS=-lhdf5],
        [JM_LACK([hdf5], [libhdf5-dev], [hdf5-devel])])])
JM_MODULE([INIH], [inih], [libinih-dev], [inih-devel])
JM_MODULE([JANSSON], [jansson], [libjansson-dev], [jansson-devel])
JM_MODULE([SQLITE], [sqlite3 >= 3.25], [libsqlite3-dev], [sqlite-devel])
JM_MODULE([ZLIB], [zlib], [zlib1g-dev], [zlib-devel])

dnl Only the collector needs libpfm4, and a reader of reports needs no collector.
with_collector=no
AC_CHECK_HEADER([perfmon/pfmlib.h],
    [AC_CHECK_LIB([pfm], [pfm_initialize], [with_collector=yes])])
AS_IF([test "$with_collector" = no && test "$with_slurm" != no],
    [JM_LACK([libpfm4], [libpfm4-dev], [libpfm-devel])])
AS_IF([test "$with_collector" = yes || test "$with_slurm" != no],
    [JM_MODULE([DW], [libdw libelf], [libdw-dev], [elfutils-devel])])
AC_SUBST([with_collector])
AM_CONDITIONAL([WITH_COLLECTOR], [test "$with_collector" = yes])

dnl ---- Slurm

slurm_path=$PATH
AS_CASE([$with_slurm], [yes | no], [], [
    dnl Else the compiler would go on to the distribution's headers.
    AS_IF([test ! -r "$with_slurm/include/slurm/spank.h"],
        [AC_MSG_ERROR([there is no $with_slurm/include/slurm/spank.h:
give --with-slurm the prefix that Slurm was installed with])])
    with_slurm=$(cd "$with_slurm" && pwd)
    slurm_path=$with_slurm/bin$PATH_SEPARATOR$PATH
    for directory in "$with_slurm/lib" "$with_slurm/lib64"; do
        test ! -e "$directory/libslurm.so" ||
            SLURM_LIBS="-L$directory -Wl,-rpath,$directory"
    done
    dnl Slurm's headers need not pass our warnings. With -isystem, /usr/include
    dnl would come before the compiler's own headers.
    test "$with_slurm" = /usr || SLURM_CFLAGS="-isystem $with_slurm/include"])
AS_IF([test "$with_slurm" != no], [
    saved_CPPFLAGS=$CPPFLAGS
    CPPFLAGS="$SLURM_CFLAGS $CPPFLAGS"
    AC_CHECK_HEADER([slurm/spank.h], [
        AC_COMPUTE_INT([slurm_number], [SLURM_VERSION_NUMBER],
            [#include <slurm/spank.h>], [slurm_number=0])
        slurm_release=$(printf %d.%02d $((slurm_number / 65536)) \
            $((slurm_number / 256 % 256)))
        dnl Nodes send each other their data with calls that no header declares.
        SLURM_LIBS="$SLURM_LIBS -lslurm"
        saved_LIBS=$LIBS
        LIBS="$SLURM_LIBS $LIBS"
        for call in slurm_forward_data slurm_conf_get_addr slurm_conf_lock slurm_xfree; do
            AC_CHECK_FUNC([$call], [], [AC_MSG_ERROR([cannot link $call from libslurm:
install the library beside Slurm's headers, or use a release of Slurm that
README.md names])])
        done
        LIBS=$saved_LIBS
    ], [
        JM_LACK([Slurm's headers], [libslurm-dev], [slurm-devel])
        slurm_advice="
With SchedMD's Debian packages, the headers are in slurm-smd-dev. For a Slurm
in a directory of its own, give --with-slurm=PREFIX; for none, --without-slurm."
    ], [#include <stdint.h>])
    CPPFLAGS=$saved_CPPFLAGS
])
AC_SUBST([SLURM_CFLAGS])
AC_SUBST([with_slurm])
AC_SUBST([SLURM_LIBS])
dnl slurm.conf may be in the etc beside it.
AC_PATH_PROG([SRUN], [srun], [/usr/bin/srun], [$slurm_path])
AM_CONDITIONAL([WITH_SLURM], [test "$with_slurm" != no])

AS_IF([test -n "$missing"], [AC_MSG_ERROR([missing: $missing
    Debian, Ubuntu:  apt-get install$missing_debs
    RHEL, Fedora:    dnf install$missing_rpms$slurm_advice])])

dnl ---- What may be absent

AC_ARG_VAR([GFORTRAN], [the compiler that makes joulemark.mod])
AC_CHECK_PROG([GFORTRAN], [gfortran], [gfortran])
AM_CONDITIONAL([HAVE_GFORTRAN], [test -n "$GFORTRAN"])

PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka$with_collector" = yesyes])

dnl ---- Hardening

dnl JM_HARDEN(FLAG): adds it if the compiler takes it without a word.
AC_DEFUN([JM_HARDEN], [
    AC_MSG_CHECKING([whether $CC takes $1])
    saved_CFLAGS=$CFLAGS
    CFLAGS="$1 $CFLAGS -Werror"
    AC_COMPILE_IFELSE([AC_LANG_SOURCE([[int main(void) { return 0; }]])],
        [HARDENING_CFLAGS="$HARDENING_CFLAGS $1"; AC_MSG_RESULT([yes])],
        [AC_MSG_RESULT([no])])
    CFLAGS=$saved_CFLAGS])

HARDENING_CFLAGS=
JM_HARDEN([-fstack-protector-strong])
JM_HARDEN([-fstack-clash-protection])
dnl A level that the compiler or the builder has set stays. ASan does not see
dnl into glibc's checked calls.
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[
#if defined _FORTIFY_SOURCE || !defined __OPTIMIZE__ || __SANITIZE_ADDRESS__
#error
#elif defined __has_feature
#if __has_feature(address_sanitizer)
#error
#endif
#endif]])], [HARDENING_CPPFLAGS=-D_FORTIFY_SOURCE=2], [HARDENING_CPPFLAGS=])
AC_SUBST([HARDENING_CPPFLAGS])
AC_SUBST([HARDENING_CFLAGS])

dnl ---- Places

dnl The loader needs no help with /usr. But gfortran does not look in
dnl /usr/include, and pkg-config never names it.
AS_IF([test "$prefix" = /usr],
    [fortrandir='${pkglibdir}' API_RPATH=],
    [fortrandir='${includedir}' API_RPATH='-Wl,-rpath,$${libdir} '])
AC_SUBST([fortrandir])
AC_SUBST([API_RPATH])

dnl The module suits every Python 3, so none is needed to install it.
AC_ARG_WITH([pythondir],
    [AS_HELP_STRING([--with-pythondir=DIR],
        [install the Python module in DIR; the default is where python3 looks
         under the prefix, or else PREFIX/lib/python3/site-packages])],
    [pythondir=$withval], [
    AS_IF([test "$prefix" = NONE],
        [python_prefix=$ac_default_prefix], [python_prefix=$prefix])
    pythondir=$(python3 -c 'import site; print(*site.getsitepackages(), sep="\n")' \
        2>/dev/null | sed -n "s|^$python_prefix/lib/|lib/|p" | sed -n 1p)
    pythondir='${prefix}'/${pythondir:-lib/python3/site-packages}])
AC_SUBST([pythondir])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

dnl ---- Summary

dnl Prints a directory with the directories that it is defined by filled in.
expanded() {
    case $[1] in
    *'${'*) eval "expanded \"$[1]\"" ;;
    *) printf '%s\n' "$[1]" ;;
    esac
}

say_command=$(expanded "$bindir")/joulemark
say_config=$(expanded "$sysconfdir")/joulemark.conf
say_line="optional $(expanded "$libdir")/slurm/joulemark.so"
AS_CASE([$with_slurm],
    [no], [say_plugin="no (--without-slurm)" say_line=-],
    [yes], [say_plugin="for Slurm $slurm_release"],
    [say_plugin="for Slurm $slurm_release in $with_slurm"])
say_collector=yes say_fortran=yes say_units=yes
test -n "$GFORTRAN" ||
    say_fortran="only its source: install gfortran or gcc-gfortran"
test "$have_cmocka" = yes ||
    say_units="no: install libcmocka-dev or libcmocka-devel"
test "$with_collector" = yes || say_units=no \
    say_collector="no, so it only reads reports: install libpfm4-dev or libpfm-devel"

AC_MSG_NOTICE([Joulemark $VERSION is ready for make:
    command:         $say_command
    configuration:   $say_config
    Slurm plugin:    $say_plugin
    plugstack.conf:  $say_line
    collector:       $say_collector
    Fortran module:  $say_fortran
    Python module:   $(expanded "$pythondir")
    unit tests:      $say_units
    compiler:        $CC $CFLAGS
    hardening:      $HARDENING_CFLAGS $HARDENING_CPPFLAGS])
