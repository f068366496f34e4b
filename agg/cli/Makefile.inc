noinst_LTLIBRARIES += agg/libview.la
agg_libview_la_SOURCES = \
	agg/view/choose.c \
	agg/view/order.c \
	agg/view/sheet.c agg/view/sheet.h \
	agg/view/table.h \
	agg/view/text.c agg/view/text.h \
	agg/view/value.c agg/view/value.h \
	agg/view/view.h \
	agg/view/write_csv.c \
	agg/view/write_json.c \
	agg/view/write_text.c
agg_libview_la_CFLAGS = $(AM_CFLAGS) $(JANSSON_CFLAGS) $(SMARTCOLS_CFLAGS)
agg_libview_la_LIBADD = spank/libcommon.la $(JANSSON_LIBS) $(SMARTCOLS_LIBS) -lm

bin_PROGRAMS += agg/joulemark
agg_joulemark_SOURCES = \
	agg/cli/command.c agg/cli/command.h \
	agg/cli/main.c
agg_joulemark_LDADD = agg/libview.la

if HAVE_CMOCKA
check_PROGRAMS += tests/unit/test_view
TESTS += tests/unit/test_view
tests_unit_test_view_SOURCES = tests/unit/test_view.c
tests_unit_test_view_CFLAGS = $(TEST_CFLAGS)
tests_unit_test_view_LDADD = agg/libview.la $(CMOCKA_LIBS)
endif
