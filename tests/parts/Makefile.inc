synthetic_sources = tests/parts/synthetic.c tests/parts/synthetic.h

check_PROGRAMS += tests/parts/generate
tests_parts_generate_SOURCES = tests/parts/generate.c $(synthetic_sources)
tests_parts_generate_LDADD = spank/librecords.la -lm

if HAVE_CMOCKA
report_units = \
	tests/unit/test_ledger \
	tests/unit/test_merge \
	tests/unit/test_merge_files \
	tests/unit/test_report
check_PROGRAMS += $(report_units)
TESTS += $(report_units)
report_unit_libs = agg/libreport.la spank/librecords.la $(CMOCKA_LIBS)

tests_unit_test_ledger_SOURCES = tests/unit/test_ledger.c
tests_unit_test_ledger_CFLAGS = $(TEST_CFLAGS)
tests_unit_test_ledger_LDADD = $(report_unit_libs)

tests_unit_test_merge_SOURCES = tests/unit/test_merge.c $(synthetic_sources)
tests_unit_test_merge_CFLAGS = $(TEST_CFLAGS)
tests_unit_test_merge_LDADD = $(report_unit_libs)

tests_unit_test_merge_files_SOURCES = \
	tests/unit/test_merge_files.c $(synthetic_sources)
tests_unit_test_merge_files_CFLAGS = $(TEST_CFLAGS)
tests_unit_test_merge_files_LDADD = $(report_unit_libs)

tests_unit_test_report_SOURCES = \
	tests/unit/test_report.c tests/unit/report_fixture.h
tests_unit_test_report_CFLAGS = $(TEST_CFLAGS) $(HDF5_CFLAGS)
tests_unit_test_report_LDADD = $(report_unit_libs)
endif

check_PROGRAMS += tests/parts/amend
tests_parts_amend_SOURCES = tests/parts/amend.c
tests_parts_amend_LDADD = spank/librecords.la
