# Each directory is a layer, and is built into a library of its own. A library
# may use only those that follow it in this list.
agg_libs = \
	agg/libsummary.la \
	agg/libsupport.la \
	agg/libquery.la \
	agg/libslurmdb.la \
	agg/libindex.la \
	agg/libarchive.la \
	agg/libworkers.la \
	agg/libjobpage.la \
	agg/libhtml.la \
	agg/libfindings.la \
	agg/libmerge.la \
	agg/librates.la \
	agg/libanalysis.la \
	agg/libview.la \
	agg/libreport.la \
	common/libcommon.la $(HDF5_LIBS) -lm

include agg/report/Makefile.inc
include agg/view/Makefile.inc
include agg/analysis/Makefile.inc
include agg/rates/Makefile.inc
include agg/merge/Makefile.inc
include agg/findings/Makefile.inc
include agg/html/Makefile.inc
include agg/site/Makefile.inc
include agg/cli/Makefile.inc
