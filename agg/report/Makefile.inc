noinst_LTLIBRARIES += agg/libreport.la
agg_libreport_la_SOURCES = \
	agg/analysis/bandwidth.c agg/analysis/bandwidth.h \
	agg/analysis/known.h \
	agg/analysis/ledger.c agg/analysis/ledger.h \
	agg/analysis/ledger_spread.c \
	agg/merge/demangle.c agg/merge/demangle.h \
	agg/merge/ending.c agg/merge/ending.h \
	agg/merge/energy.c agg/merge/energy.h \
	agg/merge/inputs.c agg/merge/inputs.h \
	agg/merge/job.c agg/merge/job.h \
	agg/merge/merge.c agg/merge/merge.h \
	agg/merge/node.c agg/merge/node.h \
	agg/merge/part.c agg/merge/part.h \
	agg/merge/rank.c agg/merge/rank.h \
	agg/merge/rank_mpi.c \
	agg/merge/first_pass.c \
	agg/merge/tasks.c \
	agg/merge/traffic.c agg/merge/traffic.h \
	agg/merge/worlds.c agg/merge/worlds.h \
	agg/report/columns.c agg/report/columns.h \
	agg/report/h5.c agg/report/h5.h \
	agg/report/reader.c agg/report/reader.h \
	agg/report/schema.c agg/report/schema.h \
	agg/report/source.c agg/report/source.h \
	agg/report/writer.c agg/report/writer.h
agg_libreport_la_CPPFLAGS = $(AM_CPPFLAGS) $(HDF5_CFLAGS)
agg_libreport_la_LIBADD = common/libcommon.la $(ZLIB_LIBS) -ldl -lm
