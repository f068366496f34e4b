synthetic_sources = tests/parts/synthetic.c tests/parts/synthetic.h

check_PROGRAMS += tests/parts/generate
tests_parts_generate_SOURCES = tests/parts/generate.c $(synthetic_sources)
tests_parts_generate_LDADD = common/libcommon.la -lm

check_PROGRAMS += tests/parts/amend
tests_parts_amend_SOURCES = tests/parts/amend.c
tests_parts_amend_LDADD = common/libcommon.la
