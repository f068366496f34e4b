noinst_LTLIBRARIES += agg/libanalysis.la
agg_libanalysis_la_SOURCES = \
	agg/analysis/comparison.c agg/analysis/comparison.h \
	agg/analysis/digest.c agg/analysis/digest.h \
	agg/analysis/efficiency.c agg/analysis/efficiency.h \
	agg/analysis/findings.c agg/analysis/findings.h \
	agg/analysis/inquiry.c agg/analysis/inquiry.h \
	agg/analysis/rules/allocation.c \
	agg/analysis/rules/binding.c \
	agg/analysis/rules/failure.c \
	agg/analysis/rules/hang.c \
	agg/analysis/rules/imbalance.c \
	agg/analysis/rules/memory.c \
	agg/analysis/rules/messages.c \
	agg/analysis/rules/rules.h
