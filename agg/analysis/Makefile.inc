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

if HAVE_CMOCKA
check_PROGRAMS += tests/unit/test_findings
TESTS += tests/unit/test_findings
tests_unit_test_findings_SOURCES = tests/unit/test_findings.c
tests_unit_test_findings_CFLAGS = $(TEST_CFLAGS)
tests_unit_test_findings_LDADD = agg/libanalysis.la agg/libview.la \
	agg/libreport.la $(CMOCKA_LIBS)
endif
