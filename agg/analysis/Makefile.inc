noinst_LTLIBRARIES += agg/libanalysis.la
agg_libanalysis_la_SOURCES = \
	agg/analysis/bandwidth.c agg/analysis/bandwidth.h \
	agg/analysis/charge.c agg/analysis/charge.h \
	agg/analysis/charge_spread.c \
	agg/analysis/comparison.c agg/analysis/comparison.h \
	agg/analysis/curve.c agg/analysis/curve.h \
	agg/analysis/efficiency.c agg/analysis/efficiency.h \
	agg/analysis/growth.c agg/analysis/growth.h \
	agg/analysis/functions.c agg/analysis/functions.h \
	agg/analysis/highlights.c agg/analysis/highlights.h \
	agg/analysis/stacks.c agg/analysis/stacks.h \
	agg/analysis/known.h \
	agg/analysis/roofline.c agg/analysis/roofline.h \
	agg/analysis/scaling.c agg/analysis/scaling.h \
	agg/analysis/sizing.c agg/analysis/sizing.h
