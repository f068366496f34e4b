noinst_LTLIBRARIES += agg/libmerge.la
agg_libmerge_la_SOURCES = \
	agg/merge/billing.c agg/merge/billing.h \
	agg/merge/ending.c agg/merge/ending.h \
	agg/merge/energy.c agg/merge/energy.h \
	agg/merge/first_pass.c \
	agg/merge/gpus.c agg/merge/gpus.h \
	agg/merge/inputs.c agg/merge/inputs.h \
	agg/merge/job.c agg/merge/job.h \
	agg/merge/memory.c \
	agg/merge/merge.c agg/merge/merge.h \
	agg/merge/metrics.c agg/merge/metrics.h \
	agg/merge/node.c agg/merge/node.h \
	agg/merge/part.c agg/merge/part.h \
	agg/merge/places.c agg/merge/places.h \
	agg/merge/rank.c agg/merge/rank.h \
	agg/merge/rank_mpi.c \
	agg/merge/samples.c agg/merge/samples.h \
	agg/merge/tasks.c \
	agg/merge/traffic.c agg/merge/traffic.h \
	agg/merge/worlds.c agg/merge/worlds.h
agg_libmerge_la_LIBADD = $(ZLIB_LIBS) -lm
